"""A bot's version label: a hash of its files, so that each change is rated apart."""

import os
from collections.abc import Iterable, Iterator
from hashlib import file_digest, sha256
from pathlib import Path

from hanamikoji.textfiles import read_text
from hanamikoji_cli.runner.spec import BotSpec, BotSpecError, Kind

_NEVER_PART_OF_A_BOT = [".*", "__pycache__/", "*.log"]


def version_of(spec: BotSpec, files_loaded: Iterable[Path] = ()) -> str:
    """Empty for a house bot and for a bare command, whose files are not known.

    `files_loaded` are those that a Python bot has read as it loaded.
    """
    if spec.kind is not Kind.FILE and spec.folder is None:
        return ""
    hashes = dict(spec.folder_hashes)
    hashes |= {file: file_hash(file) for file in files_loaded if file not in hashes}
    digest = sha256()
    if spec.kind is Kind.FILE:
        # A lone file's label is the hash of just its contents, as at release 1.0.
        main = ((spec.folder or Path()) / spec.command[0]).resolve()
        hashes.pop(main, None)
        digest.update(main.read_bytes())
    # No folder's name goes in, so that a bot keeps its version when it is moved.
    for part in [
        *spec.command[1:],
        *sorted(f"{file.name} {each}" for file, each in hashes.items()),
    ]:
        digest.update(b"\0" + os.fsencode(part))
    return digest.hexdigest()[:12]


def hashes_in(folder: Path) -> tuple[tuple[Path, str], ...]:
    return tuple((file, file_hash(file)) for file in _files_in(folder))


def _files_in(folder: Path) -> Iterator[Path]:
    from pathspec import GitIgnoreSpec

    listed = folder / ".gitignore"
    try:
        lines = read_text(listed).splitlines() if listed.is_file() else []
        ignored = GitIgnoreSpec.from_lines([*_NEVER_PART_OF_A_BOT, *lines])
    except ValueError as error:
        raise BotSpecError(f"cannot tell the bot's files from its .gitignore: {error}") from None
    for parent, folders, names in os.walk(folder):
        within = Path(parent).relative_to(folder)
        folders[:] = [name for name in folders if not ignored.match_file(f"{within / name}/")]
        kept = (Path(parent, name) for name in names if not ignored.match_file(within / name))
        yield from (path.resolve() for path in kept if path.is_file())


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
