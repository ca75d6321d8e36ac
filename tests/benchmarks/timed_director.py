"""`hanamikoji`, which also logs the CPU time that its director spends in finding hosted games.

It is given a file and then the usual arguments. Each call adds a line: a name and the seconds.
"""

import sys
import time
from pathlib import Path

from hanamikoji.arena.director.hosting.ladder_games import LadderGames
from hanamikoji.arena.director.hosting.tournament_games import TournamentGames
from hanamikoji_cli import main


def _time(owner, name, file):
    method = getattr(owner, name)

    def timed(*arguments):
        began = time.thread_time()
        result = method(*arguments)
        file.write(f"{name} {time.thread_time() - began}\n")
        return result

    setattr(owner, name, timed)


if __name__ == "__main__":
    with Path(sys.argv.pop(1)).open("a", buffering=1) as log:
        _time(LadderGames, "_line_up", log)
        _time(TournamentGames, "_choose", log)
        sys.exit(main())
