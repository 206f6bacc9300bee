"""Which writer an output's ending calls for, and what it needs of the inputs."""

import pandas as pd

from crowdtext.errors import InputError
from crowdtext.formats.transcripts.ctm import ctm_lines
from crowdtext.formats.transcripts.subtitles import format_subtitles

TIMED_ENDINGS = (".ctm", ".srt", ".vtt")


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
