"""The `crowdtext` command. Each subcommand's module is imported only when it runs, so `--help` is quick."""

import argparse
import logging
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.files import write_text


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="crowdtext", description="Learn from noisy crowd labels on text.")
    parser.add_argument("--version", action="version", version=version("crowdtext"))
    parser.set_defaults(output=None)
    commands = parser.add_subparsers(dest="command", required=True)

    aggregate = commands.add_parser("aggregate", help="merge each task's transcriptions into one")
    aggregate.add_argument("file", type=Path, help="a table with task, text and, optionally, worker")
    aggregate.add_argument(
        "--method",
        choices=["fast", "best", "bart", "rover", "hrrasa", "majority", "random"],
        help="default: fast, or bart if --model is given",
    )
    aggregate.add_argument("--model", type=Path, metavar="DIR", help="a model that notebook 05 saved")
    aggregate.add_argument(
        "--skills", type=Path, metavar="FILE", help="write the workers' skills here, as CSV"
    )
    aggregate.add_argument("--spelling", choices=["american"], help="respell British words")
    aggregate.add_argument("--keep-case", action="store_true", help="keep the workers' capitals")

    emphasize = commands.add_parser("emphasize", help="choose the words to emphasise")
    source = emphasize.add_mutually_exclusive_group(required=True)
    source.add_argument("text", nargs="?", help="the text itself")
    source.add_argument("--input", type=Path, metavar="FILE", help="one text a line, or a SemEval file")
    emphasize.add_argument(
        "--format",
        choices=["terminal", "semeval", "json", "markdown", "html"],
        help="default: by the ending of -o, semeval for a SemEval file, terminal on one, else markdown",
    )
    marks = emphasize.add_mutually_exclusive_group()
    marks.add_argument("--top", type=int, metavar="N", help="mark the N highest words of each line")
    marks.add_argument("--threshold", type=float, metavar="SCORE", help="mark words with this score or more")
    emphasize.add_argument(
        "--model", type=Path, metavar="DIR", help="a model from notebook 02 or 07; default: the shipped one"
    )

    for command in (aggregate, emphasize):
        command.add_argument("-o", "--output", type=Path, metavar="OUT", help="default: standard output")

    score = commands.add_parser("score", help="score predictions against the truth")
    score.add_argument("metric", choices=["awacc", "wer", "match"])
    score.add_argument("gold", type=Path, help="a table with task and text, or a SemEval file for match")
    score.add_argument("predictions", type=Path, help="a file of the same kind")
    return parser


def _check_output(options: argparse.Namespace, option: str) -> None:
    """Before the work starts, which may take long."""
    output: Path | None = vars(options).get(option)
    if output is None:
        return
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"{output}: can't write here. Give a file name in a folder that exists.")
    sources = [vars(options).get(name) for name in ("file", "input")]
    if any(source and source.resolve() == output.resolve() for source in sources):
        raise InputError(f"{output}: is the input file too. Choose another name for the output.")
    if option != "output" and options.output and options.output.resolve() == output.resolve():
        raise InputError(f"{output}: is given for both -o and --{option}. Choose two names.")


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    logging.basicConfig(format="crowdtext: %(message)s")
    try:
        _check_output(options, "output")
        _check_output(options, "skills")
        result: str = import_module(f"crowdtext.cli.{options.command}").run(options)
        if options.output:
            write_text(options.output, result)
        else:
            sys.stdout.buffer.write(result.encode())  # UTF-8 like the files, whatever the locale.
            sys.stdout.flush()
    except BrokenPipeError:
        return 141
    except InputError as error:
        print(f"crowdtext: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
