"""Deepgram's reply for a recorded file."""

from crowdtext.formats.transcripts.services.nodes import Node
from crowdtext.formats.transcripts.services.passages import Passage, passages_of, untimed
from crowdtext.formats.transcripts.transcript import Cue


def read_deepgram(job: Node) -> list[Passage]:
    passages = []
    # The utterances and paragraphs repeat the channels' words.
    for number, channel in enumerate(job.get("results").each("channels")):
        best = channel.first("alternatives")
        words = [
            Cue(word.text("punctuated_word", "word"), word.seconds("start"), word.seconds("end"), speaker)
            for word in best.each("words")
            for speaker in [word.label("speaker")]
        ]
        passages += passages_of(words, str(number)) or [untimed(best.label("transcript"), str(number))]
    return passages
