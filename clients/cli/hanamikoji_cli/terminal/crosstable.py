"""Crosstables: who scored what against whom, in as much detail as the screen has room for."""

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.documents.wording import pairing_score, score_in
from hanamikoji_cli.text import safe

# A column is its heading and then a cell for each bot.
Column = list[str]

SEE_ALL = "--pairings lists every result."


def round_robin_crosstable(names: Sequence[str], pairings: Sequence[Document], width: int) -> Text:
    """A square of all the bots, or of as many leaders as fit."""
    cells = {}
    for pairing in pairings:
        first, second = pairing["players"]
        for name, opponent in (first, second), (second, first):
            cells[name, opponent] = score_in([pairing], name)

    def square(size: int) -> list[str]:
        leaders = names[:size]
        columns = [
            [str(number), *(cells.get((name, opponent), "-") for name in leaders)]
            for number, opponent in enumerate(leaders, 1)
        ]
        return _grid(leaders, columns)

    size = 2
    while size < len(names) and cell_len(square(size + 1)[0]) <= width:
        size += 1
    legend = ["Each row has a bot's points against the bots numbered above."]
    if size < len(names):
        legend.append(f"The top {size} of {len(names):,} fit here; {SEE_ALL}")
    return _picture(square(size), legend)


def swiss_crosstable(names: Sequence[str], pairings: Sequence[Document], width: int) -> Text:
    """A column for each round, or for as many of the latest as fit."""
    numbers = {name: number for number, name in enumerate(names, 1)}
    cells = {}
    for pairing in pairings:
        first, second = pairing["players"]
        if not second:
            cells[pairing["round"], first] = pairing_score(pairing)
            continue
        for name, opponent in (first, second), (second, first):
            cells[pairing["round"], name] = f"{score_in([pairing], name)}v{numbers[opponent]}"
    rounds = pairings[-1]["round"]
    columns = [
        [f"R{number}", *(cells.get((number, name), "-") for name in names)]
        for number in range(1, rounds + 1)
    ]
    room = width - cell_len(_grid(names, [])[0])
    while len(columns) > 1 and sum(2 + max(map(len, column)) for column in columns) > room:
        del columns[0]
    legend = ["7v2 means 7 points against the bot in row 2."]
    if len(columns) < rounds:
        legend.append(f"The last {len(columns)} of {rounds} rounds fit here; {SEE_ALL}")
    return _picture(_grid(names, columns), legend)


def _grid(names: Sequence[str], columns: Sequence[Column]) -> list[str]:
    digits = len(str(len(names)))
    labels = ["", *(f"{number:{digits}} {safe(name)}" for number, name in enumerate(names, 1))]
    label_width = max(map(cell_len, labels))
    widths = [2 + max(map(len, column)) for column in columns]
    return [
        set_cell_size(label, label_width) + "".join(map(str.rjust, cells, widths))
        for label, *cells in zip(labels, *columns, strict=True)
    ]


def _picture(grid: list[str], legend: list[str]) -> Text:
    heading, *rows = grid
    if any("*" in row for row in rows):
        legend = [legend[0] + " * is unfinished.", *legend[1:]]
    return Text.assemble((heading, "bold"), "\n", "\n".join(rows), "\n", ("\n".join(legend), "dim"))
