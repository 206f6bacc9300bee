"""Deepgram's reply for a recorded file."""

from crowdtext.formats.transcripts.services.nodes import Node
from crowdtext.formats.transcripts.services.passages import Passage, passages_of, under_text, untimed
from crowdtext.formats.transcripts.transcript import Cue


def read_deepgram(job: Node) -> list[Passage]:
    """Its utterances and paragraphs only repeat the channels' words."""
    channels = [channel.first("alternatives") for channel in job.get("results").each("channels")]
    passages = []
    for number, best in enumerate(channels):
        words = passages_of(map(_word, best.each("words")), str(number))
        passages += words or [untimed(best.text("transcript", optional=True), str(number))]
    return (
        under_text(channels[0].text("transcript", optional=True), passages)
        if len(channels) == 1
        else passages
    )


def _word(word: Node) -> Cue:
    text = word.text("punctuated_word", "word")
    return Cue(text, word.seconds("start"), word.seconds("end"), word.label("speaker"))
