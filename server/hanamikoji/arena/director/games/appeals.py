"""Which games the admin means in an appeal, and what each ruling does to one of them."""

from collections.abc import Sequence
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


# Each ruling takes the id of the bot that the appeal is about, if it names one. That another bot
# is disqualified is then a ruling of its own, and stands.


def void(bot_id: int | None, result: Result) -> Result:
    return result._replace(voided=True, disqualified=result.disqualified & ~_seats(bot_id, result))


def award(bot_id: int | None, result: Result) -> Result:
    """Outside a pairing there are no standings, and so there is nothing to award."""
    losers = 0 if result.pairing is None else result.disqualified | _seats(bot_id, result)
    return result._replace(voided=True, disqualified=losers)


def unvoid(bot_id: int | None, result: Result) -> Result:
    is_redone = result.tournament_id is not None and result.pairing is None
    still_out = void(bot_id, result).disqualified
    return result._replace(voided=is_redone or bool(still_out), disqualified=still_out)


def redo(bot_id: int | None, result: Result) -> Result:
    voided = void(bot_id, result)
    return result if voided.disqualified else voided._replace(pairing=None)


def _seats(bot_id: int | None, result: Result) -> int:
    """As the bits of `Result.disqualified`."""
    return 0b11 if bot_id is None else 1 << (result.bot_1 == bot_id)
