"""Texts, or passages of them, that a person has checked. They are final."""

import hashlib
import logging
import re
from pathlib import Path
from typing import Any

import pandas as pd

from crowdtext.aggregation.fast import Fast
from crowdtext.aggregation.review.partly_checked import PartlyChecked, Reviewed, Revised
from crowdtext.aggregation.review.places import located
from crowdtext.errors import InputError
from crowdtext.formats.answers.fields import by_field
from crowdtext.formats.tables.spreadsheets import unguard
from crowdtext.formats.tables.table import NoHeaderError, Table
from crowdtext.formats.tables.tables import read_table
from crowdtext.merging.answers import as_text
from crowdtext.text.tokens import to_keys

# A file without this column is of version 1, where every text is whole and other columns are the user's own.
VERSION_COLUMN, PASSAGE_COLUMNS = "corrections_version", ("passage", "checked", "merged")
CHECKED = dict.fromkeys(("yes", "y", "x", "true", "1"), True) | dict.fromkeys(
    ("no", "n", "", "false", "0"), False
)

_PASSAGE = re.compile(r"(\d{1,9}) of (\d{1,9})")
_LOCAL_RECORDING = re.compile(
    r"(?:[/\\]|~/|[a-z]:[/\\]|file:)(?:.*?[/\\])?([^/\\]+\.(?:wav|mp[34]|m4a|aac|flac|og[ga]|opus|webm|aiff?|wma))\b",
    re.IGNORECASE,
)

logger = logging.getLogger(__name__)


def read_corrections(path: str | Path) -> "pd.Series[Any]":
    """Each task's final text, exactly as typed, from a table of `task`, `text` and, optionally, `field`.

    A text of which only some passages were checked comes as a `PartlyChecked`.

    >>> from crowdtext.sample import FOLDER
    >>> read_corrections(FOLDER / "truths.csv").index.name
    'task'
    """
    try:
        table = read_table(Path(path), lambda names: {"task", "text"} <= set(names), verbatim=True)
    except NoHeaderError as error:
        raise InputError(
            f"{error}, and corrections need a header row with the columns task and text."
        ) from None
    positions = {name: at for at, name in enumerate(table.names) if name in ("task", "field", "text")}
    if twice := [name for name in positions if table.names.count(name) > 1]:
        raise InputError(f"{path}: has two columns called {twice[0]}. Keep one.")
    rows = table.take(positions, verbatim=[positions["text"]])
    if len(unnamed := rows.index[rows["task"] == ""]):
        raise InputError(f"{table.place(unnamed[0])}: the task is empty. Give every row its task's id.")
    rows = _with_passages(table, by_field(rows)).drop_duplicates()
    is_whole = rows["passage"] == ""
    is_again = rows.duplicated(["task", "passage"]) | (~is_whole & rows["task"].isin(rows["task"][is_whole]))
    if len(again := rows[is_again]):
        raise InputError(
            f"{table.place(again.index[0])}: task {again['task'].iloc[0]!r} already has another correction. "
            f"Keep one row a task{'' if is_whole.all() else ', or one for each of its passages'}."
        )
    whole = rows[is_whole].set_index("task")["text"]
    partial = {task: _partly_checked(table, own) for task, own in rows[~is_whole].groupby("task", sort=False)}
    return pd.concat([whole, pd.Series(partial)]).rename("text").rename_axis("task") if partial else whole


