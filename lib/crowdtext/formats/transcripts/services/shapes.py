"""Which maker a JSON object is from. Several have `text` and `words`, in units a thousand times apart."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.services.amazon import read_amazon
from crowdtext.formats.transcripts.services.assemblyai import read_assemblyai
from crowdtext.formats.transcripts.services.azure import read_azure_batch, read_azure_fast
from crowdtext.formats.transcripts.services.deepgram import read_deepgram
from crowdtext.formats.transcripts.services.elevenlabs import read_elevenlabs
from crowdtext.formats.transcripts.services.google import google_batch_files, read_google
from crowdtext.formats.transcripts.services.nodes import Node, no_transcript
from crowdtext.formats.transcripts.services.passages import Passage, transcript_of
from crowdtext.formats.transcripts.services.rev import read_rev
from crowdtext.formats.transcripts.services.speechmatics import read_speechmatics
from crowdtext.formats.transcripts.services.whisper import read_chunks, read_whisper, read_whisper_cpp
from crowdtext.formats.transcripts.transcript import Transcript

_UNFINISHED = {"queued", "processing", "in_progress", "running", "notstarted"}
_FAILED = {"error", "failed", "rejected", "deleted", "expired"}
_JOB_KEYS = ("audio_url", "job_name", "TranscriptionJobName", "created_on", "data_name", "self", "results")
_REASONS = ("error", "err_msg", "FailureReason", "failure_detail", "failure", "errors", "detail", "message")
_BESIDE_TEXT = {"text", "task", "language", "languages", "duration", "usage", "logprobs", "x_groq", "model"}


def is_service(value: Any) -> bool:
    """Whether this is a recogniser's reply, with a transcript in it or without."""
    if not isinstance(value, dict):
        return False
    job = _unwrapped(Node(value, ""))
    return bool(_reader_of(job) or _is_google_batch(job) or _why_not(job))


def read_service(job: Node) -> list[Transcript]:
    job = _unwrapped(job)
    if job.has("result_index") or _first(job, "results").has("final"):  # It looks like Google's.
        raise InputError(
            f"{job.file}: is IBM Watson's JSON, which isn't read. Save its text as .txt or .srt."
        )
    if why := _why_not(job):
        raise no_transcript(job, why)
    if read := _reader_of(job):
        return [transcript_of(read(job))]
    if not _is_google_batch(job):
        raise InputError(f"{job.place}: is not a recogniser's reply. Give the file as it was written.")
    files = dict(google_batch_files(job))
    stems = {address: PurePosixPath(address).stem for address in files}
    names = stems if len(set(stems.values())) == len(stems) else {address: address for address in files}
    return [
        transcript_of(read_google(own))._replace(recording=names[address] * (len(files) > 1))
        for address, own in files.items()
    ]


def why_unread(value: Any) -> str:
    """What a JSON record is, if it is no recogniser's."""
    job = Node(value, "")
    if job.has("task", "annotations", "completions", "worker"):
        return "is a crowd's export, unlike the other inputs. Merge exports on their own."
    if job.has("textAnnotations", "fullTextAnnotation", "responses", "Blocks", "analyzeResult"):
        return "is an OCR service's JSON, which isn't read. Save its text as .txt."
    keys = f"whose keys are {', '.join(value)[:200]}" if isinstance(value, dict) and value else "with no keys"
    return f"is JSON {keys}, unlike that of any recogniser that is read. Save its text as .srt or .txt."


def _unwrapped(job: Node) -> Node:
    """Operations, webhooks and clients put the reply inside their own object."""
    if job.has("task", "annotations", "worker"):
        return job
    for name in ("response", "TranscriptionJob", "data", "transcription", "result", "output"):
        inner = job.get(name)
        if isinstance(inner.value, dict) and not _reader_of(job):
            inner = _unwrapped(inner)
            if _reader_of(inner) or _is_google_batch(inner) or inner.has("TranscriptionJobName"):
                return inner
    return job


