"""The file of `match --save`."""

import json
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TextIO

from hanamikoji.v1.records_pb2 import Game
from hanamikoji.wire.records import record_json
from hanamikoji_cli.errors import Failure
from hanamikoji_cli.inputs.records import holds_only_games_of
from hanamikoji_cli.outputs import check_output
from hanamikoji_cli.runner.match.settings import TOURNAMENT


class RecordFile:
    """It is emptied only when there is a game to write, and each game is written out at once."""

    def __init__(self, path: Path | None) -> None:
        """Refuses a path that cannot be written, before any game is played for nothing."""
        self.count = 0
        self._path = path
        self._file: TextIO | None = None
        if path is None:
            return
        check_output(path, "match --save", partial(holds_only_games_of, TOURNAMENT))
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise Failure(
                f"cannot write {path}: give --save a file in a folder that you may write to"
            )

    def write(self, games: Iterable[Game]) -> None:
        if self._path is None:
            return
        for game in games:
            self._file = self._file or self._path.open("w", encoding="utf-8", buffering=1)
            self._file.write(json.dumps(record_json(game)) + "\n")
            self.count += 1

    def close(self) -> None:
        if self._file:
            self._file.close()
