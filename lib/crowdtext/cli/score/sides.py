"""The true texts and each system's predictions, from any files, under the same task ids."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import pandas as pd

from crowdtext.cli.score.tables import predicted_texts, read_labels, true_texts
from crowdtext.errors import InputError
from crowdtext.evaluation.word_errors import check_ids
from crowdtext.formats.answers.columns import Columns
from crowdtext.formats.answers.recognisers import is_transcript, read_transcripts
from crowdtext.formats.transcripts.channels import by_channel
from crowdtext.formats.transcripts.names import UNNAMED, matched_names, recording_stem, untagged
from crowdtext.formats.transcripts.transcript import Transcript
from crowdtext.runtime.files import STANDARD_INPUT, ending_of

Answers = dict[str, list[Transcript]]

# A table's workers are systems if they are few, and each did nearly every task.
_MOST_SYSTEMS, _LEAST_SHARE = 20, 0.9
_WITH_IDS = (".ctm", ".stm", ".trn")

logger = logging.getLogger(__name__)


def read_sides(
    gold: Path, paths: Sequence[Path], columns: Columns, *, labels: bool = False
) -> tuple[dict[str, Transcript], dict[str, Answers]]:
    """The true texts by task, and the answers by system and task."""
    if [gold, *paths].count(STANDARD_INPUT) > 1:
        raise InputError("-: standard input is given twice. Give a file's path for one of them.")
    if repeated := [path for path, count in Counter(map(Path.resolve, paths)).items() if count > 1]:
        raise InputError(f"{repeated[0]}: is given twice. Give each system once.")
    own = [] if labels else list(filter(is_transcript, dict.fromkeys([gold, *paths])))
    transcripts = by_channel(read_transcripts(own)) if own else {}
    if labels:
        true, tables = read_labels(gold, paths, columns)
        truths = _by_task(gold, true)
    else:
        truths = _true_transcripts(gold, transcripts[gold]) if gold in own else true_texts(gold, columns)
        tables = predicted_texts([path for path in paths if path not in own], columns, truths)
    systems: dict[str, Answers] = {}
    for path, name in zip(paths, _names(paths), strict=True):
        if path in tables:
            found = _systems_in(tables[path], name)
        else:
            found = {name: {task: [each] for task, each in _by_task(path, transcripts[path]).items()}}
        files = [each for each in (gold, path) if each in transcripts]
        ids = _true_ids(truths, {task: None for answers in found.values() for task in answers}, files)
        try:
            check_ids(list(truths), list(ids.values()))
        except InputError as error:
            raise InputError(f"{path}: has none of the tasks of {gold}. {error}") from error
        systems |= {name: {ids[task]: own for task, own in each.items()} for name, each in found.items()}
    for name, answers in systems.items():
        if missing := truths.keys() - answers.keys():
            logger.warning(
                f"{name}: " * (len(systems) > 1)
                + f"{len(missing)} task(s) have no prediction and count as wrong, such as {min(missing)!r}."
            )
    return truths, systems


def _names(paths: Sequence[Path]) -> list[str]:
    """With as few of its folders as tell each apart."""
    parts = [(path.resolve() if path.is_dir() else path.absolute()).parts for path in paths]
    names = []
    for own in parts:
        is_own = (n for n in range(1, len(own)) if sum(each[-n:] == own[-n:] for each in parts) == 1)
        names.append(str(Path(*own[-next(is_own, 0) :])))
    return names


def _by_task(path: Path, transcripts: Iterable[Transcript]) -> dict[str, Transcript]:
    by_task: dict[str, Transcript] = {}
    for each in transcripts:
        if by_task.setdefault(each.recording, each) is not each:
            raise InputError(f"{path}: has task {each.recording!r} more than once. Keep one entry a task.")
    return by_task


def _true_transcripts(path: Path, transcripts: list[Transcript]) -> dict[str, Transcript]:
    """A NeMo manifest has its true texts beside its predictions."""
    beside = [Transcript(each.recording, each.truth) for each in transcripts if each.truth is not None]
    return _by_task(path, beside or transcripts)


def _systems_in(table: pd.DataFrame, name: str) -> dict[str, Answers]:
    workers = table["worker"].tolist() if "worker" in table else [""] * len(table)
    by_worker: dict[str, Answers] = defaultdict(dict)
    together: Answers = defaultdict(list)
    for task, text, worker in zip(table["task"].tolist(), table["text"].tolist(), workers, strict=True):
        answer = Transcript(task, text)
        if worker and task in by_worker[worker]:  # The later answer counts, as in merging.
            together[task].remove(by_worker[worker][task][0])
        by_worker[worker][task] = [answer]
        together[task].append(answer)
    if sum(map(len, together.values())) == len(together):
        return {name: together}
    least = min(map(len, by_worker.values()))
    if "" not in by_worker and len(by_worker) <= _MOST_SYSTEMS and least >= _LEAST_SHARE * len(together):
        return {f"{name}: {worker}": answers for worker, answers in by_worker.items()}
    return {f"{name}: average answer": together}


def _true_ids(true: Collection[str], own: Collection[str], transcripts: list[Path]) -> dict[str, str]:
    """The true id for each of a system's. Two tables' ids must be the same, but a file's name may differ."""
    without_ids = [path for path in transcripts if path.is_file() and ending_of(path) not in _WITH_IDS]
    lone = {UNNAMED, *(untagged(recording_stem(path)) for path in without_ids)}
    if len(true) == len(own) == 1 and not lone.isdisjoint(map(untagged, [*true, *own])):
        return dict(zip(own, true, strict=True))
    if not transcripts or set(own) <= set(true):
        return {task: task for task in own}
    true_files, files = _file_names(true), _file_names(own)
    true_names, names = matched_names([true_files.values(), files.values()])
    ids = {true_names[name]: task for task, name in true_files.items()}
    return {task: task if task in true else ids.get(names[name], task) for task, name in files.items()}


def _file_names(ids: Collection[str]) -> dict[str, str]:
    """A table may name each recording by its path or address."""
    names = {task: task.replace("\\", "/").rpartition("/")[2] for task in ids}
    return names if len(set(names.values())) == len(ids) else {task: task for task in ids}
