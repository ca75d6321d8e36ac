"""A bye scores nothing for a bot that has not turned up. Otherwise it could outrank one that has.

That is known only once the bot has lost games as a no-show, so byes are corrected after each round.
"""

from hanamikoji.arena.director.tournaments.live_tournament import LiveTournament
from hanamikoji.tournaments.scores import add_up


def byes_to_correct(tournament: LiveTournament) -> dict[int, int]:
    """What each bye should now be worth, by position. A bot that comes late gets its byes back."""
    pairings, entrants = tournament.pairings, tournament.entrants
    byes = {position: each for position, each in enumerate(pairings) if each.second is None}
    absent = {bye.first for bye in byes.values() if not entrants[bye.first].version_ids}
    if absent:
        # A bot may also have played nothing because its opponents were absent. Then it has wins.
        own = (each for each in pairings if each.first in absent or each.second in absent)
        scores = add_up(tournament.stored_entrants, own)
        absent = {bot for bot in absent if scores[bot].losses and not scores[bot].wins}
    games = tournament.format_settings.games
    worth = {position: 0 if bye.first in absent else games for position, bye in byes.items()}
    return {position: new for position, new in worth.items() if new != byes[position].games}
