"""Drawing a recorded game, a line for each move, in 80 columns of plain ASCII."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from hanamikoji.durations import format_duration
from hanamikoji.game.cards import GEISHAS, Pile, counts_in, spell
from hanamikoji.game.records import Record
from hanamikoji.game.replay import Step
from hanamikoji.game.scoring import Favors, charm_of
from hanamikoji.game.state import State
from hanamikoji.game.view import view_of
from hanamikoji.phrases import counted
from hanamikoji_cli.documents.games import names_in, recorded_document
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.documents.wording import game_result, game_rulings
from hanamikoji_cli.terminal.notes import note_lines
from hanamikoji_cli.text import safe

_SEAT_STYLES = {0: "cyan", 1: "yellow", None: "dim"}
_GEISHA_STYLES = ("purple", "red", "yellow", "blue", "dark_orange", "green", "hot_pink")
_PLAYER_WIDTH = 11
_LEFT_WIDTH = 50


def print_game(console: Console, game: Record, steps: Sequence[Step], fields: Document) -> None:
    """`fields` is the record's JSON."""
    lines = list(_heading(game))
    for _, steps_of_round in groupby(steps, key=lambda step: step.before.round):
        lines += [Text(), *_round(game, list(steps_of_round))]
    lines += [Text(), Text(safe(game_result(game)), "bold")]
    lines += [Text(safe(line)) for line in game_rulings(recorded_document(game, fields))]
    for line in lines:
        line.rstrip()
        console.print(line)


def player_name(game: Record, seat: int) -> str:
    return safe(names_in(game)[seat])


def _heading(game: Record) -> Iterator[Text]:
    if game.id:
        place = f"in {game.tournament}" if game.tournament else "on the ladder"
        yield Text(safe(f"Game {game.id} {place}"), "bold")
    for seat in (0, 1) if game.players else ():
        version = safe(game.versions[seat]) if game.versions else ""
        name = player_name(game, seat) + (f" (version {version})" if version else "")
        yield Text(f"Seat {seat}: {name}", _SEAT_STYLES[seat])
    controls = list(dict.fromkeys(game.time_controls or ()))
    for seat, control in enumerate(controls):
        move_time, bank = map(format_duration, control)
        whose = f" of seat {seat}" if len(controls) > 1 else ""
        yield Text(f"Clock{whose}: {move_time} a move, and a bank of {bank}")
    if any(played.time_used_ms for played in game.rounds):
        yield Text("Times are as charged: a server takes its lag allowance off first.", "dim")
    if game.rounds:
        yield Text("Under each geisha are the cards won, as seat 0:seat 1.", "dim")


def _round(game: Record, steps: list[Step]) -> Iterator[Text]:
    start, end = steps[0].before, steps[-1].after
    yield _row(
        Text.assemble(
            (f"Round {start.round}", "bold"), f"  (card {start.deck[0].letter} is removed)"
        ),
        (Text(geisha.letter, f"bold {_GEISHA_STYLES[geisha]}") for geisha in GEISHAS),
    )
    yield _row(_label("charm"), (Text(str(geisha.charm)) for geisha in GEISHAS))
    titles = _columns("#", Text("player"), "hand+drew", "move", "time")
    titles.stylize("bold")
    if start.round > 1:
        yield _favors_row(start.favors)
    yield titles
    for step in steps:
        yield _move_row(game, step)
        yield from (Text(f"   {line}", "dim") for line in note_lines(step.note))
    if end.round_over:
        yield _row(_label("with the Secrets"), _tallies(end.scored_cards(0), end.scored_cards(1)))
        yield _favors_row(end.favors)
        for seat in (0, 1):
            geishas = counted(end.favors.count(seat), "geisha")
            total = f"{player_name(game, seat)}: {charm_of(end.favors, seat)} charm, {geishas}"
            yield Text(f"   {total}", _SEAT_STYLES[seat])


def _move_row(game: Record, step: Step) -> Text:
    state = step.before
    seat = state.mover
    player = f"{seat} {player_name(game, seat)}" if game.players else player_name(game, seat)
    left = _columns(
        str(len(state.moves) + 1),
        Text(player, _SEAT_STYLES[seat]),
        _hand(state),
        str(step.action or "(no move)"),
        _time(step.time_used_ms),
    )
    return _row(left, _tallies(*step.after.won) if step.after.won != state.won else ())


def _hand(state: State) -> str:
    view = view_of(state, state.mover)
    if view.drawn is None:
        return spell(view.hand)
    return f"{spell(view.hand).replace(view.drawn.letter, '', 1)}+{view.drawn.letter}"


def _time(milliseconds: int | None) -> str:
    if milliseconds is None:
        return ""
    return f"{milliseconds}ms" if milliseconds < 100_000 else f"{milliseconds // 1000}s"


def _columns(number: str, player: Text, hand: str, move: str, time: str) -> Text:
    player.truncate(_PLAYER_WIDTH, overflow="crop", pad=True)
    return Text.assemble(f"{number:>2} ", player, f" {hand:<9} {move:<17} {time:>7}")


def _label(text: str) -> Text:
    return Text(text.rjust(_LEFT_WIDTH), "dim")


def _row(left: Text, cells: Iterable[Text]) -> Text:
    row = Text.assemble(left, " " * (_LEFT_WIDTH + 1 - left.cell_len))
    for cell in cells:
        cell.align("center", 3)
        row.append(" ").append(cell)
    return row


def _tallies(first_pile: Pile, second_pile: Pile) -> Iterator[Text]:
    for first, second in zip(counts_in(first_pile), counts_in(second_pile), strict=True):
        leader = None if first == second else int(second > first)
        yield Text(f"{first}:{second}" if first or second else ".", _SEAT_STYLES[leader])


def _favors_row(favors: Favors) -> Text:
    markers = (Text("-" if seat is None else f"[{seat}]", _SEAT_STYLES[seat]) for seat in favors)
    return _row(_label("favor is with seat"), markers)
