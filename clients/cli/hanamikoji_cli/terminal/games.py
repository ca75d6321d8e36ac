"""The list of games, and where a bot differs from one. `board` draws a whole game."""

from collections.abc import Sequence

from rich.console import RenderableType

from hanamikoji.game.actions import Action
from hanamikoji.game.replay import Step
from hanamikoji.phrases import counted
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.documents.wording import game_ending, game_score, game_title
from hanamikoji_cli.terminal.grid import Grid
from hanamikoji_cli.terminal.notes import note_lines, print_notes
from hanamikoji_cli.terminal.output import say, stdout
from hanamikoji_cli.text import local_time
from hanamikoji_client.records import USUAL_TIME_CONTROL, decision_at


def games_table(games: Sequence[Document]) -> RenderableType:
    table = Grid(">Id", "Tournament", "Seat 0", ">Score", "Seat 1", "Ending", ">Time")
    for game in games:
        first, second = game["players"]
        cells = game["id"], game["tournament"] or "(ladder)", first, game_score(game), second
        table.add_row(*cells, game_ending(game), local_time(game["end_time"]))
    return table if games else "There are no such games."


def print_differences(result: Document) -> None:
    player = f" ({result['name']})" if result["name"] else ""
    differences = result["differences"]
    say(f"{game_title(result)}, seat {result['seat']}{player}: {_differs([result])}.")
    if differences:
        table = Grid(">Round", ">Move", "Hand", "Offer", "Recorded", "Now")
        for row in differences:
            offer = (row["offer"] or "").rpartition(" ")[2]
            recorded = row["recorded"] or "(no move)"
            place = str(row["round"]), str(row["move"])
            table.add_row(*place, row["hand"], offer, recorded, row["chosen"])
        stdout.print(table)
        print_notes((f"{row['round']}.{row['move']}", row["note"]) for row in differences)
        stdout.print()


def print_decision(step: Step) -> None:
    for line in str(decision_at(step, "", USUAL_TIME_CONTROL)).splitlines():
        say(line)
    say(f"Recorded: {step.action or '(no move)'}")
    for line in note_lines(step.note):
        say(f"  {line}")


def print_choice(step: Step, chosen: Action | None) -> None:
    say(f"Now: {chosen or 'resign'}{', the same' if chosen and chosen is step.action else ''}")


def print_total_differences(results: Sequence[Document]) -> None:
    say(f"In all, it {_differs(results)}.")


def _differs(results: Sequence[Document]) -> str:
    differences = sum(len(result["differences"]) for result in results)
    decisions = sum(result["decisions"] for result in results)
    return f"differs in {differences:,} of {counted(decisions, 'decision')}"
