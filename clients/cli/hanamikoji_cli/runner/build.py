"""Building a bot that was given as a folder."""

from pathlib import Path

from hanamikoji_cli.runner.children import Children, has_exited, how_it_ended
from hanamikoji_cli.runner.spec import BotSpec, Command, Kind, find_program
from hanamikoji_cli.runner.versions import hashes_in
from hanamikoji_client.errors import BotError

LONGEST_BUILD_SECONDS = 900


def built(spec: BotSpec) -> BotSpec:
    """Runs the bot's build commands, and gives a spec that is ready to start."""
    if spec.folder is None:
        return spec
    for step in spec.build:
        if failure := _run(step, spec.folder):
            raise BotError(
                f"{spec.name} did not build: '{' '.join(step)}' {failure}. Each step in bot.toml "
                "is one whole command, with no shell: for && or *, use sh -c '...'"
            )
    command = spec.command if spec.kind is Kind.FILE else _found(spec.command, spec.folder)
    return spec._replace(command=command, folder_hashes=hashes_in(spec.folder))


def _run(command: Command, folder: Path) -> str | None:
    """Says what went wrong, if anything did."""
    with Children() as children:
        process = children.start(_found(command, folder), folder)
        if not has_exited(process, within=LONGEST_BUILD_SECONDS):
            return f"did not end within {LONGEST_BUILD_SECONDS // 60} minutes"
        return how_it_ended(process.returncode) if process.returncode else None


def _found(command: Command, folder: Path) -> Command:
    return find_program(command[0], folder), *command[1:]
