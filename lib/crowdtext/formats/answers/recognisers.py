"""Speech recognisers' and OCR engines' outputs, one file or folder a system, as a table of answers."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.answers.columns import Columns
from crowdtext.formats.tables.tables import read_table
from crowdtext.formats.transcripts.channels import by_channel
from crowdtext.formats.transcripts.files import ENDINGS, JSON_ENDINGS, is_transcript_json, read_file
from crowdtext.formats.transcripts.folders import is_table, read_folder
from crowdtext.formats.transcripts.labels import tabbed_names
from crowdtext.formats.transcripts.names import file_stem
from crowdtext.formats.transcripts.plain.kaldi import has_tabbed_ids, is_named_text, with_whole_recordings
from crowdtext.formats.transcripts.plain.texts import told_apart
from crowdtext.formats.transcripts.recordings import all_named, check_are_alike, check_recordings
from crowdtext.formats.transcripts.timeline.overlaps import with_overlaps_in_place
from crowdtext.formats.transcripts.transcript import Transcript
from crowdtext.runtime.files import STANDARD_INPUT, ending_of, read_text

logger = logging.getLogger(__name__)


def are_recognisers(paths: Sequence[Path]) -> bool:
    """Whether these are recognisers' or OCR engines' outputs, rather than a crowd's exports.

    >>> are_recognisers([Path("a.ctm"), Path("b.srt")]), are_recognisers([Path("batch.csv")])
    (True, False)
    """
    if any(map(_can_be_no_export, paths)):
        return True
    if len(paths) == 1:  # Unless it has times, a lone text file is more likely a table that is amiss.
        return _is_text(paths[0]) and read_file(paths[0])[0].kind != "plain"
    texts = [path for path in paths if ending_of(path) == ".txt" and path.is_file()]
    if len(texts) < len(paths):  # Then the reader names the file that is missing, or of another kind.
        return any(map(_is_text, texts))
    return bool(texts) and all(_is_text(x) or _is_tabbed_text(read_text(x)) for x in texts)


def _is_tabbed_text(content: str) -> bool:
    return has_tabbed_ids(content) or bool(tabbed_names(content))


def is_transcript(path: Path) -> bool:
    """As `are_recognisers`, for one path that may also be plain text."""
    return _can_be_no_export(path) or _is_text(path)


def _can_be_no_export(path: Path) -> bool:
    if ending_of(path) in JSON_ENDINGS:
        # A pipe can be read only once, so it is left to the reader of exports.
        return path.is_dir() or (path.is_file() and is_transcript_json(path))
    return path.is_dir() or is_named_text(path) or (ending_of(path) in ENDINGS and ending_of(path) != ".txt")


def _is_text(path: Path) -> bool:
    if ending_of(path) != ".txt" or not path.is_file() or is_table(path):
        return False
    try:
        return len(read_table(path, Columns().rate).names) < 2
    except InputError:
        return True


def read_transcripts(paths: Sequence[Path]) -> dict[Path, list[Transcript]]:
    """What each file or folder holds, with a recording named alike in all."""
    return all_named(_as_given(paths))


def _as_given(paths: Sequence[Path]) -> dict[Path, list[Transcript]]:
    if STANDARD_INPUT in paths:
        raise InputError("-: a recogniser's output is known by its ending. Save it, and give the file.")
    systems = {path: read_folder(path) if path.is_dir() else read_file(path) for path in paths}
    return with_whole_recordings(told_apart(systems))


def read_systems(paths: Sequence[Path]) -> tuple[pd.DataFrame, "pd.Series[str]"]:
    """The answers, with one worker a system, and whatever true texts the files hold.

    Args:
        paths: A file or a folder for each system. In a folder, a file's stem names its recording.

    Returns:
        `task`, `text`, `worker` and `recogniser`, which is false for OCR engines. Where any file has them,
        also `times` and CTM's `channel`. Where channels became tasks, `recording` has the id without them.
        Then the true texts by task.

    >>> from crowdtext.sample import FOLDER
    >>> answers, truths = read_systems(sorted(FOLDER.glob("recogniser_*.trn")))
    >>> list(answers)
    ['task', 'text', 'worker', 'recogniser']
    """
    if repeated := [path for path, count in Counter(map(Path.resolve, paths)).items() if count > 1]:
        raise InputError(f"{repeated[0]}: is given twice. Give each system once.")
    given = _as_given(paths)
    named = all_named(given)
    check_are_alike(given, named)
    systems = by_channel(named)
    check_recordings(systems)
    systems = _in_one_order(systems)
    stems = [path.resolve().name if path.is_dir() else file_stem(path) for path in paths]
    names = stems if len(set(stems)) == len(stems) else list(map(str, paths))
    rows = [(*each, name) for name, own in zip(names, systems.values(), strict=True) for each in own]
    table = pd.DataFrame(rows, columns=["task", *Transcript._fields[1:], "worker"])
    table["recogniser"] = not (table["kind"] == "print").any()
    wholes = {f"{x.recording}-{x.channel}": x.recording for own in named.values() for x in own if x.channel}
    table["recording"] = [wholes.get(task, task) for task in table["task"]]
    known = [name for name in ("times", "channel") if table[name].map(len).any()]
    known += ["recording"] * bool((table["recording"] != table["task"]).any())
    return table[["task", "text", "worker", "recogniser", *known]], _truths(table)


def _in_one_order(systems: dict[Path, list[Transcript]]) -> dict[Path, list[Transcript]]:
    recordings = defaultdict(list)
    for each in chain(*systems.values()):
        recordings[each.recording].append(each)
    placed = {name: iter(with_overlaps_in_place(own)) for name, own in recordings.items()}
    return {path: [next(placed[each.recording]) for each in own] for path, own in systems.items()}


def _truths(table: pd.DataFrame) -> "pd.Series[str]":
    truths = table[["task", "truth"]].dropna().drop_duplicates().set_index("task")["truth"]
    if (is_disputed := truths.index.duplicated(keep=False)).any():
        logger.warning(f"Ignored true texts that differ, as for recording {truths.index[is_disputed][0]!r}.")
    return truths[~is_disputed].astype(str).rename("text")
