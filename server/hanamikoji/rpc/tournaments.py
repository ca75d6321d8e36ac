"""TournamentService."""

import asyncio
from collections.abc import AsyncIterator

from hanamikoji.arena.director.bots.connections import LiveBot
from hanamikoji.arena.director.director import Director
from hanamikoji.arena.director.tournaments.live_tournament import LiveTournament
from hanamikoji.arena.messages import Caller
from hanamikoji.arena.node import Node
from hanamikoji.errors import Code, RefusalError
from hanamikoji.rpc.lookups import find_tournament
from hanamikoji.rpc.paging import Page
from hanamikoji.rpc.routes import Access, Routes
from hanamikoji.rpc.watching import changes
from hanamikoji.store import tournaments
from hanamikoji.tournaments.formats import FORMATS, planned_rounds
from hanamikoji.v1 import tournaments_pb2 as pb
from hanamikoji.wire.times import timestamp
from hanamikoji.wire.tournaments import format_settings

routes = Routes(pb.DESCRIPTOR.services_by_name["TournamentService"])

_ENDED = (pb.TOURNAMENT_STATE_FINISHED, pb.TOURNAMENT_STATE_CANCELLED)
# Lists of allowed bots can be long, and clients refuse a message over 4 MB.
_SETTINGS_BYTES_PER_PAGE = 2 << 20


@routes.on_director("CreateTournament", Access.ADMIN)
async def create(
    director: Director, request: pb.CreateTournamentRequest, caller: Caller
) -> pb.CreateTournamentResponse:
    async with director.writer.lock:
        contest = await director.organiser.create(
            request.name, request.settings, request.request_id
        )
    return pb.CreateTournamentResponse(tournament=_tournament_message(contest.stored))


@routes.on_director("EnterTournament", Access.TOKEN)
async def enter(
    director: Director, request: pb.EnterTournamentRequest, caller: Caller
) -> pb.EnterTournamentResponse:
    competitor = _bot_acted_for(director, request.bot, caller)
    async with director.writer.lock:
        contest = await director.contests.named(request.tournament)
        await director.organiser.enter(contest, competitor, caller.is_admin)
    return pb.EnterTournamentResponse(tournament=await _advanced(director, contest))


@routes.on_director("WithdrawFromTournament", Access.TOKEN)
async def withdraw(
    director: Director, request: pb.WithdrawFromTournamentRequest, caller: Caller
) -> pb.WithdrawFromTournamentResponse:
    competitor = _bot_acted_for(director, request.bot, caller)
    async with director.writer.lock:
        contest = await director.contests.named(request.tournament)
        await director.organiser.withdraw(contest, competitor, caller.is_admin)
    return pb.WithdrawFromTournamentResponse(tournament=_tournament_message(contest.stored))


@routes.on_director("StartTournament", Access.ADMIN)
async def start(
    director: Director, request: pb.StartTournamentRequest, caller: Caller
) -> pb.StartTournamentResponse:
    contest = await director.contests.named(request.tournament)
    await director.rounds.start(contest, by_admin=True)
    return pb.StartTournamentResponse(tournament=await _advanced(director, contest))


@routes.on_director("PauseTournament", Access.ADMIN)
async def pause(
    director: Director, request: pb.PauseTournamentRequest, caller: Caller
) -> pb.PauseTournamentResponse:
    async with director.writer.lock:
        contest = await director.contests.named(request.tournament)
        await director.organiser.pause(contest)
    return pb.PauseTournamentResponse(tournament=_tournament_message(contest.stored))


@routes.on_director("ResumeTournament", Access.ADMIN)
async def resume(
    director: Director, request: pb.ResumeTournamentRequest, caller: Caller
) -> pb.ResumeTournamentResponse:
    async with director.writer.lock:
        contest = await director.contests.named(request.tournament)
        await director.organiser.resume(contest)
    return pb.ResumeTournamentResponse(tournament=_tournament_message(contest.stored))


@routes.on_director("CancelTournament", Access.ADMIN)
async def cancel(
    director: Director, request: pb.CancelTournamentRequest, caller: Caller
) -> pb.CancelTournamentResponse:
    async with director.writer.lock:
        contest = await director.contests.named(request.tournament)
        await director.organiser.cancel(contest)
    return pb.CancelTournamentResponse(tournament=_tournament_message(contest.stored))


