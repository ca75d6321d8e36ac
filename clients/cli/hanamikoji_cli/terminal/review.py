"""Printing a review: each decision of one game, or a summary of several games."""

from hanamikoji.phrases import counted
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.documents.wording import game_title, mistake
from hanamikoji_cli.terminal.grid import Grid
from hanamikoji_cli.terminal.notes import print_notes
from hanamikoji_cli.terminal.output import say, stdout

# With names of ten letters, these fit a terminal of 80 columns.
_DECISION_HEADINGS = ("<Move", "Player", "<Hand", "<Played", "<Expert", ">Chances", "<Cost")


def print_review(review: Document) -> None:
    if not review["games"]:
        _print_scores(review)
        return
    if review["games_read"] == 1:
        _print_game(review["games"][0], review["costliest"])
    else:
        _print_costliest(review["costliest"], has_game=True)
        _print_scores(review)
        _print_costs(review)
    say("")
    say("These are estimates by `expert`. It assumes that both sides then play as it does.")
    say("Chances: the chance to win before the move, from the cards that the bot saw.")
    say("Cost: the percentage points that the move lost. * means clearly 5 or more.")


def _print_costliest(mistakes: list[Document], *, has_game: bool) -> None:
    for worst in mistakes[:1]:
        game = f" of game {_game(worst)}" if has_game else ""
        say(f"The costliest mistake was move {_move(worst)}{game}, by {worst['name']}.")
        say(mistake(worst["played"], worst["expert"], worst["cost"]))
        if has_game:
            say("")


def _print_game(game: Document, mistakes: list[Document]) -> None:
    players, winner, luck = game["players"], game["winner"], game["luck"]
    result = "drawn" if winner is None else f"{players[winner]} won"
    ending = "" if game["termination"] == "normal" else f" ({game['termination']})"
    say(f"{game_title(game)}, {' against '.join(players)}: {result}{ending.replace('_', ' ')}.")
    _print_costliest(mistakes, has_game=False)
    table = Grid(*_DECISION_HEADINGS)
    for decision in game["decisions"]:
        table.add_row(*_cells(decision))
    if game["decisions"]:
        stdout.print("", table, sep="\n")
        print_notes((_move(decision), decision["note"]) for decision in game["decisions"])
        say("")
    say(f"The luck of the cards was worth {_points(abs(luck))} points to {players[luck < 0]}.")


def _print_scores(review: Document) -> None:
    table = Grid("Player", ">Games", ">Score", ">Without luck")
    for player in review["players"]:
        table.add_row(
            player["name"],
            f"{player['games']:,}",
            _with_interval(player["score"], player["error"]),
            _with_interval(player["score_without_luck"], player["error_without_luck"]),
        )
    _print_table(f"Scores in {counted(review['games_read'], 'game')}, with 95% intervals", table)
    say("Without luck: the score minus the luck of the cards. It may be below 0% or above 100%.")


def _print_costs(review: Document) -> None:
    judged = len(review["games"])
    which = f"{judged:,} of the {review['games_read']:,} games"
    kinds = Grid("Player", "Action", ">Decisions", ">Mistakes", ">Mean cost")
    for player in review["players"]:
        for kind in player["kinds"]:
            counts = f"{kind['decisions']:,}", f"{kind['mistakes']:,}"
            kinds.add_row(player["name"], kind["kind"], *counts, _points(kind["cost"]))
    say("")
    _print_table(f"Cost by kind of action, in {which}", kinds)
    say("")
    costliest = Grid("Game", *_DECISION_HEADINGS)
    for decision in review["costliest"]:
        costliest.add_row(_game(decision), *_cells(decision))
    if review["costliest"]:
        _print_table("The costliest decisions (--id ID shows a whole game)", costliest)
        print_notes((f"{_game(each)} {_move(each)}", each["note"]) for each in review["costliest"])
    else:
        say("No decision in those was a clear mistake.")


def _print_table(title: str, table: Grid) -> None:
    say(f"{title}:")
    stdout.print(table)


def _cells(decision: Document) -> list[str]:
    agrees = decision["expert"] == decision["played"]
    offer = f" of {decision['offer'].rpartition(' ')[2]}" if decision["offer"] else ""
    mark = "*" if decision["mistake"] else ""
    return [
        _move(decision),
        decision["name"],
        decision["hand"],
        decision["played"] + offer,
        "the same" if agrees else decision["expert"],
        f"{decision['chances']:.0%}",
        "" if agrees else f"{_points(decision['cost']):>4}{mark}",
    ]


def _game(decision: Document) -> str:
    return str(decision["id"] or f"line {decision['line']}")


def _move(decision: Document) -> str:
    return f"{decision['round']}.{decision['move']}"


def _points(share: float) -> str:
    return f"{100 * share:.1f}"


def _with_interval(score: float, error: float) -> str:
    return f"{score:.1%} +/- {_points(1.96 * error)}"
