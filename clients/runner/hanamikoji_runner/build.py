"""Making a program ready to start."""

import logging
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from hanamikoji_client.errors import Fault
from hanamikoji_runner.errors import InputError
from hanamikoji_runner.processes.children import Children, has_exited
from hanamikoji_runner.program import Command, Kind, Program, find_executable
from hanamikoji_runner.program_files import with_version
from hanamikoji_runner.sandbox.confinement import ConfinedProcess, Confinement
from hanamikoji_runner.sandbox.limits import MOST_BYTES_BUILT

log = logging.getLogger("hanamikoji_runner")

LONGEST_BUILD_SECONDS = 900
_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_BEFORE_A_WORD = 5.0
_BYTES_AT_ONCE = 65_536
_SHELL_CHARACTERS = frozenset("&|*;<>$")


class MissingProgramError(InputError):
    """A program is not installed, or not where a sandbox can see it."""


def built(program: Program) -> Program:
    """For a bot of the user's own: builds it, and tells its version."""
    if program.kind is Kind.ARCHIVE:
        raise InputError(
            f"this command cannot run {program.command[0]}: unpack it, if you trust it"
        )
    try:
        with Children() as children:
            return with_version(build(program, children))
    except Fault as fault:
        raise Fault(f"{program.name} did not build: {fault}") from None


def build(program: Program, children: Children, outputs: list[str] | None = None) -> Program:
    """Runs the steps, and finds the executable. In a sandbox, it replaces the sandbox's archive.

    The end of each step's output, if that is kept, is added to `outputs`. Raises InputError,
    RunnerError, or a Fault with the output.
    """
    if (folder := program.folder) is None:
        return program
    confinement, seconds_left = program.confinement.in_a_build(), float(LONGEST_BUILD_SECONDS)
    for step in program.build:
        process = ConfinedProcess(children, confinement, folder)
        try:
            command = _found(step, folder, confinement)
            seconds_left -= _run(step, command, process, confinement, children, seconds_left)
        except Fault as fault:
            output = process.stop(at_once=True)
            process.check_machine()
            raise Fault(str(fault), output) from None
        finally:
            output = process.stop(at_once=True)
        if outputs is not None:
            outputs.append(output)
    if program.kind is Kind.PYTHON:
        return program
    return program._replace(command=_found(program.command, folder, confinement))


def _run(
    step: Command,
    command: Command,
    process: ConfinedProcess,
    confinement: Confinement,
    children: Children,
    most_seconds: float,
) -> float:
    """Gives the seconds that it has taken."""
    shown, began, sandbox = f"'{' '.join(step)}'", time.monotonic(), confinement.sandbox

    def seconds_taken() -> float:
        watch = process.watch if confinement.is_on_cpu_time else None
        return watch.seconds_waited if watch else time.monotonic() - began

    def check_time() -> None:
        children.check_not_stopping()
        if seconds_taken() > most_seconds:
            raise Fault(f"{shown} did not end within {LONGEST_BUILD_SECONDS // 60} minutes")

    process.start(command, **{"stdout": subprocess.PIPE} if sandbox else {})
    if process.watch:
        process.watch.begin_waiting()
    if sandbox:
        _receive(process, sandbox.archive, check_time)
    elif not (confinement.keeps_output or has_exited(process.popen, _SECONDS_BEFORE_A_WORD)):
        log.info("Still building, with %s.", shown)  # The starters' builds print nothing.
    while not has_exited(process.popen, within=_SECONDS_BETWEEN_LOOKS):
        check_time()
    process.check_limits()
    if process.popen.returncode:
        needs_shell = step[0] != "sh" and not _SHELL_CHARACTERS.isdisjoint("".join(step))
        fix = ". A step in bot.toml has no shell: for && or *, use sh -c '...'"
        raise Fault(f"{shown} {process.how_it_ended()}{fix if needs_shell else ''}")
    return seconds_taken()


def _receive(process: ConfinedProcess, archive: Path, check_time: Callable[[], None]) -> None:
    """The sandbox has unpacked the old archive, so the new one can take its place."""
    assert process.popen.stdout
    with process.popen.stdout, archive.open("wb") as file:
        while (more := process.read(_BYTES_AT_ONCE)) != b"":
            check_time()
            if file.tell() + len(more or b"") > MOST_BYTES_BUILT:
                raise Fault(
                    f"its folder has over {MOST_BYTES_BUILT / 1e6:,.0f} MB after the build: "
                    "let the same step delete what the bot does not need"
                )
            file.write(more or b"")


def _found(command: Command, folder: Path, confinement: Confinement) -> Command:
    """The command as it can be started. Raises InputError if there is no such executable."""
    word, sandbox = command[0], confinement.sandbox
    if not sandbox:
        return find_executable(word, folder), *command[1:]
    # A path is looked for only in the sandbox, which has what the build has made.
    if not ("/" in word or shutil.which(word, path=sandbox.visible.variables["PATH"])):
        fix = "to let submissions use it, give --share"
        if not shutil.which(word):
            fix = "there is no such program; install it, or give its path"
        raise MissingProgramError(f"cannot run {word!r}: {fix}")
    return command
