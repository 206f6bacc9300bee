"""The most accurate aggregator: a pretrained language model reconsiders the uncertain spans of `Fast`.

It is n-best rescoring, with the minimum Bayes risk decision of Goel and Byrne (2000).
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crowdtext.aggregation.fast import Fast
from crowdtext.aggregation.rescoring.proposals import Predictor
from crowdtext.aggregation.rescoring.ranking import Rescoring
from crowdtext.aggregation.rescoring.uncertain_spans import find_uncertain_spans
from crowdtext.aggregation.voting.alignment.confusion_network import ConfusionNetwork
from crowdtext.aggregation.voting.arrays import Floats
from crowdtext.aggregation.voting.choice.hypothesis import Hypothesis
from crowdtext.aggregation.voting.merging import Merger
from crowdtext.aggregation.weights import SHIPPED, Model, load_model

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M"


@dataclass(frozen=True)
class _Rescorer:
    """It loads the language model, and chooses its precision, on the machine that first calls it."""

    model: Model
    precision: str

    @cached_property
    def _language_model(self) -> Predictor:
        from crowdtext.aggregation.rescoring.language_model import LanguageModel
        from crowdtext.runtime.models.devices import wants_bfloat16

        return LanguageModel(LANGUAGE_MODEL, self.model["adapter"], wants_bfloat16(self.precision))

    def __reduce__(self) -> tuple[object, ...]:
        """Without the loaded model: a worker that joins late copies this from another."""
        return _Rescorer, (self.model, self.precision)

    def __call__(self, confusion_net: ConfusionNetwork, probability: Floats) -> Hypothesis:
        rescoring = Rescoring(
            confusion_net, probability, find_uncertain_spans(confusion_net, probability, self._language_model)
        )
        return rescoring.hypothesis(self.model["phrases"], self.model["slots"])


class Best(Fast):
    """As `Fast`, with the same attributes. It downloads its language model, 270 MB, once.

    Args:
        precision: "auto" takes bfloat16 where the hardware has it. "float32" is slower there, and gives
            the same results on any machine, up to rounding.
        keep_case, spelling, model, scheduler, as_typed, audio, recogniser: As for `Fast`.

    >>> import pandas as pd
    >>> typed = [f"the priest knelt at the {word} and prayed" for word in ("alter", "alter", "altar")]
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
        self.precision = precision
        weights = self._merger.model | load_model(SHIPPED / "best.safetensors")
        self._merger = Merger(weights, _Rescorer(weights, precision), as_typed)
