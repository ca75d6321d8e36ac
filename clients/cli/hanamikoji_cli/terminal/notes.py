"""What a bot printed while it decided, set off from our own lines."""

from collections.abc import Iterable

from hanamikoji_cli.terminal.output import say
from hanamikoji_cli.text import safe


def note_lines(note: str) -> list[str]:
    return [f"| {safe(line.expandtabs())}".rstrip() for line in note.split("\n")] if note else []


def print_notes(notes: Iterable[tuple[str, str | None]]) -> None:
    """Each comes with the name of its move."""
    if kept := [(move, note) for move, note in notes if note]:
        say("What was printed at those moves:")
        width = max(len(move) for move, _ in kept)
        for move, note in kept:
            for number, line in enumerate(note_lines(note)):
                say(f"  {'' if number else move:<{width}} {line}")
