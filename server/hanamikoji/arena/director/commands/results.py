"""Commands that correct results, or put them away."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from hanamikoji.arena.director.games import appeals
from hanamikoji.arena.director.games.appeals import Appeal
from hanamikoji.arena.director.games.dealer import Dealer
from hanamikoji.arena.director.ladder.ladder import Ladder
from hanamikoji.arena.director.tournament_runner import TournamentRunner
from hanamikoji.arena.director.tournaments import lifecycle
from hanamikoji.arena.director.tournaments.index import TournamentIndex
from hanamikoji.arena.director.tournaments.redoing import plan_redo
from hanamikoji.arena.director.writer import Writer
from hanamikoji.arena.messages import Caller
from hanamikoji.arena.resources import NodeResources
from hanamikoji.errors import Code, RefusalError
from hanamikoji.store import pruning, results, tournaments
from hanamikoji.store.results import Counts, Result, Ruling
from hanamikoji.store.tournaments import StoredTournament
from hanamikoji.tournaments.states import State


class Redone(NamedTuple):
    games: int
    bots: list[str]
    withdrawn: list[str]
    paused: bool


@dataclass
class ResultCommands:
    _resources: NodeResources
    _writer: Writer
    _index: TournamentIndex
    _dealer: Dealer
    _ladder: Ladder
    _runner: TournamentRunner

    async def void(self, caller: Caller, appeal: Appeal, *, award: bool) -> int:
        """Returns how many games it has changed, as `unvoid` does."""
        if award and not appeal.bot:
            raise RefusalError(Code.INVALID_ARGUMENT, "name the bot whose games are awarded away")
        if award:
            return await self._correct(caller, "void and award", appeal, appeals.award)
        return await self._correct(caller, "void", appeal, appeals.void)

    async def unvoid(self, caller: Caller, appeal: Appeal) -> int:
        return await self._correct(caller, "unvoid", appeal, appeals.unvoid)

    async def redo(self, caller: Caller, appeal: Appeal) -> Redone:
        if not (appeal.tournament and (appeal.bot or appeal.game_ids)):
            raise RefusalError(
                Code.INVALID_ARGUMENT, "name the tournament, and a bot or some games of it"
            )
        selection = await appeals.games_of(appeal, self._resources.database)
        ruling = partial(appeals.redo, selection.bot_id)
        counted: list[Counts] = []
        reopened: list[StoredTournament] = []
        async with self._writer.transaction() as transaction:
            transaction.audit(caller, "redo", appeal.in_words, appeal.reason)
            tournament = await self._index.named(appeal.tournament)
            plan = await plan_redo(self._resources.database, tournament, selection, ruling)
            change = lifecycle.redo(tournament, plan.returning)
            if not plan.positions:
                return Redone(0, [], plan.withdrawn, tournament.stored.state is State.PAUSED)
            planned = partial(_only_in, plan.positions, ruling)
            if tournament.stored.state.has_ended:
                transaction.write(tournaments.save, change)
                transaction.write(results.correct, selection, planned, then=counted.append)
                key = tournament.stored.name_key
                transaction.write(tournaments.reload, key, then=reopened.append)
            else:
                self._runner.change(transaction, tournament, change)
                transaction.write(results.correct, selection, planned, then=counted.append)
        self._corrected(*counted)
        if reopened:
            self._index.add(*reopened)
        else:
            tournament.redo(counted[0].to_redo)
            self._dealer.update_due(tournament.live_pairings)
            self._dealer.deal_to(*plan.bots)
        names = [bot.stored.name for bot in plan.bots]
        is_paused = change.tournament.state is State.PAUSED
        return Redone(counted[0].corrected, names, plan.withdrawn, is_paused)

    async def prune(self, caller: Caller, before_ms: int) -> int:
        """Returns how many games it has deleted: at most `pruning.MOST_AT_ONCE`."""
        pruned: list[int] = []
        moment = datetime.fromtimestamp(before_ms / 1000, UTC)
        async with self._writer.transaction() as transaction:
            transaction.audit(caller, "prune", f"games before {moment:%Y-%m-%d %H:%M} UTC")
            transaction.write(pruning.prune, before_ms, then=pruned.append)
        return pruned[0]

    async def start_season(self, caller: Caller, name: str) -> None:
        await self._ladder.season.ratings.get()  # For the last of the past ratings.
        async with self._writer.transaction() as transaction:
            transaction.audit(caller, "season start", name)
            self._ladder.start_season(transaction, name)

    async def _correct(
        self,
        caller: Caller,
        action: str,
        appeal: Appeal,
        rule: Callable[[int | None, Result], Result],
    ) -> int:
        selection = await appeals.games_of(appeal, self._resources.database)
        ruling = partial(rule, selection.bot_id)
        counted: list[Counts] = []
        async with self._writer.transaction() as transaction:
            transaction.audit(caller, action, appeal.in_words, appeal.reason)
            transaction.write(results.correct, selection, ruling, then=counted.append)
        self._corrected(*counted)
        return counted[0].corrected

    def _corrected(self, counts: Counts) -> None:
        self._runner.count(counts)
        self._index.forget_ended()
        self._ladder.season.ratings.discard()


def _only_in(positions: set[int], ruling: Ruling, result: Result) -> Result:
    return ruling(result) if result.pairing in positions else result
