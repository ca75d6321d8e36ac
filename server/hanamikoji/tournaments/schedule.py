"""One entrance to the schedulers of all formats."""

from collections.abc import Sequence

from hanamikoji.tournaments import gauntlet, knockout, round_robin, swiss
from hanamikoji.tournaments.pairing import Entrant, Pairing
from hanamikoji.tournaments.rules import Format, Rules

_SCHEDULERS = {
    Format.ROUND_ROBIN: round_robin.next_pairings,
    Format.SWISS: swiss.next_pairings,
    Format.KNOCKOUT: knockout.next_pairings,
    Format.GAUNTLET: gauntlet.next_pairings,
}


def next_pairings(
    rules: Rules, entrants: Sequence[Entrant], pairings: Sequence[Pairing]
) -> list[Pairing]:
    """What to play next: at least one game, or an empty list when the tournament is over.

    Call it at the start, and whenever all of `pairings` are complete. They must be in the order
    in which they were returned; the order of `entrants` does not matter.
    """
    return _SCHEDULERS[rules.format](rules, entrants, pairings)


def planned_rounds(rules: Rules, entrant_count: int) -> int:
    """How many rounds there will be, unless withdrawals end the tournament early."""
    if entrant_count < 2:
        return 0
    if rules.format == Format.SWISS:
        return swiss.planned_rounds(rules, entrant_count)
    if rules.format == Format.KNOCKOUT:
        return knockout.planned_rounds(entrant_count)
    return 1
