"""Which of the systems' transcripts are of the same recording."""

import logging
from collections import Counter
from pathlib import Path

from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.names import UNNAMED, matched_names, recording_stem, untagged
from crowdtext.formats.transcripts.transcript import Transcript
from crowdtext.text.tokens import to_keys

# Two systems' texts of one recording have over half their words in common, in order; others, under a third.
_SHARE_IN_COMMON = 0.4
_LIKENESS_OF_LETTERS = 60  # Of 100, where unrelated English has about 45.
_FEWEST_WORDS_TO_JUDGE = 6  # In the mean file.
_MOST_FILES_TO_JUDGE = 12
_GIVE_FOLDERS = "Put each system's files in a folder of its own, and give the folders."

logger = logging.getLogger(__name__)


def all_named(systems: dict[Path, list[Transcript]]) -> dict[Path, list[Transcript]]:
    """A lone file with no ids holds the only recording that there is, or else the one that its stem names."""
    lone = {path: recording_stem(path) for path, own in systems.items() if own and not own[0].recording}
    systems = systems | _with_matched_names({path: own for path, own in systems.items() if path not in lone})
    only = {each.recording for own in systems.values() for each in own} - {""}
    for stems in (set(lone.values()), set(map(untagged, lone.values()))):
        only = only or (stems if len(stems) == 1 else set())
    only = only or {UNNAMED}
    for path, stem in lone.items():
        named = [name for name in only if untagged(name) == untagged(stem)] if len(only) > 1 else list(only)
        if stem not in only and len(named) != 1:
            raise InputError(
                f"{path}: holds one recording, and the other systems have {len(only)}. "
                f"Name the file after its recording, as in {min(only)}{path.suffix}."
            )
        systems[path] = [
            each._replace(recording=stem if stem in only else named[0]) for each in systems[path]
        ]
    return systems


def _with_matched_names(systems: dict[Path, list[Transcript]]) -> dict[Path, list[Transcript]]:
    sides = matched_names([{each.recording for each in own} for own in systems.values()])
    return {
        path: [each._replace(recording=names[each.recording]) for each in own]
        for (path, own), names in zip(systems.items(), sides, strict=True)
    }


def check_are_alike(given: dict[Path, list[Transcript]], named: dict[Path, list[Transcript]]) -> None:
    """Where no name ties the files together, their words must."""
    if len(named) < 2:
        return
    pairs = [
        (old.recording, new.recording, path)
        for path in given
        for old, new in zip(given[path], named[path], strict=True)
    ]
    if all((old or recording_stem(path)) == new for old, new, path in pairs):
        return
    recordings = {new for _, new, _ in pairs}
    if len(recordings) == 1:
        # A shell's pattern such as */*.txt gives several recordings.
        stems = Counter(untagged(recording_stem(path)) for path in named)
        if sum(count > 1 for count in stems.values()) > 1:
            raise InputError(f"{min(named)}: several names recur among the files given. {_GIVE_FOLDERS}")
    elif not all(untagged(old or new) == untagged(new) for old, new, _ in pairs):
        recordings = recordings.intersection(*({each.recording for each in own} for own in named.values()))
        recordings = set(sorted(recordings)[:_MOST_FILES_TO_JUDGE])
    else:
        return
    in_order = {path: sorted(own, key=lambda each: each.recording) for path, own in named.items()}
    _check_words(
        {path: " ".join(x.text for x in own if x.recording in recordings) for path, own in in_order.items()}
    )


def _check_words(texts: dict[Path, str]) -> None:
    words = {
        path: keys.split() for path in list(texts)[:_MOST_FILES_TO_JUDGE] if (keys := to_keys(texts[path]))
    }
    if sum(map(len, words.values())) < _FEWEST_WORDS_TO_JUDGE * len(words):
        return

    def are_alike(own: list[str], other: list[str]) -> bool:
        if LCSseq.similarity(own, other) > _SHARE_IN_COMMON * min(len(own), len(other)):
            return True
        # OCR may get a letter wrong in most words.
        return fuzz.ratio(" ".join(own[:300]), " ".join(other[:300])) > _LIKENESS_OF_LETTERS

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
