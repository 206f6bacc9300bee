"""Speech recognisers' outputs, one file or folder a system, as a table of answers."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from crowdtext.aggregation.readers.recognisers_formats import READERS, Transcript
from crowdtext.errors import InputError
from crowdtext.runtime.files import read_text

_OWN_ENDINGS = (".ctm", ".trn", ".srt", ".vtt", ".nlp")
_AUDIO_ENDING = re.compile(r"\.(wav|mp3|mp4|m4a|flac|ogg|opus|webm)$", re.IGNORECASE)
_TABLE_HEADER = re.compile(
    r'(?im)\t|(^|[,;|])[ "]*(task|worker|performer|text|output|(input|answer)[:.][\w.]+)[ "]*([,;|](?! )|$)'
)

logger = logging.getLogger(__name__)


def are_recognisers(paths: Sequence[Path]) -> bool:
    """Whether these are recognisers' outputs, rather than a crowd's exports.

    >>> are_recognisers([Path("a.ctm"), Path("b.srt")]), are_recognisers([Path("batch.csv")])
    (True, False)
    """
    if any(path.is_dir() or _ending(path) in _OWN_ENDINGS for path in paths):
        return True
    # A pipe can be read only once, so it is left to the reader of exports.
    files = [path for path in paths if path.is_file()]
    if any(_ending(path) in (".json", ".jsonl") and _is_recognised_json(path) for path in files):
        return True
    texts = [path for path in files if _ending(path) == ".txt"]
    return len(texts) == len(paths) > 1 and not any(
        _TABLE_HEADER.search(read_text(path).lstrip()[:2000].partition("\n")[0]) for path in texts
    )


def _is_recognised_json(path: Path) -> bool:
    content = read_text(path)
    opening = content[:100_000]
    if '"pred_text"' in opening and '"audio_filepath"' in opening:
        return True
    is_object = opening.lstrip().startswith("{") and not re.search(r"\}\s*\n\s*\{", opening)
    is_export = re.search(r'"(task|annotations|completions|worker)"\s*:(?!\s*"trans)', opening)
    return is_object and not is_export and '"segments"' in content


def read_systems(paths: Sequence[Path]) -> tuple[pd.DataFrame, "pd.Series[str]"]:
    """The answers, with one worker a system, and whatever true texts the files hold.

    Args:
        paths: A file or a folder for each system. In a folder, a file's stem names its recording.

    Returns:
        `task`, `text`, `worker` and `recogniser`, and where any file has them, `times` and CTM's `channel`.
        Where channels became tasks, `recording` has the id without them. Then the true texts by task.

    >>> from crowdtext.sample import FOLDER
    >>> answers, truths = read_systems(sorted(FOLDER.glob("recogniser_*.trn")))
    >>> list(answers)
    ['task', 'text', 'worker', 'recogniser']
    """
    if repeated := [path for path, count in Counter(map(Path.resolve, paths)).items() if count > 1]:
        raise InputError(f"{repeated[0]}: is given twice. Give each system once.")
    systems = {path: _read_folder(path) if path.is_dir() else _read_file(path) for path in paths}
    named = _all_named(systems)
    systems = _by_channel(named)
    _check_recordings(systems)
    stems = [path.resolve().name if path.is_dir() else path.stem for path in paths]
    names = stems if len(set(stems)) == len(stems) else list(map(str, paths))
    rows = [(*each, name) for name, own in zip(names, systems.values(), strict=True) for each in own]
    table = pd.DataFrame(rows, columns=["task", *Transcript._fields[1:], "worker"]).assign(recogniser=True)
    table["recording"] = [each.recording for own in named.values() for each in own]
    known = [name for name in ("times", "channel") if table[name].map(len).any()]
    known += ["recording"] * bool((table["recording"] != table["task"]).any())
    return table[["task", "text", "worker", "recogniser", *known]], _truths(table)


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _stem(path: Path) -> str:
    """Without the recording's own ending, which some tools keep: call.wav.srt."""
    return _AUDIO_ENDING.sub("", Path(path.name.removesuffix(".gz")).stem)


def _read_file(path: Path) -> list[Transcript]:
    content = read_text(path)
    if _ending(path) not in READERS:
        raise InputError(
            f"{path}: is not a recogniser's output ({', '.join(READERS)}), as the other inputs are. "
            "Merge a crowd's exports on their own."
        )
    return READERS[_ending(path)](path, content)


def _read_folder(folder: Path) -> list[Transcript]:
    files = [path for path in folder.iterdir() if _ending(path) in READERS and not path.name.startswith(".")]
    if not files:
        raise InputError(
            f"{folder}: holds no recogniser's output ({', '.join(READERS)}). "
            "Give the folder that holds one system's files, or name a crowd's exports one by one."
        )
    # Whisper writes each recording in every format.
    finest: dict[str, Path] = {}
    for path in sorted(files, key=lambda path: (list(READERS).index(_ending(path)), path)):
        finest.setdefault(_stem(path), path)
    if unread := sorted(set(files) - set(finest.values())):
        logger.warning(
            f"{folder}: read one file a recording, such as {finest[_stem(unread[0])].name} "
            f"rather than {unread[0].name}."
        )
    transcripts = []
    for stem, path in sorted(finest.items()):
        own = _read_file(path) or [Transcript("", "")]
        is_one = len({each.recording for each in own}) == 1
        transcripts += [each._replace(recording=stem) for each in own] if is_one else own
    return transcripts


def _all_named(systems: dict[Path, list[Transcript]]) -> dict[Path, list[Transcript]]:
    """A lone file with no ids holds the only recording that there is, or else the one that its stem names."""
    named = {each.recording for own in systems.values() for each in own} - {""}
    lone = [path for path, own in systems.items() if own and not own[0].recording]
    stems = set(map(_stem, lone))
    only = named or (stems if len(stems) == 1 else {"recording"})
    for path in lone:
        if len(only) > 1 and _stem(path) not in only:
            raise InputError(
                f"{path}: holds one recording, and the other systems have {len(only)}. "
                f"Name the file after its recording, as in {min(only)}{path.suffix}."
            )
    names = {path: _stem(path) if len(only) > 1 else min(only) for path in lone}
    return systems | {path: [systems[path][0]._replace(recording=name)] for path, name in names.items()}


def _by_channel(systems: dict[Path, list[Transcript]]) -> dict[Path, list[Transcript]]:
    """Where a system has several channels of a recording, each is a task: call-A and call-B."""
    channels = defaultdict(set)
    for path, own in systems.items():
        for each in own:
            channels[path, each.recording].add(each.channel)
    parted = {recording for (_, recording), own in channels.items() if len(own) > 1}
    return {
        path: [
            each._replace(recording=f"{each.recording}-{each.channel}")
            if each.channel and each.recording in parted
            else each
            for each in own
        ]
        for path, own in systems.items()
    }


def _check_recordings(systems: dict[Path, list[Transcript]]) -> None:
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


def _truths(table: pd.DataFrame) -> "pd.Series[str]":
    truths = table[["task", "truth"]].dropna().drop_duplicates().set_index("task")["truth"]
    if (is_disputed := truths.index.duplicated(keep=False)).any():
        logger.warning(f"Ignored true texts that differ, as for recording {truths.index[is_disputed][0]!r}.")
    return truths[~is_disputed].astype(str).rename("text")
