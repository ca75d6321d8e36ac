"""SubmissionService."""

from hanamikoji.arena.director.director import Director
from hanamikoji.arena.lookups import find_own_bot, unknown_submission
from hanamikoji.arena.messages import Caller
from hanamikoji.arena.node import Node
from hanamikoji.arena.slices import in_slices
from hanamikoji.errors import Code, RefusalError
from hanamikoji.names import submitted_label
from hanamikoji.rpc.paging import Page
from hanamikoji.rpc.routes import Access, Routes
from hanamikoji.store import game_logs, submissions
from hanamikoji.v1 import submissions_pb2 as pb
from hanamikoji.wire.times import timestamp

routes = Routes(pb.DESCRIPTOR.services_by_name["SubmissionService"], Access.TOKEN)


@routes.on_director("GetUploadTerms", Access.ANYONE)
async def get_upload_terms(
    director: Director, request: pb.GetUploadTermsRequest, caller: Caller
) -> pb.GetUploadTermsResponse:
    director.submissions.check_size(request.size)
    return pb.GetUploadTermsResponse(part_size=submissions.PART_BYTES)


@routes.on_director("CreateSubmission")
async def create(
    director: Director, request: pb.CreateSubmissionRequest, caller: Caller
) -> pb.CreateSubmissionResponse:
    made = await director.submissions.create(caller, request.bot, request.size, request.sha256)
    return pb.CreateSubmissionResponse(submission=_message(*made))


@routes.on_director("UploadPart")
async def upload_part(
    director: Director, request: pb.UploadPartRequest, caller: Caller
) -> pb.UploadPartResponse:
    after = await director.submissions.upload(caller, request.id, request.offset, request.data)
    return pb.UploadPartResponse(submission=_message(*after))


@routes.on_director("GetSubmission")
async def get_submission(
    director: Director, request: pb.GetSubmissionRequest, caller: Caller
) -> pb.GetSubmissionResponse:
    submission, bot, output = await director.submission(caller, request.id)
    return pb.GetSubmissionResponse(
        submission=_message(submission, bot), output=output, slots=director.status.slots
    )


@routes.on_any_node("ListSubmissions")
async def list_submissions(
    node: Node, request: pb.ListSubmissionsRequest, caller: Caller
) -> pb.ListSubmissionsResponse:
    database, page = node.resources.database, Page(request)
    is_of_all = caller.is_admin and not request.bot
    bot_id = None if is_of_all else await find_own_bot(database, request.bot, caller)
    listed, token = page.cut(await database.read(submissions.page, bot_id, *page.query))
    shown = [_message(*each) async for each in in_slices(listed)]
    return pb.ListSubmissionsResponse(submissions=shown, next_page_token=token)


@routes.on_any_node("DownloadPart", Access.TOKEN_OR_WORKER)
async def download_part(
    node: Node, request: pb.DownloadPartRequest, caller: Caller
) -> pb.DownloadPartResponse:
    read = node.resources.database.read
    bot_id = await read(submissions.bot_of, request.id)
    if bot_id is None or not (caller.is_worker or caller.may_act_for(bot_id)):
        raise unknown_submission(request.id)
    if (data := await read(submissions.part, request.id, request.offset)) is None:
        raise RefusalError(
            Code.NOT_FOUND,
            f"the zip of submission {request.id} is not kept, or has no part at that offset",
        )
    return pb.DownloadPartResponse(data=data)


@routes.on_any_node("ListGameLogs")
async def list_game_logs(
    node: Node, request: pb.ListGameLogsRequest, caller: Caller
) -> pb.ListGameLogsResponse:
    database = node.resources.database
    bot_id = await find_own_bot(database, request.bot, caller)
    logs = [
        pb.GameLog(
            game_id=log.game_id,
            end_time=timestamp(log.ended_at),
            version=version,
            fault=log.fault,
            output=log.output,
        )
        for log, version in await database.read(game_logs.latest_of, bot_id)
    ]
    return pb.ListGameLogsResponse(logs=logs)


def _message(submission: submissions.Submission, bot: str) -> pb.Submission:
    return pb.Submission(
        id=submission.id,
        bot=bot,
        version=submitted_label(submission.sha256),
        sha256=bytes.fromhex(submission.sha256),
        size=submission.size,
        stored_size=submission.stored_size,
        state=pb.SubmissionState.Value(f"SUBMISSION_STATE_{submission.state.name}"),
        upload_time=timestamp(submission.uploaded_at) if submission.uploaded_at else None,
        summary=submission.summary,
    )
