"""Making a program ready to start."""

import os
import shutil
import time
from pathlib import Path

from hanamikoji_client.errors import Fault
from hanamikoji_runner.errors import InputError
from hanamikoji_runner.processes.children import Children, has_exited
from hanamikoji_runner.program import Command, Kind, Program, find_executable
from hanamikoji_runner.program_files import with_version
from hanamikoji_runner.sandbox.confinement import ConfinedProcess, Confinement

LONGEST_BUILD_SECONDS = 900
_SECONDS_BETWEEN_LOOKS = 0.1
_SHELL_CHARACTERS = frozenset("&|*;<>$")


def built(program: Program) -> Program:
    """For a bot of the user's own: builds it, and tells its version."""
    try:
        with Children() as children:
            return with_version(build(program, children))
    except Fault as fault:
        raise Fault(f"{program.name} did not build: {fault}") from None


def build(program: Program, children: Children) -> Program:
    """Runs the steps, and finds the executable. Raises InputError, or a Fault with the output."""
    if (folder := program.folder) is None:
        return program
    for step in program.build:
        process = ConfinedProcess(children, program.confinement.in_a_build(), folder)
        try:
            process.start(_found(step, folder, program.confinement))
            _wait_for(step, process, children)
        except Fault as fault:
            raise Fault(str(fault), process.stop(at_once=True)) from None
        process.stop(at_once=True)
    if program.kind is Kind.PYTHON:
        return program
    return program._replace(command=_found(program.command, folder, program.confinement))


def _wait_for(step: Command, process: ConfinedProcess, children: Children) -> None:
    deadline, shown = time.monotonic() + LONGEST_BUILD_SECONDS, f"'{' '.join(step)}'"
    while not has_exited(process.popen, within=_SECONDS_BETWEEN_LOOKS):
        children.check_not_stopping()
        if time.monotonic() > deadline:
            raise Fault(f"{shown} did not end within {LONGEST_BUILD_SECONDS // 60} minutes")
    process.check_limits()
    if process.popen.returncode:
        needs_shell = step[0] != "sh" and not _SHELL_CHARACTERS.isdisjoint("".join(step))
        fix = ". A step in bot.toml has no shell: for && or *, use sh -c '...'"
        raise Fault(f"{shown} {process.how_it_ended()}{fix if needs_shell else ''}")


def _found(command: Command, folder: Path, confinement: Confinement) -> Command:
    """The command as it can be started. Raises InputError if there is no such executable."""
    word, sandbox = command[0], confinement.sandbox
    if not sandbox:
        return find_executable(word, folder), *command[1:]
    is_its_own = "/" in word and os.path.lexists(sandbox.outside(folder) / word)
    if not (is_its_own or shutil.which(word, path=sandbox.visible.variables["PATH"])):
        find_executable(word, sandbox.outside(folder))
        raise InputError(f"cannot run {word!r}: to let submissions use it, give --share")
    return command
