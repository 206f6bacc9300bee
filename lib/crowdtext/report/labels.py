"""Which labels a crowd chose, who stands apart, and which tasks are in doubt."""

from collections.abc import Iterator
from typing import ClassVar

from crowdtext.aggregation.merged_labels import MergedLabels
from crowdtext.formats.answers.fields import SEPARATOR
from crowdtext.report.page import Report

MOST_TASKS, MOST_SHOWN = 1000, 300


class LabelReport(Report):
    template = "labels.html"
    titles: ClassVar = {"summary": "Labels", "workers": "Workers", "tasks": "Tasks"}

    def __init__(self, merged: MergedLabels, review_below: float) -> None:
        self.merged, self.review_below = merged, review_below
        self.workers = merged.workers() if merged.votes["named"].any() else None
        self.labels = merged.votes["label"].value_counts().to_frame("votes")
        self.labels["tasks"] = merged.tasks["label"].value_counts().reindex(self.labels.index, fill_value=0)
        self.least_sure = merged.tasks.sort_values("confidence", kind="stable").head(MOST_TASKS)

    def tasks(self) -> Iterator[tuple[object, list[str], str, float, dict[object, str]]]:
        """Each one's id, what its own columns hold, its label and confidence, and who chose each label."""
        votes, own = self.merged.votes, self.merged.export.task_columns
        votes = votes[votes["task"].isin(self.least_sure.index)].astype({"worker": str})
        voters: dict[object, dict[object, str]] = {}
        for (task, label), names in votes.groupby(["task", "label"])["worker"]:
            voters.setdefault(task, {})[label] = ", ".join(names)
        for task, label, confidence in self.least_sure[["label", "confidence"]].itertuples():
            whole = str(task).partition(SEPARATOR)[0]
            shown = [str(cell)[:MOST_SHOWN] for cell in own.loc[whole]] if whole in own.index else []
            yield task, shown, label, confidence, voters.get(task, {})
