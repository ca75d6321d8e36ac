"""A knockout's bracket: a tree of the last rounds, after a list of any that do not fit in it."""

from collections import defaultdict
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.columns import Columns
from rich.console import Group, RenderableType
from rich.text import Text

from hanamikoji_cli.documents.tournaments import games_left, points
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.terminal.output import drawable
from hanamikoji_cli.terminal.text import counted, figure, safe

MOST_ROUNDS_DRAWN = 4
NARROWEST_COLUMN = 4

# A match is a pairing, followed by its play-offs.
Match = list[Document]


def bracket(pairings: Sequence[Document], rounds: int, champion: str, width: int) -> RenderableType:
    """`champion` is empty until there is one."""
    matches = defaultdict[int, dict[str, Match]](dict)
    for pairing in pairings:
        matches[pairing["round"]].setdefault(pairing["players"][0], []).append(pairing)
    rounds = max(rounds, *matches)
    # A bot's first match fixes its line in every round, even if other branches are left empty.
    opening = {
        name: place
        for place, match in enumerate(matches[1].values())
        for name in match[0]["players"]
    }

    tree: list[str] = []
    first_drawn = rounds + 1
    for start in range(max(1, rounds - MOST_ROUNDS_DRAWN + 1), min(rounds, max(matches)) + 1):
        columns = [
            _column(list(matches[number].values()), opening, number, rounds)
            for number in range(start, rounds + 1)
        ]
        lines = _tree([*columns, [safe(champion)]])
        if max(map(cell_len, lines)) <= width:
            tree, first_drawn = lines, start
            break

    parts: list[RenderableType] = []
    for number in range(1, first_drawn):
        if matches[number]:
            parts += _listed(number, list(matches[number].values()))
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


def _score(match: Match, name: str) -> str:
    score = "+".join(figure(points(pairing)[name]) for pairing in match)
    return score + ("*" if games_left(match[-1]) else "")


def _listed(number: int, matches: list[Match]) -> list[RenderableType]:
    results = [
        Text(" v ".join(f"{safe(name)} {_score(match, name)}" for name in points(match[0])))
        for match in matches
        if points(match[0])
    ]
    byes = len(matches) - len(results)
    heading = f"Round {number}" + (f" ({counted(byes, 'bye')})" if byes else "")
    return [Text(heading, "bold"), Columns(results, padding=(0, 3)), Text()]


def _column(matches: list[Match], opening: dict[str, int], number: int, rounds: int) -> list[str]:
    """Each line of the bracket in one round, from the top: a bot and its score, or blank."""
    cells = [""] * 2 ** (rounds - number + 1)
    for match in matches:
        first, second = match[0]["players"]
        if number == 1:
            top = 2 * opening[first]
            lines = {first: top, second: top + 1}
        else:
            lines = {name: opening[name] >> (number - 2) for name in (first, second) if name}
        if second:
            for name, line in lines.items():
                cells[line] = f"{safe(name)} {_score(match, name)}"
        else:
            cells[lines[first]], cells[lines[first] ^ 1] = safe(first), "(bye)"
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
