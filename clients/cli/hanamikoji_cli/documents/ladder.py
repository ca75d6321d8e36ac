"""The ladder, and ratings."""

from collections.abc import Iterable

from hanamikoji.v1.ladder_pb2 import LadderEntry, Rating
from hanamikoji_cli.documents.values import Document


def rating_document(rating: Rating) -> Document:
    return {
        "rating": round(rating.elo, 1),
        "low": round(rating.low, 1),
        "high": round(rating.high, 1),
        "games": rating.wins + rating.losses + rating.draws,
        "wins": rating.wins,
        "losses": rating.losses,
        "draws": rating.draws,
        "provisional": rating.provisional,
        "group": rating.group,
    }


def ladder_document(entries: Iterable[LadderEntry]) -> list[Document]:
    return [
        {"rank": entry.rank, "name": entry.name, "version": entry.version}
        | rating_document(entry.rating)
        for entry in entries
    ]


LADDER_KEYS = list(ladder_document([LadderEntry()])[0])
