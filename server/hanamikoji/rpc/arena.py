"""ArenaService."""

from hanamikoji.arena.director.director import Director
from hanamikoji.arena.messages import Caller
from hanamikoji.rpc.paging import MAX_PAGE_SIZE
from hanamikoji.rpc.routes import Access, Routes
from hanamikoji.v1 import arena_pb2 as pb

routes = Routes(pb.DESCRIPTOR.services_by_name["ArenaService"])


@routes.on_director("GetArena")
async def get_arena(
    director: Director, request: pb.GetArenaRequest, caller: Caller
) -> pb.GetArenaResponse:
    return pb.GetArenaResponse(**(await director.introduction(MAX_PAGE_SIZE))._asdict())


@routes.on_director("UpdateArena", Access.ADMIN)
async def update_arena(
    director: Director, request: pb.UpdateArenaRequest, caller: Caller
) -> pb.UpdateArenaResponse:
    texts = {field.name: text.strip() for field, text in request.ListFields()}
    await director.arena.update(caller, texts)
    return pb.UpdateArenaResponse()
