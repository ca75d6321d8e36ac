"""Plays the games of a check, until the bot has shown everything or has failed."""

import time
from collections.abc import Iterator
from contextlib import ExitStack

from hanamikoji.names import folded
from hanamikoji.v1.records_pb2 import Game
from hanamikoji_cli.check.checker import Checker
from hanamikoji_cli.check.proxy import proxy
from hanamikoji_cli.runner.build import built
from hanamikoji_cli.runner.copies.copy import SECONDS_FOR_LAST_WORDS, SECONDS_PAST_CLOCK
from hanamikoji_cli.runner.grpc_program import SECONDS_TO_CONNECT
from hanamikoji_cli.runner.local_arena import local_arena
from hanamikoji_cli.runner.online import RunningBot, running_bot
from hanamikoji_cli.runner.spec import BotSpec, Kind, parse_spec
from hanamikoji_cli.terminal.output import progress
from hanamikoji_client.errors import BotError

# Once everything has been seen, a quick bot plays on for a while, in case of a rarer fault.
_ENOUGH_GAMES = 50
_ENOUGH_SECONDS = 5.0
_MOST_GAMES = 200

_SECONDS_TO_FIND_OUT = SECONDS_PAST_CLOCK + SECONDS_FOR_LAST_WORDS + 1


def play_games(
    spec: BotSpec, checker: Checker, move_time: int, bank: int, load_seconds: float | None
) -> BotError | None:
    """Gives the bot's fault, or None if it passes."""
    opponent = "opponent" if folded(spec.name) != "opponent" else "other"
    with ExitStack() as stack:
        arena = stack.enter_context(local_arena("check"))
        arena.create(players=2, games=_MOST_GAMES, move_time=move_time, bank=bank, rated=False)
        assignment = arena.enter(spec.name, concurrency=2)
        assignment = assignment._replace(server=stack.enter_context(proxy(arena.address, checker)))
        try:
            bot = stack.enter_context(running_bot(built(spec), assignment, load_seconds))
        except BotError as fault:
            return fault
        other = running_bot(parse_spec("random"), arena.enter(opponent, concurrency=2))
        bots = {spec.name: bot, opponent: stack.enter_context(other)}
        games = arena.follow(_MOST_GAMES, bots, load_seconds or SECONDS_TO_CONNECT)
        try:
            failure = _watch(games, spec.name, checker)
        except BotError as fault:
            return checker.fault or (
                _why_it_ended(bot, spec, checker) if bot.has_ended() else fault
            )
        if failure and spec.kind is Kind.EXEC and not checker.decisions:
            cause = "it may have started too slowly, which a server charges to the first move"
            failure = BotError(f"{failure}; {cause}", failure.details)
        # A copy finds out why it is silent only a few seconds after its time is up.
        if checker.fault and spec.kind is not Kind.GRPC and bot.has_ended(_SECONDS_TO_FIND_OUT):
            return bot.fault()
        return failure


def _watch(games: Iterator[Game | None], name: str, checker: Checker) -> BotError | None:
    connected = time.monotonic()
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
            enough_games = 1 if now - connected > _ENOUGH_SECONDS else _ENOUGH_GAMES
            if checker.games >= enough_games and not checker.untested():
                return None
    missed = " or ".join(checker.untested())
    return BotError(f"{_MOST_GAMES} games never showed that the bot {missed}: does it resign?")


def _why_it_ended(bot: RunningBot, spec: BotSpec, checker: Checker) -> BotError:
    fault = bot.fault()
    if spec.kind is not Kind.GRPC:
        return fault
    return BotError(f"{fault}{checker.advice()}", checker.open_position())
