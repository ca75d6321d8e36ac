"""What must hold in every run, whatever has gone wrong in it."""

from collections import Counter, defaultdict

from hanamikoji.game.records import read_record
from hanamikoji.game.replay import replay
from hanamikoji.store.tables import TALLY_COUNTS
from hanamikoji.v1 import game_pb2, records_pb2
from hanamikoji.wire.actions import TERMINATIONS_BY_NUMBER
from hanamikoji.wire.records import record_json

_FORFEITS = ("timeout", "illegal_action", "resigned", "abandoned")


class Witness:
    """Checks what the bots are told, at the moment when it leaves the server."""

    def __init__(self, world):
        self.history = []
        self.results_told = set()
        self.called_off = set()
        self.opponent_versions = {}
        self._world = world

    def sent(self, bot, events):
        for event in events:
            kind = event.WhichOneof("event")
            if kind == "decision":
                self._world.stopwatch.decision_sent(bot, event.decision)
            elif kind == "game_over":
                self._check_is_stored(bot, event.game_over)
            elif kind == "game_aborted":
                self.called_off.add(event.game_aborted.game_id)
            elif kind == "game_started":
                started = event.game_started
                self.opponent_versions[started.game_id, 1 - started.seat] = started.opponent_version

    def dealt_in(self, bot):
        assert len(bot.games) <= bot.capacity, f"{bot.name} is over its limit: {sorted(bot.games)}"

    def _check_is_stored(self, bot, over):
        rows = self._world.storage.rows("SELECT * FROM games WHERE id = ?", over.game_id)
        assert rows, f"{bot.name} was told the result of {over.game_id}, which is not stored"
        (game,) = rows
        won = game["winner"] is not None and game[f"bot_{game['winner']}"] == bot.id
        assert (over.winner == game_pb2.SIDE_ME) == won
        assert (over.winner == game_pb2.SIDE_NEITHER) == (game["winner"] is None)
        assert TERMINATIONS_BY_NUMBER[over.termination] == game["termination"]
        assert (bot.name, over.game_id) not in self.results_told, f"{over.game_id} was told twice"
        self.results_told.add((bot.name, over.game_id))


def unrest(world):
    """What has yet to end, or to be cleared away. Nothing may stay here for ever."""
    for name, state in world.storage.rows("SELECT name, state FROM tournaments"):
        if state not in ("finished", "cancelled"):
            return f"the end of {name}, which is {state}"
    for bot in world.bots:
        if bot.habits.turns_up and not bot.welcomed:
            return f"a welcome for {bot.name}"
        if bot.games:
            return f"{bot.name} to hear the end of {sorted(bot.games)}"
        if bot.habits.turns_up and not bot.ended_tournaments >= set(bot.tournaments):
            return f"{bot.name} to hear that its tournaments are over"
    if not all(machine.node and machine.node.is_serving for machine in world.machines):
        return "every node to be serving"
    for machine in world.machines:
        host = machine.node.host
        if host.tables or host._relayed_seats or any(g.seats for g in host._bots.values()):
            return "every table and seat to be cleared away"
    if not (world.directing and (director := world.directing.node.director)):
        return "a director"
    if (
        director.status.games_in_play
        or director.status.results_waiting
        or director._tournaments.live
    ):
        return "the director to let go of its games and tournaments"
    if any(games.in_play or games.due for games in director._dealer._by_bot.values()):
        return "the director to free every bot"
    connected = {bot.stored.id for bot in director._connections.by_bot}
    if connected != {bot.id for bot in world.bots if bot.welcomed}:
        return "the director to know who is connected"
    return None


def check_the_end(world, ratings):
    rows = world.storage.rows
    games = rows("SELECT * FROM games")
    _check_nobody_is_wronged(world, games)
    _check_records(world.witness, games)
    for game in games:
        world.stopwatch.check(game)
    _check_tournaments(rows, games)
    _check_tallies(rows, [game for game in games if not game["voided"]])
    rated = [game for game in games if game["rated"] and not game["voided"]]
    assert set(ratings) == {game[f"version_{seat}"] for game in rated for seat in (0, 1)}
    stored = {game["id"] for game in games}
    assert {game_id for _, game_id in world.witness.results_told} <= stored
    assert not world.witness.called_off & stored, "a game that was called off has been counted"


