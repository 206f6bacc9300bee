"""The most accurate aggregator: a pretrained language model reconsiders the doubtful phrases of `Fast`."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from crowdtext.aggregation.fast import Fast
from crowdtext.aggregation.voting.doubts import find_doubts
from crowdtext.aggregation.voting.proposals import Predictor
from crowdtext.aggregation.voting.reading import Reading, read_crowd
from crowdtext.aggregation.voting.rescoring import Rescoring
from crowdtext.aggregation.voting.trust import Crowd
from crowdtext.aggregation.voting.weights import SHIPPED, load_model

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M"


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
    ) -> None:
        from crowdtext.hardware import wants_bfloat16

        super().__init__(keep_case=keep_case, spelling=spelling, model=model)
        self._model |= load_model(SHIPPED / "best.safetensors")
        self._bfloat16 = wants_bfloat16(precision)

    @cached_property
    def _language_model(self) -> Predictor:
        from crowdtext.aggregation.voting.language_model import LanguageModel

        return LanguageModel(LANGUAGE_MODEL, self._model["adapter"], self._bfloat16)

    def _read(self, crowd: Crowd) -> Iterator[Reading]:
        for lattice, probability in read_crowd(crowd, self._model["words"]):
            rescoring = Rescoring(
                lattice, probability, find_doubts(lattice, probability, self._language_model)
            )
            yield rescoring.reading(self._model["phrases"], self._model["slots"])
