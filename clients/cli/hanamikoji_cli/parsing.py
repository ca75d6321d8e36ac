"""Hands a command's arguments to cyclopts."""

from collections.abc import Callable
from importlib import import_module

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter, UnusedCliTokensError

from hanamikoji_cli.command_list import COMMANDS
from hanamikoji_cli.errors import UsageError


def run(command: str, arguments: list[str]) -> None:
    """Import one command, parse its arguments and call it."""
    app = new_app(f"hanamikoji {command}")
    app.default(load_command(command))
    app["--help"].show = False
    try:
        function, bound, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        raise UsageError(f"{_cause(error)} (see 'hanamikoji {command} --help')") from None
    function(*bound.args, **bound.kwargs)


def _cause(error: CycloptsError) -> str:
    if isinstance(error, UnusedCliTokensError) and error.unused_tokens:
        return f"unexpected argument '{error.unused_tokens[0]}': text with spaces needs quotes"
    if isinstance(error, MissingArgumentError) and error.argument:
        name = error.argument.name
        return f"{name} needs a value" if name.startswith("-") else f"{name} is missing"
    sentence = str(error).strip().removesuffix(".")
    return sentence[:1].lower() + sentence[1:]


def new_app(name: str, summary: str | None = None) -> App:
    # Without negatives, a flag such as --json gets no --no-json twin.
    return App(name, summary, version_flags=(), default_parameter=Parameter(negative=()))


def load_command(command: str) -> Callable[..., object]:
    module, _, name = COMMANDS[command][0].partition(":")
    function: Callable[..., object] = getattr(
        import_module(f"{__package__}.commands.{module}"), name
    )
    return function
