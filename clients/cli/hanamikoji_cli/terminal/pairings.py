"""A tournament's results: in the picture that suits its format, or as a list."""

from collections.abc import Sequence

from rich.console import RenderableType

from hanamikoji_cli.documents.tournaments import games_left, points
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.terminal.bracket import bracket
from hanamikoji_cli.terminal.crosstable import round_robin_crosstable, swiss_crosstable
from hanamikoji_cli.terminal.grid import Grid
from hanamikoji_cli.terminal.text import figure


def results_picture(
    tournament: Document, pairings: Sequence[Document], width: int
) -> RenderableType:
    if not pairings:
        return "No pairings have been made."
    names = [row["name"] for row in tournament["standings"]]
    match tournament["format"]:
        case "round-robin":
            return round_robin_crosstable(names, pairings, width)
        case "swiss":
            return swiss_crosstable(names, pairings, width)
        case "knockout":
            won = tournament["state"] == "finished" and not tournament["standings"][0]["withdrawn"]
            return bracket(pairings, tournament["rounds"], names[0] if won else "", width)
    return pairings_table(pairings)


def pairings_table(pairings: Sequence[Document]) -> Grid:
    table = Grid(">Round", "Bot", ">Score", "Opponent", "")
    for pairing in pairings:
        remarks = {
            "play-off": pairing["playoff"],
            f"{games_left(pairing)} left": games_left(pairing),
            f"{pairing['voided']} void": pairing["voided"],
        }
        first, second = pairing["players"]
        score = "-".join(map(figure, points(pairing).values())) or "bye"
        remark = ", ".join(remark for remark, applies in remarks.items() if applies)
        table.add_row(str(pairing["round"]), first, score, second or "", remark)
    return table
