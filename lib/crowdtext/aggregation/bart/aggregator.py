"""The aggregator of Orzhenovskii (2021), from a saved model.

Orzhenovskii (2021), Fine-Tuning Pre-Trained Language Model for Crowdsourced Texts Aggregation.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from crowdtext.aggregation.base import TextOnlyAggregator
from crowdtext.errors import InputError
from crowdtext.merging.answers import answer_lists
from crowdtext.runtime.models.saved_model import MANIFEST, loading, saving
from crowdtext.text.normalising import benchmark_text

if TYPE_CHECKING:
    from crowdtext.aggregation.bart.seq2seq import Seq2Seq

KIND = "bart aggregation"


class Bart(TextOnlyAggregator):
    """Decodes several orders of each task's answers with a fine-tuned BART or T5, and takes a vote.

    Args:
        model: The folder that notebook 05 saved. It holds the beams, the orders and the precision too.
        keep_case: Give each word the case in which most workers typed it there.
        spelling: "american" respells British words.
    """

    _normaliser = staticmethod(benchmark_text)  # What saved models learnt from.

    def __init__(self, model: str | Path, *, keep_case: bool = False, spelling: str | None = None) -> None:
        super().__init__(keep_case=keep_case, spelling=spelling)
        self.model = model
        with loading(Path(model), KIND) as manifest:
            from crowdtext.aggregation.bart.seq2seq import Seq2Seq
            from crowdtext.runtime.models.devices import wants_bfloat16

            self._beams, self._orders = int(manifest["beams"]), int(manifest["orders"])
            if min(self._beams, self._orders) < 1:
                raise InputError(f"{Path(model, MANIFEST)}: beams and orders must be 1 or more.")
            self._seq2seq = Seq2Seq(Path(model), wants_bfloat16(manifest.get("precision", "float32")))

    def _merge(self, answers: pd.DataFrame) -> Mapping[Any, str]:
        from crowdtext.aggregation.bart.decoding import Decoder

        return Decoder(self._seq2seq).merge(answer_lists(answers), self._beams, self._orders)


def save_bart(seq2seq: "Seq2Seq", folder: Path, beams: int, orders: int) -> None:
    precision = "auto" if seq2seq.bfloat16 else "float32"
    with saving(folder, KIND, {"beams": beams, "orders": orders, "precision": precision}) as scratch:
        seq2seq.model.save_pretrained(scratch)
        seq2seq.tokenizer.save_pretrained(scratch)
