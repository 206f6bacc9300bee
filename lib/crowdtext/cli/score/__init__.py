"""`crowdtext score`."""

import logging
from argparse import Namespace
from pathlib import Path

import pandas as pd

from crowdtext.cli.outputs import check_ending
from crowdtext.cli.score.scorer import Scorer
from crowdtext.cli.score.sides import read_sides
from crowdtext.errors import InputError
from crowdtext.evaluation.comparison import METRICS, Compared, System, compare
from crowdtext.evaluation.normalisers import AS_TYPED, NORMALISERS, WHOLE
from crowdtext.evaluation.number_forms import number_form_errors
from crowdtext.formats.answers.columns import Columns
from crowdtext.formats.tables.writers import WRITERS

_TEXT_OPTIONS = ("as_typed", "normaliser", "sclite", "text_column")
_IDLE_OPTIONS = {
    "accuracy": _TEXT_OPTIONS,
    "match": (*_TEXT_OPTIONS, "task_column", "worker_column", "label_column", "output"),
}
_NOTABLE_SHARE = 0.1

logger = logging.getLogger(__name__)


def run(options: Namespace) -> str | pd.DataFrame:
    idle = _IDLE_OPTIONS.get(options.metric, ("label_column",))
    if given := next(filter(vars(options).get, idle), None):
        use = "labels" if given == "label_column" else "transcriptions"
        raise InputError(
            f"--{given.replace('_', '-')} is for {use}, and not for {options.metric}. Leave it out."
        )
    if options.metric == "match":
        if len(options.files) > 1:
            raise InputError("match scores one file of predictions. Run it once for each.")
        return _score_emphasis(options.gold, options.files[0])
    check_ending(options.output, WRITERS)
    labels, named = options.metric == "accuracy", [options.label_column] if options.label_column else []
    columns = Columns(options.task_column, options.text_column or named, options.worker_column)
    truths, answers = read_sides(options.gold, options.files, columns, labels=labels)
    normaliser = (
        WHOLE if labels else AS_TYPED if options.as_typed else NORMALISERS[options.normaliser or "plain"]
    )
    scorer = Scorer(truths, answers, normaliser, characters=options.metric == "cer", sclite=options.sclite)
    systems = {name: System(options.metric, scorer.errors(own)) for name, own in answers.items()}
    if options.normaliser != "whisper" and not labels:
        _tell_of_number_forms(systems)
    if (
        len(systems) == 1
        and not options.output
        and (only := next(iter(systems.values()))).has_one_answer_a_task
    ):
        return _one_score(only, options.metric)
    compared = compare(systems)
    return compared.table if options.output else _as_text(compared, options.metric)


def _tell_of_number_forms(systems: dict[str, System]) -> None:
    shares = {name: number_form_errors(system.errors) for name, system in systems.items()}
    notable = {name: pair for name, pair in shares.items() if pair[0] > _NOTABLE_SHARE * pair[1]}
    if notable:
        name = max(notable, key=lambda name: notable[name][0] / notable[name][1])
        others = f" {len(notable) - 1} more system(s) have many." * (len(notable) > 1)
        logger.warning(
            f"{name}: about {notable[name][0]} of {notable[name][1]} word error(s) are digits against spelt "
            f"numbers, as in 40 and forty.{others} With --normaliser whisper they count as the same."
        )


def _headings(metric: str) -> dict[str, str]:
    counts = {name: name.capitalize() for name in ("substitutions", "deletions", "insertions")}
    counts["length"] = "True characters" if metric == "cer" else "True words"
    return counts if metric in ("pooled-wer", "cer") else {}


def _one_score(system: System, metric: str) -> str:
    lines = [f"{heading} {getattr(system.counts, name)}\n" for name, heading in _headings(metric).items()]
    return "".join(lines) + f"{METRICS[metric]} {system.score:.2f}\n"


def _as_text(compared: Compared, metric: str) -> str:
    table, (best, *others) = compared.table, compared.table.to_dict("records")
    columns = {heading: table[name].map(str).tolist() for name, heading in _headings(metric).items()}
    columns[METRICS[metric]] = [f"{score:.2f}" for score in table["score"]]
    if others:
        columns["Difference"] = ["", *(f"{row['difference']:+.2f}" for row in others)]
    if others and compared.units:
        columns["95% interval"] = ["", *(f"{row['low']:+.2f} to {row['high']:+.2f}" for row in others)]
    names = ["System", *table["system"]]
    cells = [[name.ljust(max(map(len, names))) for name in names]]
    for heading, own in columns.items():
        cells.append([cell.rjust(max(map(len, [heading, *own]))) for cell in (heading, *own)])
    lines = ["  ".join(row).rstrip() for row in zip(*cells, strict=True)]
    if others and compared.units:
        close = [row["system"] for row in others if row["low"] <= 0 <= row["high"]]
        lines += [
            "",
            f"Differences are from the first row, and their intervals are paired over {compared.units}.",
            f"{best['system']} can't be told from {' or '.join(close)}: 0 is within the interval."
            if close
            else f"{best['system']} is the best, by more than chance.",
        ]
    elif others:
        lines += [
            "",
            "Differences are from the first row. There is too little text to tell them from chance.",
        ]
    return "\n".join(lines) + "\n"


def _scored_words(path: Path) -> pd.DataFrame:
    from crowdtext.emphasis import read_semeval

    words = read_semeval(path)
    if "emphasis" not in words:
        raise InputError(f"{path}: has no tags or scores. Give a file with a third column.")
    # Ids need not be unique, so repeats are paired in the order in which they come.
    return words.assign(repeat=words.groupby("id").cumcount()).set_index(["id", "repeat"])


def _score_emphasis(gold_path: Path, predictions_path: Path) -> str:
    from crowdtext.emphasis.metrics import match, match_by_sentence

    gold = _scored_words(gold_path)
    predicted = _scored_words(predictions_path).reindex(gold.index)
    if "tags" in predicted and "tags" not in gold:
        raise InputError(
            f"{predictions_path}: has tags, and {gold_path} has scores. Give the gold file first."
        )
    wrong = gold[gold["word"] != predicted["word"]]
    if len(wrong):
        raise InputError(
            f"{predictions_path}: has no score for {wrong['word'].iloc[0]!r}, id {wrong.index[0][0]}. "
            f"Predict the words of {gold_path}."
        )
    by_size = match_by_sentence(gold, predicted["emphasis"]).mean().dropna()
    if by_size.empty:
        raise InputError(f"{gold_path}: every sentence is one word long. Match needs two words or more.")
    lines = [f"Match_{size} {value:.4f}\n" for size, value in by_size.items()]
    return "".join(lines) + f"Match {match(gold, predicted['emphasis']):.4f}\n"
