"""Building a bot that was given as a folder."""

import time

from hanamikoji_cli.runner.children import Children, has_exited
from hanamikoji_cli.runner.process_groups import Process
from hanamikoji_cli.runner.spec import BotSpec, Kind
from hanamikoji_cli.runner.versions import hashes_in
from hanamikoji_client.errors import BotError

LONGEST_BUILD_SECONDS = 900
_SECONDS_BETWEEN_LOOKS = 0.1
_SHELL_CHARACTERS = frozenset("&|*;<>$")


def built(spec: BotSpec) -> BotSpec:
    """Builds the bot, showing its output, and gives a spec that is ready to start."""
    if spec.folder is None:
        return spec
    try:
        with Children() as children:
            return build(spec, children)._replace(folder_hashes=hashes_in(spec.folder))
    except BotError as fault:
        raise BotError(f"{spec.name} did not build: {fault}") from None


def build(spec: BotSpec, children: Children) -> BotSpec:
    """Runs the steps, and finds the bot's program. Raises BotError or BotSpecError."""
    if spec.folder is None:
        return spec
    for step in spec.build:
        process = children.start(children.find_command(step, spec.folder), spec.folder)
        if failure := _failure_of(process, children):
            if step[0] != "sh" and not _SHELL_CHARACTERS.isdisjoint("".join(step)):
                failure += ". A step in bot.toml has no shell: for && or *, use sh -c '...'"
            raise BotError(f"'{' '.join(step)}' {failure}")
        children.kill(process)
    if spec.kind is Kind.FILE:
        return spec
    return spec._replace(command=children.find_command(spec.command, spec.folder))


def _failure_of(process: Process, children: Children) -> str | None:
    deadline = time.monotonic() + LONGEST_BUILD_SECONDS
    while not has_exited(process, within=_SECONDS_BETWEEN_LOOKS):
        children.check_not_stopping()
        if time.monotonic() > deadline:
            return f"did not end within {LONGEST_BUILD_SECONDS // 60} minutes"
    children.check_limits(process)
    return children.how_it_ended(process) if process.returncode else None
