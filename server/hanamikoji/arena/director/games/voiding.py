"""The admin makes stored games void."""

from hanamikoji.arena.director.ladder.ratings import Ladder
from hanamikoji.arena.director.tournaments.index import TournamentIndex
from hanamikoji.arena.director.writer import Writer
from hanamikoji.store import results
from hanamikoji.store.games import Selection

# A few at a time, so that results are still stored and announced meanwhile.
_GAMES_PER_STEP = 1000


async def void_games(
    writer: Writer, contests: TournamentIndex, ladder: Ladder, selection: Selection, details: str
) -> int:
    """Returns how many it made void. If it is interrupted, doing it again finishes the work."""
    total = after = 0
    while True:
        async with writer.lock:
            if not total:
                writer.audit_next_write("void", details)
            voided, after = await writer.write(results.void, selection, after, _GAMES_PER_STEP)
            for result in voided:
                ladder.count(result, -1)
            for contest in contests.live.values():
                contest.count(
                    [r for r in voided if r.tournament_id == contest.stored.id], voiding=True
                )
            contests.games_voided()
            ladder.ratings.discard()
        total += len(voided)
        if len(voided) < _GAMES_PER_STEP:
            return total
