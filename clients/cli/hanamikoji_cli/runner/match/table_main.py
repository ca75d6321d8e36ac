"""The process of one table. `tables` is the other end, and all that passes is pickled.

It reads the match's settings, and then the numbers of games to play. It writes what came of
each, or the error that stops it. The end of its input stops it at once, even in mid-game.
"""

import gc
import pickle
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

from hanamikoji_cli.runner.children import Children, StoppedError, take_pipes
from hanamikoji_cli.runner.match.table import Table
from hanamikoji_client.errors import ArenaError


def _main() -> None:
    from_parent, to_parent = take_pipes()
    match = pickle.load(from_parent)
    numbers: SimpleQueue[int | None] = SimpleQueue()

    def read(children: Children) -> None:
        with suppress(EOFError):
            while True:
                numbers.put(pickle.load(from_parent))
        children.stopping.set()
        numbers.put(None)

    def send(message: object) -> None:
        with suppress(OSError):  # The parent has gone, so the input is about to end.
            to_parent.write(pickle.dumps(message))
            to_parent.flush()

    with Children() as children, suppress(StoppedError):
        reader = Thread(target=read, args=(children,), name="numbers", daemon=True)
        reader.start()
        try:
            table = Table(children, match)
            gc.disable()  # Collect between games, and never while a bot's clock runs.
            for number in iter(numbers.get, None):
                send(played := table.play(number))
                gc.collect(0)
                if played.faults and not match.recover:
                    break
        except (ArenaError, OSError, KeyboardInterrupt) as error:
            send(error)
    reader.join()


if __name__ == "__main__":
    with suppress(EOFError):  # The parent was stopped before it had sent the settings.
        _main()
