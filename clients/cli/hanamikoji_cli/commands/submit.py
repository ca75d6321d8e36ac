"""`hanamikoji submit`."""

import os
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep
from typing import Annotated

from cyclopts import Parameter

from hanamikoji.phrases import some_of
from hanamikoji.v1 import submissions_pb2 as pb
from hanamikoji.v1 import tournaments_pb2
from hanamikoji_cli.commands.options import Invite, JsonFlag, ServerOption
from hanamikoji_cli.commands.running_bots import running_bots
from hanamikoji_cli.documents.submissions import submission_document
from hanamikoji_cli.errors import Failure
from hanamikoji_cli.remote.calls import Refused, Remote, Unreachable
from hanamikoji_cli.remote.tokens import token_for
from hanamikoji_cli.terminal.output import inform, inform_once, print_json, progress, say
from hanamikoji_cli.text import shell_word
from hanamikoji_runner.program import Kind, Program, parse_program
from hanamikoji_runner.submission.archives import members_of
from hanamikoji_runner.submission.hints import NOT_FOUND
from hanamikoji_runner.submission.packing import left_out_of, pack

_SECONDS_BETWEEN_LOOKS = 0.5


def submit(
    bot: str,
    /,
    *,
    name: Annotated[str | None, Parameter(metavar="NAME")] = None,
    tournament: Annotated[str | None, Parameter(metavar="NAME")] = None,
    invite: Invite = None,
    json: JsonFlag = False,
    server: ServerOption = None,
) -> None:
    """Hand in a bot. The arena runs it, so your machine can be off.

    The first use registers the bot's name, and saves its token. The command waits while the arena
    builds the bot and plays some trial games. If the bot fails, the exit code is 1, and your
    earlier submission keeps playing. A submission that works plays on the ladder by itself.

    Parameters
    ----------
    bot
        A folder with a bot.py or a bot.toml, or a zip of one. Or a Python file, which is sent with
        the modules and files beside it that it uses. Or "exec:COMMAND" or "grpc:COMMAND", which
        sends only the files that the command names. Or a house bot, such as greedy.
    name
        The name to play under. Default: the name of the bot's file or folder. If `HANAMIKOJI_TOKEN`
        is set, the bot plays under the name of that token instead.
    tournament
        Also enter this tournament, if the bot works.
    """
    with running_bots(keep_bot_token=True), TemporaryDirectory(prefix="hanamikoji-") as scratch:
        program = parse_program(bot)
        archive = pack(program, Path(scratch))
        _list_files(program, archive)
        # Check first, so that a refused upload does not use up a name or an invitation.
        part_bytes = _check_arena(server, archive, tournament)
        token = os.environ.get("HANAMIKOJI_TOKEN", "").strip()
        with Remote(server, token or token_for(server, name or program.name, invite)) as remote:
            judged = _verdict_of(remote, _upload(remote, archive, part_bytes), tournament)
            _report(judged, program, json)
            if tournament:
                _enter(remote, tournament)


def _list_files(program: Program, archive: Path) -> None:
    members = sorted(members_of(archive), key=lambda each: -each.file_size)
    inform(f"Sending, largest first: {some_of([each.filename for each in members])}.")
    if program.folder and (left_out := left_out_of(program.folder, archive)):
        why = "not in bot.toml's `include`" if program.include else "in .gitignore, or are results"
        inform(f"Not sent, because they are {why}: {some_of(left_out)}.")


def _check_arena(server: str | None, archive: Path, tournament: str | None) -> int:
    """Fails if the arena would refuse this. Returns the size of one part of an upload."""
    with Remote(server, patient=True) as remote:
        if tournament:
            remote.tournaments.GetTournament(
                tournaments_pb2.GetTournamentRequest(tournament=tournament)
            )
        request = pb.GetUploadTermsRequest(size=archive.stat().st_size)
        return remote.submissions.GetUploadTerms(request).part_size


def _upload(remote: Remote, archive: Path, part_bytes: int) -> pb.Submission:
    size = archive.stat().st_size
    with archive.open("rb") as file, progress("Uploading, in kB", -(-size // 1000)) as update:
        digest = file_digest(file, "sha256").digest()
        request = pb.CreateSubmissionRequest(size=size, sha256=digest)
        submission = remote.submissions.CreateSubmission(request).submission
        while submission.state == pb.SUBMISSION_STATE_UPLOADING:
            update(submission.stored_size // 1000)
            offset = file.seek(submission.stored_size)
            part = pb.UploadPartRequest(id=submission.id, offset=offset, data=file.read(part_bytes))
            submission = remote.submissions.UploadPart(part).submission
    return submission


def _verdict_of(
    remote: Remote, uploaded: pb.Submission, tournament: str | None
) -> pb.GetSubmissionResponse:
    """Waits until the submission has been tried, also if the server restarts meanwhile."""
    if uploaded.state == pb.SUBMISSION_STATE_WAITING:
        inform(f"Uploaded {uploaded.size:,} bytes as {uploaded.version}.")
    try:
        with progress("Building and trying it"):
            while True:
                try:
                    answer = remote.submissions.GetSubmission(
                        pb.GetSubmissionRequest(id=uploaded.id)
                    )
                    if answer.submission.state != pb.SUBMISSION_STATE_WAITING:
                        return answer
                    if not answer.slots:
                        inform_once("No worker is connected. Waiting for one.")
                except Unreachable:
                    inform_once("The server does not answer. Waiting for it.")
                sleep(_SECONDS_BETWEEN_LOOKS)
    except KeyboardInterrupt:
        name = shell_word(uploaded.bot)
        inform(
            f"The arena will still try it. See the result with: hanamikoji bot submissions {name}"
        )
        if tournament:
            inform(f"To enter: hanamikoji tournament enter {shell_word(tournament)} --name {name}")
        raise


def _report(judged: pb.GetSubmissionResponse, program: Program, json: bool) -> None:
    """Raises Failure if the bot does not work."""
    submission = judged.submission
    if json:
        print_json(submission_document(submission) | {"output": judged.output})
    else:
        for line in judged.output.splitlines():
            inform(line.expandtabs())
    if submission.state != pb.SUBMISSION_STATE_ACCEPTED:
        if program.kind is not Kind.ARCHIVE and NOT_FOUND.search(judged.output):
            inform(
                "If it lacks a file of yours, zip all that it needs yourself, and submit the zip."
            )
        inform("If an earlier upload was accepted, that one keeps playing.")
        raise Failure(f"{submission.version} was not accepted: {submission.summary}")
    if not json:
        say(f"The bot works: {submission.summary}.")
        say(f"The arena now plays it as {submission.bot}, version {submission.version}.")


def _enter(remote: Remote, tournament: str) -> None:
    request = tournaments_pb2.EnterTournamentRequest(tournament=tournament)
    try:
        entered = remote.tournaments.EnterTournament(request).tournament
    except Refused as refusal:
        raise Failure(f"the bot is accepted, but could not enter: {refusal}") from None
    has_started = entered.state != tournaments_pb2.TOURNAMENT_STATE_OPEN
    settings = entered.settings
    inform(f"It is entered in {entered.name}.")
    if has_started and (settings.submitted_only or settings.freeze_versions):
        inform("That has started, so each bot plays there as the version that it had at the start.")
