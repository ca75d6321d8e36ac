"""Hands a command's arguments to cyclopts."""

from collections.abc import Callable
from importlib import import_module
from typing import Literal

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter, UnusedCliTokensError

from hanamikoji_client.cli.commands import COMMANDS, GROUPS
from hanamikoji_client.cli.errors import UsageError


def run(command: str, arguments: list[str]) -> None:
    """Import one command, parse its arguments and call it."""
    app = _app(f"hanamikoji {command}")
    app.default(_load(command))
    app["--help"].show = False
    try:
        function, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        raise UsageError(f"{_cause(error)} (see 'hanamikoji {command} --help')") from None
    function(*bound.args, **bound.kwargs)


def completion(shell: Literal["bash", "zsh", "fish", "powershell"], /) -> None:
    """Print a tab-completion script for a shell.

    Save it to a file, and load that from your shell's start-up file.

    Parameters
    ----------
    shell
        The shell that you use.
    """
    apps = {group: _app(group or "hanamikoji", summary) for group, summary in GROUPS.items()}
    for group in filter(None, GROUPS):
        apps[""].command(apps[group])
    for command, (_, summary) in COMMANDS.items():
        group, _, word = command.rpartition(" ")
        apps[group].command(_load(command), name=word, help=summary)
    print(apps[""].generate_completion(shell=shell))


def _cause(error: CycloptsError) -> str:
    if isinstance(error, UnusedCliTokensError) and error.unused_tokens:
        return f"unexpected argument '{error.unused_tokens[0]}': text with spaces needs quotes"
    if isinstance(error, MissingArgumentError) and error.argument:
        name = error.argument.name
        return f"{name} needs a value" if name.startswith("-") else f"{name} is missing"
    sentence = str(error).strip().removesuffix(".")
    return sentence[:1].lower() + sentence[1:]


def _app(name: str, summary: str | None = None) -> App:
    # Without negatives, a flag such as --json gets no --no-json twin.
    return App(name, summary, version_flags=(), default_parameter=Parameter(negative=()))


def _load(command: str) -> Callable[..., object]:
    module, _, name = COMMANDS[command][0].partition(":")
    function: Callable[..., object] = getattr(import_module(f"{__package__}.{module}"), name)
    return function
