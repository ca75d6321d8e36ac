"""AdminService."""

import asyncio
from collections.abc import AsyncIterator

from hanamikoji.arena.director.director import Director
from hanamikoji.arena.director.games.voiding import void_games
from hanamikoji.arena.messages import Caller
from hanamikoji.arena.node import Node
from hanamikoji.errors import Code, RefusalError
from hanamikoji.names import check_text
from hanamikoji.rpc.lookups import find_game, select_games
from hanamikoji.rpc.paging import MAX_PAGE_SIZE, Page
from hanamikoji.rpc.routes import Access, Routes
from hanamikoji.store import audit, invitations
from hanamikoji.store.sqlite import backup_of
from hanamikoji.v1 import admin_pb2 as pb
from hanamikoji.wire.times import timestamp

routes = Routes(pb.DESCRIPTOR.services_by_name["AdminService"], Access.ADMIN)


@routes.on_director("CreateInvitations")
async def invite(
    director: Director, request: pb.CreateInvitationsRequest, caller: Caller
) -> pb.CreateInvitationsResponse:
    wanted = [(invitation.label, invitation.owner) for invitation in request.invitations]
    async with director.writer.lock:
        codes = await director.registry.invite(wanted, request.request_id)
    made = [
        pb.Invitation(label=label, owner=owner, code=code)
        for (label, owner), code in zip(wanted, codes, strict=True)
    ]
    return pb.CreateInvitationsResponse(invitations=made)


@routes.on_any_node("ListInvitations")
async def list_invitations(
    node: Node, request: pb.ListInvitationsRequest, caller: Caller
) -> pb.ListInvitationsResponse:
    page = Page(request)
    listed, token = page.cut(await node.resources.database.read(invitations.page, *page.query))
    shown = [pb.Invitation(label=i.label, owner=i.owner, bot=i.bot) for i in listed]
    return pb.ListInvitationsResponse(invitations=shown, next_page_token=token)


@routes.on_director("ReplaceToken")
async def replace_token(
    director: Director, request: pb.ReplaceTokenRequest, caller: Caller
) -> pb.ReplaceTokenResponse:
    async with director.writer.lock:
        token = await director.registry.replace_token(director.roster.named(request.bot))
    return pb.ReplaceTokenResponse(token=token)


@routes.on_director("BanBot")
async def ban(director: Director, request: pb.BanBotRequest, caller: Caller) -> pb.BanBotResponse:
    competitor = director.roster.named(request.bot)
    async with director.writer.lock:
        await director.registry.set_banned(competitor, True, request.reason)
        await director.organiser.withdraw_from_all(competitor)
    return pb.BanBotResponse()


@routes.on_director("UnbanBot")
async def unban(
    director: Director, request: pb.UnbanBotRequest, caller: Caller
) -> pb.UnbanBotResponse:
    async with director.writer.lock:
        await director.registry.set_banned(director.roster.named(request.bot), False)
    return pb.UnbanBotResponse()


@routes.on_director("VoidGames")
async def void(
    director: Director, request: pb.VoidGamesRequest, caller: Caller
) -> pb.VoidGamesResponse:
    database, ids = director.writer.database, list(request.game_ids)
    chosen = {"games": " ".join(ids), "bot": request.bot, "tournament": request.tournament}
    if not any(chosen.values()) or len(ids) > MAX_PAGE_SIZE:
        raise RefusalError(
            Code.INVALID_ARGUMENT,
            f"name a bot, a tournament, or up to {MAX_PAGE_SIZE:,} games to void",
        )
    check_text("the reason", request.reason)
    selection = await select_games(database, request.tournament, request.bot)
    for game_id in ids:
        await find_game(database, game_id)
    details = ", ".join(f"{what} {which}" for what, which in chosen.items() if which)
    if request.reason:
        details += f": {request.reason}"
    voided = await void_games(
        director.writer, director.contests, director.ladder, selection._replace(ids=ids), details
    )
    return pb.VoidGamesResponse(voided=voided)


@routes.on_any_node("ListAuditEntries")
async def list_audit_entries(
    node: Node, request: pb.ListAuditEntriesRequest, caller: Caller
) -> pb.ListAuditEntriesResponse:
    page = Page(request)
    listed, token = page.cut(await node.resources.database.read(audit.page, *page.query))
    entries = [
        pb.AuditEntry(time=timestamp(e.time), action=e.action, details=e.details) for e in listed
    ]
    return pb.ListAuditEntriesResponse(entries=entries, next_page_token=token)


@routes.streaming("Backup")
async def backup(node: Node, request: pb.BackupRequest, caller: Caller) -> AsyncIterator[bytes]:
    data = node.resources.settings.data
    if not (node.resources.database.is_sqlite and data):
        raise RefusalError(Code.FAILED_PRECONDITION, "this arena is in PostgreSQL: use pg_dump")
    chunks = backup_of(data)
    while chunk := await asyncio.to_thread(next, chunks, b""):
        yield pb.BackupResponse(chunk=chunk).SerializeToString()
