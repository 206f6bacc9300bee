"""The most accurate aggregator: pretrained language models reconsider the uncertain spans of `Fast`.

It is n-best rescoring, with the minimum Bayes risk decision of Goel and Byrne (2000).
"""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from crowdtext.aggregation.fast import Fast
from crowdtext.merging.alignment.confusion_network import ConfusionNetwork
from crowdtext.merging.deciding.hypothesis import Hypothesis
from crowdtext.merging.scoring.language_models.proposals import Predictor
from crowdtext.merging.scoring.language_models.ranking import Rescoring
from crowdtext.merging.scoring.language_models.second_pass import SecondPass
from crowdtext.merging.scoring.language_models.uncertain_spans import find_uncertain_spans
from crowdtext.merging.weights import SHIPPED, Model, load_model
from crowdtext.runtime.arrays import Floats

# By the name of each one's adapter.
LANGUAGE_MODELS = {"adapter": "HuggingFaceTB/SmolLM2-135M", "large adapter": "HuggingFaceTB/SmolLM2-1.7B"}
WEIGHTS = SHIPPED / "best.safetensors"


@cache
def _language_model(adapter: str, precision: str) -> Predictor:
    """One for each process, on its own hardware. It loads when it is first asked for a score."""
    from crowdtext.merging.scoring.language_models.language_model import language_model_in

    return language_model_in(precision, LANGUAGE_MODELS[adapter], load_model(WEIGHTS)[adapter])


@dataclass(frozen=True)
class _Rescorer:
    networks: Model
    precision: str
    large: bool
    swaps_only: bool = False

    def __call__(self, confusion_net: ConfusionNetwork, probability: Floats) -> Hypothesis:
        small = _language_model("adapter", self.precision)
        spans = find_uncertain_spans(confusion_net, probability, small, self.swaps_only)
        first, networks = Rescoring(confusion_net, probability, spans), self.networks
        if not self.large:
            return first.hypothesis(networks["phrases"], networks["slots"])
        second = SecondPass(first, networks["phrases"], _language_model("large adapter", self.precision))
        return second.hypothesis(networks["large phrases"], networks["large slots"])


class Best(Fast):
    """As `Fast`, with the same attributes. It downloads its two language models, 3.7 GB, once.

    Args:
        large: False leaves out the larger model, which has 3.4 GB of that and takes most of the time.
        precision: "auto" takes 8 bits on a CPU, and bfloat16 on a GPU. "float32" takes twice the time and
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
        networks = {name: each for name, each in load_model(WEIGHTS).items() if name not in LANGUAGE_MODELS}
        weights = self.merger.model | {"tasks": networks["large tasks" if large else "tasks"]}
        choose = _Rescorer(networks, precision, large)
        self.merger = replace(
            self.merger, model=weights, choose=choose, swap=replace(choose, swaps_only=True)
        )
