"""Amazon Transcribe's batch result."""

from crowdtext.formats.transcripts.services.nodes import Node
from crowdtext.formats.transcripts.services.passages import Passage, passages_of, under_text
from crowdtext.formats.transcripts.transcript import Cue


def read_amazon(job: Node) -> list[Passage]:
    results = job.get("results")
    # Older files give the speakers apart from the words.
    labels = results.get("speaker_labels")
    speakers = {
        item.seconds("start_time"): item.label("speaker_label") or turn.label("speaker_label")
        for turn in ([] if isinstance(labels.value, list) else labels.each("segments"))
        for item in turn.each("items")
    }
    channels = results.get("channel_labels").each("channels")
    passages = []
    # The channels' items repeat those at the top.
    for channel in channels if any(each.each("items") for each in channels) else [results]:
        words: list[Cue] = []
        for item in channel.each("items"):
            text = item.first("alternatives").text("content")
            if item.label("type") == "punctuation" and words:
                words[-1] = words[-1]._replace(text=words[-1].text + text)
            else:
                start = item.seconds("start_time")
                speaker = item.label("speaker_label") or speakers.get(start, "")
                words.append(Cue(text, start, item.seconds("end_time"), speaker))
        passages += passages_of(words, channel.label("channel_label"))
    return under_text(results.first("transcripts").text("transcript", optional=True), passages)
