"""`crowdtext emphasize`."""

from argparse import Namespace

import pandas as pd

from crowdtext.emphasis import EmphasisModel, Word, read_semeval
from crowdtext.emphasis.rendering import Line, to_html, to_json, to_markdown
from crowdtext.emphasis.semeval import format_semeval, looks_like_semeval, sentences_of
from crowdtext.errors import InputError
from crowdtext.files import read_text

RENDERERS = {"json": to_json, "markdown": to_markdown, "html": to_html}
FORMAT_BY_ENDING = {".json": "json", ".md": "markdown", ".html": "html", ".tsv": "semeval"}


def run(options: Namespace) -> str:
    text = read_text(options.input) if options.input else options.text
    if not text.strip():
        raise InputError(f"{options.input or 'TEXT'}: is empty. Give some words to emphasise.")
    if options.model is None:
        raise InputError(
            "emphasize needs --model DIR. Notebook 02 saves a model in "
            "runs/<profile>/02_emphasis_training/model."
        )
    words = read_semeval(options.input) if options.input and looks_like_semeval(text) else None
    model = EmphasisModel.load(options.model)
    wanted = options.format or (options.output and FORMAT_BY_ENDING.get(options.output.suffix.lower()))

    if words is not None:
        words["emphasis"] = model.predict(sentences_of(words))
        return RENDERERS[wanted](_as_lines(words)) if wanted in RENDERERS else format_semeval(words)
    texts = text.removesuffix("\n").split("\n")
    lines = list(zip(texts, model.emphasize(texts), strict=True))
    return format_semeval(_as_table(lines)) if wanted == "semeval" else RENDERERS[wanted or "markdown"](lines)


def _as_lines(words: pd.DataFrame) -> list[Line]:
    lines = []
    for _, sentence in words.groupby("sentence"):
        scored, start = [], 0
        for word, score in zip(sentence["word"], sentence["emphasis"], strict=True):
            scored.append(Word(word, start, start + len(word), score))
            start += len(word) + 1
        lines.append((" ".join(sentence["word"]), scored))
    return lines


def _as_table(lines: list[Line]) -> pd.DataFrame:
    return pd.DataFrame(
        {"sentence": number, "id": f"T_{number}_{position}", "word": word.word, "emphasis": word.score}
        for number, (_, words) in enumerate(lines)
        for position, word in enumerate(words)
    )
