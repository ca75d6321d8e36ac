"""What one caller, or an idle tournament, takes from the others."""

import os
import statistics
import time

from hanamikoji.rpc.routes import Access
from hanamikoji.rpc.services import ROUTES
from hanamikoji.settings import Limits
from hanamikoji.store.submissions import PART_BYTES
from hanamikoji.v1 import records_pb2
from tests.benchmarks import hosted
from tests.benchmarks.arena import SWISS, Arena, single_server
from tests.benchmarks.companion import Companion
from tests.benchmarks.figures import Figure, Target, compared, ms, no_forfeits
from tests.benchmarks.history import SEASON
from tests.benchmarks.meters import cpu_seconds
from tests.benchmarks.pushy_caller import PushyCaller
from tests.benchmarks.simulated_slots import SimulatedSlots
from tests.processes import ServerProcess, wait_for

LEAST_CHARGED = 0.9
MOST_RESULT_DELAY = 2

_PAGE = {"page_size": 1000}
# With no lag allowance and no free time, each decision shows what the last one was charged.
_NO_ALLOWANCE = 'lag_allowance = "0s"'


def pushy(bench):
    """Other bots' clocks and results while one caller uses each RPC as hard as the limits allow"""
    folder = bench.histories.copy(bench.size(10_000, quick=2000))
    with ServerProcess(folder) as server, Arena(server.start(_NO_ALLOWANCE)) as arena:
        _hold_a_large_swiss(arena, bench.size(1000, quick=100))
        arena.create("lobby")
        (game,) = arena.admin.games.ListGames(records_pb2.ListGamesRequest(page_size=1)).games
        pushes = _pushes(game.id, _accomplices(arena), bench.size(2000, quick=200))
        yield from _play_beside(bench, arena, arena.admin.register("pushy"), pushes)


def pushy_author(bench):
    """The same, while one author uploads zips and uses the other RPCs for submissions"""
    with ServerProcess(bench.folder()) as server, Arena(server.start(_NO_ALLOWANCE)) as arena:
        token = arena.admin.register("pushy")
        pushes = _pushes_of_an_author(_give_a_hosted_past(arena, "pushy"), _accomplices(arena))
        yield from _play_beside(bench, arena, token, pushes)


def _accomplices(arena):
    return [arena.admin.register(f"accomplice {number}") for number in range(40)]


def _play_beside(bench, arena, token, pushes):
    bots = arena.play(60, think=(0.05, 0.15), move_time_ms=0, bank_ms=60_000, max_rounds=1)
    caller = arena.enter_context(Companion(PushyCaller))
    caller.call("connect", arena.admin.address, token)
    bench.warm_up()

    def measure():
        bots.call("take_delays")
        with bench.profiling(arena.pid):
            time.sleep(bench.size(5, quick=1.5, large=15))
        delays = bots.call("take_delays")
        return delays.charged / delays.thought, statistics.median(delays.result)

    quiet = [measure()]
    yield Figure("no caller: thinking time charged", f"{quiet[0][0]:.1%}")
    for name, (method, *arguments) in pushes.items():
        caller.call(method, *arguments)
        if "watchers" in name:
            wait_for(lambda watchers=arguments[1]: caller.call("open_streams") >= watchers)
        charged, delay = measure()
        answers = caller.call("stop")
        time.sleep(0.5)
        quiet.append(measure())
        holds = Target(f"at least {LEAST_CHARGED:.0%}", charged >= LEAST_CHARGED and answers > 0)
        yield Figure(f"{name}, {answers:,} answers: time charged", f"{charged:.1%}", None, holds)
        without = statistics.mean(delay for _, delay in quiet[-2:])
        yield compared("  result delay, median", delay, without, ms, at_most=MOST_RESULT_DELAY)
    yield no_forfeits(bots.call("tally"))


def _hold_a_large_swiss(arena, count):
    """So that standings, pairings and the ladder fill a page."""
    field = arena.enter("swiss", count, format=SWISS, games_per_pairing=1, swiss_rounds=3)
    arena.admin.tournament("Start", "swiss")
    arena.admin.finished("swiss")
    field.close()


