"""A model that ignores the order of the answers, as Orzhenovskii (2021) suggests in section 7.

The encoder reads each answer alone, and the decoder attends to all their states: the fusion in the decoder
of Izacard and Grave (2021). Attention doesn't know where a state stands, so no order can matter.
"""

from itertools import chain, islice, pairwise
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from crowdtext.aggregation.bart.orders import SEPARATOR
from crowdtext.aggregation.bart.seq2seq import Seq2Seq


class SymmetricSeq2Seq(Seq2Seq):
    def tokenise(self, texts: list[str]) -> list[list[int]]:
        """Each answer gets an end token of its own, in place of the separator."""
        plain = super().tokenise
        return [list(chain.from_iterable(plain(text.split(SEPARATOR)))) for text in texts]

    def encode(self, sources: list[list[int]]) -> list[torch.Tensor]:
        answers = [self._answers_in(source) for source in sources]
        states = iter(super().encode(list(chain.from_iterable(answers))))
        return [torch.cat(list(islice(states, len(own)))) for own in answers]

    def _source_arguments(self, sources: list[list[int]]) -> dict[str, Any]:
        return {
            "encoder_outputs": (pad_sequence(self.encode(sources), batch_first=True),),
            "attention_mask": self.inputs(sources)["attention_mask"],
        }

    def _answers_in(self, source: list[int]) -> list[list[int]]:
        ends = [place + 1 for place, token in enumerate(source) if token == self.tokenizer.eos_token_id]
        return [source[start:end] for start, end in pairwise([0, *ends])]
