"""The most accurate aggregator: pretrained models rescore the uncertain spans of `Fast`."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from crowdtext.aggregation.fast import Fast
from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.deciding.hypothesis import Hypothesis
from crowdtext.merging.scoring.language_models.ranking import first_pass
from crowdtext.merging.scoring.language_models.second_pass import SecondPass
from crowdtext.merging.weights import SHIPPED, Model, load_model
from crowdtext.runtime.arrays import Floats

# By the name of each one's adapter.
MODELS = {
    "BART": "facebook/bart-base",
    "small model": "HuggingFaceTB/SmolLM2-135M",
    "large model": "HuggingFaceTB/SmolLM2-1.7B",
}
WEIGHTS = SHIPPED / "best.safetensors"


@cache
def _model(name: str, precision: str) -> Any:
    """One for each process, on its own hardware. It loads when it is first asked a question."""
    from crowdtext.merging.scoring.language_models.language_model import language_model_in
    from crowdtext.merging.scoring.language_models.symmetric_bart import SymmetricBart
    from crowdtext.runtime.models.devices import wants_bfloat16

    adapter = load_model(WEIGHTS)[name]
    if name == "BART":
        return SymmetricBart(MODELS[name], adapter, wants_bfloat16(precision))
    return language_model_in(precision, MODELS[name], adapter)


@dataclass(frozen=True)
class _Rescorer:
    networks: Model
    precision: str
    large: bool
    swaps_only: bool = False

    def __call__(self, confusion_net: ConfusionNetwork, probability: Floats) -> Hypothesis:
        scorers = {name: _model(name, self.precision) for name in ("BART", "small model")}
        writer, networks = None if self.swaps_only else scorers["BART"], self.networks
        first = first_pass(confusion_net, probability, scorers, writer, self.swaps_only)
        if not self.large:
            return first.hypothesis(networks["phrases"], networks["slots"])
        second = SecondPass(first, networks["phrases"], _model("large model", self.precision))
        return second.hypothesis(networks["large phrases"], networks["large slots"])


class Best(Fast):
    """As `Fast`, with the same attributes. It downloads a BART and two language models, 4.3 GB, once.

    Args:
        large: False leaves out the largest model, which has 3.4 GB of that and takes most of the time.
        precision: "auto" takes 8 or 16 bits, as the hardware allows. "float32" takes twice the time and
            9 GB of memory, and gives the same results on any machine, up to rounding.
        keep_case, spelling, model, scheduler, as_typed, audio, recogniser: As for `Fast`.

    >>> import pandas as pd
    >>> typed = [f"the priest knelt at the {word} and prayed" for word in ("alter", "halter", "altar")]
    >>> Best().fit_predict(pd.DataFrame({"task": 1, "text": typed}))[1]
    'the priest knelt at the altar and prayed'
    """

    def __init__(
        self,
        *,
        keep_case: bool = False,
        spelling: str | None = None,
        precision: str = "auto",
        model: str | Path | None = None,
        scheduler: str | None = None,
        as_typed: bool = False,
        audio: str | Path | None = None,
        recogniser: str | Path | None = None,
        large: bool = True,
    ) -> None:
        from crowdtext.runtime.models.devices import wants_bfloat16

        super().__init__(
            keep_case=keep_case,
            spelling=spelling,
            model=model,
            scheduler=scheduler,
            as_typed=as_typed,
            audio=audio,
            recogniser=recogniser,
        )
        wants_bfloat16(precision)  # A wrong precision or device is refused now, not midway.
        self.precision, self.large = precision, large
        networks = {name: each for name, each in load_model(WEIGHTS).items() if name not in MODELS}
        weights = self.merger.model | {"tasks": networks["large tasks" if large else "tasks"]}
        choose = _Rescorer(networks, precision, large)
        self.merger = replace(
            self.merger, model=weights, choose=choose, swap=replace(choose, swaps_only=True)
        )
