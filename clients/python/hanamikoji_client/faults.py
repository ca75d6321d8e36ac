"""Telling an author what their bot did wrong, and in which position."""

import reprlib
from collections.abc import Awaitable, Callable
from itertools import dropwhile
from types import FrameType, TracebackType
from typing import TypeVar

from hanamikoji.game.actions import Action
from hanamikoji.game.termination import Termination
from hanamikoji_client.bot import Bot, Resign
from hanamikoji_client.decision import Decision
from hanamikoji_client.errors import Fault

Notice = TypeVar("Notice")

_OUR_MODULES = ("hanamikoji_client.", "hanamikoji_runner.")


def checked_choice(bot: Bot, decision: Decision) -> Action:
    """The bot's legal action. Raises Resign, or a Fault that has the position."""
    legal_actions = decision.legal_actions
    try:
        choice: object = bot.choose(decision)
    except (Resign, Fault):
        raise
    except (Exception, SystemExit) as error:
        raise crash(error, "in choose", decision) from error
    if isinstance(choice, Action) and choice in legal_actions:
        return choice
    raise Fault(_not_legal(choice), str(decision), Termination.ILLEGAL_ACTION)


def tell(method: Callable[[Notice], None], notice: Notice) -> None:
    """Calls one of a bot's `on_...` methods. Raises Fault if that fails."""
    try:
        method(notice)
    except Fault:
        raise
    except (Exception, SystemExit) as error:
        raise crash(error, f"on a {type(notice).__name__} notice") from error


def _not_legal(choice: object) -> str:
    fix = "return one of decision.legal_actions"
    if isinstance(choice, Action):
        return f"choose returned '{choice}', which is not legal here: {fix}"
    if choice is None:
        return f"choose returned None: it must always {fix}"
    if isinstance(choice, Awaitable):
        return "choose is async: make it a plain function"
    if isinstance(choice, str):
        fix += ", or Action.parse(text)"
    elif type(choice) is int:
        fix = "return decision.legal_actions[index]"
    return f"choose returned {reprlib.repr(choice)}, which is not an Action: {fix}"


def crash(error: BaseException, where: str, decision: Decision | None = None) -> Fault:
    """The Fault for a bot's exception. Its traceback loses our frames, and gains the position."""
    # Imported late, because marking starts Python thousands of times and most bots never crash.
    import traceback
    from bdb import BdbQuit

    if isinstance(error, BdbQuit):
        return Fault("the bot was stopped in the debugger")
    error.__traceback__ = _authors_frames(error.__traceback__)
    if decision is not None:
        error.add_note(f"\n{decision}")
    details = "".join(traceback.format_exception(error)).rstrip()
    said = str(error).partition("\n")[0][:200]
    return Fault(
        f"the bot raised {type(error).__name__} {where}" + (f": {said}" if said else ""), details
    )


def _authors_frames(frames: TracebackType | None) -> TracebackType | None:
    while frames and _is_ours(frames.tb_frame):
        frames = frames.tb_next
    return frames


def stack_of(frame: FrameType | None) -> str:
    """The stack of a bot that hangs, without our own outer frames."""
    import traceback

    frames = list(traceback.walk_stack(frame))[::-1]
    entered = dropwhile(lambda each: not _is_ours(each[0]), frames)
    authors = traceback.StackSummary.extract(dropwhile(lambda each: _is_ours(each[0]), entered))
    return "".join(["The bot is stuck here (most recent call last):\n", *authors.format()]).rstrip()


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(_OUR_MODULES)
