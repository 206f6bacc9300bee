"""`crowdtext emphasize`."""

import re
import sys
from argparse import Namespace

import pandas as pd

from crowdtext.emphasis import EmphasisModel, Word, read_semeval
from crowdtext.emphasis.marking import Marking
from crowdtext.emphasis.model import SHIPPED
from crowdtext.emphasis.readers.semeval import format_semeval, looks_like_semeval, sentences_of
from crowdtext.emphasis.rendering import ScoredText, to_html, to_json, to_markdown, to_terminal
from crowdtext.errors import InputError
from crowdtext.runtime.files import read_text

RENDERERS = {"terminal": to_terminal, "json": to_json, "markdown": to_markdown, "html": to_html}
FORMAT_BY_ENDING = {".json": "json", ".md": "markdown", ".html": "html", ".tsv": "semeval"}


def run(options: Namespace) -> str:
    text = read_text(options.input) if options.input else options.text
    if not text.strip():
        raise InputError(f"{options.input or 'TEXT'}: is empty. Give some words to emphasise.")
    if re.search(r"[\ud800-\udfff]", text):  # How Python passes on an argument's undecodable bytes.
        raise InputError("TEXT: is not UTF-8. Set your terminal to UTF-8, or give a file with --input.")
    words = read_semeval(options.input) if options.input and looks_like_semeval(text) else None
    marking, wanted = Marking(options.top, options.threshold), _choose_format(options, words is not None)
    if wanted == "semeval" and marking != Marking():
        raise InputError("The SemEval format has scores, and marks nothing. Choose another --format.")
    model = EmphasisModel.load(options.model or SHIPPED)

    if words is not None:
        words["emphasis"] = model.predict(sentences_of(words))
        return format_semeval(words) if wanted == "semeval" else RENDERERS[wanted](_as_lines(words), marking)
    lines = model.emphasize(text.removesuffix("\n").split("\n"))
    return format_semeval(_as_table(lines)) if wanted == "semeval" else RENDERERS[wanted](lines, marking)


def _choose_format(options: Namespace, is_semeval: bool) -> str:
    if named := options.format or (options.output and FORMAT_BY_ENDING.get(options.output.suffix.lower())):
        return str(named)
    if is_semeval:
        return "semeval"
    return "terminal" if options.output is None and sys.stdout.isatty() else "markdown"


def _as_lines(words: pd.DataFrame) -> list[ScoredText]:
    lines = []
    for _, sentence in words.groupby("sentence"):
        scored, start = [], 0
        for word, score in zip(sentence["word"], sentence["emphasis"], strict=True):
            scored.append(Word(word, start, start + len(word), score))
            start += len(word) + 1
        lines.append(ScoredText(scored, " ".join(sentence["word"])))
    return lines


def _as_table(lines: list[ScoredText]) -> pd.DataFrame:
    return pd.DataFrame(
        {"sentence": number, "id": f"T_{number}_{position}", "word": word.word, "emphasis": word.score}
        for number, words in enumerate(lines)
        for position, word in enumerate(words)
    )