def _give_a_hosted_past(arena, name):
    """So that its parts, output and logs are of the largest size. Gives its submission's id."""
    arena.admin.register("partner")
    with Companion(SimulatedSlots) as slots:
        token = hosted.add_worker(arena, "simulated")
        slots.call("connect", arena.admin.address, token, 1, "x" * 16_000)
        own, _ = hosted.hand_in(arena, {bot: os.urandom(PART_BYTES) for bot in (name, "partner")})
        hosted.open_tournament(arena, "hosted", [name, "partner"], games_per_pairing=40)
        arena.admin.tournament("Start", "hosted")
        arena.admin.finished("hosted")
    return own


def _pushes(game_id, accomplices, watchers):
    """By name: a method of PushyCaller, and its arguments."""
    requests = {
        "RegisterBot": {"name": "newcomer {}"},
        "GetBot": {"name": "past-0"},
        "UpdateBot": {"accepts_challenges": True},
        "ListBots": _PAGE,
        "GetArena": {},
        "GetErasures": {},
        "WatchErasures": {},
        "GetLadder": _PAGE,
        "ListSeasons": _PAGE,
        "CreateChallenge": {"opponent": "past-0"},
        "GetTournament": {"tournament": "swiss"},
        "ListTournaments": _PAGE,
        "ListPairings": {"tournament": SEASON, **_PAGE},
        "GetGame": {"id": game_id},
        "ListGames": _PAGE,
        "ExportGames": {},
        "WatchTournament": {"tournament": "swiss"},
    }
    entries = [
        (name, {"tournament": "lobby"}) for name in ROUTES if "Enter" in name or "From" in name
    ]
    watches = [("WatchLadder", {}), ("WatchTournament", {"tournament": "load"})]
    admins = [(name, {}) for name, route in ROUTES.items() if route.access is Access.ADMIN]
    return {
        **{name: ("call", [(name, fields)]) for name, fields in requests.items()},
        "enter and withdraw": ("call", entries),
        "the admin's RPCs": ("call", admins),
        "hanging up": ("hang_up", "GetLadder", _PAGE),
        "Play": ("say_hello", ["lobby"]),
        "Play, as 40 bots": ("send_large_frames", accomplices),
        "health": ("check_health",),
        "reflection": ("reflect",),
        f"{watchers:,} watchers": ("call", watches, watchers),
    }


def _pushes_of_an_author(submission, accomplices):
    largest = Limits().submission_megabytes * 1_000_000
    requests = {
        "GetUploadTerms": {"size": largest},
        "GetSubmission": {"id": submission},
        "ListSubmissions": _PAGE,
        "UploadPart": {"id": submission, "data": bytes(PART_BYTES)},
        "CreateSubmission": {"size": largest, "sha256": bytes(32)},
    }
    return {
        **{name: ("call", [(name, fields)]) for name, fields in requests.items()},
        "Work": ("pose_as_a_worker",),
        "largest zips": ("upload", accomplices[:1], largest),
        "largest zips, damaged": ("upload", accomplices[1:2], largest, True),
        "largest zips, as 18 bots": ("upload", accomplices[2:20], largest),
        "small zips, as 20 bots": ("upload", accomplices[20:], 1000),
        # Last, since the address pays for such large answers with a long rest.
        "DownloadPart": ("call", [("DownloadPart", {"id": submission})]),
        "ListGameLogs": ("call", [("ListGameLogs", {})]),
    }


def idle(bench):
    """CPU of a server whose round robin waits for one slow game, against that of an idle one"""
    count, seconds = bench.size(500, quick=50), bench.size(10, quick=2)

    def share_of_a_core(arena):
        bench.warm_up()
        before = cpu_seconds(arena.pid)
        time.sleep(seconds)
        return (cpu_seconds(arena.pid) - before) / seconds

    with single_server(bench.folder()) as arena:
        admin, empty = arena.admin, share_of_a_core(arena)
        clock = {"move_time_ms": 3_600_000, "no_show_ms": 0}
        arena.enter("league", 2, think=(3000, 3000), games_per_pairing=1, **clock)
        for number in range(count - 2):
            admin.register(name := f"absent {number}")
            admin.tournament("Enter", "league", bot=name)
        admin.tournament("Start", "league")
        wait_for(lambda: admin.games_played("league") == count * (count - 1) // 2 - 1, 300)
        with bench.profiling(arena.pid):
            waiting = share_of_a_core(arena)
    yield Figure("an idle server: share of a core", f"{empty:.1%}")
    yield compared(f"with a round robin of {count}", waiting, empty, "{:.1%}".format, at_most=2)
