"""The aggregator for people who must deliver what a majority typed."""

from dataclasses import replace
from pathlib import Path

from crowdtext.aggregation.fast import Fast
from crowdtext.errors import InputError
from crowdtext.merging.workers.crowd import Setting


class Vote(Fast):
    """As `Fast`, but a strict majority always stands, and the weighted vote decides the rest.

    Args:
        keep_case, spelling, scheduler, as_typed: As for `Fast`.
        model, audio, recogniser: Refused, since they serve to overrule the workers.

    >>> import pandas as pd
    >>> typed = ["we went to shop", "we went to shop", "we went to the shop"]
    >>> Vote().fit_predict(pd.DataFrame({"task": 1, "text": typed}))[1]
    'we went to shop'
    """

    def __init__(
        self,
        *,
        keep_case: bool = False,
        spelling: str | None = None,
        model: str | Path | None = None,
        scheduler: str | None = None,
        as_typed: bool = False,
        audio: str | Path | None = None,
        recogniser: str | Path | None = None,
    ) -> None:
        if model or audio or recogniser:
            raise InputError(
                "The method vote follows the workers alone. Use fast, or leave out --model and --audio."
            )
        super().__init__(keep_case=keep_case, spelling=spelling, scheduler=scheduler, as_typed=as_typed)
        self.merger = replace(self.merger, model={}, setting=Setting(by_heads=True))
