"""The documents of a file of records. It counts every game, and keeps few."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from itertools import chain, islice
from typing import NamedTuple, TypeVar

from hanamikoji.names import folded
from hanamikoji_cli.documents.games import recorded_document
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.inputs.records import RecordedGame, by_line
from hanamikoji_cli.inputs.reviews import Reviews
from hanamikoji_cli.pages.page import NotFound, Page
from hanamikoji_cli.pages.selection import games_per_list
from hanamikoji_cli.pages.sources.counts import BotCounts, LadderCounts, TournamentCounts

T = TypeVar("T")


class _Kept(NamedTuple):
    game: Document
    record: Document


class _Naming:
    """Gives each game an id of its own, and each name the spelling that it had first."""

    def __init__(self) -> None:
        self._ids = set[str]()
        self._spellings: dict[tuple[str, str], str] = {}

    def named(self, recorded: RecordedGame) -> _Kept:
        line, record, _, fields = recorded
        game = recorded_document(record, fields)
        # An id may not pose as a line, or two games could share a page.
        if not record.id or record.id in self._ids or record.id.startswith("line "):
            game["id"] = by_line(line)
        self._ids.add(game["id"])
        names = {
            "players": [self._spelled("bot", name) for name in game["players"]],
            "tournament": record.tournament and self._spelled("tournament", record.tournament),
        }
        return _Kept(game | names, fields | names)

    def _spelled(self, kind: str, name: str) -> str:
        return self._spellings.setdefault((kind, folded(name)), name)


class RecordSource:
    def __init__(self, games: Iterable[RecordedGame], limit: int, reviews: Reviews) -> None:
        """Keeps the games that a report with that limit can list, and the reviewed ones."""
        self.repeats = 0
        """How many records were left out, as copies of earlier ones."""
        self._ladder = LadderCounts()
        self._bots = defaultdict[str, BotCounts](BotCounts)
        self._latest = deque[_Kept](maxlen=limit + 1)
        self._lists = defaultdict[Page, deque[_Kept]](deque)
        self._reviewed: list[_Kept] = []
        tournaments = defaultdict[str, TournamentCounts](TournamentCounts)
        naming = _Naming()
        for recorded in self._without_repeats(games):
            kept = naming.named(recorded)
            game = kept.game
            self._ladder.add(game)
            for seat, name in enumerate(game["players"]):
                self._bots[name].add(game, recorded.steps, seat)
            if game["tournament"]:
                tournaments[game["tournament"]].add(game)
            self._keep(kept, limit)
            if reviews.of(recorded):
                self._reviewed.append(kept)
        all_kept = chain(self._reviewed, self._latest, *self._lists.values())
        self._records = {game["id"]: record for game, record in all_kept}
        self._tournaments: dict[str, Document] = {}
        self._pairings: dict[str, list[Document]] = {}
        for name, counts in reversed(tournaments.items()):
            self.set_tournament(counts.tournament(name), counts.pairings())

    def set_tournament(self, tournament: Document, pairings: list[Document]) -> None:
        """A caller that knows more of one than its records tell may replace it."""
        self._tournaments[tournament["name"]] = tournament
        self._pairings[tournament["name"]] = pairings

    def seasons(self) -> list[Document]:
        return []

    def ladder(self, season: str) -> list[Document]:
        return self._ladder.ladder()

    def bots(self) -> list[Document]:
        return [self.bot(name) for name in self._bots]

    def bot(self, name: str) -> Document:
        return _named(self._bots, name).profile(name, self._ladder.rating_of)

    def tournaments(self, most: int | None = None) -> list[Document]:
        return list(islice(self._tournaments.values(), most))

    def tournament(self, name: str) -> Document:
        return _named(self._tournaments, name)

    def pairings(self, tournament: str) -> list[Document]:
        return _named(self._pairings, tournament)

    def games(self, most: int, *, bot: str = "", tournament: str = "") -> list[Document]:
        """A bot's list ignores `tournament`: leave other games out when the file is read."""
        owner = Page("bot", bot) if bot else Page("tournament", tournament)
        kept = self._lists.get(owner, deque()) if owner.name else self._latest
        return [each.game for each in islice(reversed(kept), most)]

    def reviewed(self, reviews: Reviews) -> list[str]:
        return [each.game["id"] for each in self._reviewed]

    def game(self, game_id: str) -> Document:
        return _named(self._records, game_id)

    def _without_repeats(self, games: Iterable[RecordedGame]) -> Iterator[RecordedGame]:
        """Joined exports may overlap. But equal records with no id may be two no-shows."""
        seen = set[bytes]()
        for game in games:
            digest = sha256(json.dumps(game.fields, sort_keys=True).encode()).digest()
            if game.record.id and digest in seen:
                self.repeats += 1
            else:
                seen.add(digest)
                yield game

    def _keep(self, kept: _Kept, limit: int) -> None:
        self._latest.append(kept)
        owners = {Page("bot", name) for name in kept.game["players"]}
        if kept.game["tournament"]:
            owners.add(Page("tournament", kept.game["tournament"]))
        for games in [self._lists[owner] for owner in owners]:
            games.append(kept)
            # One more than is listed tells the page that there are more.
            while len(games) > games_per_list(limit, len(self._latest), len(self._lists)) + 1:
                games.popleft()


def _named(things: Mapping[str, T], name: str) -> T:
    if name not in things:
        raise NotFound(f"the records have nothing named {name!r}")
    return things[name]
