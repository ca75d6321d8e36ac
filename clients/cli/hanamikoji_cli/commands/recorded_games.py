"""The games that an argument names: one on the server by its id, or those in a file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hanamikoji.game.records import Record, RecordError, parse_record, read_record
from hanamikoji.game.replay import Step, replay
from hanamikoji.v1.records_pb2 import GetGameRequest
from hanamikoji.wire.records import record_json
from hanamikoji_cli.errors import Failure, UsageError
from hanamikoji_cli.remote.calls import Remote
from hanamikoji_client.record_files import record_texts, source_name


class RecordedGame(NamedTuple):
    line: int | None
    record: Record
    steps: list[Step]


def recorded_games(
    source: str, wanted_id: str | None, server: str | None
) -> Iterator[RecordedGame]:
    line = None
    try:
        if _is_file(source):
            for line, text in record_texts(source):
                record = parse_record(text)
                if wanted_id in (None, record.id):
                    yield RecordedGame(line, record, replay(record))
        elif wanted_id is not None:
            raise UsageError(f"--id picks a game from a file, and there is no file {source!r}")
        else:
            with Remote(server) as remote:
                message = remote.games.GetGame(GetGameRequest(id=source)).game
            record = read_record(record_json(message))
            yield RecordedGame(None, record, replay(record))
    except RecordError as error:
        place = f"game {source}" if line is None else f"{source_name(source)}, line {line}"
        raise Failure(f"{place}: {error}") from None


def _is_file(source: str) -> bool:
    """What looks like a path is taken for one, so that a typo is not blamed on the server."""
    return source == "-" or bool(re.search(r"[./\\]", source)) or Path(source).exists()


def no_game(verb: str, source: str, wanted_id: str | None, name: str | None) -> Failure:
    wanted = f" with the id {wanted_id!r}" if wanted_id else ""
    wanted += f" played by {name!r}" if name else ""
    return Failure(f"there is no game{wanted} to {verb} in {source_name(source)}")
