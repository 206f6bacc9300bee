"""Replies that hold no transcript. Read as silence, they would vote against every word."""

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.services.nodes import Node

_NOT_DONE = {"queued", "processing", "in_progress", "running", "notstarted"}
_FAILED = {"error", "failed", "rejected", "deleted", "expired"}
_JOB_KEYS = ("audio_url", "job_name", "TranscriptionJobName", "created_on", "data_name", "self", "results")
_REASONS = ("error", "err_msg", "FailureReason", "failure_detail", "failure", "errors", "detail", "message")


def no_transcript(job: Node, why: str) -> InputError:
    return InputError(
        f"{job.file}: holds no transcript, since {' '.join(why.split())[:300].rstrip('.')}. "
        "Save the result of a job that has succeeded, or leave this file out."
    )


def failure_in(job: Node) -> str:
    """Why the job failed or isn't done, if the reply says so."""
    job = _job_in(job)
    status = job.label("status", "TranscriptionJobStatus").rpartition(".")[2]
    reason = _reason(job) or _reason(job.get("properties"))
    if status.lower() in _NOT_DONE | _FAILED and (job.has(*_JOB_KEYS) or not job.label("text")):
        return f"the job's status is {status!r}" + f": {reason}" * bool(reason)
    if reason and job.get("error", "err_msg", "detail", "code").value and not job.label("text"):
        return f"the service answered with an error: {reason}"
    return ""


def receipt_in(job: Node) -> str:
    """What the reply says in place of a transcript, if it only tells of the job."""
    job = _job_in(job)
    has_status = job.has("status", "TranscriptionJobStatus") and job.has(*_JOB_KEYS) and not job.has("text")
    if has_status or job.has("successful_transcriptions_count"):
        return "it is the job's report, and the transcript is a file of its own"
    if job.has("request_id") and job.value.keys() <= {"request_id", "message", "transcription_id"}:
        return "it says only that the request was taken"
    is_operation = job.has("done") or "google.cloud.speech" in job.label("metadata")
    return "the operation isn't done" if job.has("name") and is_operation else ""


def _job_in(reply: Node) -> Node:
    job = reply.get("job", "TranscriptionJob")
    return job if isinstance(job.value, dict) and not reply.has("results") else reply


def _reason(node: Node) -> str:
    if isinstance(node.value, list):
        return _reason(Node(node.value[-1], node.file)) if node.value else ""
    return _reason(node.get(*_REASONS)) if isinstance(node.value, dict) else str(node.value or "")
