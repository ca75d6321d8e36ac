"""Finished games, in a list. `hanamikoji.wire.records` gives a whole record."""

from hanamikoji.v1.records_pb2 import Game
from hanamikoji_cli.documents.values import Document, enum_name, utc_time


def game_document(game: Game) -> Document:
    return {
        "id": game.id,
        "tournament": game.tournament or None,
        "players": [player.name for player in game.players],
        "winner": game.winner if game.HasField("winner") else None,
        "termination": enum_name(game, "termination").replace("-", "_"),
        "rated": game.rated,
        "voided": game.voided,
        "end_time": utc_time(game.end_time),
    }
