"""Emphasis labels from SemEval, Label Studio, doccano or Prodigy."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import pandas as pd

from crowdtext.emphasis.readers.semeval import looks_like_semeval, read_semeval
from crowdtext.emphasis.readers.spans import Marks, words_of
from crowdtext.errors import InputError
from crowdtext.exports.archives import opened_zip
from crowdtext.exports.containers import container_of
from crowdtext.exports.records import Record, parse_records, read_records
from crowdtext.runtime.files import decode, read_text

UNMARKED = ("unseen", "seen")


def read_highlights(
    path: str | Path, *, text_column: str | None = None, unmarked: str = "unseen"
) -> pd.DataFrame:
    """One row a word: `sentence`, `id`, `word`, `typed`, `annotators`, their `tags`, and `emphasis`.

    `typed` is the word as the text has it, after its space. `emphasis` is the share who marked it, of the
    annotators who saw it.

    Args:
        path: A SemEval file, or an export from Label Studio, doccano or Prodigy.
        text_column: The field of Label Studio's tasks that holds the text. By default it is guessed.
        unmarked: Whether a text in which a doccano user marked nothing was "seen" by them, or "unseen".

    Example:
        >>> from crowdtext.sample import FOLDER
        >>> words = read_highlights(FOLDER / "emphasis_dev.tsv")
        >>> words["annotators"][0][:2]
        ('column 1', 'column 2')
    """
    path = Path(path)
    if unmarked not in UNMARKED:
        raise InputError(f"unmarked is {unmarked!r}: choose {' or '.join(UNMARKED)}.")
    if (container := container_of(path)) == "zip":
        return words_of(path, _doccano_archive(path, unmarked))
    if container != "json":
        return _semeval(path)

    from crowdtext.emphasis.readers.label_studio import marks_in_studio
    from crowdtext.exports.schemas import is_label_studio

    records = read_records(path)
    if is_label_studio(records):
        return words_of(path, marks_in_studio(path, records, text_column))
    if "answer" in records[0]:
        return words_of(path, _prodigy(path, records))
    return words_of(path, _doccano(str(path), records, path.stem, unmarked))


def holds_highlights(path: Path) -> bool:
    """Whether an export is of marked spans rather than of transcriptions."""
    if (container := container_of(path)) == "text":
        return looks_like_semeval(read_text(path), tagged=True)
    if container != "json":
        return container == "zip"

    from crowdtext.emphasis.readers.label_studio import marked_results
    from crowdtext.exports.schemas import StudioTask, is_label_studio

    records = read_records(path)
    if is_label_studio(records):
        return bool(marked_results([task for _, task in StudioTask.parse(records, path)]))
    labels = (each.get("label", each.get("labels")) for each in records)
    has_spans = any(isinstance(own, list) and any(isinstance(one, list) for one in own) for own in labels)
    return has_spans or any("answer" in each and each.keys() & {"spans", "_input_hash"} for each in records)


def _semeval(path: Path) -> pd.DataFrame:
    words = read_semeval(path)
    if "tags" not in words:
        raise InputError(f"{path}: has no annotators' tags. Give a file with a third column such as B|I|O.")
    columns = tuple(f"column {number}" for number in range(1, words["tags"].iloc[0].count("|") + 2))
    typed = words["word"].mask(words["sentence"].duplicated(), " " + words["word"])
    return words.assign(typed=typed, annotators=pd.Series([columns] * len(words))).drop(columns="subset")


def _prodigy(path: Path, records: list[Record]) -> Iterator[Marks]:
    from crowdtext.exports.schemas import ProdigyRow

    for place, row in ProdigyRow.parse(records, path):
        reason = {"accept": "", "reject": "rejected", "ignore": "ignored"}[row.answer]
        spans = [(span.start, span.end) for span in row.spans]
        yield Marks(place, row.key, row.text, row.annotator, spans, reason)


def _doccano_archive(path: Path, unmarked: str) -> Iterator[Marks]:
    with opened_zip(path) as archive:
        # macOS adds a hidden twin of each file.
        files = [(name, PurePosixPath(name)) for name in sorted(archive.namelist())]
        files = [(name, own) for name, own in files if ".json" in own.suffix.lower() and own.name[0] != "."]
        if not files:
            raise InputError(f"{path}: holds no .jsonl file. Give doccano's export, or unpack the archive.")
        for name, own in files:
            source = f"{path}, {name}"
            records = parse_records(decode(archive.read(name), source), source)
            yield from _doccano(source, records, own.stem, unmarked)


def _doccano(source: str, records: list[Record], annotator: str, unmarked: str) -> Iterator[Marks]:
    from crowdtext.exports.schemas import DoccanoRow

    for place, row in DoccanoRow.parse(records, source):
        is_seen = row.label or unmarked == "seen"
        reason = "" if is_seen else "with nothing marked, taken as unseen (--unmarked seen counts them)"
        yield Marks(place, row.id, row.text, annotator, [span[:2] for span in row.label], reason)
