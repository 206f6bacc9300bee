"""Whisper's JSON: one recording's segments, which may time each word."""

from pathlib import Path
from typing import Any

from crowdtext.formats.transcripts.transcript import Cue, Transcript, seconds_in, text_in
from crowdtext.text.normalising import join_words


def read_whisper(path: Path, record: dict[str, Any]) -> Transcript:
    if not isinstance(record.get("segments"), list) or not record["segments"]:
        return Transcript("", text_in(record, "text", str(path)) if record != {"segments": []} else "")
    texts, cues = [], []
    for number, segment in enumerate(record["segments"], start=1):
        place = f"{path}, segment {number}"
        texts.append(text_in(segment, "text", place))
        words = segment.get("words")
        has_words = isinstance(words, list) and words and all(map(_is_timed_word, words))
        for each, name in [(word, "word") for word in words] if has_words else [(segment, "text")]:
            start, end = (seconds_in(each.get(edge), place) for edge in ("start", "end"))
            cues.append(Cue(text_in(each, name, place), start, end))
    text = text_in(record, "text", str(path)) if "text" in record else join_words(texts)
    return Transcript("", text, tuple(cues))


def _is_timed_word(word: object) -> bool:
    return isinstance(word, dict) and all(word.get(name) is not None for name in ("word", "start", "end"))
