"""Holding each entrant to one version, in a tournament that freezes them."""

from hanamikoji.arena.director.tournaments.live_tournament import LiveEntrant, LiveTournament
from hanamikoji.errors import Code, RefusalError, quoted
from hanamikoji.store.bots import Version
from hanamikoji.tournaments.states import State


def to_freeze(tournament: LiveTournament) -> list[Version]:
    """The versions of the entrants that are connected and have none frozen yet."""
    if not (tournament.settings.freeze_versions and tournament.stored.state is State.RUNNING):
        return []
    bots = (entrant.bot for entrant in tournament.entrants.values() if not entrant.version_ids)
    staying = (bot for bot in bots if not bot.successor)
    return [bot.connected_version for bot in staying if bot.connection and bot.connection.is_stored]


def may_play(tournament: LiveTournament, entrant: LiveEntrant) -> bool:
    """For an entrant that is free to be dealt a game."""
    is_frozen = tournament.settings.freeze_versions
    return not is_frozen or entrant.bot.connected_version.id in entrant.version_ids


def refusal_of(tournament: LiveTournament, entrant: LiveEntrant, label: str) -> RefusalError | None:
    """Why the entrant cannot play here as the version with this label, if it cannot."""
    if not tournament.settings.freeze_versions or entrant.stored.withdrawn:
        return None
    version = entrant.bot.versions.get(label)
    if not entrant.version_ids or (version and version.id in entrant.version_ids):
        return None
    frozen = next(v for v in entrant.bot.versions.values() if v.id in entrant.version_ids)
    return RefusalError(
        Code.FAILED_PRECONDITION,
        f"'{tournament.stored.name}' has frozen '{entrant.bot.stored.name}' at version "
        f"{quoted(frozen.label)}, and this is {quoted(label)}: run that version, or withdraw",
    )
