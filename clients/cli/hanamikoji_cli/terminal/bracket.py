"""A knockout's bracket: a tree of the last rounds, after a list of any that do not fit in it."""

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.text import Text

from hanamikoji.phrases import counted
from hanamikoji_cli.documents.bracket import Line, Match, bracket_lines, matches_by_round
from hanamikoji_cli.documents.tournaments import games_left, points
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.documents.wording import score_in
from hanamikoji_cli.terminal.output import drawable
from hanamikoji_cli.text import safe

MOST_ROUNDS_DRAWN = 4
NARROWEST_COLUMN = 4


def bracket(pairings: Sequence[Document], rounds: int, champion: str, width: int) -> RenderableType:
    """`champion` is empty until there is one."""
    matches = matches_by_round(pairings, rounds)
    rounds, last_paired = len(matches), max(pairing["round"] for pairing in pairings)
    columns = [_column(lines) for lines in bracket_lines(matches)]

    tree: list[str] = []
    first_drawn = rounds + 1
    for start in range(max(1, rounds - MOST_ROUNDS_DRAWN + 1), last_paired + 1):
        lines = _tree([*columns[start - 1 :], [safe(champion)]])
        if max(map(cell_len, lines)) <= width:
            tree, first_drawn = lines, start
            break

    parts: list[RenderableType] = []
    for number, of_round in enumerate(matches[: first_drawn - 1], 1):
        if of_round:
            parts += _listed(number, of_round)
    if tree:
        parts += [Text(f"From round {first_drawn}", "bold")] if first_drawn > 1 else []
        parts.append(Text("\n".join(tree)))
    if any(pairing["playoff"] for pairing in pairings):
        parts.append(
            Text("Play-off points follow a +. After three ties, the better seed goes on.", "dim")
        )
    if any(games_left(pairing) for pairing in pairings):
        parts.append(Text("* marks an unfinished match.", "dim"))
    return Group(*parts)


def _listed(number: int, matches: list[Match]) -> list[RenderableType]:
    results = [
        Text(" v ".join(f"{safe(name)} {score_in(match, name)}" for name in points(match[0])))
        for match in matches
        if points(match[0])
    ]
    byes = len(matches) - len(results)
    heading = f"Round {number}" + (f" ({counted(byes, 'bye')})" if byes else "")
    return [Text(heading, "bold"), Columns(results, padding=(0, 3)), Text()]


def _column(lines: list[Line | None]) -> list[str]:
    """Each line of the bracket in one round, from the top: a bot and its score, or blank."""
    cells = [""] * len(lines)
    for place, line in enumerate(lines):
        if line and line.has_bye:
            cells[place], cells[place ^ 1] = safe(line.name), "(bye)"
        elif line:
            cells[place] = f"{safe(line.name)} {score_in(line.match, line.name)}"
    return cells


def _tree(columns: list[list[str]]) -> list[str]:
    """Join each two cells of a column to the cell between them in the next."""
    dash, top, upright, fork, bottom = drawable("─┐│├┘", "-+|++")
    rows = [""] * (2 * len(columns[0]) - 1)
    for depth, cells in enumerate(columns[:-1]):
        width = max(NARROWEST_COLUMN, *map(cell_len, cells)) + 2
        step = 2**depth
        drawn = [" " * (width + 2)] * len(rows)
        for index in range(0, len(cells), 2):
            middle = 2 * step * (index + 1) - 1
            for row in range(middle - step, middle + step):
                drawn[row] = " " * width + (fork + dash if row == middle else upright + " ")
            for row, cell, corner in (
                (middle - step, cells[index], top),
                (middle + step, cells[index + 1], bottom),
            ):
                label = f" {cell} " if cell else ""
                drawn[row] = set_cell_size(label + dash * width, width) + corner + " "
        rows = [row + more for row, more in zip(rows, drawn, strict=True)]
    rows[len(rows) // 2] += f" {columns[-1][0]}"
    return [row.rstrip() for row in rows]
