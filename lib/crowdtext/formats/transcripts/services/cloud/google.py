"""Google's Speech-to-Text, v1 and v2."""

import math
import re
from collections.abc import Iterator

from rapidfuzz import fuzz

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.services.failures import no_transcript
from crowdtext.formats.transcripts.services.nodes import Node
from crowdtext.formats.transcripts.services.passages import Passage, passages_of
from crowdtext.formats.transcripts.transcript import Cue, seconds_in
from crowdtext.text.normalising import join_words, normalise

_START, _END = ("start_time", "start_offset"), ("end_time", "end_offset")
_KANA_READING = re.compile(r"\|[\u3040-\u30ff,]+$")


def read_google(job: Node) -> list[Passage]:
    channels: dict[str, list[Node]] = {}
    for result in job.each("results"):
        channel = result.label("channel_tag")
        channels.setdefault("" if channel == "0" else channel, []).append(result)
    # The result that repeats all words with their speakers may lack the others' channel.
    if len(channels.keys() - {""}) < 2:
        channels = {"": job.each("results")}
    return [passage for channel, results in channels.items() for passage in _passages(results, channel)]


def google_batch_files(job: Node) -> Iterator[tuple[str, Node]]:
    """Each address in a v2 batch reply, with its own results."""
    for address in job.get("results").value:
        file = job.get("results").get(address)
        transcript = file.get("inline_result").get("transcript")
        transcript = transcript if transcript.value else file.get("transcript")
        if error := file.get("error").label("message"):
            raise no_transcript(job, f"the job failed for {address}: {error}")
        if not transcript.value and (
            stored := file.get("cloud_storage_result").label("uri") or file.label("uri")
        ):
            raise InputError(f"{job.file}: says only that the transcript is at {stored}. Give that file.")
        if not transcript.value and not file.has("inline_result", "transcript"):
            raise no_transcript(job, f"it has no result for {address}")
        yield address, transcript


def _passages(results: list[Node], channel: str) -> list[Passage]:
    passages: list[Passage] = []
    ended = 0.0
    for result in results:
        best, end = result.first("alternatives"), _seconds(result, "result_end_time", "result_end_offset")
        text, words = best.text("transcript", optional=True).strip(), list(map(_word, best.each("words")))
        if words and any(word.speaker for word in words) and _repeats(words, passages):
            passages, text = [], ""
        if words and (channel or not text) and len(words) >= len(text.split()):
            passages += passages_of(words, channel)
        elif text:
            # A result has no start of its own.
            passages.append(
                Passage(text, words or [Cue(text, ended if end >= 0 else math.nan, end)], channel)
            )
        ended = end if end >= 0 else ended
    return passages


def _repeats(words: list[Cue], earlier: list[Passage]) -> bool:
    """With diarization, a result may start from the beginning again."""
    if not earlier:
        return False
    first, last = earlier[0].cues[0], earlier[-1].cues[-1]
    if words[0].start >= 0 and first.start >= 0:
        return words[0].start <= first.start or words[0].start < first.end <= last.end <= words[-1].end
    said = normalise(join_words(passage.text for passage in earlier[:20]))
    return fuzz.ratio(normalise(join_words(word.text for word in words))[: len(said)], said) > 80


def _word(word: Node) -> Cue:
    start, end = _seconds(word, *_START), _seconds(word, *_END)
    tag = word.label("speaker_tag")
    speaker = word.label("speaker_label") or ("" if tag == "0" else tag)
    start = 0.0 if math.isnan(start) and end >= 0 else start  # A zero is left out.
    return Cue(_KANA_READING.sub("", word.label("word")).lstrip("▁"), start, end, speaker)


def _seconds(node: Node, *names: str) -> float:
    time = node.get(*names)
    if isinstance(time.value, dict):
        parts = time.seconds("seconds"), time.seconds("nanos", ticks=10**9)
        return sum(part for part in parts if part >= 0)
    if isinstance(time.value, str):
        return seconds_in(time.value.removesuffix("s"), time.place)
    return node.seconds(*names)
