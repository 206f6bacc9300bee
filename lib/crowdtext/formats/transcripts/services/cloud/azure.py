"""Azure's batch and fast transcriptions."""

import logging
import re

from crowdtext.formats.transcripts.services.failures import no_transcript
from crowdtext.formats.transcripts.services.nodes import Node
from crowdtext.formats.transcripts.services.passages import Passage, untimed
from crowdtext.formats.transcripts.transcript import Cue

_NO_SPEECH = {"NoMatch", "InitialSilenceTimeout", "BabbleTimeout", "EndOfDictation"}
_ISO_DURATION = re.compile(r"P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?")

logger = logging.getLogger(__name__)


def read_azure_batch(job: Node) -> list[Passage]:
    phrases = job.each("recognized_phrases")
    statuses = [phrase.label("recognition_status") or "Success" for phrase in phrases]
    if failed := [status for status in statuses if status != "Success" and status not in _NO_SPEECH]:
        if "Success" not in statuses:
            raise no_transcript(job, f"its recognitionStatus is {failed[0]}")
        logger.warning(f"{job.file}: left out {len(failed)} phrase(s) with the status {failed[0]}.")
    passages = []
    for phrase, status in zip(phrases, statuses, strict=True):
        if status == "Success" and (best := phrase.first("n_best")).value:
            words = best.each("display_words") or best.each("words")
            passages.append(_passage(phrase, best.text("display", "lexical"), words))
    return passages if phrases else _combined(job.each("combined_recognized_phrases"))


def read_azure_fast(job: Node) -> list[Passage]:
    passages = [_passage(phrase, phrase.text("text"), phrase.each("words")) for phrase in job.each("phrases")]
    return passages or _combined(job.each("combined_phrases"))


def _combined(channels: list[Node]) -> list[Passage]:
    return [untimed(each.text("display", "text", "lexical"), each.label("channel")) for each in channels]


def _passage(phrase: Node, text: str, words: list[Node]) -> Passage:
    speaker = phrase.label("speaker")
    cues = [Cue(word.text("display_text", "text", "word"), *_span(word), speaker) for word in words]
    return Passage(text, cues or [Cue(text, *_span(phrase), speaker)], phrase.label("channel"))


def _span(node: Node) -> tuple[float, float]:
    start = _seconds(node, "offset")
    return start, start + _seconds(node, "duration")


def _seconds(node: Node, name: str) -> float:
    if (ticks := node.seconds(f"{name}_in_ticks", ticks=10**7)) >= 0:
        return ticks
    if iso := _ISO_DURATION.fullmatch(node.label(name)):
        return sum(
            float(part or 0) * unit for part, unit in zip(iso.groups(), (86400, 3600, 60, 1), strict=True)
        )
    return node.seconds(f"{name}_milliseconds", f"{name}_in_ms", name, ticks=1000)
