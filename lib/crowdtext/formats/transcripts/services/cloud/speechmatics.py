"""Speechmatics' json-v2."""

from crowdtext.formats.transcripts.services.nodes import Node
from crowdtext.formats.transcripts.services.passages import Passage, passages_of
from crowdtext.formats.transcripts.transcript import Cue


def read_speechmatics(job: Node) -> list[Passage]:
    channels: dict[str, list[Node]] = {}
    for result in job.each("results"):
        # An entity has its written form as its own content, and in parts.
        parts = [] if result.each("alternatives") else result.each("written_form")
        channels.setdefault(result.label("channel"), []).extend(parts or [result])
    return [each for channel, tokens in channels.items() for each in passages_of(_words(tokens), channel)]


def _words(tokens: list[Node]) -> list[Cue]:
    words: list[Cue] = []
    is_open = False
    for token in tokens:
        kind, best = token.label("type"), token.first("alternatives")
        if kind == "speaker_change" or not best.value:
            continue
        side = (token.label("attaches_to") or "previous") if kind == "punctuation" else "none"
        text, end = best.text("content").replace("\xa0", " "), token.seconds("end_time")
        if words and (is_open or side in ("previous", "both")):
            last = words[-1]
            words[-1] = last._replace(text=last.text + text, end=last.end if kind == "punctuation" else end)
        else:
            speaker = best.label("speaker")
            words.append(Cue(text, token.seconds("start_time"), end, "" if speaker == "UU" else speaker))
        is_open = side in ("next", "both")
    return words
