"""What plays for an entrant: its connection, one of its submissions, or nothing."""

from hanamikoji.arena.director.tournaments.live_tournament import LiveEntrant, LiveTournament
from hanamikoji.store.submissions import Submission


def needs_a_submission(tournament: LiveTournament, entrant: LiveEntrant) -> bool:
    """Whether its connection cannot play here."""
    if tournament.settings.submitted_only:
        return True
    is_frozen = tournament.settings.freeze_versions and bool(entrant.version_ids)
    return is_frozen and entrant.bot.versions.by_id[entrant.version_ids[0]].is_submitted


def plays_connected(tournament: LiveTournament, entrant: LiveEntrant) -> bool:
    return entrant.bot.connection is not None and not needs_a_submission(tournament, entrant)


def submission_of(tournament: LiveTournament, entrant: LiveEntrant) -> Submission | None:
    """The one that would play here now."""
    own = entrant.bot.submissions
    if tournament.settings.submitted_only:
        start = tournament.started_at
        return None if own.awaits_verdict(start) else own.last_accepted(start)
    if tournament.settings.freeze_versions and entrant.version_ids:
        return own.of_version(entrant.version_ids[0])
    return None if entrant.bot.connection else own.playing


def can_play(tournament: LiveTournament, entrant: LiveEntrant) -> bool:
    """A bot that only waits for a worker can."""
    return plays_connected(tournament, entrant) or submission_of(tournament, entrant) is not None


def is_present(tournament: LiveTournament, entrant: LiveEntrant) -> bool:
    """It can play, or its upload was in time and has no verdict yet."""
    own = entrant.bot.submissions
    return can_play(tournament, entrant) or own.awaits_verdict(tournament.started_at)


def held_submission(tournament: LiveTournament, entrant: LiveEntrant) -> Submission | None:
    """The one whose zip this tournament needs, even if the bot has newer ones."""
    if tournament.settings.submitted_only:
        return entrant.bot.submissions.last_accepted(tournament.started_at)
    return submission_of(tournament, entrant)
