"""What people do to a tournament: create it, enter, withdraw, pause, resume and cancel."""

from hanamikoji.arena.director.bots.connections import LiveBot
from hanamikoji.arena.director.games.dealer import Dealer
from hanamikoji.arena.director.tournaments.index import TournamentIndex
from hanamikoji.arena.director.tournaments.live_tournament import Entry, LiveTournament
from hanamikoji.arena.director.tournaments.rounds import Rounds
from hanamikoji.arena.director.tournaments.settings import complete_settings
from hanamikoji.arena.director.writer import Writer
from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.arena.tokens import request_hash
from hanamikoji.errors import Code, RefusalError
from hanamikoji.names import check_name, name_key
from hanamikoji.store import tournaments
from hanamikoji.store.tournaments import State, StoredTournament, Tournament
from hanamikoji.tournaments.pairing import Entrant
from hanamikoji.v1.tournaments_pb2 import TournamentSettings


class Organiser:
    """The caller holds the writer's lock."""

    def __init__(
        self,
        writer: Writer,
        contests: TournamentIndex,
        rounds: Rounds,
        dealer: Dealer,
        clock: FairClock,
    ) -> None:
        self._writer = writer
        self._contests = contests
        self._rounds = rounds
        self._dealer = dealer
        self._clock = clock

    async def create(self, name: str, asked: TournamentSettings, request_id: str) -> LiveTournament:
        check_name(name)
        settings, request = complete_settings(asked), request_hash(request_id)
        if existing := await self._contests.find(name):
            if request and request == existing.stored.request_hash:
                return existing
            raise RefusalError(
                Code.ALREADY_EXISTS,
                f"a tournament named '{existing.stored.name}' already exists: choose another name",
            )
        encoded = settings.SerializeToString()
        new = Tournament(0, name, name_key(name), request, encoded, State.OPEN, self._clock.wall())
        self._writer.audit_next_write("tournament create", name)
        return self._contests.add(
            StoredTournament(await self._writer.write(tournaments.add, new), [], [], {})
        )

    def check_entry(self, contest: LiveTournament, competitor: LiveBot) -> None:
        bot, name = competitor.bot, contest.stored.name
        if bot.id in contest.entries:
            return
        if bot.banned:
            raise RefusalError(Code.PERMISSION_DENIED, f"'{bot.name}' is banned")
        if contest.allowed_keys and bot.name_key not in contest.allowed_keys:
            raise RefusalError(
                Code.PERMISSION_DENIED,
                f"'{name}' is open to named bots only, and '{bot.name}' is not one of them",
            )
        _require(contest, [State.OPEN], f"'{bot.name}' cannot enter")
        places = contest.settings.players or contest.format.max_entrants
        kept_place = contest.lacks_challenger and bot.name_key != contest.challenger_key
        if len(contest.entries) + kept_place >= places:
            raise RefusalError(
                Code.FAILED_PRECONDITION,
                f"'{name}' is full: it has {places:,} places",
            )

    async def enter(
        self, contest: LiveTournament, competitor: LiveBot, by_admin: bool = False
    ) -> None:
        self.check_entry(contest, competitor)
        bot = competitor.bot
        if bot.id in contest.entries:
            return
        if by_admin:
            self._writer.audit_next_write(
                "tournament enter", f"{bot.name} in {contest.stored.name}"
            )
        stored = contest.stored._replace(entrants=len(contest.entries) + 1)
        await self._writer.write(tournaments.add_entrant, stored, bot.id)
        contest.stored = stored
        contest.entries[bot.id] = Entry(competitor, Entrant(bot.id, seed=0))
        self._contests.changed(contest)

    async def withdraw(self, contest: LiveTournament, competitor: LiveBot, by_admin: bool) -> None:
        bot, stored = competitor.bot, contest.stored
        entry = contest.entries.get(bot.id)
        if entry is None:
            raise RefusalError(Code.NOT_FOUND, f"'{bot.name}' is not entered in '{stored.name}'")
        if entry.entrant.withdrawn:
            return
        _require(contest, [State.OPEN, State.RUNNING, State.PAUSED], "nobody can withdraw")
        if by_admin:
            self._writer.audit_next_write("tournament withdraw", f"{bot.name} from {stored.name}")
        if stored.state is State.OPEN:
            stored = stored._replace(entrants=stored.entrants - 1)
            await self._writer.write(tournaments.remove_entrant, stored, bot.id)
            contest.stored = stored
            del contest.entries[bot.id]
        else:
            entrant = entry.entrant._replace(withdrawn=True)
            await self._writer.write(tournaments.save_entrants, stored, [entrant])
            entry.entrant = entrant
            contest.revision += 1
            for fixture in entry.fixtures:
                fixture.update_due()
        self._contests.changed(contest)

    async def withdraw_from_all(self, competitor: LiveBot) -> None:
        for contest in list(self._contests.live.values()):
            if competitor.bot.id in contest.entries:
                await self.withdraw(contest, competitor, by_admin=False)

    async def pause(self, contest: LiveTournament) -> None:
        _require(contest, [State.RUNNING, State.PAUSED], "it cannot be paused")
        await self._change_state(contest, State.PAUSED, "tournament pause")

    async def resume(self, contest: LiveTournament) -> None:
        _require(contest, [State.RUNNING, State.PAUSED], "it cannot be resumed")
        if await self._change_state(contest, State.RUNNING, "tournament resume"):
            contest.restart_grace()
            self._dealer.deal_to_each(entry.competitor for entry in contest.entries.values())

    async def cancel(self, contest: LiveTournament) -> None:
        _require(contest, [s for s in State if s is not State.FINISHED], "it cannot be cancelled")
        if await self._change_state(contest, State.CANCELLED, "tournament cancel"):
            games = [
                g for g in self._dealer.live.values() if g.fixture and g.fixture.contest is contest
            ]
            self._dealer.abort(games, "the tournament was cancelled")
            self._rounds.announce_end(contest)

    async def _change_state(self, contest: LiveTournament, state: State, action: str) -> bool:
        if contest.stored.state is state:
            await self._writer.confirm()
            return False
        self._writer.audit_next_write(action, contest.stored.name)
        await self._rounds.set_state(contest, state)
        return True


def _require(contest: LiveTournament, states: list[State], consequence: str) -> None:
    if contest.stored.state not in states:
        name, state = contest.stored.name, contest.stored.state
        raise RefusalError(Code.FAILED_PRECONDITION, f"'{name}' is {state}, so {consequence}")
