"""The one run behind `merge`, `aggregate` and `report`. What can fail quickly does so first."""

from argparse import Namespace
from typing import Any

from crowdtext.aggregation.fast import ear_for
from crowdtext.aggregation.merged_table import Merged, merge_export
from crowdtext.cli.inputs import about, review, transcriptions
from crowdtext.merging.weights import KIND
from crowdtext.runtime.jobs.cluster import connected
from crowdtext.runtime.models.saved_model import kind_of


def settings_of(options: Namespace) -> dict[str, Any]:
    """Those of `Fast` that the options give."""
    names = ("model", "scheduler", "audio", "recogniser", "keep_case", "spelling")
    return {name: given for name in names if (given := vars(options).get(name))}


class Run:
    """It reads the `export` at once, so that a command can refuse what it couldn't deliver."""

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
        corrections, excluded = review(options)
        self._review: dict[str, Any] = {"corrections": corrections, "excluded": excluded}
        self.export = transcriptions(options, verbatim=as_typed)

    def merged(self) -> Merged:
        with about(self._files):
            return merge_export(self.export, self.method, **self._review, **self.settings)
