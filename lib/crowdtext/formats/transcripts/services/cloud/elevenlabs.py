"""ElevenLabs' Scribe, whose list of words also holds spaces and sounds."""

from crowdtext.formats.transcripts.services.nodes import Node
from crowdtext.formats.transcripts.services.passages import Passage, passages_of, untimed
from crowdtext.formats.transcripts.transcript import Cue


def read_elevenlabs(job: Node) -> list[Passage]:
    channels: dict[str, list[Cue]] = {}
    texts = []
    for number, part in enumerate(job.each("transcripts") or [job]):
        names, words = part.get("speaker_names").value or {}, part.each("words")
        texts += [] if words else [untimed(part.text("text"), str(number))]
        for word in words:
            if word.label("type") not in ("spacing", "audio_event"):
                speaker = word.label("speaker_id")
                name = names.get(speaker) if isinstance(names, dict) else None
                cue = Cue(word.text("text"), word.seconds("start"), word.seconds("end"), str(name or speaker))
                channels.setdefault(word.label("channel_index") or str(number), []).append(cue)
    return [passage for channel, cues in channels.items() for passage in passages_of(cues, channel)] + texts
