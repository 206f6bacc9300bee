"""Marked spans from SemEval, Label Studio, doccano or Prodigy."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path, PurePosixPath

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.spans.offsets import UNITS, in_code_points
from crowdtext.formats.spans.semeval import looks_like_semeval, read_semeval
from crowdtext.formats.spans.spans import MarkedText, Marks, labels_in, texts_of, words_of
from crowdtext.formats.tables.archives import opened_zip
from crowdtext.formats.tables.containers import container_of
from crowdtext.formats.tables.records import Record, parse_records, read_records
from crowdtext.formats.tools.label_studio.shapes import (
    controls,
    is_unmarked_studio,
    studio_spans,
    studio_tasks,
)
from crowdtext.runtime.files import STANDARD_INPUT, decode, ending_of, read_start, read_text

UNMARKED = ("unseen", "seen")
EMPHASIS = "emphasis"  # The label of SemEval's spans.
_SPANS_KEY = re.compile(r'"(labels?|spans|entities|annotations|completions|answer)"')

logger = logging.getLogger(__name__)


def read_highlights(
    path: str | Path, *, text_column: str | None = None, unmarked: str = "unseen", offsets: str | None = None
) -> pd.DataFrame:
    """One row a word: `sentence`, `id`, `word`, `typed`, `annotators`, their `tags`, and `emphasis`.

    `typed` is the word as the text has it, after its space. `emphasis` is the share who marked it, of the
    annotators who saw it.

    Args:
        path: A SemEval file, or an export from Label Studio, doccano or Prodigy. It may be gzipped.
        text_column: The field of Label Studio's tasks that holds the text. By default it is guessed.
        unmarked: Whether a text in which a doccano user marked nothing was "seen" by them, or "unseen".
        offsets: What doccano's offsets count, and Label Studio's where a span lacks its text: "utf-16",
            "code-points" or "graphemes". By default, the unit in which the spans cover whole words.

    Example:
        >>> from crowdtext.sample import FOLDER
        >>> words = read_highlights(FOLDER / "emphasis_dev.tsv")
        >>> words["annotators"][0][:2]
        ('column 1', 'column 2')
    """
    path = Path(path)
    _check_choices(unmarked, offsets)
    if _is_semeval(path):
        return _semeval(path)
    texts = read_marked([path], text_column=text_column, unmarked=unmarked, offsets=offsets)
    if len(labels := list(filter(None, labels_in(texts)))) > 1:
        some = ", ".join(labels[:5]) + ", ..." * (len(labels) > 5)
        logger.warning(
            f"{path}: its {len(labels)} labels ({some}) were ignored. Annotators who mark the same words "
            "count as agreeing, whichever labels they chose."
        )
    return words_of(texts)


def read_marked(
    paths: Sequence[Path],
    *,
    text_column: str | None = None,
    unmarked: str = "unseen",
    offsets: str | None = None,
) -> list[MarkedText]:
    """The texts of these exports, with each annotator's spans and their labels. See `read_highlights`."""
    _check_choices(unmarked, offsets)
    paths = list({path.resolve(): path for path in paths}.values())
    if len(paths) == 1 and _is_semeval(paths[0]):
        return list(_semeval_texts(_semeval(paths[0])))
    for path in paths if len(paths) > 1 else ():
        if _is_semeval(path) or not holds_highlights(path):
            raise InputError(f"{path}: can't be pooled with an export of marked spans. Give each alone.")
    marks = (each for path in paths for each in _marks_in(path, text_column, unmarked, offsets))
    return texts_of(", ".join(map(str, paths)), marks)


def _check_choices(unmarked: str, offsets: str | None) -> None:
    if unmarked not in UNMARKED:
        raise InputError(f"unmarked is {unmarked!r}: choose {' or '.join(UNMARKED)}.")
    if offsets is not None and offsets not in UNITS:
        raise InputError(f"offsets is {offsets!r}: choose one of {', '.join(UNITS)}.")


def _is_semeval(path: Path) -> bool:
    """A .json file that starts wrongly is still JSON, unless it is SemEval's. Its reader names the line."""
    if container_of(path) in ("zip", "json"):
        return False
    return ".json" not in ending_of(path) or looks_like_semeval(read_text(path))


