"""The admin makes stored games void."""

from hanamikoji.arena.directing.contests import Contests
from hanamikoji.arena.directing.ladder import Ladder
from hanamikoji.arena.directing.ledger import Ledger
from hanamikoji.store import results
from hanamikoji.store.games import Selection

# A few at a time, so that results are still stored and announced meanwhile.
_GAMES_PER_STEP = 1000


async def void_games(
    ledger: Ledger, contests: Contests, ladder: Ladder, selection: Selection, details: str
) -> int:
    """Returns how many it made void. If it is interrupted, doing it again finishes the work."""
    total = after = 0
    while True:
        async with ledger.lock:
            if not total:
                ledger.audit_next_write("void", details)
            voided, after = await ledger.write(results.void, selection, after, _GAMES_PER_STEP)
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
