"""The folder that a command writes a bot into."""

import os
import re
import shlex
from pathlib import Path

from hanamikoji_cli.errors import Failure


def require_empty(directory: Path) -> None:
    if not directory.exists():
        return
    if not directory.is_dir():
        raise Failure(f"{directory} is a file: name a new or empty directory")
    # Many authors run `git init` first.
    if any(entry.name != ".git" for entry in directory.iterdir()):
        raise Failure(f"{directory} already has files: name a new or empty directory")


def quoted_path(path: Path) -> str:
    text = str(path)
    if os.name != "nt":
        return shlex.quote(text)
    return text if re.fullmatch(r"[\w.:\\-]+", text) else f'"{text}"'
