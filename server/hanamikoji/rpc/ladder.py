"""LadderService."""

from collections.abc import AsyncIterator

from hanamikoji.arena.director.director import Director
from hanamikoji.arena.messages import Caller
from hanamikoji.arena.node import Node
from hanamikoji.ratings.rating import Rating
from hanamikoji.rpc.paging import Page
from hanamikoji.rpc.routes import Routes
from hanamikoji.rpc.watching import changes
from hanamikoji.v1 import ladder_pb2 as pb

routes = Routes(pb.DESCRIPTOR.services_by_name["LadderService"])


@routes.on_director("GetLadder")
async def get_ladder(
    director: Director, request: pb.GetLadderRequest, caller: Caller
) -> pb.GetLadderResponse:
    page = Page(request)
    ladder = list(enumerate(await director.ladder(request.all_versions), 1))
    rows, token = page.cut(ladder[page.last_key :])
    entries = [
        pb.LadderEntry(
            rank=row.rank,
            name=row.bot.name,
            version=row.version.label,
            rating=rating_message(row.rating),
            label=row.bot.label if caller.is_admin else "",
        )
        for row in rows
    ]
    return pb.GetLadderResponse(entries=entries, next_page_token=token)


@routes.streaming("WatchLadder")
async def watch_ladder(
    node: Node, request: pb.WatchLadderRequest, caller: Caller
) -> AsyncIterator[bytes]:
    top = pb.GetLadderRequest(all_versions=request.all_versions, page_size=request.limit)
    async for answer in changes(node, "GetLadder", top, caller):
        entries = pb.GetLadderResponse.FromString(answer).entries
        yield pb.WatchLadderResponse(entries=entries).SerializeToString()


def rating_message(rating: Rating) -> pb.Rating:
    return pb.Rating(
        elo=rating.rating,
        low=rating.low,
        high=rating.high,
        wins=rating.wins,
        losses=rating.losses,
        draws=rating.draws,
        provisional=rating.provisional,
        group=rating.group,
    )
