"""Sharing out the extra game in seat 0 that goes to the first bot of an odd-sized pairing."""

from collections import Counter
from collections.abc import Iterable

from hanamikoji.tournaments.pairing import Pairing


def seat_fairly(new: Iterable[Pairing], earlier: Iterable[Pairing]) -> list[Pairing]:
    """Swap the bots of each new pairing where needed, so that the one owed seat 0 is first."""
    surplus = Counter[int]()
    for pairing in earlier:
        if pairing.second is not None and pairing.games % 2:
            surplus[pairing.first] += 1
            surplus[pairing.second] -= 1

    seated = []
    for position, pairing in enumerate(new):
        first, second = pairing.first, pairing.second
        if second is not None and pairing.games % 2:
            lead = surplus[first] - surplus[second]
            # Between equals, alternate from pairing to pairing, or the favourite is always first.
            if lead > 0 or (lead == 0 and (position + pairing.round) % 2 == 0):
                pairing = pairing._replace(first=second, second=first)
        seated.append(pairing)
    return seated
