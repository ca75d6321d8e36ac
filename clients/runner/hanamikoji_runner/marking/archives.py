"""Copying other people's folders and archives: only plain files, only inside, and only so much."""

import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from codecs import BOM_UTF8
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_CLUTTER = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini", ".git", "__pycache__", ".venv"}
TAR_ENDING = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz)$", re.IGNORECASE)
_MOST_FOLDERS_DEEP = 100
_UTF8_FLAG = 0x800
# zipfile lets each decompressor's own error through, and has RuntimeError for a password.
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    ValueError,
)


class ArchiveError(Exception):
    """The files are refused. The message names the cause and the fix."""


@dataclass
class Allowance:
    """How much may be written, over several calls."""

    most_bytes: int
    most_files: int
    _bytes: int = 0
    _files: int = 0

    def take(self, size: int, files: int, source: str) -> None:
        self._bytes += size
        self._files += files
        if self._bytes > self.most_bytes or self._files > self.most_files:
            raise ArchiveError(
                f"{source} goes over the limit of {self.most_bytes / 1e6:,.0f} MB and "
                f"{self.most_files:,} files, unpacked: leave out what the bot does not need"
            )


def is_clutter(name: str) -> bool:
    """Left by a system or a tool, and no part of anybody's work."""
    return name.lower() in _CLUTTER or name.startswith("._")


def unpack(archive: Path, target: Path, allowance: Allowance) -> None:
    """A zip or a tar file. It checks all of it before it writes anything, and makes no links."""
    try:
        if TAR_ENDING.search(archive.name):
            _unpack_tar(archive, target, allowance)
        else:
            with zipfile.ZipFile(archive) as opened:
                for each in opened.infolist():
                    each.filename = _name_of(each)
                wanted = [each for each in opened.infolist() if _is_wanted(each.filename, archive)]
                # zipfile stops reading a member at the size that it claims.
                allowance.take(sum(each.file_size for each in wanted), len(wanted), archive.name)
                opened.extractall(target, wanted)
        for file in filter(Path.is_file, target.rglob("*")):
            _make_runnable(file)
    except (*_DAMAGE, OSError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
        raise ArchiveError(
            f"cannot unpack {archive.name} ({cause}): it must be a whole zip, with no password"
        ) from None


def _unpack_tar(archive: Path, target: Path, allowance: Allowance) -> None:
    if not hasattr(tarfile, "data_filter"):
        raise ArchiveError(f"{archive.name} needs Python 3.11.4 or later to unpack safely")
    with tarfile.open(archive) as opened:
        wanted = []
        for each in opened:  # Even to pass over a member, it must be unpacked.
            allowance.take(each.size, 1, archive.name)
            wanted += [each] if each.isfile() and _is_wanted(each.name, archive) else []
        opened.extractall(target, wanted, filter="data")


def copy_files(source: Path, target: Path, allowance: Allowance) -> list[str]:
    """Copies a file or a folder. Gives the names of the links and devices that it has left out."""
    left_out, waiting = [], [(source, target)]
    for here, there in waiting:
        if here.is_symlink() or not (here.is_dir() or here.is_file()):
            left_out.append(here.name)
        elif here.is_dir():
            _check_depth(len(here.parts) - len(source.parts), source)
            allowance.take(0, 1, source.name)
            there.mkdir(parents=True, exist_ok=True)
            inside = [each for each in sorted(here.iterdir()) if not is_clutter(each.name)]
            waiting += [(each, there / each.name) for each in inside]
        else:
            allowance.take(here.stat().st_size, 1, source.name)
            there.parent.mkdir(parents=True, exist_ok=True)
            _make_runnable(shutil.copyfile(here, there))
    return left_out


def _name_of(member: zipfile.ZipInfo) -> str:
    name = member.filename.replace("\\", "/")
    with suppress(UnicodeError):  # macOS and Linux write UTF-8 without saying so.
        return name if member.flag_bits & _UTF8_FLAG else name.encode("cp437").decode()
    return name


def _is_wanted(name: str, archive: Path) -> bool:
    if re.search(r"^/.|(^|/)(\.\.(/|$)|.:)", name):
        raise ArchiveError(
            f"{archive.name} would unpack outside its folder, to {name[:200]!r}: "
            "zip it again, from inside that folder"
        )
    _check_depth(len(parts := name.split("/")), archive)
    return not any(map(is_clutter, parts))


def _check_depth(depth: int, source: Path) -> None:
    if depth > _MOST_FOLDERS_DEEP:
        raise ArchiveError(f"{source.name} is over {_MOST_FOLDERS_DEEP} folders deep: flatten it")


def _make_runnable(path: Path) -> None:
    """Uploads lose a program's mark, and a shell cannot read what an editor on Windows adds."""
    path.chmod(0o755)
    with path.open("rb") as file:
        is_script = file.read(5).removeprefix(BOM_UTF8).startswith(b"#!")
    if (is_script or path.suffix.lower() == ".sh") and b"\0" not in (text := path.read_bytes()):
        path.write_bytes(text.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n"))
