"""`hanamikoji positions`."""

from hanamikoji_runner.positions import position_lines


def positions() -> None:
    """Print test positions, to check your own copy of the rules in any language.

    They have legal actions, the results of moves, scoring, every way to win, and what a sample of
    the hidden cards must agree with. The first lines explain the format. A starter has them
    already, in positions.txt.
    """
    for line in position_lines():
        print(line)
