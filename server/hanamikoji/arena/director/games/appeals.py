"""Which games the admin means in an appeal, and what each ruling does to one of them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from hanamikoji.arena.lookups import find_game, select_games
from hanamikoji.errors import Code, RefusalError
from hanamikoji.store.database import Database
from hanamikoji.store.games import Selection
from hanamikoji.store.results import Result
from hanamikoji.v1.records_pb2 import GameFilter

MAX_GAME_IDS = 1000


class Appeal(NamedTuple):
    """A game must meet every condition that is given."""

    game_ids: Sequence[str]
    bot: str
    opponent: str
    tournament: str
    reason: str

    @property
    def in_words(self) -> str:
        conditions = zip(
            ("games", "bot", "opponent", "tournament"),
            (" ".join(self.game_ids), self.bot, self.opponent, self.tournament),
            strict=True,
        )
        return ", ".join(f"{what} {which}" for what, which in conditions if which)


async def games_of(appeal: Appeal, database: Database) -> Selection:
    if not appeal.in_words or len(appeal.game_ids) > MAX_GAME_IDS:
        raise RefusalError(
            Code.INVALID_ARGUMENT, f"name a bot, a tournament, or up to {MAX_GAME_IDS:,} games"
        )
    wanted = GameFilter(tournament=appeal.tournament, bot=appeal.bot, opponent=appeal.opponent)
    selection = await select_games(database, wanted)
    for game_id in appeal.game_ids:
        await find_game(database, game_id)
    return selection._replace(ids=appeal.game_ids)


def void(result: Result) -> Result:
    return result._replace(voided=True, disqualified=0)


def award(loser_id: int, result: Result) -> Result:
    """Outside a pairing there are no standings, and so there is nothing to award."""
    if result.pairing is None:
        return void(result)
    seat = int(result.bot_1 == loser_id)
    return result._replace(voided=True, disqualified=result.disqualified | 1 << seat)


def unvoid(result: Result) -> Result:
    is_redone = result.tournament_id is not None and result.pairing is None
    return result if is_redone else result._replace(voided=False, disqualified=0)


def redo(positions: Collection[int], result: Result) -> Result:
    return void(result)._replace(pairing=None) if result.pairing in positions else result
