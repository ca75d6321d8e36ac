"""Building a bot that was given as a folder."""

import shlex

from hanamikoji_cli.runner.children import Children, has_exited, how_it_ended
from hanamikoji_cli.runner.spec import BotSpec, Kind, find_program
from hanamikoji_client.errors import BotError

LONGEST_BUILD_SECONDS = 900


def built(spec: BotSpec) -> BotSpec:
    """Runs the bot's build commands, and gives a spec that is ready to start."""
    for command in spec.build:
        program = find_program(command[0], spec.folder)
        with Children() as children:
            process = children.start([program, *command[1:]], spec.folder)
            if not has_exited(process, within=LONGEST_BUILD_SECONDS):
                failure = f"did not end within {LONGEST_BUILD_SECONDS // 60} minutes"
            elif process.returncode:
                failure = how_it_ended(process.returncode)
            else:
                continue
        raise BotError(f"{spec.name} did not build: '{shlex.join(command)}' {failure}")
    if spec.folder and spec.kind is not Kind.FILE:
        return spec._replace(
            command=(find_program(spec.command[0], spec.folder), *spec.command[1:])
        )
    return spec
