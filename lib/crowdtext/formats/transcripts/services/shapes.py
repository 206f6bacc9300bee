"""Which maker a JSON object is from. Several have `text` and `words`, in units a thousand times apart."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.services.cloud.amazon import read_amazon
from crowdtext.formats.transcripts.services.cloud.assemblyai import read_assemblyai
from crowdtext.formats.transcripts.services.cloud.azure import read_azure_batch, read_azure_fast
from crowdtext.formats.transcripts.services.cloud.deepgram import read_deepgram
from crowdtext.formats.transcripts.services.cloud.elevenlabs import read_elevenlabs
from crowdtext.formats.transcripts.services.cloud.google import google_batch_files, read_google
from crowdtext.formats.transcripts.services.cloud.rev import read_rev
from crowdtext.formats.transcripts.services.cloud.speechmatics import read_speechmatics
from crowdtext.formats.transcripts.services.failures import failure_in, no_transcript, receipt_in
from crowdtext.formats.transcripts.services.nodes import Node
from crowdtext.formats.transcripts.services.passages import Passage, transcript_of
from crowdtext.formats.transcripts.services.whisper import read_chunks, read_whisper, read_whisper_cpp
from crowdtext.formats.transcripts.transcript import Transcript

Reader = Callable[[Node], list[Passage]]

# The first that fits counts. A shape fits if a reply has all the paths of one of its signs.
_SHAPES: list[tuple[Reader, list[str]]] = [
    (read_amazon, ["results.transcripts", "results.items job_name"]),
    (read_deepgram, ["results.channels"]),
    (read_speechmatics, ["results.type results.start_time", "results format metadata"]),
    (read_google, ["results.alternatives", "results.result_end_time", "results.result_end_offset"]),
    (read_google, ["results.language_code", "results.channel_tag"]),  # A first result may hold no more.
    (read_google, ["total_billed_time", "metadata.total_billed_duration"]),  # Silence has no results.
    (read_azure_batch, ["recognized_phrases", "combined_recognized_phrases"]),
    (read_azure_fast, ["combined_phrases", "phrases.offset_milliseconds"]),
    (read_rev, ["monologues"]),
    (read_whisper_cpp, ["transcription.offsets", "transcription params result"]),
    (read_chunks, ["chunks.timestamp", "speakers.timestamp"]),
    (read_elevenlabs, ["words.type", "transcripts.words", "language_code language_probability"]),
    (read_assemblyai, ["audio_url status words", "audio_url status id text", "audio_duration_ms words"]),
    (read_assemblyai, [f"audio_duration {part}.confidence" for part in ("words", "sentences", "paragraphs")]),
    (read_whisper, ["segments.text", "segments.words", "word_segments", "words.word words.start"]),
]
_WRAPPERS = ("response", "data", "transcription", "result", "output")
_OF_A_BARE_REPLY = {"text", "segments", "words", "chunks", "task", "language", "languages", "duration"}
_OF_A_BARE_REPLY |= {"usage", "logprobs", "x_groq", "model", "language_probability"}


def is_service(value: Any) -> bool:
    """Whether this is a recogniser's reply, with a transcript in it or without."""
    if not isinstance(value, dict) or is_crowds(value):
        return False
    job = _unwrapped(Node(value, ""))
    return bool(_reader_of(job) or _is_google_batch(job) or failure_in(job) or receipt_in(job))


def is_crowds(value: Any) -> bool:
    """Whisper has a `task` too: to transcribe or to translate."""
    job = Node(value, "")
    has_task = job.has("task") and not job.label("task").lower().startswith(("transcri", "translat"))
    return has_task or job.has("annotations", "completions", "worker", "task_id", "_input_hash")


def read_service(job: Node) -> list[Transcript]:
    job = _unwrapped(job)
    if job.has("result_index") or job.has_path("results.final"):  # It looks like Google's.
        raise InputError(f"{job.file}: is IBM Watson's JSON, which isn't read. Save its text as .txt.")
    read, is_batch = _reader_of(job), _is_google_batch(job)
    if why := failure_in(job) or ("" if read or is_batch else receipt_in(job)):
        raise no_transcript(job, why)
    if not is_batch:
        return [transcript_of((read or read_whisper)(job))]
    files = dict(google_batch_files(job))
    stems = {address: PurePosixPath(address).stem for address in files}
    names = stems if len(set(stems.values())) == len(stems) else {address: address for address in files}
    return [
        transcript_of(read_google(own))._replace(recording=names[address] if len(files) > 1 else "")
        for address, own in files.items()
    ]


def why_unread(value: Any) -> str:
    """What a JSON record is, if it is no recogniser's."""
    if is_crowds(value):
        return "is a crowd's export, unlike the other inputs. Merge exports on their own."
    if Node(value, "").has("textAnnotations", "fullTextAnnotation", "responses", "Blocks", "analyzeResult"):
        return "is an OCR service's JSON, which isn't read. Save its text as .txt."
    keys = f"the keys {', '.join(value)[:200]}" if isinstance(value, dict) and value else "no keys"
    return f"is JSON with {keys}, unlike any export or transcript that is read. Save its text as .txt."


def _unwrapped(job: Node) -> Node:
    """Operations, webhooks and clients put the reply inside their own object."""
    inner = job
    for _ in range(2):
        if _reader_of(inner) or failure_in(inner):
            break
        inner = next(
            (inner.get(name) for name in _WRAPPERS if isinstance(inner.get(name).value, dict)), inner
        )
    is_text_alone = inner.value.keys() <= {"text", "language"}  # As in the `data` of a task to annotate.
    return inner if (_reader_of(inner) and not is_text_alone) or _is_google_batch(inner) else job


def _reader_of(job: Node) -> Reader | None:
    for read, signs in _SHAPES:
        if any(all(map(job.has_path, sign.split())) for sign in signs):
            return read
    if job.get("results").value == [] or job.label("@type").endswith("RecognizeResponse"):
        return read_google
    # What is left of AssemblyAI's reply when a script saves its words alone.
    for part in ("words", "utterances"):
        if job.has_path(f"{part}.text") and job.has_path(f"{part}.confidence"):
            is_whole = all(
                isinstance(each, dict) and isinstance(each.get("end"), int) for each in job.get(part).value
            )
            return read_assemblyai if is_whole else read_whisper if part == "words" else None
    is_bare = job.has("text", "segments") and job.value.keys() <= _OF_A_BARE_REPLY
    return read_whisper if is_bare or job.get("segments").value == [] else None


def _is_google_batch(job: Node) -> bool:
    results = job.get("results").value
    return isinstance(results, dict) and bool(results) and all("://" in address for address in results)
