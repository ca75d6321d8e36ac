"""Games lost without being dealt, by a bot that is absent or has withdrawn."""

from collections.abc import Iterator

from hanamikoji.arena.director.tournaments.live_tournament import Entry, LivePairing, LiveTournament


def no_shows(
    contest: LiveTournament, now: int, arriving: set[int]
) -> Iterator[tuple[LivePairing, int, int | None]]:
    """Takes such games out of their fixtures as they are read: fixture, number, winning seat.

    The bots in `arriving` are waiting for the server to let them in, so they are not absent.
    """
    defaulted = {
        entry: None
        for bot_id, entry in contest.entries.items()
        if entry.entrant.withdrawn
        or (_has_stayed_away(entry, contest, now) and bot_id not in arriving)
    }
    for entry in defaulted:
        for fixture in entry.fixtures:
            opponent = fixture.second if entry is fixture.first else fixture.first
            if opponent not in defaulted and opponent.competitor.presence is None:
                continue  # Whether it wins or also loses depends on how its own grace ends.
            while fixture.has_undealt_games:
                number = fixture.take_number()
                winner = None if opponent in defaulted else fixture.seating(number).index(opponent)
                yield fixture, number, winner


def _has_stayed_away(entry: Entry, contest: LiveTournament, now: int) -> bool:
    competitor = entry.competitor
    if competitor.presence or not any(fixture.has_undealt_games for fixture in entry.fixtures):
        return False
    # One grace covers one absence, however many games and rounds fall due during it.
    if entry.missed_since is None or entry.missed_since <= (competitor.left_at or -1):
        entry.missed_since = now
    return now >= max(entry.missed_since + contest.settings.no_show_ms, contest.no_shows_from)
