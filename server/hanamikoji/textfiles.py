"""Reading text files however an editor, a shell or a spreadsheet has saved them."""

import codecs
import io
import tomllib
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

from hanamikoji.errors import quoted

MAX_FILE_CHARACTERS = 4_000_000


def open_text(binary: BinaryIO) -> TextIO:
    """Decodes UTF-8, UTF-16 or UTF-32 as it is read, with or without a BOM, with any line ends."""
    buffered = (
        binary
        if isinstance(binary, io.BufferedReader)
        else io.BufferedReader(cast("io.RawIOBase", binary))
    )
    return io.TextIOWrapper(buffered, encoding=_encoding_of(buffered.peek(4)[:4]))


def _encoding_of(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # With no BOM, the zero bytes of a first character in ASCII give the encoding away.
    match [byte == 0 for byte in start]:
        case [False, True, True, True]:
            return "utf-32-le"
        case [True, True, True, False]:
            return "utf-32-be"
        case [False, True, *_]:
            return "utf-16-le"
        case [True, False, *_]:
            return "utf-16-be"
    return "utf-8-sig"


def read_text(path: Path) -> str:
    """Raises ValueError with a sentence that names the file."""
    try:
        with path.open("rb") as binary, open_text(binary) as file:
            text = file.read(MAX_FILE_CHARACTERS + 1)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 or UTF-16 text: save it as UTF-8") from None
    if len(text) > MAX_FILE_CHARACTERS:
        raise ValueError(f"{path} is over the limit of {MAX_FILE_CHARACTERS:,} characters")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    """Keys come back in lower case, with `_` for `-`. Raises ValueError as `read_text` does."""
    try:
        return _with_plain_keys(tomllib.loads(read_text(path)), path)
    except tomllib.TOMLDecodeError as error:
        hint = '; text and durations need quotes, as in "1s", and a Windows path single quotes'
        raise ValueError(f"{path} is not valid TOML: {error}{hint}") from None
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply") from None


def _with_plain_keys(table: dict[str, Any], path: Path) -> dict[str, Any]:
    plain = {}
    for key, value in table.items():
        spelled = key.strip().lower().replace("-", "_")
        if spelled in plain:
            raise ValueError(f"{path} sets {quoted(spelled)} twice: remove one")
        plain[spelled] = _with_plain_keys(value, path) if isinstance(value, dict) else value
    return plain
