"""The ladder, ratings and seasons."""

from collections.abc import Iterable, Sequence

from hanamikoji.v1.ladder_pb2 import LadderEntry, Rating, Season
from hanamikoji_cli.documents.values import Document, utc_time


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


def seasons_document(seasons: Sequence[Season]) -> list[Document]:
    starts = [utc_time(season.start_time) for season in seasons]
    return [
        {"name": season.name, "start_time": start, "end_time": end}
        for season, start, end in zip(seasons, starts, [*starts[1:], None], strict=True)
    ]


LADDER_KEYS = list(ladder_document([LadderEntry()])[0])
