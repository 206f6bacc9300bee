"""`python -m tools.listening best` and `... audio` score `best` and `--audio` on speech recognisers' texts.

Each writes a table under figures/. With `--part select` it only prints one, of the recordings on which
designs are chosen. Errors are in words, after Whisper's English normaliser.
"""

from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

import pandas as pd
from rapidfuzz.distance import Levenshtein

import crowdtext
from crowdtext.evaluation.intervals import share_removed
from crowdtext.evaluation.normalisers import whisper_words
from crowdtext.formats.answers.recognisers import read_systems
from crowdtext.lab.datasets import locate_folder
from crowdtext.lab.listening.trials import transcripts
from crowdtext.lab.project import project_root
from crowdtext.lab.recognisers import SETS, part_of, read_set
from crowdtext.runtime.files import write_text
from tools.listening.small_recognisers import RECOGNISERS, chosen_clips, transcribe

# Each set's first few, since the large language model is slow.
RECORDINGS = {"PriMock57, open": 4, "PriMock57, paid": 4, "Earnings-21": 1}
LISTENER = "openai/whisper-base"
SURE = 0.9


def errors_of(texts: "pd.Series[str]", truths: "pd.Series[str]") -> "pd.Series[int]":
    pairs = zip(texts.reindex(truths.index, fill_value=""), truths, strict=True)
    return pd.Series([Levenshtein.distance(*map(whisper_words, pair)) for pair in pairs], truths.index)


def rows_of(
    name: str, answers: pd.DataFrame, truths: "pd.Series[str]", others: dict[str, pd.DataFrame]
) -> Iterator[dict[str, Any]]:
    """The best system, the default merge, and the `others`, which are tables with a `task` and a `text`."""
    systems = [own for _, own in answers.groupby("worker")]
    best = min(systems, key=lambda own: errors_of(own.set_index("task")["text"], truths).sum())
    tables = {f"best system: {best['worker'].iloc[0]}": best, "fast": crowdtext.merge(answers)} | others
    default = errors_of(tables["fast"].set_index("task")["text"], truths)
    words = sum(len(whisper_words(truth)) for truth in truths)
    for method, table in tables.items():
        errors = errors_of(table.set_index("task")["text"], truths)
        row = {
            "set": name,
            "method": method,
            "recordings": len(truths),
            "words": words,
            "errors": errors.sum(),
        }
        if method in others and len(truths) > 1:
            removed = share_removed(default, errors)
            row |= {"removed from (%)": removed.low, "removed to (%)": removed.high}
        if "confidence" in table:
            sure = errors[table["task"][table["confidence"] >= SURE]]
            row |= {"expected errors": table["expected_errors"].sum(), "sure": len(sure)}
            row |= {"sure and right": (sure == 0).sum()}
        yield row


def with_language_models(part: str) -> Iterator[dict[str, Any]]:
    for name in SETS:
        texts, truths = read_set(name, locate_folder)
        texts = texts[texts.index.map(part_of) == part].sort_index()[: RECORDINGS[name]]
        answers = texts.reset_index().melt("task", value_name="text").assign(recogniser=True)
        merged = {method: crowdtext.merge(answers, method) for method in ("best-small", "best")}
        yield from rows_of(name, answers, truths[texts.index], merged)


def with_recordings(part: str) -> Iterator[dict[str, Any]]:
    clips, folder = chosen_clips().query("part == @part"), project_root() / "runs/small_recognisers"
    transcribe(clips, folder)
    audio = clips["path"].iloc[0].parents[2]
    answers, _ = read_systems([folder / part / name for name in RECOGNISERS])
    alone = transcripts(answers, audio, LISTENER).rename_axis("task").rename("text").reset_index()
    with_twin = pd.concat([answers, alone.assign(worker="whisper-base", recogniser=True)], ignore_index=True)
    for name, own in {"three systems": answers, "with the listener as a fourth": with_twin}.items():
        heard = crowdtext.merge(own, audio=audio, recogniser=LISTENER)
        yield from rows_of(name, own, clips["truth"], {"--audio": heard, "listener alone": alone})


def main() -> None:
    studies, parser = {"best": with_language_models, "audio": with_recordings}, ArgumentParser()
    parser.add_argument("study", choices=studies)
    parser.add_argument("--part", choices=["select", "report"], default="report")
    options = parser.parse_args()
    table = pd.DataFrame(studies[options.study](options.part)).round(1).convert_dtypes()
    if options.part == "report":
        path = project_root() / f"figures/recognisers_{options.study}.csv"
        write_text(path, table.to_csv(index=False, lineterminator="\n"))
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
