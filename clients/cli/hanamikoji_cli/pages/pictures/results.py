"""A tournament's results, as the crosstable or the bracket that suits its format."""

from collections.abc import Sequence
from typing import NamedTuple

from hanamikoji_cli.documents.bracket import Line, bracket_lines, champion, matches_by_round
from hanamikoji_cli.documents.tournaments import points
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.documents.wording import pairing_score, score_in

_MOST_COLUMNS = 30
_MOST_BRACKET_ROUNDS = 5
_ROUND_TITLES = ("Final", "Semi-finals", "Quarter-finals")


class Cell(NamedTuple):
    score: str
    opponent: str | None
    lead: float


class Crosstable(NamedTuple):
    by_round: bool
    columns: Sequence[int]
    """The numbers of rounds, or else the places of the top bots."""
    places: dict[str, int]
    cells: dict[tuple[str, int], Cell]
    """By name and column."""


class BracketLine(NamedTuple):
    """One bot in one match of a bracket."""

    name: str
    seed: int
    score: str
    went_on: bool


class BracketRound(NamedTuple):
    title: str
    matches: list[tuple[BracketLine | None, BracketLine | None]]


def crosstable(tournament: Document, pairings: Sequence[Document]) -> Crosstable:
    """A Swiss gets a column for each recent round. Other formats get one for each top bot."""
    by_round = tournament["format"] == "swiss"
    places = {row["name"]: place for place, row in enumerate(tournament["standings"], start=1)}
    if by_round:
        columns = range(1, tournament["round"] + 1)[-_MOST_COLUMNS:]
    else:
        columns = range(1, len(places) + 1)[:_MOST_COLUMNS]
    cells = {}
    for pairing in pairings:
        scores = points(pairing)
        for name, opponent in pairing["players"], pairing["players"][::-1]:
            column = pairing["round"] if by_round else places.get(opponent, 0)
            if column in columns:
                if not scores:
                    score = pairing_score(pairing)
                elif pairing["voided"] == pairing["games"]:
                    score = "void"
                else:
                    score = score_in([pairing], name)
                lead = scores.get(name, 0) - scores.get(opponent, 0)
                cells[name, column] = Cell(score, opponent, lead)
    return Crosstable(by_round, columns, places, cells)


def bracket(tournament: Document, pairings: Sequence[Document]) -> list[BracketRound]:
    """The last rounds of a knockout, as many as fit. Empty until play has reached them."""
    seeds = {row["name"]: row["seed"] for row in tournament["standings"]}
    columns = bracket_lines(matches_by_round(pairings, tournament["rounds"]))
    in_round = [{line.name for line in lines if line} for lines in columns]
    in_round.append({champion(tournament)})

    def drawn(line: Line | None, index: int) -> BracketLine | None:
        if line is None:
            return None
        score = "bye" if line.has_bye else score_in(line.match, line.name)
        return BracketLine(
            line.name, seeds.get(line.name, 0), score, line.name in in_round[index + 1]
        )

    rounds = []
    for index, lines in list(enumerate(columns))[-_MOST_BRACKET_ROUNDS:]:
        left = len(columns) - index - 1
        title = _ROUND_TITLES[left] if left < len(_ROUND_TITLES) else f"Round {index + 1}"
        cells = [drawn(line, index) for line in lines]
        rounds.append(BracketRound(title, list(zip(cells[::2], cells[1::2], strict=True))))
    return rounds if any(columns[-len(rounds)]) else []
