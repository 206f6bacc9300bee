"""Rev AI's monologues, in which spaces are punctuation."""

from crowdtext.formats.transcripts.services.nodes import Node
from crowdtext.formats.transcripts.services.passages import Passage
from crowdtext.formats.transcripts.transcript import Cue


def read_rev(job: Node) -> list[Passage]:
    passages = []
    for monologue in job.each("monologues"):
        speaker = monologue.get("speaker_info").label("display_name") or monologue.label(
            "speaker_name", "speaker"
        )
        text, words, after_word = "", [], False
        for element in monologue.each("elements"):
            value, is_word = element.text("value"), element.label("type", "type_") != "punct"
            text += " " * (is_word and (after_word or text[-1:] in tuple(".,?!"))) + value
            after_word = is_word
            if is_word:
                start, end = element.seconds("ts", "timestamp"), element.seconds("end_ts", "end_timestamp")
                words.append(Cue(value, start, end, speaker))
        passages.append(Passage(text, words))
    # With a speaker a channel, the monologues may come channel by channel.
    if all(each.cues and each.cues[0].start >= 0 for each in passages):
        passages.sort(key=lambda passage: passage.cues[0].start)
    return passages
