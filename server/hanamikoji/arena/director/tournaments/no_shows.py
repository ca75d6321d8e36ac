"""Games lost without being dealt, by a bot that is absent or has withdrawn."""

from collections.abc import Iterator

from hanamikoji.arena.director.bots.live_bot import LiveBot
from hanamikoji.arena.director.tournaments.live_tournament import (
    LiveEntrant,
    LivePairing,
    LiveTournament,
)


def no_shows(
    tournament: LiveTournament, now: int, arriving: set[int]
) -> Iterator[tuple[LivePairing, LiveBot | None]]:
    """Each pairing whose undealt games are lost in this way, with the bot that wins them, if any.

    The bots in `arriving` are waiting for the server to let them in, so they are not absent.
    """
    losers = {
        entrant: None
        for bot_id, entrant in tournament.entrants.items()
        if entrant.stored.withdrawn
        or (_has_stayed_away(entrant, tournament, now) and bot_id not in arriving)
    }
    for loser in losers:
        for pairing in loser.pairings:
            opponent = pairing.second if loser is pairing.first else pairing.first
            # An opponent that is absent too must wait: it may still come, or lose as well.
            if pairing.has_undealt_games and (opponent in losers or opponent.bot.connection):
                yield pairing, None if opponent in losers else opponent.bot


def _has_stayed_away(entrant: LiveEntrant, tournament: LiveTournament, now: int) -> bool:
    bot = entrant.bot
    if bot.connection or not any(pairing.has_undealt_games for pairing in entrant.pairings):
        return False
    # One grace covers one absence, however many games and rounds fall due during it.
    if entrant.absent_since is None or entrant.absent_since <= (bot.disconnected_at or -1):
        entrant.absent_since = now
    grace_ends = entrant.absent_since + tournament.settings.no_show_ms
    return now >= max(grace_ends, tournament.no_shows_from)
