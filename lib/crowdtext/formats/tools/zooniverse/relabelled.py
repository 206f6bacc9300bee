"""A Zooniverse question keeps its key, such as T0, when a project rewords it. It is still one field."""

import logging

import pandas as pd
from rapidfuzz import fuzz

from crowdtext.formats.answers.pooling import are_unalike

logger = logging.getLogger(__name__)


def one_name_a_question(answers: pd.DataFrame, source: object) -> pd.DataFrame:
    """The fields of one `workflow` and `key` take the label of the oldest `version`."""
    if "key" not in answers or "field" not in answers:
        return answers
    names = answers[answers["key"] != ""].sort_values("version", kind="stable")
    names = names[["workflow", "key", "field"]].drop_duplicates()
    # A label that has moved to another key tells its question better than the keys do.
    names = names[~names.duplicated(["workflow", "field"], keep=False)]
    names = names[names.duplicated(["workflow", "key"], keep=False)]
    answers = answers.copy()
    for (workflow, key), labels in names.groupby(["workflow", "key"], sort=False)["field"]:
        is_own, kept = (answers["workflow"] == workflow) & (answers["key"] == key), [labels.iloc[0]]
        for label in labels.iloc[1:]:
            own = answers[is_own]
            same = next((each for each in kept if _ask_the_same(own, each, label)), None)
            if same is None:
                kept.append(label)
                continue
            logger.warning(
                f"{source}: {key} has the labels {same!r} and {label!r}, and is read as one field."
            )
            answers.loc[is_own & (answers["field"] == label), "field"] = same
    return answers


def _ask_the_same(answers: pd.DataFrame, label: str, other: str) -> bool:
    """A key may also be used again for a new question, which shows in the answers."""
    return fuzz.ratio(label, other) > 90 or not are_unalike(
        answers[answers["field"] == label], answers[answers["field"] == other]
    )
