"""The admin makes stored games void."""

from hanamikoji.arena.director.ladder.ratings import Ladder
from hanamikoji.arena.director.tournaments.index import TournamentIndex
from hanamikoji.arena.director.writer import Writer
from hanamikoji.store import results
from hanamikoji.store.games import Selection


async def void_games(
    writer: Writer, contests: TournamentIndex, ladder: Ladder, selection: Selection, details: str
) -> int:
    """Returns how many it made void."""
    async with writer.lock:
        writer.audit_next_write("void", details)
        counts = await writer.write(results.void, selection)
        ladder.count(counts)
        for contest in contests.live.values():
            contest.count(counts)
        contests.games_voided()
        ladder.ratings.discard()
    return -counts.games
