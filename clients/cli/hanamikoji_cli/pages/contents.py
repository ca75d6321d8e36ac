"""What each kind of page shows. A content's "rows" are the table that is cut into parts."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from hanamikoji.names import folded
from hanamikoji_cli.documents.games import recorded_document
from hanamikoji_cli.documents.tournaments import is_over
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.errors import Failure
from hanamikoji_cli.inputs.records import RecordedGame, checked_game
from hanamikoji_cli.inputs.reviews import GameReview, Reviews
from hanamikoji_cli.pages.page import NotFound, Page
from hanamikoji_cli.pages.pictures.chances import add_remarks, chances
from hanamikoji_cli.pages.pictures.positions import positions
from hanamikoji_cli.pages.pictures.results import bracket, crosstable
from hanamikoji_cli.pages.sources.source import Source
from hanamikoji_client.connection import Address

# A round robin's pairings grow as the square of the field, and fetching more would be slow.
_MOST_PAIRINGS = 5000
_GAMES_OF_A_PROFILE = 10
_RECENT_TOURNAMENTS = 50


@dataclass(frozen=True)
class Contents:
    source: Source
    games_per_list: int
    reviews: Reviews
    addresses: list[Address]
    """Where bots reach the arena. A file of records has none."""
    only_tournament: str = ""

    def of(self, page: Page) -> Document:
        """Its "template" says how to draw it."""
        return {"template": page.kind} | self._content(page)

    def _content(self, page: Page) -> Document:
        match page:
            case Page("ladder", season):
                return self._ladder(season)
            case Page("tournaments", ""):
                return {"rows": self.source.tournaments()}
            case Page("tournament", name) if name:
                return self._tournament(name)
            case Page("pairings", name) if name:
                tournament = self.source.tournament(name)
                return {"tournament": tournament, "rows": self._pairings(tournament)}
            case Page("bots", ""):
                return {"rows": sorted(self.source.bots(), key=lambda bot: folded(bot["name"]))}
            case Page("bot", name) if name:
                return self._bot(name)
            case Page("games", ""):
                return self._games()
            case Page("bot-games", name) if name:
                return self._games(bot=name)
            case Page("tournament-games", name) if name:
                return self._games(tournament=name)
            case Page("game", name) if name:
                game = self._game(name)
                return game_content(game, self.reviews.of(game))
            case Page("reviews", ""):
                return {"rows": list(self._reviewed_games())}
            case Page("enter", ""):
                return {"addresses": self.addresses, "tournaments": self._not_over()}
        raise NotFound("there is no such page")

    def _ladder(self, name: str) -> Document:
        seasons = self.source.seasons()
        named = [season for season in seasons if not name or folded(season["name"]) == folded(name)]
        if name and not named:
            raise NotFound("there is no such season")
        return {
            "seasons": seasons,
            "season": named[-1] if named else None,
            "rows": self.source.ladder(name),
            "tournaments": [] if name else self._not_over(),
        }

    def _not_over(self) -> list[Document]:
        recent = self.source.tournaments(_RECENT_TOURNAMENTS)
        return [each for each in recent if each["state"] and not is_over(each)]

    def _tournament(self, name: str) -> Document:
        tournament = self.source.tournament(name)
        content = {"tournament": tournament, "rows": tournament["standings"]}
        match tournament["format"], pairings := self._pairings(tournament):
            case "knockout", [_, *_]:
                return content | {"bracket": bracket(tournament, pairings)}
            case "round-robin" | "swiss" | None, [_, *_]:
                return content | {"crosstable": crosstable(tournament, pairings)}
        return content

    def _pairings(self, tournament: Document) -> list[Document]:
        settings = tournament["settings"]
        if settings and tournament["games_scheduled"] > _MOST_PAIRINGS * settings["games"]:
            return []
        return self.source.pairings(tournament["name"])

    def _bot(self, name: str) -> Document:
        bot = self.source.bot(name)
        most = min(_GAMES_OF_A_PROFILE, self.games_per_list)
        games = self.source.games(most, bot=name, tournament=self.only_tournament)
        return {"bot": bot, "games": games, "only_tournament": self.only_tournament}

    def _games(self, bot: str = "", tournament: str = "") -> Document:
        most = self.games_per_list
        games = self.source.games(most + 1, bot=bot, tournament=tournament or self.only_tournament)
        return {
            "template": "games",
            "bot": bot,
            "rows": games[:most],
            "has_earlier": len(games) > most,
        }

    def _game(self, game_id: str) -> RecordedGame:
        record = self.source.game(game_id)
        try:
            return checked_game(record)
        except Failure as error:  # As from a newer arena, with a new way to end a game.
            raise NotFound(str(error)) from None

    def _reviewed_games(self) -> Iterator[Document]:
        for game_id in self.source.reviewed(self.reviews):
            with suppress(NotFound):
                game = self._game(game_id)
                is_wanted = self.only_tournament in ("", game.record.tournament)
                if is_wanted and (review := self.reviews.of(game)):
                    mistakes = Counter(each.seat for each in review.decisions if each.mistake)
                    judged = {each.seat: mistakes[each.seat] for each in review.decisions}
                    document = recorded_document(game.record, game.fields)
                    yield document | {"id": game_id, "mistakes": judged}


def game_content(game: RecordedGame, review: GameReview | None) -> Document:
    record, found = game.record, positions(game.record, game.steps)
    content = {
        "template": "game",
        "game": recorded_document(record, game.fields),
        "record": record,
        "positions": found,
    }
    if review:
        add_remarks(found, review)
        return content | {"chances": chances(found, review, record.winner)}
    return content


def problem_content(title: str, cause: object) -> Document:
    return {"template": "problem", "title": title, "cause": str(cause)}
