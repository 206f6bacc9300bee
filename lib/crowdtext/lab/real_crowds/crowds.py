"""The four crowds as tables. Designs are chosen on the "select" parts, and "report" gives the scores."""

import ast
import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import pandas as pd

from crowdtext.evaluation.normalisers import folded_words
from crowdtext.lab.real_crowds import sources
from crowdtext.runtime.files import read_text

SELECT_LANGUAGES = ("arabic", "swahili", "yoruba")


class Data(Protocol):
    """Finds the public files, as an `Experiment` does."""

    def data_file(self, name: str) -> Path: ...
    def data_folder(self, name: str) -> list[Path]: ...


class RealCrowd(NamedTuple):
    """`truths` has, by task, the true `text`, its `part`, and the `group` that it is resampled with.

    Errors are counted in `units`. `rivals` has a column of texts for each worker, or other rival.
    """

    answers: pd.DataFrame
    truths: pd.DataFrame
    units: Callable[[str], Sequence[str]]
    rivals: pd.DataFrame


def directories(data: Data) -> RealCrowd:
    def entries(folder: str) -> "pd.Series[str]":
        rows = pd.read_json(data.data_file(sources.ENTRIES.format(folder)))
        return rows["text_ocr"].set_axis(rows[["book", "page", "id"]].astype(str).agg("/".join, axis=1))

    texts = pd.DataFrame({engine: entries(folder) for engine, folder in sources.ENGINES.items()})
    truths = entries(sources.TRUE_ENTRIES).to_frame("text")
    truths["group"] = truths.index.str.rpartition("/").get_level_values(0)
    truths = truths[truths["group"].isin(sources.listed("pages"))]
    return _of_workers(texts, truths.assign(part=truths["group"].map(_half)), str)


def specimens(data: Data) -> RealCrowd:
    rows = [
        (path.stem, path.parent.name, read_text(path))
        for folder in sources.LABELS
        for path in data.data_folder(f"specimens/datasets/aocr_{folder}")
    ]
    texts = pd.DataFrame(rows, columns=["task", "worker", "text"]).pivot(
        index="task", columns="worker", values="text"
    )
    truths = pd.DataFrame(
        {"text": texts.pop("fulltext"), "group": texts.index, "part": texts.index.map(_half)}
    )
    return _of_workers(texts, truths, lambda text: " ".join(text.split()))


def registers(data: Data) -> RealCrowd:
    """The volunteers have no ids. Three pages have true texts, too few to split."""
    pages = pd.concat(map(_table, data.data_folder(sources.TRUE_PAGES)))
    pages.index = pd.Index(pages["subject_id"] + "/T" + pages["task"])
    answers, consensus, truths = [], {}, {}
    for (field, name), path in zip(sources.FIELDS.items(), data.data_folder(sources.REDUCERS), strict=True):
        rows = _table(path)[["subject_id", "task", "data.aligned_text", "data.consensus_text"]]
        for subject, row, aligned, agreed in rows[rows["data.aligned_text"] != ""].to_numpy().tolist():
            task, by_volunteer = f"{field}/{subject}/{row}", zip(*ast.literal_eval(aligned), strict=False)
            answers += [(task, " ".join(filter(None, words))) for words in by_volunteer]
            if f"{subject}/{row}" in pages.index:
                consensus[task], truths[task] = agreed, pages.loc[f"{subject}/{row}", name]
    return RealCrowd(
        pd.DataFrame(answers, columns=["task", "text"]),
        pd.DataFrame({"text": truths}).assign(group=list(truths), part="report"),
        lambda text: " ".join(folded_words(text)),
        pd.DataFrame({"Zooniverse's consensus": consensus}),
    )


def clinics(data: Data) -> RealCrowd:
    tables = []
    for path in data.data_folder(sources.CLINICS):
        (system, language), rows = path.stem.rsplit("_", 1), _table(path)
        tables.append(
            rows.assign(task=f"{language}/" + rows["audio_path"].str.split("/").str[-1], worker=system)
        )
    rows = pd.concat(tables, ignore_index=True)
    truths = rows.groupby("task")[["text"]].first()
    is_select = truths.index.str.startswith(SELECT_LANGUAGES)
    truths = truths.assign(group=truths.index, part=["select" if each else "report" for each in is_select])
    return _of_workers(rows.pivot(index="task", columns="worker", values="hypothesis"), truths, folded_words)


CROWDS = {
    "Directories": directories,
    "Specimen labels": specimens,
    "Registers": registers,
    "Clinics": clinics,
}


def _of_workers(
    texts: pd.DataFrame, truths: pd.DataFrame, units: Callable[[str], Sequence[str]]
) -> RealCrowd:
    answers = texts.rename_axis(index="task", columns="worker").melt(value_name="text", ignore_index=False)
    return RealCrowd(answers.dropna().reset_index(), truths, units, texts.fillna(""))


def _table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def _half(group: str) -> str:
    return "report" if hashlib.sha256(f"held-{group}".encode()).digest()[0] % 2 else "select"
