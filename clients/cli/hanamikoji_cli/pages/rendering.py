"""From a page's content to its HTML, which has its style and scripts inside."""

import math
import re
from base64 import b64encode
from collections.abc import Callable
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hanamikoji.durations import format_duration
from hanamikoji.game.actions import TURN_KINDS
from hanamikoji.game.cards import GEISHAS
from hanamikoji.phrases import counted
from hanamikoji_cli import text
from hanamikoji_cli.documents import wording
from hanamikoji_cli.documents.games import outcome_for, seat_of
from hanamikoji_cli.documents.tournaments import is_over, starts_when_full, winners, with_games_left
from hanamikoji_cli.documents.values import Document
from hanamikoji_cli.pages.page import HOME, Page
from hanamikoji_cli.pages.pictures.charts import rating_chart, rating_scale

ROWS_PER_PART = 100
# Every page starts with this. Commands recognise their own earlier files by it, so it must never
# change.
SIGNATURE = b'<!doctype html><html lang="en"><meta name="generator" content="hanamikoji">'

_ASSETS = {
    file.name: Markup(file.read_text(encoding="utf-8"))
    for file in sorted((files(__package__) / "assets").iterdir(), key=lambda file: file.name)
    if file.name.endswith((".css", ".js"))
}


def _hashes(suffix: str) -> str:
    digests = [sha256(_ASSETS[name].encode()).digest() for name in _ASSETS if name.endswith(suffix)]
    return " ".join(f"'sha256-{b64encode(digest).decode()}'" for digest in digests)


# Styles and scripts are allowed by their hashes. That is the one strict policy that also works from
# disk, where a file has no origin, and on a static host, which sets no nonce.
CONTENT_SECURITY_POLICY = (
    f"default-src 'none'; style-src {_hashes('.css')}; script-src {_hashes('.js')}; "
    "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'"
)


class Site(NamedTuple):
    """What a page needs to know of the report or the live site that it is in."""

    href: Callable[[Page], str | None]
    """Gives the link from this page to another, or None if the site has no such page."""
    footer: str = ""
    home: Page = HOME
    has_arena: bool = True
    """False if it shows a file of records."""
    is_live: bool = False
    is_down: bool = False


def _spelled_out(value: object) -> object:
    """HTML escaping leaves in marks that reverse text, and surrogates, which UTF-8 cannot hold."""
    return text.visible(value) if type(value) is str else value


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_spelled_out,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(
    counted=counted,
    figure=text.figure,
    shell_word=text.shell_word,
    duration=format_duration,
    thousands="{:,}".format,
)
_templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
_templates.globals.update(
    {
        each.__name__: each
        for each in (
            Page,
            is_over,
            outcome_for,
            seat_of,
            starts_when_full,
            with_games_left,
            winners,
        )
    },
    rating_chart=rating_chart,
    rating_scale=rating_scale,
    utc=lambda time: f"{time[:10]} {time[11:16]} UTC",
    wording=wording,
    ASSETS=_ASSETS,
    GEISHAS=GEISHAS,
    HOME=HOME,
    POLICY=CONTENT_SECURITY_POLICY,
    TURN_KINDS=TURN_KINDS,
)


def is_a_report_page(path: Path) -> bool:
    return bool(_footer_of(path))


def is_a_lone_page(path: Path) -> bool:
    """Whether `game show --html` wrote it. Such a page has an empty footer."""
    return _footer_of(path) == b""


def _footer_of(path: Path) -> bytes | None:
    """None if the file is not a page of ours."""
    with path.open("rb") as file:
        is_ours = file.read(len(SIGNATURE)) == SIGNATURE
        footer = re.search(rb"<footer>(.*?)</footer>", file.read(), re.DOTALL) if is_ours else None
    return footer[1] if footer else None


def parts_of(content: Document) -> int:
    return max(1, math.ceil(len(content.get("rows", ())) / ROWS_PER_PART))


def render(page: Page, content: Document, site: Site) -> bytes:
    end = page.part * ROWS_PER_PART
    html = _templates.get_template(f"{content['template']}.html").render(
        content,
        arena=content.get("arena", {"title": "", "announcement": ""}),
        rows=content.get("rows", [])[end - ROWS_PER_PART : end],
        row_count=len(content.get("rows", ())),
        parts=parts_of(content),
        page=page,
        site=site,
    )
    return SIGNATURE + html.encode()
