"""BotService."""

from collections.abc import AsyncIterator
from contextlib import aclosing

from hanamikoji.arena.director.director import Director
from hanamikoji.arena.messages import ERASURES, Caller
from hanamikoji.arena.node import Node
from hanamikoji.arena.slices import in_slices
from hanamikoji.game.termination import FORFEITS, Termination
from hanamikoji.rpc.ladder import rating_message
from hanamikoji.rpc.paging import MAX_PAGE_SIZE, Page
from hanamikoji.rpc.routes import Access, Routes
from hanamikoji.rpc.watching import StreamingCall
from hanamikoji.store import bots
from hanamikoji.store.submissions import Submission
from hanamikoji.v1 import bots_pb2 as pb
from hanamikoji.v1.records_pb2 import Game
from hanamikoji.wire.actions import TERMINATION_NUMBERS
from hanamikoji.wire.times import timestamp

routes = Routes(pb.DESCRIPTOR.services_by_name["BotService"])


@routes.on_director("RegisterBot", Access.REGISTRATION)
async def register_bot(
    director: Director, request: pb.RegisterBotRequest, caller: Caller
) -> pb.RegisterBotResponse:
    bot, token = await director.bots.register(request.name, request.invitation, request.request_id)
    return pb.RegisterBotResponse(bot=_bot_message(bot, caller), token=token)


@routes.on_director("GetBot")
async def get_bot(
    director: Director, request: pb.GetBotRequest, caller: Caller
) -> pb.GetBotResponse:
    profile = await director.profile(caller, request.name, MAX_PAGE_SIZE)
    bot, versions, (totals, by_version, opponents), history, live_tournaments, *_ = profile
    has_left = profile.last_seen_at and not profile.online
    has_worker = director.status.slots > 0
    return pb.GetBotResponse(
        bot=_bot_message(bot, caller),
        versions=[
            pb.BotVersion(
                version=version.label,
                create_time=timestamp(version.created_at),
                rating=rating_message(rating) if rating else None,
                wins=by_version[version.id]["wins"],
                losses=by_version[version.id]["losses"],
                draws=by_version[version.id]["draws"],
                forfeits=sum(by_version[version.id][cause] for cause in FORFEITS),
            )
            async for version, rating in in_slices(versions)
        ],
        opponents=[
            pb.OpponentResults(opponent=name, wins=wins, losses=losses, draws=draws)
            for name, wins, losses, draws in opponents
        ],
        forfeits=pb.Forfeits(
            timeout=totals["timeout"],
            illegal_action=totals["illegal_action"],
            resigned=totals["resigned"],
            abandoned=totals["abandoned"],
            no_show=totals["no_shows"],
            crash=totals["crash"],
            hang=totals["hang"],
            memory_limit=totals["memory_limit"],
        ),
        moves=totals["moves"],
        time_used_ms=totals["time_used_ms"],
        live_tournaments=live_tournaments,
        walkover_wins=totals["walkover_wins"],
        walkover_losses=totals["walkover_losses"],
        history=[
            pb.PastRating(
                time=timestamp(time), season=season, version=version, rating=rating_message(rating)
            )
            async for time, season, version, rating in in_slices(history)
        ],
        online=profile.online,
        last_seen_time=timestamp(profile.last_seen_at) if has_left else None,
        ladder_paused=profile.ladder_paused,
        recent_placings=[pb.Placing(**placing._asdict()) for placing in profile.placings],
        recent_forfeits=[_forfeit_message(record, bot.name) for record in profile.forfeits],
        lag_allowance_ms=profile.lag_allowance_ms,
        hosting=_hosting_message(*profile.hosted, has_worker) if profile.hosted else None,
        present_opponents=[pb.PresentOpponent(**o._asdict()) for o in profile.present_opponents],
    )


def _hosting_message(submission: Submission, version: bots.Version, has_worker: bool) -> pb.Hosting:
    hosting = pb.Hosting(
        version=version.label,
        paused=submission.is_paused,
        faults_in_a_row=submission.faults_in_a_row,
        has_worker=has_worker,
    )
    if submission.last_fault:
        hosting.last_fault = TERMINATION_NUMBERS[Termination(submission.last_fault)]
    return hosting


def _forfeit_message(record: bytes, name: str) -> pb.Forfeit:
    game = Game.FromString(record)
    seat = int(game.players[1].name == name)
    return pb.Forfeit(
        game_id=game.id,
        end_time=game.end_time,
        termination=game.termination,
        opponent=game.players[1 - seat].name,
        version=game.players[seat].version,
        tournament=game.tournament,
    )


@routes.on_director("UpdateBot", Access.TOKEN)
async def update_bot(
    director: Director, request: pb.UpdateBotRequest, caller: Caller
) -> pb.UpdateBotResponse:
    flags = {field.name: value for field, value in request.ListFields() if field.name != "bot"}
    bot = await director.bots.update(caller, request.bot, **flags)
    return pb.UpdateBotResponse(bot=_bot_message(bot, caller))


@routes.on_any_node("ListBots")
async def list_bots(node: Node, request: pb.ListBotsRequest, caller: Caller) -> pb.ListBotsResponse:
    page = Page(request)
    listed, token = page.cut(await node.resources.database.read(bots.page, *page.query))
    shown = [_bot_message(bot, caller) async for bot in in_slices(listed)]
    return pb.ListBotsResponse(bots=shown, next_page_token=token)


@routes.on_director("GetErasures")
async def get_erasures(
    director: Director, request: pb.GetErasuresRequest, caller: Caller
) -> pb.GetErasuresResponse:
    return pb.GetErasuresResponse(erased=director.erasures())


@routes.streaming("WatchErasures")
async def watch_erasures(
    call: StreamingCall, request: pb.WatchErasuresRequest
) -> AsyncIterator[bytes]:
    # The two responses have the same fields, and so the same encoding.
    changes = call.changes(ERASURES, "GetErasures", pb.GetErasuresRequest(), request.heartbeat)
    async with aclosing(changes) as counts:
        async for count in counts:
            yield count


def _bot_message(bot: bots.Bot, caller: Caller) -> pb.Bot:
    message = pb.Bot(
        name=bot.name,
        version=bot.version,
        banned=bot.banned,
        create_time=timestamp(bot.created_at),
        retired=bot.retired,
        accepts_challenges=bot.accepts_challenges,
        erased=bot.erased,
    )
    if caller.is_admin:
        message.label, message.owner = bot.label, bot.owner
    return message
