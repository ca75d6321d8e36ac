"""You, at the terminal."""

import sys
import textwrap
from collections.abc import Iterable
from itertools import groupby

from hanamikoji.game.actions import Action, ActionKind
from hanamikoji.game.cards import GEISHAS, spell
from hanamikoji.game.view import Side, View
from hanamikoji_client.bot import Bot, Resign
from hanamikoji_client.decision import Decision
from hanamikoji_client.notices import GameOver, GameStarted, RoundScored

_WIDTH = 79
_WHO = {Side.ME: "you", Side.OPPONENT: "them", Side.NEITHER: "-"}
_RESULTS = {Side.ME: "You win", Side.OPPONENT: "You lose", Side.NEITHER: "A draw"}
_EXPLANATIONS = {
    ActionKind.SECRET: "set a card aside; it counts for you",
    ActionKind.TRADEOFF: "put two cards out of the round",
    ActionKind.GIFT: "they take one card, and you get the other two",
    ActionKind.COMPETITION: "they take one pair, and you get the other",
    ActionKind.TAKE: "they get the rest",
}


class Human(Bot):
    def on_game_started(self, notice: GameStarted) -> None:
        # A repr spells out any escape code in the name.
        _show(f"\nA new game, against {notice.opponent!r}. Win 11 charm, or 4 geishas.")

    def choose(self, decision: Decision) -> Action:
        _show(*_position(decision.view), "", *_menu(decision.legal_actions))
        while True:
            seconds = decision.move_time_left + decision.bank_left
            answer = _ask(f"Your move ({seconds:.0f}s left): ")
            if answer.lower() == "resign":
                raise Resign
            try:
                return _read_answer(answer, decision)
            except ValueError as mistake:
                example = decision.legal_actions[0]
                _show(f"{mistake}.", f"Type a number, a move such as '{example}', or 'resign'.")

    def on_round_scored(self, notice: RoundScored) -> None:
        _show(
            f"\nRound {notice.round} is scored. "
            f"Your Secret was {notice.my_secret.letter}, "
            f"and theirs was {notice.opponent_secret.letter}.",
            *_board(notice.favors, notice.my_cards, notice.opponent_cards),
            f"You have {_total(notice.favors, Side.ME)}; "
            f"they have {_total(notice.favors, Side.OPPONENT)}.",
        )

    def on_game_over(self, notice: GameOver) -> None:
        result = "No result" if notice.winner is None else _RESULTS[notice.winner]
        how = "" if notice.termination == "normal" else f" ({notice.termination.replace('_', ' ')})"
        _show(f"\n{result}{how}.")


def _show(*lines: str) -> None:
    # Standard output is kept for the results of the command that runs this bot.
    print(*lines, sep="\n", file=sys.stderr, flush=True)


def _ask(prompt: str) -> str:
    print(prompt, end="", file=sys.stderr, flush=True)
    try:
        line = sys.stdin.readline()
    except UnicodeError:
        return ""
    if not line:
        _show("\nThe input has ended, so you resign.")
        raise Resign
    return line.strip()


def _read_answer(answer: str, decision: Decision) -> Action:
    actions = decision.legal_actions
    if not answer:
        raise ValueError("That is no move")
    if answer.isdecimal():
        if len(answer) > 4 or not 1 <= int(answer) <= len(actions):
            raise ValueError(f"The numbers go from 1 to {len(actions)}")
        return actions[int(answer) - 1]
    action = Action.parse(answer)
    if action in actions:
        return action
    view = decision.view
    if view.offer is not None:
        raise ValueError(f"You must answer their {view.offer}")
    if action.kind is ActionKind.TAKE:
        raise ValueError("Nothing is on offer")
    if action.kind not in view.my_unused_actions:
        raise ValueError(f"You have used your {action.kind} this round")
    raise ValueError(f"Your hand is {spell(view.hand)}")


def _position(view: View) -> list[str]:
    moves = ", ".join(f"{_WHO[move.side]}: {move.action or move.kind}" for move in view.moves)
    rows = {
        "Moves": moves,
        "They have": f"{view.opponent_hand_size} in hand; "
        f"actions left: {', '.join(map(str, view.opponent_unused_actions)) or 'none'}",
        "Your Secret": view.my_secret and view.my_secret.letter,
        "Traded off": spell(view.my_tradeoff),
        "Your hand": " ".join(spell(view.hand))
        + (f"  (drew {view.drawn.letter})" if view.drawn else ""),
        "They offer": view.offer and str(view.offer),
    }
    return [
        f"\nRound {view.round}, with {view.draw_pile_size} left to draw",
        *_board(view.favors, view.my_cards, view.opponent_cards),
        "",
        *(
            textwrap.fill(text, _WIDTH, initial_indent=f"{label:<13}", subsequent_indent=" " * 13)
            for label, text in rows.items()
            if text
        ),
    ]


def _board(favors: Iterable[Side], mine: Iterable[int], theirs: Iterable[int]) -> list[str]:
    def cards(counts: Iterable[int]) -> list[str]:
        return [each.letter * count or "." for each, count in zip(GEISHAS, counts, strict=True)]

    rows = {
        "Their cards": cards(theirs),
        "Geisha, charm": [f"[{geisha.letter} {geisha.charm}]" for geisha in GEISHAS],
        "Your cards": cards(mine),
        "Favor": [_WHO[side] for side in favors],
    }
    return [
        f"  {label:<14}{''.join(cell.center(7) for cell in cells)}".rstrip()
        for label, cells in rows.items()
    ]


def _menu(actions: tuple[Action, ...]) -> list[str]:
    lines = []
    for kind, numbered in groupby(enumerate(actions, start=1), key=lambda pair: pair[1].kind):
        cells = [f"{number:>3} {str(action).split()[1]:<5}" for number, action in numbered]
        lines.append(f"{kind}: {_EXPLANATIONS[kind]}")
        lines += [" ".join(cells[start : start + 8]).rstrip() for start in range(0, len(cells), 8)]
    return lines


def _total(favors: tuple[Side, ...], side: Side) -> str:
    held = [geisha for geisha in GEISHAS if favors[geisha] is side]
    return f"{sum(geisha.charm for geisha in held)} charm and {len(held)} of the geishas"
