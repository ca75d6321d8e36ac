"""Which games the admin has asked to make void."""

from hanamikoji.arena.lookups import find_game, select_games
from hanamikoji.errors import Code, RefusalError
from hanamikoji.store.database import Database
from hanamikoji.store.games import Selection

MAX_GAME_IDS = 1000


async def games_to_void(
    database: Database, game_ids: list[str], bot: str, tournament: str
) -> tuple[Selection, str]:
    """Returns them as a selection, and in words for the audit log."""
    conditions = {"games": " ".join(game_ids), "bot": bot, "tournament": tournament}
    if not any(conditions.values()) or len(game_ids) > MAX_GAME_IDS:
        raise RefusalError(
            Code.INVALID_ARGUMENT,
            f"name a bot, a tournament, or up to {MAX_GAME_IDS:,} games to void",
        )
    selection = await select_games(database, tournament, bot)
    for game_id in game_ids:
        await find_game(database, game_id)
    words = ", ".join(f"{what} {which}" for what, which in conditions.items() if which)
    return selection._replace(ids=game_ids), words
