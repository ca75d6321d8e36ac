"""AdminService."""

import asyncio
from collections.abc import AsyncIterator

from hanamikoji.arena.director.director import Appeal, Director, Redone
from hanamikoji.arena.messages import Caller
from hanamikoji.arena.node import Node
from hanamikoji.errors import Code, RefusalError
from hanamikoji.rpc.paging import Page
from hanamikoji.rpc.routes import Access, Routes
from hanamikoji.rpc.watching import StreamingCall
from hanamikoji.store import admins, audit, invitations, pruning
from hanamikoji.store.backups import backup_of
from hanamikoji.v1 import admin_pb2 as pb
from hanamikoji.wire.times import is_valid, timestamp

routes = Routes(pb.DESCRIPTOR.services_by_name["AdminService"], Access.ADMIN)


@routes.on_director("CreateInvitations")
async def invite(
    director: Director, request: pb.CreateInvitationsRequest, caller: Caller
) -> pb.CreateInvitationsResponse:
    wanted = [(invitation.label, invitation.owner) for invitation in request.invitations]
    codes = await director.bots.invite(caller, wanted, request.request_id)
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


@routes.on_director("RevokeInvitations")
async def revoke_invitations(
    director: Director, request: pb.RevokeInvitationsRequest, caller: Caller
) -> pb.RevokeInvitationsResponse:
    revoked = await director.bots.uninvite(caller, list(request.labels_or_codes))
    return pb.RevokeInvitationsResponse(revoked=revoked)


@routes.on_director("ReplaceToken")
async def replace_token(
    director: Director, request: pb.ReplaceTokenRequest, caller: Caller
) -> pb.ReplaceTokenResponse:
    return pb.ReplaceTokenResponse(token=await director.bots.replace_token(caller, request.bot))


@routes.on_director("BanBot")
async def ban(director: Director, request: pb.BanBotRequest, caller: Caller) -> pb.BanBotResponse:
    await director.bots.ban(caller, _bots_in(request), request.reason)
    return pb.BanBotResponse()


@routes.on_director("UnbanBot")
async def unban(
    director: Director, request: pb.UnbanBotRequest, caller: Caller
) -> pb.UnbanBotResponse:
    await director.bots.unban(caller, _bots_in(request))
    return pb.UnbanBotResponse()


@routes.on_director("RenameBot")
async def rename(
    director: Director, request: pb.RenameBotRequest, caller: Caller
) -> pb.RenameBotResponse:
    await director.bots.rename(caller, request.bot, request.new_name)
    return pb.RenameBotResponse()


@routes.on_director("RenameVersion")
async def rename_version(
    director: Director, request: pb.RenameVersionRequest, caller: Caller
) -> pb.RenameVersionResponse:
    await director.bots.rename_version(caller, request.bot, request.version, request.new_version)
    return pb.RenameVersionResponse()


@routes.on_director("EraseBot")
async def erase(
    director: Director, request: pb.EraseBotRequest, caller: Caller
) -> pb.EraseBotResponse:
    name, remaining = await director.bots.erase(caller, request.bot)
    return pb.EraseBotResponse(name=name, remaining=remaining)


@routes.on_director("VoidGames")
async def void(
    director: Director, request: pb.VoidGamesRequest, caller: Caller
) -> pb.VoidGamesResponse:
    voided = await director.results.void(caller, _appeal(request), award=request.award)
    return pb.VoidGamesResponse(voided=voided)


@routes.on_director("UnvoidGames")
async def unvoid(
    director: Director, request: pb.UnvoidGamesRequest, caller: Caller
) -> pb.UnvoidGamesResponse:
    done = await director.results.unvoid(caller, _appeal(request), request.request_id)
    return pb.UnvoidGamesResponse(
        unvoided=done.games, taken_back=done.taken_back, in_force=done.in_force
    )


@routes.on_director("RedoGames")
async def redo(
    director: Director, request: pb.RedoGamesRequest, caller: Caller
) -> pb.RedoGamesResponse:
    return _redo_response(await director.results.redo(caller, _appeal(request)))


