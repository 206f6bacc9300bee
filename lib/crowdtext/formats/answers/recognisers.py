"""Speech recognisers' outputs, one file or folder a system, as a table of answers."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.files import READERS
from crowdtext.formats.transcripts.recordings import all_named, by_channel, check_recordings, recording_stem
from crowdtext.formats.transcripts.transcript import Transcript
from crowdtext.runtime.files import STANDARD_INPUT, ending_of, read_text

_OWN_ENDINGS = (".ctm", ".trn", ".srt", ".vtt", ".nlp")
_TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet")
_TABLE_HEADER = re.compile(
    r'(?im)\t|(^|[,;|])[ "]*(task|worker|performer|text|output|(input|answer)[:.][\w.]+)[ "]*([,;|](?! )|$)'
)

logger = logging.getLogger(__name__)


def are_recognisers(paths: Sequence[Path]) -> bool:
    """Whether these are recognisers' outputs, rather than a crowd's exports.

    >>> are_recognisers([Path("a.ctm"), Path("b.srt")]), are_recognisers([Path("batch.csv")])
    (True, False)
    """
    if any(path.is_dir() or ending_of(path) in _OWN_ENDINGS for path in paths):
        return True
    # A pipe can be read only once, so it is left to the reader of exports.
    files = [path for path in paths if path.is_file()]
    if any(ending_of(path) in (".json", ".jsonl") and _is_recognised_json(path) for path in files):
        return True
    texts = [path for path in files if ending_of(path) == ".txt"]
    return len(texts) == len(paths) > 1 and not any(map(_is_table, texts))


def _is_table(path: Path) -> bool:
    if ending_of(path) == ".txt":
        return bool(_TABLE_HEADER.search(read_text(path).lstrip()[:2000].partition("\n")[0]))
    return ending_of(path) in _TABLE_ENDINGS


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
    named = all_named(systems)
    systems = by_channel(named)
    check_recordings(systems)
    stems = [
        path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem for path in paths
    ]
    names = stems if len(set(stems)) == len(stems) else list(map(str, paths))
    rows = [(*each, name) for name, own in zip(names, systems.values(), strict=True) for each in own]
    table = pd.DataFrame(rows, columns=["task", *Transcript._fields[1:], "worker"]).assign(recogniser=True)
    table["recording"] = [each.recording for own in named.values() for each in own]
    known = [name for name in ("times", "channel") if table[name].map(len).any()]
    known += ["recording"] * bool((table["recording"] != table["task"]).any())
    return table[["task", "text", "worker", "recogniser", *known]], _truths(table)


def _read_file(path: Path) -> list[Transcript]:
    if path == STANDARD_INPUT:
        raise InputError("-: a recogniser's output is known by its ending. Save it, and give the file.")
    content = read_text(path)
    if ending_of(path) not in READERS:
        raise InputError(
            f"{path}: is not a recogniser's output ({', '.join(READERS)}), as the other inputs are. "
            "Merge a crowd's exports on their own."
        )
    return READERS[ending_of(path)](path, content)


def _read_folder(folder: Path) -> list[Transcript]:
    visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
    files = [path for path in visible if ending_of(path) in READERS]
    if not files:
        raise InputError(
            f"{folder}: holds no recogniser's output ({', '.join(READERS)}). "
            "Give the folder that holds one system's files, or name a crowd's exports one by one."
        )
    # Whisper writes each recording in every format.
    finest: dict[str, Path] = {}
    for path in sorted(files, key=lambda path: (list(READERS).index(ending_of(path)), path)):
        finest.setdefault(recording_stem(path), path)
    if unread := sorted(set(files) - set(finest.values())):
        logger.warning(
            f"{folder}: read one file a recording, such as {finest[recording_stem(unread[0])].name} "
            f"rather than {unread[0].name}."
        )
    _check_is_no_crowd(folder, visible, finest)
    transcripts = []
    for stem, path in sorted(finest.items()):
        own = _read_file(path) or [Transcript("", "")]
        is_manifest = ending_of(path) in (".json", ".jsonl") and own[0].recording
        is_one = len({each.recording for each in own}) == 1 and not is_manifest
        transcripts += [each._replace(recording=stem) for each in own] if is_one else own
    return transcripts


def _check_is_no_crowd(folder: Path, visible: list[Path], recordings: dict[str, Path]) -> None:
    """Whisper's own table lies beside its recording's other files. Any other may be a crowd's export."""
    unread = sorted(path for path in visible if recording_stem(path) not in recordings and _is_table(path))
    tables = sorted([*unread, *filter(_is_table, recordings.values())])
    if len(tables) >= len(recordings):
        raise InputError(
            f"{folder}: holds tables, such as {tables[0].name}, but a folder is one recogniser's output. "
            "Name a crowd's exports one by one."
        )
    if unread:
        logger.warning(f"{folder}: skipped {len(unread)} table(s), such as {unread[0].name}.")


def _truths(table: pd.DataFrame) -> "pd.Series[str]":
    truths = table[["task", "truth"]].dropna().drop_duplicates().set_index("task")["truth"]
    if (is_disputed := truths.index.duplicated(keep=False)).any():
        logger.warning(f"Ignored true texts that differ, as for recording {truths.index[is_disputed][0]!r}.")
    return truths[~is_disputed].astype(str).rename("text")