def _reader_of(job: Node) -> Callable[[Node], list[Passage]] | None:
    results, word = job.get("results"), _first(job, "words")
    if isinstance(results.value, dict):
        return (
            read_amazon
            if results.has("transcripts", "items")
            else read_deepgram
            if results.has("channels")
            else None
        )
    if isinstance(results.value, list):
        result = _first(job, "results")
        if result.has("start_time") or (job.has("format") and job.has("metadata")):
            return read_speechmatics
        if result.has("alternatives", "result_end_time", "result_end_offset") or not results.value:
            return read_google
    if job.has("total_billed_time") or "google.cloud.speech" in job.label("@type"):
        return read_google  # For silence, it leaves `results` out.
    for name, read in (
        ("recognized_phrases", read_azure_batch),
        ("combined_recognized_phrases", read_azure_batch),
        ("combined_phrases", read_azure_fast),
        ("monologues", read_rev),
    ):
        if job.has(name):
            return read
    if _first(job, "phrases").has("offset_milliseconds", "offset_in_ms", "offset"):
        return read_azure_fast
    if _first(job, "transcription").has("offsets") or job.has("systeminfo"):
        return read_whisper_cpp
    if job.has("annotations", "completions", "worker") or job.label("task")[:5] not in ("", "trans"):
        return None
    if _first(job, "chunks").has("timestamp") or (job.get("chunks").value == [] and job.has("text")):
        return read_chunks
    if (
        word.has("type")
        or _first(job, "transcripts").has("words")
        or (job.has("language_code") and job.has("language_probability"))
    ):
        return read_elevenlabs
    turn = _first(job, "utterances", "sentences", "paragraphs")
    if (
        (job.has("audio_duration", "audio_duration_ms", "audio_url") and job.has("words"))
        or (job.has("audio_url") and job.label("status") == "completed" and job.has("id") and job.has("text"))
        or any(
            each.has("text") and each.has("confidence") and isinstance(each.get("end").value, int)
            for each in (word, turn)
        )
    ):
        return read_assemblyai
    is_bare = job.has("text") and job.value.keys() <= _BESIDE_TEXT | {"words", "segments"}
    if is_bare or isinstance(job.get("segments").value, list) or word.has("start"):
        return read_whisper
    return None


def _first(job: Node, *names: str) -> Node:
    """The first of a list. Unlike `Node.first`, it takes any JSON."""
    value = job.get(*names).value
    return Node(value[0] if isinstance(value, list) and value else None, job.file)


def _is_google_batch(job: Node) -> bool:
    results = job.get("results").value
    return isinstance(results, dict) and bool(results) and all("://" in address for address in results)


def _why_not(job: Node) -> str:
    """Why this reply holds no transcript. Empty if it does, or if it is no reply at all."""
    if job.has("task", "annotations", "worker"):
        return ""
    if isinstance(job.get("job").value, dict) and not job.has("results"):
        job = job.get("job")
    status, has_reader = job.label("status", "TranscriptionJobStatus"), bool(_reader_of(job))
    reason = _reason(job) or _reason(job.get("properties"))
    is_job = has_reader or job.has(*_JOB_KEYS) or not job.has("text")
    if is_job and status.lower() in _UNFINISHED | _FAILED:
        return f"the job's status is {status!r}" + f": {reason}" * bool(reason)
    if has_reader or job.has("text"):
        return ""
    if reason and job.has("error", "err_msg", "detail"):
        return f"the service answered with an error: {reason}"
    if job.has("successful_transcriptions_count") or (status and job.has(*_JOB_KEYS)):
        return "it is the job's report, and the transcript is a file of its own"
    if job.has("request_id") and job.value.keys() <= {"request_id", "message", "transcription_id"}:
        return "it says only that the request was taken"
    is_operation = job.has("name") and "google.cloud.speech" in str(job.get("metadata").value)
    return "the operation isn't done" if is_operation or (job.has("name") and job.has("done")) else ""


def _reason(node: Node) -> str:
    if isinstance(node.value, list):
        return _reason(Node(node.value[-1], node.file)) if node.value else ""
    return _reason(node.get(*_REASONS)) if isinstance(node.value, dict) else str(node.value or "")
