"""Lists the flags, settings and SDK parameters that a program can rely on, one to a line.

For a new release: python -m tests.release.surface > tests/release/surface-VERSION.txt
"""

import inspect
from importlib import import_module
from typing import get_args

from pydantic import BaseModel

import hanamikoji_client as sdk
from hanamikoji.settings import Settings
from hanamikoji_cli.command_list import COMMANDS
from hanamikoji_cli.inputs.tournament_options import TournamentOptions
from hanamikoji_cli.parsing import load_command, new_app

SDK_MODULES = {
    "batch": "GameBatch",
    "bots.expert": "choose Expert",
    "bots.greedy": "choose",
    "bots.random": "choose",
    "bots.search": "choose",
    "encoding": "ACTIONS ACTION_NUMBERS ENCODING_SIZE ENCODING_VERSION encode mask",
    "environment": "env",
}
# Of the other classes, the manual tells authors to call only the methods.
CONSTRUCTED = ("Decision", "Expert")


def surface():
    yield from command_line()
    yield from keys("setting ", Settings)
    yield from keys("tournament file ", TournamentOptions)
    for name in sdk.__all__:
        yield from parameters(name, getattr(sdk, name))
    for module, names in SDK_MODULES.items():
        for name in names.split():
            value = getattr(import_module(f"hanamikoji_client.{module}"), name)
            yield from parameters(f"{module}.{name}", value)


def command_line():
    for command in COMMANDS:
        yield f"hanamikoji {command}"
        app = new_app(command)
        app.default(load_command(command))
        for argument in app.assemble_argument_collection():
            if argument.index is not None:
                yield f"hanamikoji {command} ARGUMENT-{argument.index + 1}"
            for name in argument.names:
                if name.startswith("-"):
                    yield f"hanamikoji {command} {name}"


def keys(prefix, model):
    for name, field in model.model_fields.items():
        yield f"{prefix}{field.alias or name}"
        for kind in (field.annotation, *get_args(field.annotation)):
            if inspect.isclass(kind) and issubclass(kind, BaseModel):
                yield from keys(f"{prefix}{name}.", kind)


def parameters(name, value):
    if inspect.isclass(value):
        for member in vars(value):
            if not member.startswith("_") and inspect.isroutine(method := getattr(value, member)):
                yield from parameters(f"{name}.{member}", method)
    if inspect.isroutine(value) or name.endswith(CONSTRUCTED):
        given = (
            each for each in inspect.signature(value).parameters.values() if each.name != "self"
        )
        for place, each in enumerate(given, start=1):
            where = "a keyword" if each.kind is each.KEYWORD_ONLY else f"parameter {place}"
            yield f"sdk {name}: {each.name} is {where}"
            if each.default is not each.empty:
                yield f"sdk {name}: {each.name} is optional"


if __name__ == "__main__":
    print(*surface(), sep="\n")
