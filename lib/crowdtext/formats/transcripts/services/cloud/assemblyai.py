"""AssemblyAI's transcript, or its list of sentences or paragraphs. Times are in milliseconds."""

from crowdtext.formats.transcripts.services.failures import no_transcript
from crowdtext.formats.transcripts.services.nodes import Node
from crowdtext.formats.transcripts.services.passages import Passage, passages_of, under_text
from crowdtext.formats.transcripts.transcript import Cue


def read_assemblyai(job: Node) -> list[Passage]:
    turns = job.each("utterances", "sentences", "paragraphs")
    if not turns and job.get("text", "words").value is None and job.label("status") != "completed":
        raise no_transcript(job, "its text and words are null")
    passages = [
        Passage(
            turn.text("text"),
            [_cue(each, turn) for each in turn.each("words") or [turn]],
            turn.label("channel"),
        )
        for turn in turns
    ]
    channels: dict[str, list[Cue]] = {}
    for word in [] if turns else job.each("words"):
        channels.setdefault(word.label("channel"), []).append(_cue(word, word))
    passages += [passage for channel, words in channels.items() for passage in passages_of(words, channel)]
    return under_text(job.text("text", optional=True), passages)


def _cue(word: Node, turn: Node) -> Cue:
    start, end = word.seconds("start", ticks=1000), word.seconds("end", ticks=1000)
    return Cue(word.text("text"), start, end, word.label("speaker") or turn.label("speaker"))