def _losers(game):
    return [game[f"bot_{seat}"] for seat in (0, 1) if seat != game["winner"]]


def _check_nobody_is_wronged(world, games):
    punctual = {bot.id: bot.name for bot in world.bots if bot.habits.punctual}
    query = "SELECT tournament_id, bot_id FROM entrants WHERE withdrawn"
    withdrawn = {tuple(row) for row in world.storage.rows(query)}
    for game in games:
        how = game["termination"]
        for loser in _losers(game) if how in (*_FORFEITS, "no_show") else ():
            if not (how == "no_show" and (game["tournament_id"], loser) in withdrawn):
                assert loser not in punctual, f"{punctual[loser]} lost {game['id']} by {how}"


def _check_records(witness, games):
    for game in games:
        record = record_json(records_pb2.Game.FromString(game["record"]))
        replay(read_record(record))
        for key in ("id", "number", "winner", "termination", "rated"):
            assert record[key] == game[key]
        for seat, version in enumerate(record["versions"]):
            assert witness.opponent_versions.get((game["id"], seat), version) == version


def _check_tournaments(rows, games):
    by_pairing = defaultdict(list)
    for game in games:
        by_pairing[game["tournament_id"], game["pairing"]].append(game)
    for tournament in rows("SELECT * FROM tournaments"):
        scheduled = played = 0
        for pairing in rows("SELECT * FROM pairings WHERE tournament_id = ?", tournament["id"]):
            results = by_pairing[tournament["id"], pairing["position"]]
            due = [] if pairing["second"] is None else list(range(pairing["games"]))
            numbers = sorted(game["number"] for game in results)
            if tournament["state"] == "cancelled":
                due_by_now = [number for number in due if number in numbers]
            else:
                due_by_now = due
            assert numbers == due_by_now, f"{dict(pairing)} has the games {numbers}"
            voided = _check_pairing(pairing, results)
            scheduled += len(due) - voided
            played += len(results) - voided
        assert (tournament["games_scheduled"], tournament["games_played"]) == (scheduled, played)
        entered = rows("SELECT 1 FROM entrants WHERE tournament_id = ?", tournament["id"])
        assert tournament["entrants"] == len(entered)


def _check_pairing(pairing, results):
    """Returns how many of its games are void."""
    counts = dict.fromkeys(("first_wins", "second_wins", "draws", "double_losses", "voided"), 0)
    sides = [pairing["first"], pairing["second"]]
    for game in results:
        assert [game["bot_0"], game["bot_1"]] == (sides[::-1] if game["number"] % 2 else sides)
        if game["voided"]:
            counts["voided"] += 1
        elif game["winner"] is None:
            counts["double_losses" if game["termination"] == "no_show" else "draws"] += 1
        else:
            counts["second_wins" if _losers(game) == sides[:1] else "first_wins"] += 1
    assert {name: pairing[name] for name in counts} == counts
    return counts["voided"]


def _check_tallies(rows, games):
    recount, absences = Counter(), Counter()
    for game in games:
        if game["termination"] == "no_show":
            assert not game["rated"]
            absences.update(_losers(game))
            continue
        for seat in (0, 1):
            key = game[f"version_{seat}"], game[f"version_{1 - seat}"], game["rated"]
            outcome = {None: "draws", seat: "wins", 1 - seat: "losses"}[game["winner"]]
            recount[*key, outcome] += 1
            recount[*key, "moves"] += game[f"moves_{seat}"]
            recount[*key, "time_used_ms"] += game[f"time_used_ms_{seat}"]
            if outcome == "losses" and game["termination"] in _FORFEITS:
                recount[*key, game["termination"]] += 1
    stored = {
        (row["version_id"], row["opponent_version_id"], row["rated"], name): row[name]
        for row in rows("SELECT * FROM tallies")
        for name in TALLY_COUNTS
    }
    assert Counter(stored) == recount, "the tallies differ from a recount"
    assert Counter(dict(map(tuple, rows("SELECT id, no_shows FROM bots")))) == absences
