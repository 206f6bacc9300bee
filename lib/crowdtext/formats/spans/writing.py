"""A table of texts and their `spans`, in the format that a file's ending names."""

import json
from collections.abc import Sequence

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.spans.spans import MarkedText
from crowdtext.formats.spans.words import words_of_texts

SPAN_COLUMNS = ["task", "start", "end", "label", "confidence", "span"]


def format_json_lines(table: pd.DataFrame) -> str:
    lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in table.to_dict("records"))
    # JSON allows these in a string, but many readers take them for the ends of lines.
    return lines.translate({point: f"\\u{point:04x}" for point in (0x85, 0x2028, 0x2029)})


def one_span_a_row(table: pd.DataFrame) -> pd.DataFrame:
    """With its own text as `span`."""
    rows = [
        {"task": task, **span, "span": text[span["start"] : span["end"]]}
        for task, text, spans in zip(table["task"], table["text"], table["spans"], strict=True)
        for span in spans
    ]
    return pd.DataFrame(rows, columns=SPAN_COLUMNS)


def format_conll(table: pd.DataFrame, texts: Sequence[MarkedText]) -> str:
    """A word, a space and its IOB2 tag on each line, and a blank line after each text."""
    labels = {span["label"] for spans in table["spans"] for span in spans}
    endings = {label: "-" + "_".join(label.split()) if label.strip() else "" for label in labels}
    if len(set(endings.values())) < len(labels):
        raise InputError("two labels differ only in their spaces, which a tag can't hold. Write .jsonl.")
    lines = []
    for text, words, spans in zip(texts, words_of_texts(texts), table["spans"], strict=True):
        tags = ["O"] * len(words.words)
        for span in spans:
            for place, word in enumerate(words.touched_by((span["start"], span["end"]))):
                if tags[word] != "O":
                    raise InputError(
                        f"holds one tag a word, but in task {text.task!r} the annotators agree on spans that "
                        f"overlap at {words.words[word][:40]!r}. Write .jsonl."
                    )
                tags[word] = ("I" if place else "B") + endings[span["label"]]
        typed = (text.text[start:end] for start, end in zip(words.starts, words.ends, strict=True))
        lines += [*(f"{word} {tag}\n" for word, tag in zip(typed, tags, strict=True)), "\n" * bool(tags)]
    return "".join(lines)
