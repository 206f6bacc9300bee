"""`crowdtext emphasize`."""

import logging
import re
import sys
from argparse import Namespace

import pandas as pd

from crowdtext.emphasis import EmphasisModel, Word, read_semeval
from crowdtext.emphasis.marks.layout import markdown_layouts, text_layout
from crowdtext.emphasis.marks.markdown import from_markdown, from_plain_text
from crowdtext.emphasis.marks.marking import Marking
from crowdtext.emphasis.model import SHIPPED, vocabulary_of
from crowdtext.emphasis.rendering import ScoredText, to_html, to_json, to_terminal
from crowdtext.errors import InputError
from crowdtext.formats.spans.semeval import format_semeval, looks_like_semeval, sentences_of
from crowdtext.runtime.files import ending_of, read_text

RENDERERS = {"terminal": to_terminal, "json": to_json, "markdown": from_plain_text, "html": to_html}
FORMAT_BY_ENDING = {".json": "json", ".md": "markdown", ".html": "html", ".tsv": "semeval"}
MARKDOWN_ENDINGS = (".md", ".markdown")
LINES_NAMED = 5

logger = logging.getLogger(__name__)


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
        if wanted == "semeval":
            return format_semeval(words)
        lines = _as_lines(words)
    else:
        if options.input and wanted == "markdown":  # Windows line ends come back as they went in.
            text = re.sub(r"\r(?!\n)", "\n", read_text(options.input, verbatim=True))
        lines = model.emphasize(text.removesuffix("\n").split("\n"))
        if wanted == "semeval":
            return format_semeval(_as_table(lines))

    is_markdown = bool(words is None and options.input and ending_of(options.input) in MARKDOWN_ENDINGS)
    texts, vocabulary = [line.text for line in lines], vocabulary_of(model)
    layouts = markdown_layouts(texts) if is_markdown else map(text_layout, texts)
    marked = [marking.mark(*each, vocabulary) for each in zip(texts, lines, layouts, strict=True)]
    if unread := [number for number, line in enumerate(marked, 1) if not line.is_readable]:
        _say_unread(options.input or "TEXT", "line" if words is None else "sentence", unread)
    return from_markdown(marked) if is_markdown and wanted == "markdown" else RENDERERS[wanted](marked)


def _say_unread(source: object, noun: str, numbers: list[int]) -> None:
    named = ", ".join(map(str, numbers[:LINES_NAMED]))
    if len(numbers) > LINES_NAMED:
        named += f" and {len(numbers) - LINES_NAMED} more"
    logger.warning(
        f"{source}: left {noun}{'s' * (len(numbers) > 1)} {named} unmarked: the model can't read the script. "
        "Give --model one from crowdtext train emphasis --encoder FacebookAI/xlm-roberta-base."
    )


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
