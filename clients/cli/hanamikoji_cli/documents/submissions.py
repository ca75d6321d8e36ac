"""Submissions, their bots' logs, and workers."""

from hanamikoji.v1.admin_pb2 import Worker
from hanamikoji.v1.submissions_pb2 import GameLog, Submission, SubmissionState
from hanamikoji_cli.documents.values import Document, utc_time


def submission_document(submission: Submission) -> Document:
    is_uploaded = submission.HasField("upload_time")
    return {
        "id": submission.id,
        "name": submission.bot,
        "version": submission.version,
        "sha256": submission.sha256.hex(),
        "size": submission.size,
        "state": SubmissionState.Name(submission.state).removeprefix("SUBMISSION_STATE_").lower(),
        "upload_time": utc_time(submission.upload_time) if is_uploaded else None,
        "kept": submission.stored_size == submission.size,
        "summary": submission.summary,
    }


def log_document(log: GameLog) -> Document:
    return {
        "id": log.game_id,
        "end_time": utc_time(log.end_time),
        "version": log.version,
        "fault": log.fault or None,
        "output": log.output,
    }


def worker_document(worker: Worker) -> Document:
    return {
        "name": worker.name,
        "create_time": utc_time(worker.create_time),
        "slots": worker.slots,
        "busy_slots": worker.busy_slots,
        "troubles": [
            {"time": utc_time(each.time), "bot": each.bot or None, "message": each.message}
            for each in worker.troubles
        ],
    }
