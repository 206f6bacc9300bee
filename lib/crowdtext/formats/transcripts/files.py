"""Which reader or writer a transcript's ending calls for."""

import json
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.ctm import ctm_lines, read_ctm
from crowdtext.formats.transcripts.nemo import read_manifest
from crowdtext.formats.transcripts.nlp import read_nlp
from crowdtext.formats.transcripts.subtitles import format_subtitles, read_subtitles
from crowdtext.formats.transcripts.transcript import Transcript
from crowdtext.formats.transcripts.trn import read_trn
from crowdtext.formats.transcripts.whisper import read_whisper

TIMED_ENDINGS = (".ctm", ".srt", ".vtt")


def _read_txt(_: Path, content: str) -> list[Transcript]:
    return [Transcript("", content.strip())]


def _read_json(path: Path, content: str) -> list[Transcript]:
    records, decoder, at = [], json.JSONDecoder(), len(content) - len(content.lstrip())
    while at < len(content):
        try:
            value, at = decoder.raw_decode(content, at)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno}: is not valid JSON ({error.msg}).") from None
        records += value if isinstance(value, list) else [value]
        while content[at : at + 1].isspace():
            at += 1
    if len(records) == 1 and isinstance(records[0], dict) and "audio_filepath" not in records[0]:
        return [read_whisper(path, records[0])]
    return read_manifest(path, records)


# Those with the finest times come first.
READERS: dict[str, Callable[[Path, str], list[Transcript]]] = {
    ".ctm": read_ctm,
    ".json": _read_json,
    ".jsonl": _read_json,
    ".nlp": read_nlp,
    ".vtt": read_subtitles,
    ".srt": read_subtitles,
    ".trn": read_trn,
    ".txt": _read_txt,
}


def check_timed(answers: pd.DataFrame, ending: str) -> None:
    """Raise InputError unless these answers can give a file with this ending. It needs no merging."""
    kind, tasks = ending[1:].upper(), answers["task"].unique()
    if "times" not in answers:
        raise InputError(
            f"{kind} needs times, and the inputs have none. Write a table such as .csv, or give a "
            "recogniser's CTM, SRT, VTT or Whisper JSON."
        )
    has_times, has_text = answers["times"].map(len) > 0, answers["text"].str.contains(r"\w")
    if untimed := set(answers["task"][has_text]) - set(answers["task"][has_times]):
        raise InputError(
            f"{kind} needs times, and no system has any for {min(untimed)!r}. Write .csv instead."
        )
    if ending != ".ctm" and len(tasks) > 1:
        raise InputError(
            f"An {kind} file holds one recording, and there are {len(tasks)}. Write .ctm, or give each "
            "system's file of one recording."
        )


def format_timed(texts: "pd.Series[str]", words: pd.DataFrame, answers: pd.DataFrame, ending: str) -> str:
    """The content of a CTM, SRT or VTT file.

    Args:
        texts: The merged texts by task, for subtitles.
        words: Their `task`, `word` and `confidence`, for CTM.
        answers: From `read_systems`, with `times`.
        ending: ".ctm", ".srt" or ".vtt".

    >>> from crowdtext.formats.transcripts.transcript import Cue
    >>> answers = pd.DataFrame({"task": ["call"], "text": ["Hello."], "times": [(Cue("Hello.", 1, 1.5),)]})
    >>> words = pd.DataFrame({"task": ["call"], "word": ["Hello"], "confidence": [1.0]})
    >>> format_timed(pd.Series({"call": "Hello."}), words, answers, ".srt").splitlines()
    ['1', '00:00:01,000 --> 00:00:01,500', 'Hello.', '']
    """
    check_timed(answers, ending)
    if ending == ".ctm":
        return "".join(ctm_lines(words, answers))
    return format_subtitles(texts.iloc[0], answers["times"].tolist(), ending)
