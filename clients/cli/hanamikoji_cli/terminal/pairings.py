"""A tournament's results: in the picture that suits its format, or as a list."""

from collections.abc import Sequence

from rich.console import RenderableType

from hanamikoji_cli.documents.bracket import champion
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.documents.wording import pairing_remarks, pairing_score
from hanamikoji_cli.terminal.bracket import bracket
from hanamikoji_cli.terminal.crosstable import round_robin_crosstable, swiss_crosstable
from hanamikoji_cli.terminal.grid import Grid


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
            return bracket(pairings, tournament["rounds"], champion(tournament), width)
    return pairings_table(pairings)


def pairings_table(pairings: Sequence[Document]) -> Grid:
    table = Grid(">Round", "Bot", ">Score", "Opponent", "")
    for pairing in pairings:
        first, second = pairing["players"]
        score, remarks = pairing_score(pairing), pairing_remarks(pairing)
        table.add_row(str(pairing["round"]), first, score, second or "", remarks)
    return table
