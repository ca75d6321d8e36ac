"""What each transition does to a tournament. Nothing here writes, or changes memory.

Each function raises RefusalError, or returns the change to make. None means that the tournament is
already as requested.
"""

import random
from collections.abc import Callable, Sequence
from math import inf

from hanamikoji.arena.director.bots.live_bot import LiveBot
from hanamikoji.arena.director.tournaments.byes import byes_to_correct
from hanamikoji.arena.director.tournaments.live_tournament import LiveEntrant, LiveTournament
from hanamikoji.arena.director.tournaments.settings import allowed_keys
from hanamikoji.errors import RETIRED, Code, RefusalError
from hanamikoji.names import name_key
from hanamikoji.store.tournaments import Change, Tournament
from hanamikoji.tournaments.formats import FORMATS
from hanamikoji.tournaments.pairing import Pairing
from hanamikoji.tournaments.states import TRANSITIONS, State, Transition
from hanamikoji.v1.tournaments_pb2 import TournamentSettings
from hanamikoji.wire.tournaments import FORMAT_NAMES


def edit(tournament: LiveTournament, settings: TournamentSettings) -> Change | None:
    after = _after(tournament, Transition.EDIT)
    if settings.qualifier != tournament.settings.qualifier or (
        settings.HasField("qualifier") and not settings.allowed_bots
    ):
        raise RefusalError(
            Code.INVALID_ARGUMENT,
            "a qualifier cannot be changed or dropped: delete the tournament, and create it again",
        )
    allowed, entered = allowed_keys(settings), [e.bot.stored for e in tournament.entrants.values()]
    if allowed and (left_out := next((b for b in entered if b.name_key not in allowed), None)):
        raise RefusalError(
            Code.FAILED_PRECONDITION,
            f"'{left_out.name}' has entered, and would no longer be allowed: withdraw it first",
        )
    places = _places(settings)
    needed = {bot.name_key for bot in entered} | ({name_key(settings.challenger)} - {""})
    if len(needed) > places:
        raise RefusalError(
            Code.FAILED_PRECONDITION,
            f"'{after.name}' needs {len(needed):,} places, not {places:,}: withdraw some bots",
        )
    if settings == tournament.settings:
        return None
    return Change(after._replace(settings=settings.SerializeToString()))


def enter(tournament: LiveTournament, bot: LiveBot) -> Change | None:
    name, newcomer = tournament.stored.name, bot.stored
    if entrant := tournament.entrants.get(newcomer.id):
        if entrant.stored.withdrawn:
            raise RefusalError(
                Code.FAILED_PRECONDITION,
                f"'{newcomer.name}' was withdrawn from '{name}' after the start and has lost its "
                "remaining games there, so it cannot enter again",
            )
        return None
    if newcomer.banned:
        raise RefusalError(Code.PERMISSION_DENIED, f"'{newcomer.name}' is banned")
    if newcomer.retired:
        raise RefusalError(Code.FAILED_PRECONDITION, RETIRED)
    if tournament.allowed_keys and newcomer.name_key not in tournament.allowed_keys:
        raise RefusalError(
            Code.PERMISSION_DENIED,
            f"'{name}' is open to named bots only, and '{newcomer.name}' is not one of them",
        )
    after = _after(tournament, Transition.ENTER)
    if not _has_place_for(tournament, newcomer.name_key):
        places = _places(tournament.settings)
        raise RefusalError(Code.FAILED_PRECONDITION, f"'{name}' is full: it has {places:,} places")
    return Change(after._replace(entrants=after.entrants + 1), entered=newcomer.id)


def is_open_to_any_bot(tournament: LiveTournament) -> bool:
    is_open = tournament.stored.state in TRANSITIONS[Transition.ENTER]
    return is_open and not tournament.allowed_keys and _has_place_for(tournament, None)


def withdraw(tournament: LiveTournament, bot: LiveBot) -> Change | None:
    entrant = tournament.entrants.get(bot.stored.id)
    if entrant is None:
        raise RefusalError(
            Code.NOT_FOUND, f"'{bot.stored.name}' is not entered in '{tournament.stored.name}'"
        )
    if entrant.stored.withdrawn:
        return None
    after = _after(tournament, Transition.WITHDRAW)
    if after.state is State.OPEN:
        return Change(after._replace(entrants=after.entrants - 1), removed=bot.stored.id)
    return Change(after, entrants=[entrant.stored._replace(withdrawn=True)])