@routes.on_director("GetTournament")
async def get(
    director: Director, request: pb.GetTournamentRequest, caller: Caller
) -> pb.GetTournamentResponse:
    board = await director.contests.scoreboard(await director.contests.named(request.tournament))
    response = pb.GetTournamentResponse(tournament=_tournament_message(board.tournament))
    names = FORMATS[board.settings.format].tiebreaks
    for standing, entrant, games_left in board.rows:
        competitor = director.roster.by_id[standing.bot]
        row = response.standings.add(
            rank=standing.rank,
            name=competitor.bot.name,
            points=standing.points,
            wins=standing.wins,
            losses=standing.losses,
            draws=standing.draws,
            byes=standing.byes,
            seed=entrant.seed,
            withdrawn=entrant.withdrawn,
            connected=competitor.presence is not None,
            games_left=games_left,
            label=competitor.bot.label if caller.is_admin else "",
        )
        for name, value in zip(names, standing.tiebreaks, strict=True):
            row.tiebreaks.add(name=name, value=value)
    return response


@routes.streaming("WatchTournament")
async def watch(
    node: Node, request: pb.WatchTournamentRequest, caller: Caller
) -> AsyncIterator[bytes]:
    question = pb.GetTournamentRequest(tournament=request.tournament)
    async for answer in changes(node, "GetTournament", question, caller):
        now = pb.GetTournamentResponse.FromString(answer)
        yield pb.WatchTournamentResponse(
            tournament=now.tournament, standings=now.standings
        ).SerializeToString()
        if now.tournament.state in _ENDED:
            return


@routes.on_any_node("ListTournaments")
async def list_tournaments(
    node: Node, request: pb.ListTournamentsRequest, caller: Caller
) -> pb.ListTournamentsResponse:
    page = Page(request)
    keyed = await node.resources.database.read(tournaments.page, *page.query)
    while sum(len(t.settings) for _, t in keyed[: page.size]) > _SETTINGS_BYTES_PER_PAGE:
        page.size //= 2
    listed, token = page.cut(keyed)
    return pb.ListTournamentsResponse(
        tournaments=map(_tournament_message, listed), next_page_token=token
    )


@routes.on_any_node("ListPairings")
async def list_pairings(
    node: Node, request: pb.ListPairingsRequest, caller: Caller
) -> pb.ListPairingsResponse:
    database, page = node.resources.database, Page(request)
    tournament = await find_tournament(database, request.tournament)
    listed, token = page.cut(
        await database.read(tournaments.page_of_pairings, tournament.id, *page.query)
    )
    pairings = [
        pb.Pairing(**{**pairing._asdict(), "first": first, "second": second})
        for pairing, first, second in listed
    ]
    return pb.ListPairingsResponse(pairings=pairings, next_page_token=token)


def _bot_acted_for(director: Director, name: str, caller: Caller) -> LiveBot:
    if caller.bot_id is None:
        if not name:
            raise RefusalError(Code.INVALID_ARGUMENT, "with the admin token, name the bot")
        return director.roster.named(name)
    own = director.roster.by_id[caller.bot_id]
    if name and director.roster.named(name) is not own:
        raise RefusalError(Code.PERMISSION_DENIED, f"this token can act only for '{own.bot.name}'")
    return own


async def _advanced(director: Director, contest: LiveTournament) -> pb.Tournament:
    """Waits for a start that the call has set off, so that its answer shows the first round."""
    if moving := director.advance(contest):
        await asyncio.wait([moving])
    return _tournament_message(contest.stored)


def _tournament_message(stored: tournaments.Tournament) -> pb.Tournament:
    settings = pb.TournamentSettings.FromString(stored.settings)
    planned = planned_rounds(format_settings(settings), stored.entrants) if stored.round else 0
    return pb.Tournament(
        name=stored.name,
        settings=settings,
        state=pb.TournamentState.Value(f"TOURNAMENT_STATE_{stored.state.name}"),
        entrants=stored.entrants,
        round=stored.round,
        rounds=planned,
        games_played=stored.games_played,
        games_scheduled=stored.games_scheduled,
        create_time=timestamp(stored.created_at),
    )
