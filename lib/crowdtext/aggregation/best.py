"""The most accurate aggregator: a pretrained language model reconsiders the doubtful phrases of `Fast`."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crowdtext.aggregation.fast import Fast
from crowdtext.aggregation.voting.arrays import Floats
from crowdtext.aggregation.voting.doubts import find_doubts
from crowdtext.aggregation.voting.lattice import Lattice
from crowdtext.aggregation.voting.merging import Merger
from crowdtext.aggregation.voting.proposals import Predictor
from crowdtext.aggregation.voting.reading import Reading
from crowdtext.aggregation.voting.rescoring import Rescoring
from crowdtext.aggregation.voting.weights import SHIPPED, Model, load_model

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M"


@dataclass(frozen=True)
class _Rescorer:
    """It loads the language model, and chooses its precision, on the machine that first calls it."""

    model: Model
    precision: str

    @cached_property
    def _language_model(self) -> Predictor:
        from crowdtext.aggregation.voting.language_model import LanguageModel
        from crowdtext.hardware import wants_bfloat16

        return LanguageModel(LANGUAGE_MODEL, self.model["adapter"], wants_bfloat16(self.precision))

    def __reduce__(self) -> tuple[object, ...]:
        """Without the loaded model: a worker that joins late copies this from another."""
        return _Rescorer, (self.model, self.precision)

    def __call__(self, lattice: Lattice, probability: Floats) -> Reading:
        rescoring = Rescoring(lattice, probability, find_doubts(lattice, probability, self._language_model))
        return rescoring.reading(self.model["phrases"], self.model["slots"])


class Best(Fast):
    """As `Fast`, with the same attributes. It downloads its language model, 270 MB, once.

    Args:
        precision: "auto" takes bfloat16 where the hardware has it. "float32" is slower there, and gives
            the same results on any machine, up to rounding.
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
    ) -> None:
        from crowdtext.hardware import wants_bfloat16

        super().__init__(
            keep_case=keep_case, spelling=spelling, model=model, scheduler=scheduler, as_typed=as_typed
        )
        wants_bfloat16(precision)  # A wrong precision or device is refused now, not after the judging.
        weights = self._merger.model | load_model(SHIPPED / "best.safetensors")
        self._merger = Merger(weights, _Rescorer(weights, precision), as_typed)
