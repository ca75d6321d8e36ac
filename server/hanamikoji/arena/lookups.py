"""Finding what a request names, in the database, on whichever node it arrives."""

import re

from hanamikoji.errors import Code, RefusalError, quoted
from hanamikoji.names import name_key, unknown_name
from hanamikoji.store import bots, games, tournaments
from hanamikoji.store.database import Database
from hanamikoji.store.games import Selection, StoredGame

_GAME_ID = re.compile(r"[0-9]{1,20}-[0-9]{1,20}")


async def find_tournament(database: Database, name: str) -> tournaments.Tournament:
    tournament = await database.read(tournaments.by_name, name_key(name))
    if tournament is None:
        raise unknown_name("tournament", name)
    return tournament


async def find_game(database: Database, game_id: str) -> tuple[int, StoredGame]:
    """With its place in the order of storing."""
    found = await database.read(games.by_id, game_id) if _GAME_ID.fullmatch(game_id) else None
    if found is None:
        raise RefusalError(
            Code.NOT_FOUND,
            f"no finished game has the id {quoted(game_id)}: 'hanamikoji game list' shows them",
        )
    return found


async def select_games(database: Database, tournament_name: str, bot_name: str) -> Selection:
    tournament_id = bot_id = None
    if tournament_name:
        tournament_id = (await find_tournament(database, tournament_name)).id
    if bot_name:
        bot = await database.read(bots.by_name, name_key(bot_name))
        if bot is None:
            raise unknown_name("bot", bot_name)
        bot_id = bot.id
    return Selection(tournament_id, bot_id)
