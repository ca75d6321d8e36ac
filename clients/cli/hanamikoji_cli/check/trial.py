"""Plays the games of a check, until the bot has shown everything or has failed."""

import time
from collections.abc import Iterator
from contextlib import ExitStack

from hanamikoji.names import folded
from hanamikoji.v1.records_pb2 import Game
from hanamikoji_cli.check.checker import Checker
from hanamikoji_cli.check.proxy import proxy
from hanamikoji_cli.runner.bot_process import BotProcess, bot_process
from hanamikoji_cli.runner.exec_bot import SECONDS_PAST_CLOCK
from hanamikoji_cli.runner.local_arena import local_arena
from hanamikoji_cli.runner.spec import BotSpec, Kind, parse_spec
from hanamikoji_cli.terminal.output import progress
from hanamikoji_client.errors import BotError

# Once everything has been seen, a quick bot plays on for a while, in case of a rarer fault.
ENOUGH_GAMES = 50
ENOUGH_SECONDS = 5.0
MOST_GAMES = 200
SECONDS_TO_CONNECT = 900.0


def run_trial(spec: BotSpec, checker: Checker, move_time: int, bank: int) -> BotError | None:
    opponent = "opponent" if folded(spec.name) != "opponent" else "other"
    with ExitStack() as stack:
        arena = stack.enter_context(local_arena("check"))
        arena.create(players=2, games=MOST_GAMES, move_time=move_time, bank=bank, rated=False)
        assignment = arena.enter(spec.name, spec.version(), concurrency=2)
        assignment = assignment._replace(server=stack.enter_context(proxy(arena.address, checker)))
        bot = stack.enter_context(bot_process(spec, assignment))
        other = bot_process(parse_spec("random"), arena.enter(opponent, concurrency=2))
        bots = {spec.name: bot, opponent: stack.enter_context(other)}
        try:
            fault = _watch(arena.follow(MOST_GAMES, bots), spec.name, checker)
        except BotError:
            if bot.exit_code is None:
                raise
            return checker.fault or _why_it_ended(bot, spec, checker)
        # An exec: bot's process finds out why it is silent a few seconds after its time is up.
        if fault and spec.kind is Kind.EXEC and bot.wait(SECONDS_PAST_CLOCK + 5) is not None:
            return bot.fault()
        return fault


def _watch(games: Iterator[Game | None], name: str, checker: Checker) -> BotError | None:
    started = connected = time.monotonic()
    with progress("Checking") as update:
        for game in games:
            if game is not None:
                checker.note_result(game, name)
            update(checker.decisions, "decisions")
            if checker.fault:
                return checker.fault
            now = time.monotonic()
            if checker.outcomes["connection"] != "passed":
                connected = now
            if connected - started > SECONDS_TO_CONNECT:
                return BotError(
                    "the bot never said Hello: open PlayService.Play at HANAMIKOJI_SERVER, "
                    "with HANAMIKOJI_TOKEN as the bearer token, and send a Hello"
                )
            enough_games = 1 if now - connected > ENOUGH_SECONDS else ENOUGH_GAMES
            if checker.games >= enough_games and not checker.untested():
                return None
    missed = " or ".join(checker.untested())
    return BotError(f"{MOST_GAMES} games never showed that the bot {missed}: does it resign?")


def _why_it_ended(bot: BotProcess, spec: BotSpec, checker: Checker) -> BotError:
    fault = bot.fault()
    if spec.kind is not Kind.GRPC:
        return BotError(str(fault), fault.details or checker.open_position())
    return BotError(f"{fault}{checker.advice()}", checker.open_position())
