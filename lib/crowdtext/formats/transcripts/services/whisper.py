"""Whisper's JSON, and its kin: OpenAI's API, WhisperX, whisper.cpp and Hugging Face's pipeline."""

import logging
import math
import re
from bisect import bisect

from crowdtext.formats.transcripts.services.nodes import Node
from crowdtext.formats.transcripts.services.passages import Passage
from crowdtext.formats.transcripts.transcript import Cue, joined, without_markers
from crowdtext.text.normalising import join_words

logger = logging.getLogger(__name__)


def read_whisper(job: Node) -> list[Passage]:
    segments = [_segment(each) for each in job.each("segments")]
    text = job.text("text") if job.has("text") and not segments else job.text("text", optional=True)
    # OpenAI's API puts the words beside the segments, without their punctuation.
    if words := [_word(each, "") for each in job.each("words", *["word_segments"] * (not segments))]:
        turns = sorted((cue for each in segments for cue in each.cues if cue.speaker), key=lambda x: x.start)
        starts = [turn.start for turn in turns]
        for at, word in enumerate(words if turns else ()):
            turn = turns[max(bisect(starts, (word.start + word.end) / 2) - 1, 0)]
            words[at] = word._replace(speaker=word.speaker or turn.speaker)
        return [Passage(text or joined(each.text.strip() for each in segments or words), words)]
    # Some tools put the speakers' labels in the whole text.
    cues = [cue for each in segments for cue in each.cues]
    if text and not any(cue.speaker for cue in cues):
        return [Passage(text, cues)]
    return segments


def _segment(segment: Node) -> Passage:
    whole = _word(segment, "")
    text, start, end, speaker = whole
    words = [_word(each, speaker) for each in segment.each("words")]
    if any(word.text[:1] == " " for word in words):
        words = _whole_words(words)
    if not any(word.start >= 0 for word in words):
        return Passage(text, [whole])
    if math.isnan(words[0].start):
        words[0] = words[0]._replace(start=start)
    if math.isnan(words[-1].end):
        words[-1] = words[-1]._replace(end=end)
    return Passage(text, words)


def _word(word: Node, speaker: str) -> Cue:
    """Or a segment. ElevenLabs' editor exports these too, with an object for the speaker."""
    own = word.get("speaker")
    name = own.label("name", "id") if isinstance(own.value, dict) else word.label("speaker", "speaker_id")
    start, end = word.seconds("start", "start_time"), word.seconds("end", "end_time")
    return Cue(word.text("text", "word"), start, end, name or speaker)


def _whole_words(pieces: list[Cue]) -> list[Cue]:
    """A space starts a word, and so does each piece in a script that has no spaces."""
    words: list[Cue] = []
    for piece in pieces:
        if piece.text.startswith(("[_", "<|")):
            continue
        is_unspaced = piece.text[:1].isalpha() and " " not in join_words(["a", piece.text[:1]])
        if not words or piece.text[:1].isspace() or is_unspaced:
            words.append(piece)
        else:
            end = piece.end if any(map(str.isalnum, piece.text)) else words[-1].end
            words[-1] = words[-1]._replace(text=words[-1].text + piece.text, end=end)
    return words


def read_whisper_cpp(job: Node) -> list[Passage]:
    if job.get("params").get("translate").value is True and job.get("result").label("language") != "en":
        logger.warning(f"{job.file}: is a translation into English, and not what was said.")
    texts, cues = [], []
    for segment in job.each("transcription"):
        whole = _cpp_cue(segment, segment.label("speaker").strip("?"))
        whole = whole._replace(text=without_markers(whole.text))
        words = _whole_words([_cpp_cue(token, whole.speaker) for token in segment.each("tokens")])
        texts.append(whole.text)
        if whole.text.strip():
            cues += words if words and all(word.end >= 0 for word in words) and words[-1].end else [whole]
    # With --max-len, a segment may end inside a word.
    is_spaced = any(text.startswith(" ") for text in texts)
    text = "".join(texts) if is_spaced or not "".join(texts).isprintable() else joined(texts)
    return [Passage(_mended(text), [cue._replace(text=_mended(cue.text)) for cue in cues])]


def _cpp_cue(part: Node, speaker: str) -> Cue:
    offsets = part.get("offsets")
    return Cue(
        part.text("text"), offsets.seconds("from", ticks=1000), offsets.seconds("to", ticks=1000), speaker
    )


def _mended(text: str) -> str:
    """Older builds write one character's bytes in several pieces."""
    return (
        re.sub("[\ud800-\udc7f\udd00-\udfff]", "", text)
        .encode(errors="surrogateescape")
        .decode(errors="ignore")
    )


def read_chunks(job: Node) -> list[Passage]:
    """Chunks are words or phrases. insanely-fast-whisper repeats them under `speakers`."""
    chunks, labelled = job.each("chunks"), job.each("speakers")
    cues, turns = list(map(_chunk, chunks)), list(map(_chunk, labelled))
    speakers = {(turn.text, str(turn.start)): turn.speaker for turn in turns}
    cues = [
        cue._replace(speaker=speakers.get((cue.text, str(cue.start)), cue.speaker)) for cue in cues
    ] or turns
    return [Passage(job.text("text", optional=True) or joined(cue.text.strip() for cue in cues), cues)]


def _chunk(chunk: Node) -> Cue:
    edges = [edge.value for edge in chunk.each("timestamp")]
    times = Node(dict(zip(("start", "end"), edges, strict=False)), chunk.file, f"{chunk.keys}.timestamp")
    return Cue(chunk.text("text"), times.seconds("start"), times.seconds("end"), chunk.label("speaker"))
