"""Scripts rely on these keys. A key may be added here and to docs/cli.md, and never taken away."""

import re
from pathlib import Path

from tests.cli.organiser import Organiser


def under(parent, keys):
    return f"{parent} " + " ".join(f"{parent}.{key}" for key in keys.split()) + " "


RATING = "rating low high games wins losses draws provisional group "
TOURNAMENT = "name format state entrants round rounds games_played games_scheduled " + under(
    "settings",
    "games players rounds move_time_ms bank_ms no_show_ms max_rounds unrated only start_at "
    "challenger",
)
STANDINGS = under(
    "standings",
    "rank name points wins losses draws byes tiebreaks seed withdrawn connected games_left",
)
PAIRINGS = under("pairings", "round playoff players games wins draws double_losses voided")
BOT = "name version banned create_time "

# In an order in which each command succeeds.
KEYS = {
    "ladder": under("ladder", "rank name version " + RATING),
    "register cy": "name token",
    "bot list": under("bots", BOT),
    "bot show ada": BOT
    + under("versions", "version create_time " + under("rating", RATING))
    + under("opponents", "name wins losses draws")
    + under("forfeits", "timeout illegal_action resigned abandoned no_show")
    + "moves time_used_ms",
    "game list": under("games", "id tournament players winner termination rated voided end_time"),
    "tournament list": under("tournaments", TOURNAMENT),
    "tournament show cup": TOURNAMENT + STANDINGS,
    "tournament show cup --pairings": TOURNAMENT + STANDINGS + PAIRINGS,
    "tournament watch cup": TOURNAMENT + STANDINGS,
    "tournament create next": TOURNAMENT,
    "tournament enter next --name ada": TOURNAMENT,
    "tournament enter next --name cy": TOURNAMENT,
    "tournament start next": TOURNAMENT,
    "tournament pause next": TOURNAMENT,
    "tournament withdraw next --name cy": TOURNAMENT,
    "admin invite 1": under("invitations", "label owner code"),
    "admin invitations": under("invitations", "label owner bot"),
    "admin replace-token cy": "name token",
    "admin ban cy": "name banned",
    "admin unban cy": "name banned",
    "admin void --bot bo": "voided",
    "admin log": under("log", "time action details"),
    "admin backup arena.sqlite": "file bytes",
}


def key_paths(value):
    if isinstance(value, list):
        return {path for each in value for path in key_paths(each)}
    if not isinstance(value, dict):
        return set()
    # Which tie-breaks there are depends on the format.
    inner = {key: key_paths(each) for key, each in value.items() if key != "tiebreaks"}
    return {*value, *(f"{key}.{path}" for key, paths in inner.items() for path in paths)}


def test_each_command_prints_exactly_its_promised_keys(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    organiser = Organiser(server)
    organiser.hold("cup", ["ada", "bo"], "--games", 2)
    organiser.await_ladder(2)
    printed = {command: key_paths(organiser.json(*command.split())) for command in KEYS}
    assert printed == {command: set(keys.split()) for command, keys in KEYS.items()}


def test_the_manual_names_every_promised_key():
    manual = (Path(__file__).parents[2] / "docs" / "cli.md").read_text(encoding="utf-8")
    promised = {key for keys in KEYS.values() for key in re.findall(r"\w+", keys)}
    assert promised <= set(re.findall(r"`(\w+)`", manual))
