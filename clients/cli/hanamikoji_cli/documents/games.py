"""Finished games, as a list gives them: the main keys of their records."""

from hanamikoji.v1.records_pb2 import Game
from hanamikoji.wire.records import record_json
from hanamikoji_cli.documents.values import Document, utc_time


def game_document(game: Game) -> Document:
    record = record_json(game)
    keys = "id", "tournament", "players", "winner", "termination", "rated", "voided"
    return {key: record[key] for key in keys} | {"end_time": utc_time(game.end_time)}
