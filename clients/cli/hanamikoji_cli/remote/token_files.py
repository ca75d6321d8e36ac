"""Where tokens are kept: a folder for each server address, and in it a file for each holder."""

import hashlib
import os
import re
from pathlib import Path

from hanamikoji.names import folded
from hanamikoji.private_files import write_private
from hanamikoji.textfiles import read_text
from hanamikoji_cli.errors import Failure
from hanamikoji_client.connection import Address

ADMIN_FILE = "admin.token"
# No host name has an @, so no other machine can share these folders.
THIS_MACHINE = "@local"
MOST_PORTS_TRIED = 8
MOST_BOTS_TRIED = 50


def home() -> Path:
    """The folder of the user's own files."""
    if chosen := os.environ.get("HANAMIKOJI_HOME"):
        return Path(chosen).expanduser()
    from platformdirs import user_data_path

    return user_data_path("hanamikoji", appauthor=False)


def bot_file(name: str) -> str:
    """One file for a name in any letter case, and a legal one on every system."""
    key = folded(name)
    digest = hashlib.sha256(key.encode()).hexdigest()[:12]
    return f"bot-{re.sub('[^a-z0-9]', '_', key[:40])}-{digest}.token"


def lock_path(file: str) -> Path:
    folder = _root() / "locks"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / f"{file}.lock"


def save(nodes: list[Address], file: str, token: str) -> None:
    for node in nodes:
        write_private(_folder(node) / file, f"{token}\n")


def saved_for(node: Address, file: str) -> str | None:
    return next(iter(_read([_folder(node) / file])), None)


def candidates(nodes: list[Address], file: str) -> list[str]:
    """The tokens that these addresses may be sent, likeliest first.

    A server on this machine often comes back on another port, so its other ports' tokens follow.
    """
    paths = [_folder(node) / file for node in nodes]
    if all(node.is_loopback for node in nodes):
        other_ports = _root().glob(f"{THIS_MACHINE}_*/{file}")
        paths += sorted(other_ports, key=lambda path: -path.stat().st_mtime_ns)
    return _read(paths)[: len(nodes) + MOST_PORTS_TRIED]


def of_all_bots(nodes: list[Address]) -> list[str]:
    """The bots' tokens that were saved for these very addresses, the newest first."""
    paths = [path for node in nodes for path in _folder(node).glob("bot-*.token")]
    return _read(sorted(paths, key=lambda path: -path.stat().st_mtime_ns)[:MOST_BOTS_TRIED])


def _read(paths: list[Path]) -> list[str]:
    tokens = []
    for path in filter(Path.exists, paths):
        try:
            tokens.append(read_text(path).strip())
        except ValueError as error:
            raise Failure(str(error)) from None
    return [token for token in dict.fromkeys(tokens) if token]


def _root() -> Path:
    return home() / "tokens"


def _folder(node: Address) -> Path:
    # Windows allows no colon in a file's name.
    host = THIS_MACHINE if node.is_loopback else node.host.replace(":", "+")
    return _root() / f"{host}_{node.port}"
