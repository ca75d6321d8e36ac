"""A bye scores nothing for a bot that misses all its games, or it could outrank one that plays.

That may be known only after the bye, so byes are corrected between rounds. The worth is stored, and
the standings do not depend on who is connected.
"""

from collections.abc import Sequence

from hanamikoji.arena.director.tournaments.live_tournament import LiveTournament
from hanamikoji.arena.director.tournaments.presence import is_present, needs_a_submission
from hanamikoji.tournaments.pairing import Pairing
from hanamikoji.tournaments.scores import add_up


def byes_to_correct(tournament: LiveTournament, new: Sequence[Pairing] = ()) -> dict[int, int]:
    """The right worth of each bye that has another, by position. `new` is the next round."""
    pairings = enumerate([*tournament.pairings, *new])
    byes = {position: each for position, each in pairings if each.second is None}
    absent = _absent(tournament, {bye.first for bye in byes.values()})
    games = tournament.format_settings.games
    worth = {position: 0 if bye.first in absent else games for position, bye in byes.items()}
    return {position: right for position, right in worth.items() if right != byes[position].games}


def _absent(tournament: LiveTournament, bots: set[int]) -> set[int]:
    """Those that have played no game, and have lost some as no-shows or are sure to."""
    unseen = {bot for bot in bots if not tournament.entrants[bot].version_ids}
    if not unseen:
        return set()
    own = (each for each in tournament.pairings if each.first in unseen or each.second in unseen)
    scores, absent = add_up(tournament.stored_entrants, own), set()
    for bot in unseen:
        entrant = tournament.entrants[bot]
        lacks_code = needs_a_submission(tournament, entrant) and not is_present(tournament, entrant)
        # A bot with wins has played nothing only because its opponents were absent.
        if (scores[bot].losses or lacks_code) and not scores[bot].wins:
            absent.add(bot)
    return absent
