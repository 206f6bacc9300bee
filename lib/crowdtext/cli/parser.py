"""The commands and their options."""

import argparse
from pathlib import Path
from typing import Any

from crowdtext import __version__
from crowdtext.defaults import RECOGNISER, REVIEW_BELOW

Parser = argparse.ArgumentParser
TRANSCRIPTIONS = "a table of answers, or an export from Toloka, MTurk, Label Studio, Prodigy or Zooniverse"
BATCHES = (
    "tables of answers, crowd platforms' exports, or one file or folder for each speech recogniser or "
    "OCR engine; - is standard input"
)
TABLES = ".csv, .tsv, .xlsx, .jsonl or .parquet"
SPANS = "a SemEval file, or an export from Label Studio, doccano or Prodigy"
GOLD = "true texts, as a table with task and text; default: those in the export"
OUR_METHODS = ["fast", "best", "best-small", "vote"]


def build_parser() -> Parser:
    parser = Parser(prog="crowdtext", description="Learn from noisy crowd labels on text.")
    parser.add_argument("--version", action="version", version=__version__)
    parser.set_defaults(output=None)
    commands = parser.add_subparsers(dest="command", required=True)
    for add in (_add_merge, _add_aggregate, _add_emphasize, _add_report, _add_train, _add_score):
        add(commands)
    return parser


def _add_output(command: Parser, what: str = "default: standard output") -> None:
    command.add_argument("-o", "--output", type=Path, metavar="OUT", help=what)


def _add_corrections(group: Any) -> None:
    group.add_argument(
        "--corrections", type=Path, metavar="FILE", help="final texts, as a table with task and text"
    )


def _add_exclude(group: Any) -> None:
    group.add_argument("--exclude", type=Path, metavar="FILE", help="workers to leave out, one id a line")


def _add_audio(command: Parser) -> None:
    group = command.add_argument_group("with the recordings")
    group.add_argument(
        "--audio",
        type=Path,
        metavar="DIR",
        help="sound files, such as WAV, FLAC or MP3, named after the tasks",
    )
    group.add_argument("--recogniser", metavar="NAME", help=f"a Whisper model; default: {RECOGNISER}")


def _add_columns(group: Any) -> None:
    group.add_argument(
        "--text-column",
        action="append",
        metavar="NAME",
        help="what holds the text; repeat it for a table with one column a worker",
    )
    group.add_argument("--task-column", metavar="NAME", help="what names the recording")
    group.add_argument("--worker-column", metavar="NAME", help="what names the worker")


def _add_export(
    command: Parser, what: str, *, transcriptions: bool, spans: bool, several: bool = False
) -> None:
    count, name = ("+", "FILE_OR_FOLDER") if several else (1, "file")
    command.add_argument("files", type=Path, nargs=count, metavar=name, help=what)
    group = command.add_argument_group("where the export is ambiguous")
    if transcriptions:
        _add_columns(group)
    else:
        group.add_argument("--text-column", action="append", metavar="NAME", help="what holds the text")
    if transcriptions and spans:
        group.add_argument(
            "--label-column",
            metavar="NAME",
            help="the labels to vote on; default: Label Studio's choices, or a column called label",
        )
    if spans:
        group.add_argument(
            "--offsets",
            choices=["utf-16", "code-points", "graphemes"],
            help="what doccano's offsets count; default: the unit in which the spans cover whole words",
        )
        group.add_argument(
            "--unmarked",
            choices=["unseen", "seen"],
            default="unseen",
            help="what a doccano text with no marks is; default: unseen",
        )


def _add_merge(commands: Any) -> None:
    merge = commands.add_parser(
        "merge", help="merge each task's transcriptions, labels or marked spans into one"
    )
    _add_export(merge, BATCHES, transcriptions=True, spans=True, several=True)
    merge.add_argument("--method", choices=OUR_METHODS, default="fast", help="default: fast")
    merge.add_argument("--model", type=Path, metavar="DIR", help="from crowdtext train aggregation")
    merge.add_argument("--scheduler", metavar="ADDRESS", help="merge on this Dask scheduler's workers")
    _add_output(
        merge,
        f"{TABLES}; from recognisers also .vtt, .srt, .txt, .ctm, .stm or .json (SegLST); "
        "from marked spans also .conll; default: CSV on standard output, or JSON lines for spans",
    )
    _add_audio(merge)
    group = merge.add_argument_group("with a review (see crowdtext report)")
    _add_corrections(group)
    _add_exclude(group)
    group.add_argument(
        "--workers", type=Path, metavar="FILE", help="write each worker's reliability and flags here"
    )


def _add_aggregate(commands: Any) -> None:
    aggregate = commands.add_parser("aggregate", help="merge them into plain lower-case words, by any method")
    _add_export(aggregate, BATCHES, transcriptions=True, spans=False, several=True)
    aggregate.add_argument(
        "--method",
        choices=[*OUR_METHODS, "bart", "rover", "hrrasa", "majority", "random"],
        help="default: fast, or the method that --model is for",
    )
    aggregate.add_argument("--model", type=Path, metavar="DIR", help="from crowdtext train or notebook 05")
    aggregate.add_argument("--skills", type=Path, metavar="FILE", help="write the workers' skills here")
    aggregate.add_argument("--spelling", choices=["american"], help="respell British words")
    aggregate.add_argument("--keep-case", action="store_true", help="keep the workers' capitals")
    aggregate.add_argument("--scheduler", metavar="ADDRESS", help="merge on this Dask scheduler's workers")
    _add_output(aggregate, f"{TABLES}; any other ending, and standard output, get CSV")
    _add_audio(aggregate)
    aggregate.set_defaults(corrections=None, exclude=None)


