"""The one run behind `merge`, `aggregate` and `report`. What can fail quickly does so first."""

from argparse import Namespace
from typing import Any

from crowdtext.aggregation.fast import ear_for
from crowdtext.aggregation.merged_labels import MergedLabels, are_labels
from crowdtext.aggregation.merged_spans import MergedSpans
from crowdtext.aggregation.merged_table import Merged, merge_choices, merge_export, read_any
from crowdtext.cli.inputs import about, columns, review, transcriptions
from crowdtext.formats.answers.batches import Export
from crowdtext.formats.spans.spans import MarkedText
from crowdtext.merging.weights import KIND
from crowdtext.runtime.jobs.cluster import connected
from crowdtext.runtime.models.saved_model import kind_of
from crowdtext.text.english import start_loading_english


def settings_of(options: Namespace) -> dict[str, Any]:
    """Those of `Fast` that the options give."""
    names = ("model", "scheduler", "audio", "recogniser", "keep_case", "spelling")
    return {name: given for name in names if (given := vars(options).get(name))}


class Run:
    """The files are `read` at once, so that a command can refuse what it couldn't deliver."""

    def __init__(self, options: Namespace, as_typed: bool = True) -> None:
        self._files, self.method = options.files, options.method or "fast"
        self.settings: dict[str, Any] = settings_of(options) | {"as_typed": as_typed}
        # A wrong folder, model or address fails here, where the answers aren't blamed.
        if options.model:
            kind_of(options.model, KIND)
        if "scheduler" in self.settings:
            with connected(options.scheduler):
                pass
        ear_for(options.audio, options.recogniser, scheduler=None)
        start_loading_english()
        corrections, excluded = review(options)
        self._review: dict[str, Any] = {"corrections": corrections, "excluded": excluded}
        self.read: Export | list[MarkedText]
        if as_typed:
            reading = {"unmarked": options.unmarked, "offsets": options.offsets}
            self.read = read_any(options.files, columns(options), options.label_column, **reading)
        else:
            self.read = transcriptions(options)

    @property
    def transcriptions(self) -> Export | None:
        """None for labels and marked spans."""
        return self.read if isinstance(self.read, Export) and not are_labels(self.read) else None

    def merged(self, export: Export) -> Merged:
        with about(self._files):
            return merge_export(export, self.method, **self._review, **self.settings)

    def merged_choices(self, **refused: Any) -> MergedLabels | MergedSpans:
        settings = {name: given for name, given in self.settings.items() if name != "as_typed"}
        with about(self._files):
            return merge_choices(self.read, self.method, **self._review, **settings, **refused)