def _with_passages(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    lacking = [name for name in (VERSION_COLUMN, *PASSAGE_COLUMNS) if name not in table.names]
    if VERSION_COLUMN in lacking and len(lacking) > 1:
        return rows.assign(passage="")
    if VERSION_COLUMN not in lacking:
        versions = table.optional(table.names.index(VERSION_COLUMN))
        if len(unknown := versions[~versions.str.fullmatch(r"(?:2(?:[.,]0*)?)?")]):
            raise InputError(
                f"{table.place(unknown.index[0])}: {VERSION_COLUMN} is {unknown.iloc[0]!r}, and this "
                "crowdtext reads version 2. Upgrade crowdtext, or download the corrections again."
            )
    if lacking:
        raise InputError(
            f"{table.path}: holds passages, but lacks the column {lacking[0]}. Keep all of the download's."
        )
    # A workbook that was saved from the download still has the guards against formulas.
    texts = rows["text"] if table.unit == "line" else rows["text"].map(unguard)
    return rows.assign(
        text=texts, **{name: table.optional(table.names.index(name)) for name in PASSAGE_COLUMNS}
    )


def _partly_checked(table: Table, rows: pd.DataFrame) -> PartlyChecked:
    passages: dict[tuple[int, int], Reviewed] = {}
    for line, row in zip(rows.index, rows.to_dict("records"), strict=True):
        if not (place := _PASSAGE.fullmatch(row["passage"])):
            raise InputError(
                f"{table.place(line)}: passage is {row['passage']!r}. Make it like '3 of 12', or leave it "
                "empty for a whole text."
            )
        if row["checked"].lower() not in CHECKED:
            raise InputError(f"{table.place(line)}: checked is {row['checked']!r}. Make it yes or no.")
        # Whoever changes a text in a spreadsheet may not think of the other column.
        is_checked = CHECKED[row["checked"].lower()] or row["text"].split() != row["merged"].split()
        passages[int(place[1]), int(place[2])] = Reviewed(row["merged"], row["text"] if is_checked else None)
    if sorted(passages) != [(at + 1, len(rows)) for at in range(len(rows))]:
        raise InputError(
            f"{table.place(rows.index[0])}: task {rows['task'].iloc[0]!r} has {len(rows)} row(s) for "
            f"{max(count for _, count in passages)} passages. Keep one for each, from one download: the "
            "unchecked passages show where the others belong."
        )
    return PartlyChecked(tuple(passages[place] for place in sorted(passages)))


def public_id(task: object) -> str:
    """The id in a page, which may be passed on. A recording's full path gives way to its name and a digest.

    >>> public_id("/home/ann/7.wav"), public_id(7)
    ('7.wav [c3d20958]', '7')
    """
    if not (path := _LOCAL_RECORDING.match(name := str(task))):
        return name
    return f"{path[1]} [{hashlib.sha256(path[0].encode()).hexdigest()[:8]}]{name[path.end() :]}"


def matched(corrections: "pd.Series[Any]", tasks: pd.Index) -> "pd.Series[Any]":
    """The corrections that are for `tasks`, under those ids, which may be numbers. It warns of the rest."""
    whole, partial = _whole_and_partial(corrections)
    given = {public_id(task): text for task, text in [*as_text(whole).items(), *partial.items()]}
    ids = zip(tasks.tolist(), map(public_id, tasks), strict=True) if given else ()
    found = {task: given.pop(name) for task, name in ids if name in given}
    if given and not found:
        raise InputError(
            f"No correction is for a task of the answers: their ids are like {next(iter(given))!r} and "
            f"{', '.join(repr(str(task)) for task in tasks[:1])}. Use the same export and --task-column as "
            "for the report."
        )
    if given:
        logger.warning(
            f"Left out {len(given)} correction(s) for tasks that the answers lack, such as "
            f"{next(iter(given))!r}. A spreadsheet may have changed the ids."
        )
    index = tasks[tasks.isin(list(found))].rename("task")
    return pd.Series(list(found.values()), index, dtype=object if partial else str)


def _whole_and_partial(corrections: "pd.Series[Any]") -> tuple["pd.Series[str]", dict[Any, PartlyChecked]]:
    partial = {task: each for task, each in corrections.items() if isinstance(each, PartlyChecked)}
    return corrections.drop(list(partial)).infer_objects(), partial


def whole_texts(corrections: "pd.Series[Any]") -> "pd.Series[str]":
    return _whole_and_partial(corrections)[0]


def true_texts(truths: "pd.Series[str]", corrections: "pd.Series[Any]") -> "pd.Series[str]":
    """What judges the workers. Where a task has both, its correction counts, if it is of the whole text."""
    whole = whole_texts(corrections)
    return pd.concat([truths.drop(whole.index, errors="ignore"), whole]) if len(whole) else truths


def revised(fitted: Fast, corrections: "pd.Series[Any]") -> dict[Any, Revised]:
    """The merged texts that were partly checked, by task."""
    if not (partial := _whole_and_partial(corrections)[1]):
        return {}
    texts = zip(partial, located(fitted, list(partial)), strict=True)
    return {task: Revised(own, partial[task].parts_of(own.text)) for task, own in texts}


def warn_of_other_texts(fitted: Fast, corrections: "pd.Series[Any]") -> None:
    partial = _whole_and_partial(corrections)[1]
    if tasks := [task for task, each in partial.items() if each.likeness_to(fitted.texts_[task]) < 0.5]:
        logger.warning(
            f"{len(tasks)} partly checked text(s), such as that of {str(tasks[0])!r}, have mostly changed "
            "since the review. The checked passages are kept. See in a new report that they are in place."
        )


def corrected_words(fitted: Fast, corrections: "pd.Series[Any]") -> tuple["pd.Series[str]", pd.DataFrame]:
    """`fitted.texts_` and `fitted.words_` after the corrections."""
    whole, partial, words = whole_texts(corrections), revised(fitted, corrections), fitted.words_
    rows = [(task, word, 1.0) for task, text in whole.items() for word in text.split()]
    rows += [(task, *word) for task, each in partial.items() for word in each.words]
    kept = words[~words["task"].isin(corrections.index)]
    words = pd.concat([kept, pd.DataFrame(rows, columns=["task", "word", "confidence"])], ignore_index=True)
    return _final_texts(whole, partial).combine_first(fitted.texts_), words


def _final_texts(whole: "pd.Series[str]", partial: dict[Any, Revised]) -> "pd.Series[str]":
    return pd.Series(whole.to_dict() | {task: each.text for task, each in partial.items()}, dtype=str)


def corrected(
    table: pd.DataFrame,
    corrections: "pd.Series[Any]",
    answers: pd.DataFrame | None = None,
    fitted: Fast | None = None,
) -> pd.DataFrame:
    """The merged `table` with the corrections' texts, at confidence 1, and marked in the column `corrected`.

    A partly checked text is not marked, and keeps the doubt that lies in its other passages.

    Args:
        table: One row a task, which is a column or the index.
        corrections: Final texts, by task.
        answers: What was merged. Without them, `agreeing` is unknown where a correction changed the words.
        fitted: What made the table. Partly checked texts need it.

    >>> table = pd.DataFrame({"task": ["a", "b"], "text": ["go", "no"], "confidence": 0.5})
    >>> corrected(table, pd.Series({"b": "Now!"}))
      task  text  confidence  corrected
    0    a    go         0.5      False
    1    b  Now!         1.0       True
    """
    tasks = pd.Index(table["task"]) if "task" in table else table.index
    corrections = matched(corrections, tasks)
    whole, partial = whole_texts(corrections), {} if fitted is None else revised(fitted, corrections)
    if len(whole) + len(partial) < len(corrections):
        raise InputError("Some texts are partly checked. Give `fitted` too, which knows their other words.")
    final = _final_texts(whole, partial)
    rows, result = tasks.get_indexer(final.index), table.copy()
    if "agreeing" in table:
        keys = final.map(to_keys)
        is_changed = keys.to_numpy() != table["text"].iloc[rows].map(to_keys).to_numpy()
        counts = table["agreeing"].astype("Int64").array.copy()
        counts[rows[is_changed]] = pd.NA if answers is None else _agreeing(answers, keys[is_changed])
        result["agreeing"] = counts
    if len(rows):
        result.iloc[rows, list(result).index("text")] = final.to_numpy()
    for column, if_whole, if_partial in (
        ("confidence", 1.0, Revised.confidence),
        ("expected_errors", 0.0, Revised.expected_errors),
        ("overruled", 0, Revised.overruled),
    ):
        if column in table and len(rows):
            rest = map(if_partial, partial.values(), table[column].iloc[rows[len(whole) :]])
            result.iloc[rows, list(result).index(column)] = [*[if_whole] * len(whole), *rest]
    return result.assign(corrected=tasks.isin(whole.index))


def _agreeing(answers: pd.DataFrame, keys: "pd.Series[str]") -> list[int]:
    own = answers[answers["task"].isin(keys.index)].reindex(columns=["task", "worker", "text"])
    wanted, workers = keys.to_dict(), as_text(own["worker"])
    voters: dict[object, set[object]] = {task: set() for task in wanted}
    for row, (task, worker, text) in enumerate(zip(own["task"], workers, as_text(own["text"]), strict=True)):
        if wanted[task] and to_keys(text) == wanted[task]:
            voters[task].add(worker or row)
    return list(map(len, voters.values()))
