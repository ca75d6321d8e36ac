"""Who gets each geisha's favor, and who has won."""

from functools import cache

from hanamikoji.game.cards import CHARM, Pile, counts_in

WINNING_CHARM = 11
WINNING_GEISHAS = 4

# For each geisha, the seat that holds her favor, or None while it is in the middle.
Favors = tuple[int | None, ...]

NO_FAVORS: Favors = (None,) * len(CHARM)


def award_favors(before: Favors, first_pile: Pile, second_pile: Pile) -> Favors:
    """Each favor goes to the seat with more of her cards, and stays where it was on a tie."""
    return tuple(
        [
            holder if first == second else 0 if first > second else 1
            for holder, first, second in zip(
                before, counts_in(first_pile), counts_in(second_pile), strict=True
            )
        ]
    )


def charm_of(favors: Favors, seat: int) -> int:
    return sum(charm for charm, holder in zip(CHARM, favors, strict=True) if holder == seat)


@cache
def outright_winner(favors: Favors) -> int | None:
    """Charm is looked at first, so 11 charm beats the opponent's 4 geishas."""
    for seat in (0, 1):
        if charm_of(favors, seat) >= WINNING_CHARM:
            return seat
    for seat in (0, 1):
        if favors.count(seat) >= WINNING_GEISHAS:
            return seat
    return None


def winner_at_round_limit(favors: Favors) -> int | None:
    """More geishas wins, then more charm. None is a draw."""
    first, second = ((favors.count(seat), charm_of(favors, seat)) for seat in (0, 1))
    if first == second:
        return None
    return 0 if first > second else 1