def _marks_in(path: Path, text_column: str | None, unmarked: str, offsets: str | None) -> Iterable[Marks]:
    if container_of(path) == "zip":
        return in_code_points(path, _doccano_archive(path, unmarked), offsets)

    from crowdtext.formats.tools.doccano import marks_in_doccano
    from crowdtext.formats.tools.label_studio.spans import marks_in_studio
    from crowdtext.formats.tools.prodigy import is_prodigy, marks_in_prodigy

    records = read_records(path)
    if tasks := studio_tasks(records):
        return in_code_points(path, marks_in_studio(path, tasks, text_column), offsets, usual="code-points")
    if is_prodigy(records):
        return marks_in_prodigy(path, records)
    stem = Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem
    return in_code_points(path, marks_in_doccano(str(path), records, stem, unmarked), offsets)


def holds_highlights(path: Path, areas: Sequence[str] = ()) -> bool:
    """Whether an export is of marked spans rather than of transcriptions, or of one of the text `areas`."""
    if path != STANDARD_INPUT and not path.is_file():
        return False
    match container_of(path):
        case "text":
            start = re.split("[\r\n]", read_start(path).decode("utf-8-sig", errors="replace"))
            return looks_like_semeval("\n".join(start[:-1] or start), tagged=True)
        case "json":
            text = read_text(path)
            if not _SPANS_KEY.search(text) or ('"textarea"' in text and '"labels"' not in text):
                return False  # Without parsing a large export twice.
            return _holds_spans(read_records(path), areas)
        case "zip":
            return any(_holds_spans(records) for _, _, records in _json_members(path))
    return False


def _semeval_texts(words: pd.DataFrame) -> Iterator[MarkedText]:
    ids, typed, tags = (words[name].to_numpy() for name in ("id", "word", "tags"))
    annotators = words["annotators"].iloc[0]
    for rows in words.groupby("sentence").indices.values():
        starts = accumulate((len(word) + 1 for word in typed[rows]), initial=0)
        places = [(start, start + len(word)) for start, word in zip(starts, typed[rows], strict=False)]
        answers = {}
        for column, name in enumerate(annotators):
            runs = re.finditer("[BI]I*", "".join(own[2 * column] for own in tags[rows]))
            answers[name] = [(places[run.start()][0], places[run.end() - 1][1], EMPHASIS) for run in runs]
        yield MarkedText(re.sub(r"(?<=\d)[_-]\d+$", "", ids[rows[0]]), " ".join(typed[rows]), answers, places)


def _semeval(path: Path) -> pd.DataFrame:
    words = read_semeval(path)
    if "tags" not in words:
        raise InputError(f"{path}: has no annotators' tags. Give a file with a third column such as B|I|O.")
    columns = tuple(f"column {number}" for number in range(1, words["tags"].iloc[0].count("|") + 2))
    typed = words["word"].mask(words["sentence"].duplicated(), " " + words["word"])
    return words.assign(typed=typed, annotators=pd.Series([columns] * len(words))).drop(columns="subset")


def _doccano_archive(path: Path, unmarked: str) -> Iterator[Marks]:
    from crowdtext.formats.tools.doccano import marks_in_doccano

    source = ""
    for source, stem, records in _json_members(path):
        yield from marks_in_doccano(source, records, stem, unmarked)
    if not source:
        raise InputError(f"{path}: holds no .jsonl file. Give doccano's export, or unpack the archive.")


def _json_members(path: Path) -> Iterator[tuple[str, str, list[Record]]]:
    """Each one's name for messages, its stem and its records."""
    with opened_zip(path) as archive:
        for name in sorted(archive.namelist()):
            member, source = PurePosixPath(name), f"{path}, {name}"
            # macOS adds a hidden twin of each file.
            if ".json" in member.suffix.lower() and not member.name.startswith("."):
                yield source, member.stem, parse_records(decode(archive.read(name), source), source)


def _holds_spans(records: list[Record], areas: Sequence[str] = ()) -> bool:
    """Also if they are from a project for marking spans in which nobody marked any."""
    from crowdtext.formats.tools.doccano import has_doccano_spans, is_unmarked_doccano
    from crowdtext.formats.tools.prodigy import has_prodigy_spans, is_prodigy, is_unmarked_prodigy

    if tasks := studio_tasks(records):
        is_named = bool(areas) and bool(
            set(map(str.lower, areas)) & set(map(str.lower, controls(tasks, "textarea")))
        )
        return not is_named and (any(studio_spans(tasks)) or is_unmarked_studio(tasks))
    if is_prodigy(records):
        return any(map(has_prodigy_spans, records)) or all(map(is_unmarked_prodigy, records))
    return any(map(has_doccano_spans, records)) or (bool(records) and all(map(is_unmarked_doccano, records)))