@routes.on_director("GetRedoPlan")
async def get_redo_plan(
    director: Director, request: pb.GetRedoPlanRequest, caller: Caller
) -> pb.GetRedoPlanResponse:
    planned = await director.results.redo_plan(_appeal(request.redo))
    return pb.GetRedoPlanResponse(redo=_redo_response(planned))


@routes.on_director("PruneGames")
async def prune(
    director: Director, request: pb.PruneGamesRequest, caller: Caller
) -> pb.PruneGamesResponse:
    if not (request.HasField("before") and is_valid(request.before)):
        raise RefusalError(Code.INVALID_ARGUMENT, "give a time between the years 1970 and 9999")
    pruned = await director.results.prune(caller, request.before.ToMilliseconds())
    return pb.PruneGamesResponse(pruned=pruned, more=pruned == pruning.MOST_AT_ONCE)


@routes.on_director("StartSeason")
async def start_season(
    director: Director, request: pb.StartSeasonRequest, caller: Caller
) -> pb.StartSeasonResponse:
    await director.results.start_season(caller, request.name)
    return pb.StartSeasonResponse()


@routes.on_director("GrantAdmin")
async def grant(
    director: Director, request: pb.GrantAdminRequest, caller: Caller
) -> pb.GrantAdminResponse:
    return pb.GrantAdminResponse(token=await director.admins.grant(caller, request.name))


@routes.on_director("RevokeAdmin")
async def revoke(
    director: Director, request: pb.RevokeAdminRequest, caller: Caller
) -> pb.RevokeAdminResponse:
    await director.admins.revoke(caller, request.name)
    return pb.RevokeAdminResponse()


@routes.on_any_node("ListAdmins")
async def list_admins(
    node: Node, request: pb.ListAdminsRequest, caller: Caller
) -> pb.ListAdminsResponse:
    page = Page(request)
    listed, token = page.cut(await node.resources.database.read(admins.page, *page.query))
    shown = [pb.Admin(name=each.name, create_time=timestamp(each.created_at)) for each in listed]
    return pb.ListAdminsResponse(admins=shown, next_page_token=token)


@routes.on_director("AddWorker")
async def add_worker(
    director: Director, request: pb.AddWorkerRequest, caller: Caller
) -> pb.AddWorkerResponse:
    return pb.AddWorkerResponse(token=await director.workers.add(caller, request.name))


@routes.on_director("RemoveWorker")
async def remove_worker(
    director: Director, request: pb.RemoveWorkerRequest, caller: Caller
) -> pb.RemoveWorkerResponse:
    await director.workers.remove(caller, request.name)
    return pb.RemoveWorkerResponse()


@routes.on_director("GetWorkers")
async def get_workers(
    director: Director, request: pb.GetWorkersRequest, caller: Caller
) -> pb.GetWorkersResponse:
    response = pb.GetWorkersResponse(waiting_submissions=director.waiting_submissions())
    for worker, slots, busy, troubles in director.workers.statuses():
        shown = response.workers.add(
            name=worker.name, create_time=timestamp(worker.created_at), slots=slots, busy_slots=busy
        )
        for time, bot, message in troubles:
            shown.troubles.add(time=timestamp(time), bot=bot, message=message)
    return response


@routes.on_any_node("ListAuditEntries")
async def list_audit_entries(
    node: Node, request: pb.ListAuditEntriesRequest, caller: Caller
) -> pb.ListAuditEntriesResponse:
    page = Page(request)
    listed, token = page.cut(await node.resources.database.read(audit.page, *page.query))
    entries = [
        pb.AuditEntry(time=timestamp(e.time), action=e.action, details=e.details, actor=e.actor)
        for e in listed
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


def _bots_in(request: pb.BanBotRequest | pb.UnbanBotRequest) -> list[str]:
    return [request.bot, *request.bots] if request.bot else list(request.bots)


def _redo_response(redone: Redone) -> pb.RedoGamesResponse:
    games, bots, withdrawn, paused = redone
    return pb.RedoGamesResponse(redone=games, bots=bots, withdrawn=withdrawn, paused=paused)


def _appeal(request: pb.VoidGamesRequest | pb.UnvoidGamesRequest | pb.RedoGamesRequest) -> Appeal:
    game_ids = list(request.game_ids)
    return Appeal(game_ids, request.bot, request.opponent, request.tournament, request.reason)
