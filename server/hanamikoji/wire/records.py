"""A finished game's message as the JSON of a game record."""

from typing import Any

from hanamikoji.game.cards import LETTERS
from hanamikoji.v1 import records_pb2
from hanamikoji.wire.actions import TERMINATIONS_BY_NUMBER, read_action

# Tables for `bytes.translate`, from the schema's numbers to the record's characters.
_CARD_LETTERS = bytes.maketrans(bytes(range(1, len(LETTERS) + 1)), LETTERS.encode())
_FAVOR_MARKERS = bytes.maketrans(
    bytes([records_pb2.FAVOR_SEAT_0, records_pb2.FAVOR_SEAT_1, records_pb2.FAVOR_NEITHER]), b"01-"
)


def record_json(game: records_pb2.Game) -> dict[str, Any]:
    """Every key is always there, and null where it does not apply."""
    players = game.players[:]
    termination = TERMINATIONS_BY_NUMBER.get(game.termination)
    return {
        "id": game.id,
        "tournament": game.tournament or None,
        "number": game.number,
        "players": [player.name for player in players],
        "versions": [player.version for player in players],
        "winner": game.winner if game.HasField("winner") else None,
        # A newer server may know more ways to end a game.
        "termination": termination.value if termination else "unknown",
        "time_control": {
            "move_time_ms": game.time_control.move_time_ms,
            "bank_ms": game.time_control.bank_ms,
        },
        "max_rounds": game.max_rounds,
        "seed_hash": game.seed_hash.hex() or None,
        "seed": game.seed.hex() or None,
        "rated": game.rated,
        "voided": game.voided,
        "disqualified": game.disqualified[:] or None,
        "redone": game.redone,
        "end_time": _end_time(game),
        "forfeit_time_ms": game.forfeit_time_ms if game.HasField("forfeit_time_ms") else None,
        "rounds": [_round_json(played) for played in game.rounds[:]],
    }


def _end_time(game: records_pb2.Game) -> str | None:
    return game.end_time.ToJsonString() if game.HasField("end_time") else None


def _round_json(played: records_pb2.Round) -> dict[str, Any]:
    # A repeated field is much quicker to slice than to iterate over.
    return {
        "deck": bytes(played.deck[:]).translate(_CARD_LETTERS).decode(),
        "moves": [str(read_action(move)) for move in played.moves[:]],
        "time_used_ms": played.time_used_ms[:],
        "favors": bytes(played.favors[:]).translate(_FAVOR_MARKERS).decode() or None,
    }
