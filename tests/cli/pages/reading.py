"""Making pages, and reading them without a browser."""

import json
from contextlib import contextmanager
from html.parser import HTMLParser
from types import SimpleNamespace
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from hanamikoji_cli.documents.review import decision_document
from hanamikoji_cli.inputs.records import checked_game
from tests.cli.organiser import run
from tests.processes import started
from tests.server.game.playing import random_record

MARKUP = "<img src=x onerror=f()>"
BREAKOUT = "\"'></script></title><script>f()</script>"
_DIRECT = build_opener(ProxyHandler({}))


class _Open(NamedTuple):
    tag: str
    attributes: dict
    selectors: set
    start: int


class Html(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.elements, self.rows, self.data = [], [], {}
        """Each tag with its attributes; each table row's cells; each JSON script, by its id."""
        self._words, self._open, self._closed = [], [], []
        self.feed(source.decode())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, attributes := dict(attributes)))
        classes = (f".{name}" for name in (attributes.get("class") or "").split())
        selectors = {tag, f"#{attributes.get('id')}", *classes}
        self._open.append(_Open(tag, attributes, selectors, len(self._words)))
        if tag == "tr":
            self.rows.append([])

    def handle_endtag(self, tag):
        while (element := self._open.pop()).tag != tag:
            pass  # Such as <meta>, which has no end.
        text = " ".join("".join(self._words[element.start :]).split())
        around = {selector for each in self._open for selector in each.selectors}
        self._closed.append((element.selectors, around, text))
        if tag in ("td", "th"):
            self.rows[-1].append(text)

    def handle_data(self, data):
        inside = self._open[-1] if self._open else None
        if not inside or inside.tag not in ("style", "script"):
            self._words.append(data)
        elif inside.attributes.get("type") == "application/json":
            self.data[inside.attributes["id"]] = json.loads(data)

    def texts(self, selector, within="html"):
        """Each selector is one tag, .class or #id."""
        return [text for own, around, text in self._closed if selector in own and within in around]

    @property
    def text(self):
        return " ".join("".join(self._words).split())

    @property
    def links(self):
        targets = [attributes["href"] for tag, attributes in self.elements if tag == "a"]
        return [target.partition("#")[0] for target in targets if not target.startswith("#")]


def rows_in(tab, selector="table"):
    """The cells of the first such table that a browser shows, without its head."""
    words = "row => [...row.cells].map(cell => cell.innerText.trim().replace(/\\s+/g, ' '))"
    return (
        tab.locator(selector).first.locator("tbody tr").evaluate_all(f"rows => rows.map({words})")
    )


def game(number, players=("ann", "bob"), **keys):
    return random_record(number) | {"players": list(players)} | keys


def saved(folder, records, name="games.jsonl"):
    (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return folder / name


def report_of(folder, records, *flags):
    """Gives the report's folder."""
    outcome = run("report", folder / "site", "--games", saved(folder, records), *flags)
    assert outcome.code == 0, outcome
    return folder / "site"


def pages_in(site):
    """By their files' names, with no ending."""
    return {path.stem: Html(path.read_bytes()) for path in site.rglob("*.html")}


def review_of(record, mistake_at=3):
    """As `review --json` would give it, with made-up figures."""
    decisions = []
    for number, step in enumerate(checked_game(record).steps, start=1):
        is_mistake = number == mistake_at
        choice = next(a for a in step.before.legal_actions() if (a is step.action) != is_mistake)
        judgement = SimpleNamespace(
            experts_choice=choice,
            chances=0.4,
            cost=0.2 * is_mistake,
            error=0,
            is_mistake=is_mistake,
        )
        decisions.append(decision_document(step, "", judgement))
    reviewed = {"id": record["id"], "line": 1, "players": record["players"]}
    return {"games": [reviewed | {"decisions": decisions}]}


@contextmanager
def live_site(server_address, *flags):
    """A real `hanamikoji web`. Gives its URL."""
    with started("web", "--listen", "127.0.0.1:0", "--server", server_address, *flags) as process:
        line = process.stdout.readline()
        assert line.startswith("listening on 127.0.0.1:"), process.stderr.read()
        yield f"http://{line.split()[-1]}/"
        process.terminate()
        assert "Traceback" not in process.communicate()[1]


def fetch(url, method="GET", **headers):
    try:
        answer = _DIRECT.open(Request(url, headers=headers, method=method))
    except HTTPError as error:
        answer = error
    with answer:
        return answer.status, answer.headers, answer.read()
