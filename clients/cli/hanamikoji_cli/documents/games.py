"""Finished games, as a list gives them: the main keys of their records."""

from hanamikoji.v1.records_pb2 import Game
from hanamikoji.wire.records import record_json
from hanamikoji_cli.documents.values import Document, utc_time

_KEYS = (
    *("id", "tournament", "players", "versions", "winner", "termination"),
    *("rated", "voided", "disqualified", "redone"),
)


def game_document(game: Game) -> Document:
    record = record_json(game)
    return {key: record[key] for key in _KEYS} | {"end_time": utc_time(game.end_time)}
