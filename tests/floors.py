"""Prints the floors in pyproject.toml as pip's constraints, or checks that they are installed."""

import argparse
import re
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

EXTRAS = ("cluster", "learning", "training")


def floors():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    for requirement in sum((extras[extra] for extra in EXTRAS), project["dependencies"]):
        if not (found := re.fullmatch(r"([\w.-]+)(?:\[\w+\])?>=([\d.]+)(?:;.*)?", requirement)):
            sys.exit(f"pyproject.toml: write {requirement!r} as NAME>=FLOOR")
        yield found.groups()


def check():
    from packaging.version import Version  # Absent until the constraints have been used.

    wrong = [
        f"{name} is at {version(name)}, and its floor is {floor}"
        for name, floor in floors()
        if Version(version(name)) != Version(floor)
    ]
    if wrong:
        sys.exit("\n".join([*wrong, f"Delete {sys.prefix}, and try again."]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["constraints", "check"])
    if parser.parse_args().action == "check":
        check()
    else:
        print(*(f"{name}=={floor}" for name, floor in floors()), sep="\n")
