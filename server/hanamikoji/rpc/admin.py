"""AdminService."""

import asyncio
from collections.abc import AsyncIterator

from hanamikoji.arena.director.director import Director
from hanamikoji.arena.messages import Caller
from hanamikoji.arena.node import Node
from hanamikoji.errors import Code, RefusalError
from hanamikoji.rpc.paging import Page
from hanamikoji.rpc.routes import Access, Routes
from hanamikoji.rpc.watching import StreamingCall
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
    codes = await director.invite(wanted, request.request_id)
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
    return pb.ReplaceTokenResponse(token=await director.replace_token(request.bot))


@routes.on_director("BanBot")
async def ban(director: Director, request: pb.BanBotRequest, caller: Caller) -> pb.BanBotResponse:
    await director.ban(request.bot, request.reason)
    return pb.BanBotResponse()


@routes.on_director("UnbanBot")
async def unban(
    director: Director, request: pb.UnbanBotRequest, caller: Caller
) -> pb.UnbanBotResponse:
    await director.unban(request.bot)
    return pb.UnbanBotResponse()


@routes.on_director("VoidGames")
async def void(
    director: Director, request: pb.VoidGamesRequest, caller: Caller
) -> pb.VoidGamesResponse:
    which = list(request.game_ids), request.bot, request.tournament
    return pb.VoidGamesResponse(voided=await director.void_games(*which, request.reason))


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
async def backup(call: StreamingCall, request: pb.BackupRequest) -> AsyncIterator[bytes]:
    data = call.node.resources.settings.data
    if not (call.node.resources.database.is_sqlite and data):
        raise RefusalError(Code.FAILED_PRECONDITION, "this arena is in PostgreSQL: use pg_dump")
    chunks = backup_of(data)
    while chunk := await asyncio.to_thread(next, chunks, b""):
        yield pb.BackupResponse(chunk=chunk).SerializeToString()
