"""Telling the user when plain words can't say what the workers typed."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import regex

from crowdtext.runtime.texts import matches
from crowdtext.text.normalising import DASHES, lower, split_words
from crowdtext.text.tokens import figures_in

_SIGN = regex.compile(r"[\p{S}%#]|\d[^\w\s]|[^\w\s]\d|-(?!\w)")
_BEYOND_WORDS = r"""[^A-Za-z\s,.;:!?'"]"""

logger = logging.getLogger(__name__)


def warn_of_lost_figures(
    tasks: "pd.Series[Any]",
    typed: "pd.Series[str]",
    texts: Mapping[Any, str],
    normalise: Callable[[str], str],
) -> None:
    """Warn if a typed number is in the plain `texts` in another form, or a symbol that most typed is gone."""
    is_suspect = matches(typed, _BEYOND_WORDS)
    is_suspect[is_suspect] = [bool(_SIGN.search(text)) for text in typed[is_suspect].tolist()]
    suspects = zip(tasks[is_suspect].tolist(), typed[is_suspect].tolist(), strict=True)
    typists = Counter((task, form) for task, text in suspects for form in dict.fromkeys(figures_in(text)))
    answers = tasks[tasks.isin(tasks[is_suspect])].value_counts().to_dict()
    changed: dict[Any, tuple[str, str]] = {}
    for (task, form), count in typists.items():
        plain = normalise(form)
        is_written = plain and f" {plain} " in f" {' '.join(split_words(texts.get(task, '')))} "
        if plain != lower(form).translate(DASHES) and (
            is_written or (not plain and 2 * count > answers[task])
        ):
            changed.setdefault(task, (form, plain))
    if changed:
        task, (form, plain) = next(iter(changed.items()))
        logger.warning(
            f"Normalising changed a number or symbol in {len(changed)} task(s): in {task!r}, {form!r} became "
            f"{plain!r}. To keep text as it was typed, use crowdtext merge."
        )
