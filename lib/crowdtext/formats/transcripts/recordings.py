"""Which of the systems' transcripts are of the same recording."""

import logging
import re
from collections import Counter, defaultdict
from pathlib import Path

from rapidfuzz.distance import LCSseq

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.transcript import Transcript
from crowdtext.text.tokens import to_keys

_AUDIO_ENDING = re.compile(r"\.(wav|mp3|mp4|m4a|flac|ogg|opus|webm)$", re.IGNORECASE)
# Two systems' texts of one recording have over half their words in common, in order; others, under a third.
_SHARE_IN_COMMON = 0.4
_FEWEST_WORDS_TO_JUDGE = 24
_MOST_FILES_TO_JUDGE = 12
_GIVE_FOLDERS = "Put each system's files in a folder of its own, and give the folders."

logger = logging.getLogger(__name__)


def recording_stem(path: Path) -> str:
    """Without the recording's own ending, which some tools keep: call.wav.srt."""
    return _AUDIO_ENDING.sub("", Path(path.name.removesuffix(".gz")).stem)


def all_named(systems: dict[Path, list[Transcript]]) -> dict[Path, list[Transcript]]:
    """A lone file with no ids holds the only recording that there is, or else the one that its stem names."""
    named = {each.recording for own in systems.values() for each in own} - {""}
    lone = [path for path, own in systems.items() if own and not own[0].recording]
    stems = set(map(recording_stem, lone))
    only = named or (stems if len(stems) == 1 else {"recording"})
    for path in lone:
        if len(only) > 1 and recording_stem(path) not in only:
            raise InputError(
                f"{path}: holds one recording, and the other systems have {len(only)}. "
                f"Name the file after its recording, as in {min(only)}{path.suffix}."
            )
    names = {path: recording_stem(path) if len(only) > 1 else min(only) for path in lone}
    if len(only) == 1 and stems - only:
        _check_one_recording({path: " ".join(each.text for each in own) for path, own in systems.items()})
    return systems | {path: [systems[path][0]._replace(recording=name)] for path, name in names.items()}


def _check_one_recording(texts: dict[Path, str]) -> None:
    """No id ties these files together, and a shell's pattern such as a/*.txt gives several recordings."""
    if sum(count > 1 for count in Counter(map(recording_stem, texts)).values()) > 1:
        raise InputError(f"{min(texts)}: several names recur among the files given. {_GIVE_FOLDERS}")
    words = {
        path: keys.split() for path in list(texts)[:_MOST_FILES_TO_JUDGE] if (keys := to_keys(texts[path]))
    }
    if sum(map(len, words.values())) < _FEWEST_WORDS_TO_JUDGE:
        return

    def are_alike(own: list[str], other: list[str]) -> bool:
        return LCSseq.similarity(own, other) > _SHARE_IN_COMMON * min(len(own), len(other))

    strays = [
        path
        for path, own in words.items()
        if 2 * sum(are_alike(own, other) for other in words.values()) <= len(words)
    ]
    if 2 * len(strays) > len(words):
        raise InputError(
            f"{strays[0]}: has few words in common with the other files, so they seem to be of different "
            f"recordings. {_GIVE_FOLDERS}"
        )
    for path in strays:
        logger.warning(
            f"{path}: has few words in common with the others. Check that it is of their recording."
        )


def by_channel(systems: dict[Path, list[Transcript]]) -> dict[Path, list[Transcript]]:
    """Where a system has several channels of a recording, each is a task: call-A and call-B."""
    channels = defaultdict(set)
    for path, own in systems.items():
        for each in own:
            channels[path, each.recording].add(each.channel)
    by_count = sorted(channels.items(), key=lambda item: len(item[1]))
    parted = {recording: (path, own) for (path, recording), own in by_count if len(own) > 1}
    for (path, recording), given in channels.items():
        other, wanted = parted.get(recording, (path, given))
        if not given <= wanted:
            raise InputError(
                f"{path}: lacks the channels {' and '.join(sorted(wanted))} that {other} has for "
                f"{recording!r}. Name the channels alike in every system, or give all words one channel."
            )
    return {
        path: [
            each._replace(recording=f"{each.recording}-{each.channel}")
            if each.channel and each.recording in parted
            else each
            for each in own
        ]
        for path, own in systems.items()
    }


def check_recordings(systems: dict[Path, list[Transcript]]) -> None:
    counts = {path: Counter(each.recording for each in own) for path, own in systems.items()}
    for path, own in counts.items():
        if not own:
            raise InputError(f"{path}: is empty. Run that recogniser again, or leave it out.")
        if (most := own.most_common(1)[0])[1] > 1:
            raise InputError(f"{path}: has recording {most[0]!r} more than once. Keep one text a recording.")
    holders = Counter(recording for own in counts.values() for recording in own)
    if len(systems) > 1 and max(holders.values()) == 1:
        examples = " and ".join(f"{min(own)!r} in {path}" for path, own in list(counts.items())[:2])
        raise InputError(
            f"No two systems have a recording in common: there is {examples}. "
            "Give one file or folder a system, and name a recording alike in all."
        )
    for path, own in counts.items():
        if lacking := holders.keys() - own.keys():
            logger.warning(
                f"{path}: lacks {len(lacking)} of {len(holders)} recordings, such as {min(lacking)!r}. "
                "The other systems decide those."
            )
