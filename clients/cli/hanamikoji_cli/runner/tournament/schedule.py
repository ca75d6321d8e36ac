"""Who plays whom on which deals, and having those games played."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from functools import partial
from hashlib import sha256

from hanamikoji.tournaments.formats import FORMATS, next_pairings
from hanamikoji.tournaments.pairing import Entrant, Pairing
from hanamikoji_cli.runner.tables.processes import at_tables
from hanamikoji_cli.runner.tournament.entry import Entry, Program, playing
from hanamikoji_cli.runner.tournament.legs import (
    GAMES_IN_A_LEG,
    GameEnded,
    Leg,
    LegEnded,
    LegTable,
)
from hanamikoji_cli.runner.tournament.settings import RunSettings
from hanamikoji_cli.runner.tournament.store import Store

Progress = Callable[[int], None]
"""Is told how many more games are done."""


def play_legs(
    legs: Sequence[Leg], run: RunSettings, progress: Progress
) -> Generator[LegEnded, None, None]:
    """In the order in which they end."""
    table = partial(LegTable, run.conditions, run.load_seconds)
    with closing(at_tables(table, legs, min(run.tables, len(legs)))) as events:
        for event in events:
            if isinstance(event, GameEnded):
                progress(1)
            elif event:
                yield event


def results_of(
    legs: Sequence[Leg], run: RunSettings, store: Store, progress: Progress
) -> Generator[LegEnded, None, None]:
    """In the order of `legs`. Plays and stores those that the store does not have."""
    missing = [leg for leg in legs if leg.key not in store]
    with closing(play_legs(missing, run, progress)) as ended:
        for leg in legs:
            while leg.key not in store:
                store.put(next(ended))
            yield store.get(leg.key)


def seeded(entries: Sequence[Entry], run: RunSettings) -> list[Entrant]:
    """Those that can play, seeded by lot. A gauntlet's challenger is the first entry."""
    has_challenger = FORMATS[run.format.format].has_challenger
    order = sorted(
        playing(entries),
        key=lambda bot: b"" if has_challenger and not bot else run.secret("lot", entries[bot].name),
    )
    return [Entrant(bot, seed) for seed, bot in enumerate(order, start=1)]


def next_round(
    entries: Sequence[Entry], run: RunSettings, so_far: Sequence[Pairing]
) -> list[Pairing]:
    """Empty when the tournament is over."""
    entrants, games = seeded(entries, run), run.format.games
    if baselines := [bot for bot, entry in enumerate(entries) if entry.is_baseline]:
        others = [] if so_far else [bot for bot in playing(entries) if bot not in baselines]
        return [Pairing(1, bot, baseline, games) for bot in others for baseline in baselines]
    return next_pairings(run.format, entrants, so_far) if len(entrants) > 1 else []


def legs_of(
    pairing: Pairing, entries: Sequence[Entry], programs: Mapping[int, Program], run: RunSettings
) -> list[Leg]:
    if pairing.second is None:
        return []
    first, second = programs[pairing.first], programs[pairing.second]
    occasion = pairing.round, pairing.playoff, sorted([first.spec.name, second.spec.name])
    if entries[pairing.second].is_baseline:
        # All who meet it get the same deals in the same seats. It starts afresh for each of them.
        secret = run.secret("deals", second.spec.name)
    else:
        secret = run.secret("deals", occasion)
        # By lot. The format's own choice would change with the field, and so undo stored games.
        first, second = sorted([first, second], key=lambda p: run.secret(occasion, p.spec.name))
    pairing_id = sha256(ascii(occasion).encode()).hexdigest()[:10]
    numbers = range(pairing.games)
    return [
        Leg((first, second), numbers[start : start + GAMES_IN_A_LEG], pairing_id, secret)
        for start in numbers[::GAMES_IN_A_LEG]
    ]
