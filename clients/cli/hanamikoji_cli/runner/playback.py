"""Putting a bot in one seat of a recorded game. The game goes on as recorded, whatever it says."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from hanamikoji.game.actions import Action
from hanamikoji.game.deals import seed_hash
from hanamikoji.game.records import Record, TimeControl
from hanamikoji.game.replay import Step
from hanamikoji.game.view import View, score_of, side_of
from hanamikoji_cli.runner.copies.copy import Deal
from hanamikoji_cli.runner.copies.grpc_bot import GrpcBot, grpc_bot
from hanamikoji_cli.runner.online import loaded_bot
from hanamikoji_cli.runner.spec import BotSpec, Kind
from hanamikoji_client.bot import Bot, Resign
from hanamikoji_client.decision import Decision
from hanamikoji_client.faults import checked_choice, tell
from hanamikoji_client.notices import GameOver, GameStarted, RoundScored
from hanamikoji_client.records import decision_at


class Comparison(NamedTuple):
    """What was played at one decision, and what the bot plays now."""

    view: View
    recorded: Action | None
    """None if the game was forfeited here."""
    chosen: Action | None
    """None if the bot resigns."""


@contextmanager
def player_for_playback(spec: BotSpec, load_seconds: float | None) -> Iterator[Bot]:
    if spec.kind is Kind.GRPC:
        with grpc_bot(spec, load_seconds) as bot:
            yield bot
    else:
        with loaded_bot(spec, 1, load_seconds, in_process=True) as loaded:
            yield loaded.bot


def play_back(
    bot: Bot, record: Record, steps: list[Step], seat: int, control: TimeControl
) -> list[Comparison]:
    """The bot gets the decisions and the notices that the seat got. Raises BotError."""
    if isinstance(bot, GrpcBot):
        bot.on_deal(Deal(seed_hash(record.seed) if record.seed else b"", record.seed))
    game_id = record.id or ""
    started = GameStarted(
        game_id=game_id,
        tournament=record.tournament or "",
        seat=seat,
        opponent=record.players[1 - seat] if record.players else "",
        opponent_version=record.versions[1 - seat] if record.versions else "",
        move_time=control.move_time_ms / 1000,
        bank=control.bank_ms / 1000,
        max_rounds=steps[0].before.max_rounds,
    )
    tell(bot.on_game_started, started)
    comparisons = []
    for step in steps:
        if step.before.mover == seat:
            decision = decision_at(step, game_id, control)
            comparisons.append(Comparison(decision.view, step.action, _ask(bot, decision)))
        if step.after.round_over:
            tell(bot.on_round_scored, RoundScored(game_id, *score_of(step.after, seat)))
    over = GameOver(game_id, side_of(record.winner, seat), record.termination.value)
    tell(bot.on_game_over, over)
    return comparisons


def _ask(bot: Bot, decision: Decision) -> Action | None:
    try:
        return checked_choice(bot, decision)
    except Resign:
        return None