def start(
    tournament: LiveTournament,
    seed_key: Callable[[LiveBot], tuple[float, ...]],
    rng: random.Random,
    wall_ms: int,
) -> Change | None:
    """Seeds by the qualifier's result, or else by the ladder, with ties broken at random.

    A gauntlet's challenger is always the first seed.
    """
    after = _after(tournament, Transition.START)
    if after == tournament.stored:
        return None
    if missing := _missing_to_start(tournament):
        raise RefusalError(Code.FAILED_PRECONDITION, f"'{after.name}' cannot start: {missing}")
    entrants = list(tournament.entrants.values())
    challenger = tournament.challenger_key or entrants[0].bot.stored.name_key
    rng.shuffle(entrants)
    entrants.sort(key=lambda entrant: seed_key(entrant.bot))
    if tournament.settings.HasField("qualifier"):
        places = {name_key(name): n for n, name in enumerate(tournament.settings.allowed_bots)}
        entrants.sort(key=lambda entrant: places.get(entrant.bot.stored.name_key, inf))
    if tournament.format.has_challenger:
        entrants.sort(key=lambda entrant: entrant.bot.stored.name_key != challenger)
    seeded = [entrant.stored._replace(seed=n) for n, entrant in enumerate(entrants, 1)]
    return Change(after._replace(started_at=wall_ms), entrants=seeded)


def add_round(tournament: LiveTournament, made: Sequence[Pairing]) -> Change:
    """Takes the pairings from the format's scheduler. If there are none, the tournament ends."""
    if not made:
        return Change(_after(tournament, Transition.FINISH))
    after = _after(tournament, Transition.PAIR)
    games = after.games_scheduled + sum(pairing.games_left for pairing in made)
    by_position = dict(enumerate(made, len(tournament.pairings)))
    after = after._replace(round=made[-1].round, games_scheduled=games)
    return Change(after, pairings=by_position, byes=byes_to_correct(tournament, made))


def redo(tournament: LiveTournament, returning: Sequence[LiveEntrant]) -> Change:
    """`returning` are withdrawn entrants that come back to play their games again."""
    entrants = [entrant.stored._replace(withdrawn=False) for entrant in returning]
    return Change(_after(tournament, Transition.REDO), entrants=entrants)


def change_state(tournament: LiveTournament, transition: Transition) -> Change | None:
    after = _after(tournament, transition)
    return None if after == tournament.stored else Change(after)


def is_due_to_start(tournament: LiveTournament, wall_ms: int) -> bool:
    settings, stored = tournament.settings, tournament.stored
    full = settings.HasField("players") and stored.entrants >= settings.players
    # Only the first of a series starts when it is full. Later ones open with the same entrants, and
    # would start at once.
    is_due = _time_has_come(tournament, wall_ms) or (full and settings.repeat.number <= 1)
    return stored.state is State.OPEN and is_due and not _missing_to_start(tournament)


def is_due_to_cancel(tournament: LiveTournament, wall_ms: int) -> bool:
    """True for an abandoned challenge, and for one of a series that cannot start on time.

    Cancelling the latter opens the next one.
    """
    if tournament.stored.state is not State.OPEN:
        return tournament.is_given_up and not tournament.stored.state.has_ended
    is_late = tournament.settings.HasField("repeat") and _time_has_come(tournament, wall_ms)
    return is_late and bool(_missing_to_start(tournament))


def ms_until_start_time(tournament: LiveTournament, wall_ms: int) -> float:
    """Infinite unless the tournament is open and has a start time in the future."""
    ahead = tournament.settings.start_time.ToMilliseconds() - wall_ms
    return ahead if tournament.stored.state is State.OPEN and ahead > 0 else inf


def _after(tournament: LiveTournament, transition: Transition) -> Tournament:
    """The tournament in the state that follows the transition."""
    name, state = tournament.stored.name, tournament.stored.state
    if state not in TRANSITIONS[transition]:
        fix = ": resume it" if (state, transition) == (State.PAUSED, Transition.START) else ""
        if tournament.settings.HasField("repeat") and list(TRANSITIONS[transition]) == [State.OPEN]:
            fix = ": it repeats, and 'hanamikoji tournament list' shows the open one"
        message = f"'{name}' is {state}, so {transition.value}{fix}"
        raise RefusalError(Code.FAILED_PRECONDITION, message)
    return tournament.stored._replace(state=TRANSITIONS[transition][state])


def _time_has_come(tournament: LiveTournament, wall_ms: int) -> bool:
    settings = tournament.settings
    return settings.HasField("start_time") and wall_ms >= settings.start_time.ToMilliseconds()


def _missing_to_start(tournament: LiveTournament) -> str | None:
    if len(tournament.entrants) < 2:
        return f"it needs two entrants, and has {len(tournament.entrants)}"
    if _lacks_challenger(tournament):
        return f"its challenger, '{tournament.settings.challenger}', has not entered"
    return None


def _places(settings: TournamentSettings) -> int:
    return settings.players or FORMATS[FORMAT_NAMES[settings.format]].max_entrants


def _has_place_for(tournament: LiveTournament, key: str | None) -> bool:
    """The last place is reserved for a challenger that has not entered yet."""
    is_one_kept = _lacks_challenger(tournament) and key != tournament.challenger_key
    return tournament.stored.entrants + is_one_kept < _places(tournament.settings)


def _lacks_challenger(tournament: LiveTournament) -> bool:
    keys = (entrant.bot.stored.name_key for entrant in tournament.entrants.values())
    return bool(tournament.challenger_key) and tournament.challenger_key not in keys
