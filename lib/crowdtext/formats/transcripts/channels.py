"""A recording's channels in CTM and STM: a task each where all systems have them, or else put together."""

import logging
from collections import defaultdict
from pathlib import Path

from rapidfuzz.distance import Indel

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.services.passages import passages_of, transcript_of
from crowdtext.formats.transcripts.transcript import Transcript
from crowdtext.text.tokens import to_keys

Holders = dict[Path, list[Transcript]]

logger = logging.getLogger(__name__)


def by_channel(systems: Holders) -> Holders:
    """The tasks of `call` are `call-A` and `call-B`, unless a system names them otherwise or mixed them."""
    recordings: dict[str, Holders] = defaultdict(dict)
    for path, own in systems.items():
        for each in own:
            recordings[each.recording].setdefault(path, []).append(each)
    tasks: Holders = {path: [] for path in systems}
    mixed = []
    for recording, holders in recordings.items():
        channels = {path: {each.channel for each in own} for path, own in holders.items()}
        most = max(channels, key=lambda path: len(channels[path]))
        settled = holders
        if len(channels[most]) > 1:
            if lacking := [path for path, own in channels.items() if not own <= channels[most]]:
                mixed.append(f"{lacking[0]}: lacks the channels that {most} has for {recording!r}.")
                settled = _mixed_down(holders, most)
            else:
                settled = {path: list(map(_as_task, own)) for path, own in holders.items()}
        for path, own in settled.items():
            tasks[path] += own
    if mixed:
        logger.warning(f"{mixed[0]} Put the channels of {len(mixed)} recording(s) together, by their times.")
    return tasks


def _as_task(channel: Transcript) -> Transcript:
    return channel._replace(recording=f"{channel.recording}-{channel.channel}")


def _mixed_down(holders: Holders, most: Path) -> Holders:
    mixed = {path: [_together(own)] if len(own) > 1 else own for path, own in holders.items()}
    whole, *sides = (to_keys(each.text).split() for each in (*mixed[most], *holders[most]))
    for path, own in holders.items():
        words = to_keys(own[0].text).split() if len(own) == 1 else []
        likeness = [Indel.normalized_similarity(words, other) for other in (whole, *sides)]
        if words and max(likeness) > likeness[0]:
            raise InputError(
                f"{path}: has the words of only one of the channels that {most} has for "
                f"{own[0].recording!r}. Name the channels alike in every system."
            )
    return mixed


def _together(channels: list[Transcript]) -> Transcript:
    passages = (passage for each in channels for passage in passages_of(each.times, each.channel))
    segments = sorted((segment for each in channels for segment in each.segments), key=lambda cue: cue.start)
    return transcript_of(passages)._replace(recording=channels[0].recording, segments=tuple(segments))
