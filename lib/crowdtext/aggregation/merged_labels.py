"""`merge` for labels."""

from collections.abc import Collection
from functools import cached_property

import pandas as pd

from crowdtext.aggregation.review.workers import flagged, with_assignments, without_workers
from crowdtext.errors import InputError
from crowdtext.formats.answers.batches import Export
from crowdtext.formats.answers.fields import by_field, joined_fields
from crowdtext.formats.answers.labels import IS_LABEL
from crowdtext.formats.answers.task_columns import with_task_columns
from crowdtext.formats.tables.ordering import in_natural_order
from crowdtext.merging.answers import as_text, clean_answers
from crowdtext.merging.labels import chosen_labels

FEWEST_TO_FLAG = 10


def are_labels(export: Export) -> bool:
    if IS_LABEL not in export.answers:
        return False
    if (export.answers[IS_LABEL] == "").any():
        raise InputError(
            "Some of the files hold labels, and some may not. Name their column with --label-column."
        )
    return True


class MergedLabels:
    """Of an `export` whose texts are labels. An empty one is no vote.

    Attributes:
        votes: Those that count, as `task`, `worker`, `label` and whether the worker is `named`.
        tasks: By `task`, or by each of its fields: `label`, `confidence`, `answers` and `agreeing`.
    """

    def __init__(self, export: Export, excluded: Collection[str] = (), *, by_heads: bool = False) -> None:
        self.export, self._excluded = export, excluded
        answers = by_field(without_workers(export.answers, excluded))
        self.votes = clean_answers(answers, normaliser=str.strip).rename(columns={"text": "label"})
        if self.votes.empty:
            raise InputError("Nobody chose a label. Check --label-column.")
        self.tasks = chosen_labels(self.votes, by_heads=by_heads).reindex(answers["task"].unique())
        self.tasks = self.tasks.fillna({"label": ""}).fillna(0).astype({"answers": int, "agreeing": int})

    @cached_property
    def table(self) -> pd.DataFrame:
        """That of `merge`."""
        table = joined_fields(self.tasks.reset_index().rename(columns={"label": "text"}), self.export.answers)
        table = table.rename(columns={"label": "label (field)", "text": "label"})
        return in_natural_order(with_task_columns(table, self.export.task_columns), "task")

    def workers(self) -> pd.DataFrame:
        """As `worker_table`. `reliability` is how often their label is the true or merged one."""
        answers, votes = by_field(self.export.answers), self.votes[self.votes["named"]]
        answers = answers[as_text(answers["worker"]) != ""]
        is_empty = as_text(answers["text"]).str.strip() == ""
        table = pd.DataFrame({"answers": ~is_empty, "empty": is_empty}).groupby(answers["worker"]).sum()
        truths = votes["task"].map(self.export.truths.to_dict()).astype(object)
        merged = votes["task"].map(self.tasks["label"][self.tasks["answers"] > 1].to_dict()).astype(object)
        for name, right in (("reliability", truths.where(truths.notna(), merged)), ("accuracy", truths)):
            table[name] = (votes["label"] == right)[right.notna()].groupby(votes["worker"]).mean()
        table["accuracy"] *= 100
        # Whoever ignores the task still matches as often as two labels drawn at random do.
        margin = table["reliability"] - (self.votes["label"].value_counts(normalize=True) ** 2).sum()
        table = flagged(
            table, self._excluded, margin[table["answers"] >= FEWEST_TO_FLAG], "close to guessing"
        )
        return with_assignments(table, answers).reset_index()