def _add_emphasize(commands: Any) -> None:
    emphasize = commands.add_parser("emphasize", help="choose the words to emphasise")
    source = emphasize.add_mutually_exclusive_group(required=True)
    source.add_argument("text", nargs="?", help="the text itself")
    source.add_argument(
        "--input", type=Path, metavar="FILE", help="one text a line, Markdown, or a SemEval file"
    )
    emphasize.add_argument(
        "--format",
        choices=["terminal", "semeval", "json", "markdown", "html"],
        help="default: by the ending of -o, semeval for a SemEval file, terminal on one, else markdown",
    )
    marks = emphasize.add_mutually_exclusive_group()
    marks.add_argument(
        "--top",
        type=int,
        metavar="N",
        help="mark the N highest words of each line; default: one or two phrases",
    )
    marks.add_argument("--threshold", type=float, metavar="SCORE", help="mark words with this score or more")
    emphasize.add_argument(
        "--model",
        type=Path,
        metavar="DIR",
        help="from crowdtext train or a notebook; default: the shipped one",
    )
    _add_output(emphasize)


def _add_report(commands: Any) -> None:
    report = commands.add_parser("report", help="write a page in which to review the texts and the workers")
    _add_export(
        report,
        "transcriptions, labels or marked spans, as for merge",
        transcriptions=True,
        spans=True,
        several=True,
    )
    report.add_argument("--method", choices=OUR_METHODS, help="default: fast")
    _add_exclude(report)
    _add_output(report)
    _add_audio(report)
    group = report.add_argument_group("for transcriptions")
    group.add_argument("--gold", type=Path, metavar="FILE", help=GOLD)
    _add_corrections(group)
    group.add_argument("--model", type=Path, metavar="DIR", help="from crowdtext train aggregation")
    group.add_argument(
        "--review-below",
        type=float,
        default=REVIEW_BELOW,
        metavar="P",
        help="queue tasks less sure than this; default: %(default)s",
    )


def _add_train(commands: Any) -> None:
    train = commands.add_parser("train", help="tune a shipped model on your own labels")
    tasks = train.add_subparsers(dest="task", required=True)
    aggregation = tasks.add_parser("aggregation", help="from transcriptions and some true texts")
    _add_export(aggregation, TRANSCRIPTIONS, transcriptions=True, spans=False)
    aggregation.add_argument("--gold", type=Path, metavar="FILE", help=GOLD)

    emphasis = tasks.add_parser("emphasis", help="from marked spans")
    _add_export(emphasis, SPANS, transcriptions=False, spans=True)
    emphasis.add_argument("--epochs", type=int, default=3, metavar="N", help="default: 3")
    emphasis.add_argument("--encoder", metavar="NAME", help="start from this encoder, not the shipped model")
    emphasis.add_argument(
        "--crowd-layer", action="store_true", help="learn each annotator's tags, not their shares"
    )
    emphasis.add_argument(
        "--sigma", type=_sigma, help="the crowd layer's initial noise, or paper for 1 - kappa; default: 0"
    )
    for task in (aggregation, emphasis):
        task.add_argument(
            "-o", "--output", dest="folder", type=Path, required=True, metavar="DIR", help="for the model"
        )


def _sigma(text: str) -> float | str:
    try:
        return text if text == "paper" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"is {text!r}: give a number from 0 up, or paper") from None


def _add_score(commands: Any) -> None:
    score = commands.add_parser("score", help="score predictions against the truth, and compare systems")
    score.add_argument(
        "metric",
        choices=["awacc", "wer", "pooled-wer", "cer", "accuracy", "match"],
        help="awacc and wer are means over the tasks; pooled-wer and cer count all errors together; "
        "accuracy is for labels, and match for emphasis",
    )
    score.add_argument(
        "gold",
        type=Path,
        metavar="TRUTH",
        help="a table with task and text, a transcript such as .txt, .trn or .stm, or a folder of those; "
        "for match, a SemEval file",
    )
    score.add_argument(
        "files",
        type=Path,
        nargs="+",
        metavar="PREDICTIONS",
        help="any texts or labels that merge reads or writes; several systems are compared in one table",
    )
    _add_output(score, f"write the scores as a table: {TABLES}")
    group = score.add_argument_group("how texts are compared")
    forms = group.add_mutually_exclusive_group()
    forms.add_argument(
        "--normaliser",
        choices=["plain", "whisper", "folded", "lower", "spaces"],
        help="plain (default): lower-case words, with apostrophes and numbers whole; whisper: Whisper's "
        "English normaliser, in which 40 is forty; folded: lower case, with no punctuation or symbols; "
        "lower: only lower case; spaces: as typed, with each run of white space as one space",
    )
    forms.add_argument("--as-typed", action="store_true", help="count case and punctuation as errors")
    group.add_argument(
        "--sclite",
        action="store_true",
        help="align words as sclite -D does; the default for STM, and for TRN with alternations",
    )
    group = score.add_argument_group("where a table is ambiguous")
    _add_columns(group)
    group.add_argument(
        "--label-column", metavar="NAME", help="for accuracy, what holds the labels; default: label"
    )
