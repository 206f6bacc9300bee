"""BART as a scorer of hypotheses. Unlike a language model, it reads the answers.

The encoder reads each distinct answer alone, and the decoder attends to all their states: the fusion in the
decoder of Izacard and Grave (2021). So their order can't matter. An answer draws attention in proportion to
its share of the vote.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM

from crowdtext.merging.scoring.language_models.adapted import AdaptedModel, Forest
from crowdtext.merging.scoring.language_models.question import Question
from crowdtext.merging.scoring.language_models.token_trees import MOST_TOKENS, Pass
from crowdtext.runtime.arrays import Floats
from crowdtext.runtime.batching import batches_within
from crowdtext.runtime.models.devices import batch_scale
from crowdtext.runtime.models.encoding import encoder_states
from crowdtext.runtime.progress import progress

TOKENS_TO_ENCODE, CHARACTERS_IN_A_BATCH = 600, 8000
TOKENS_IN_A_WORD = 5
Found = TypeVar("Found")


class SymmetricBart(AdaptedModel):
    """A `Scorer` and a `Writer`."""

    model_class = AutoModelForSeq2SeqLM
    # The encoder's lower half stays as it is, which spares training a way back through it.
    adapted_layers = r".*(decoder\.layers\.\d+|encoder\.layers\.[3-9])\.(fc\d|.*_proj)"

    def sequences(self, texts: list[str]) -> list[list[int]]:
        start, end = self.model.config.decoder_start_token_id, self.tokenizer.eos_token_id
        return [
            [start, *tokens, *[end] * text.endswith("\n")]
            for text, tokens in zip(texts, self._tokens(texts), strict=True)
        ]

    def _tokens(self, texts: list[str]) -> list[list[int]]:
        # After a space, a first word gets the same pieces as it does anywhere else, so it can be copied.
        spaced = self.tokenizer(
            [f" {text}".rstrip() for text in texts], add_special_tokens=False, verbose=False
        )
        return [[self.tokenizer.bos_token_id, *each[:MOST_TOKENS]] for each in spaced["input_ids"]]

    def _encoded(self, questions: list[Question]) -> dict[str, torch.Tensor]:
        texts = [text for each in questions for text in each.answers]
        sources = [[*each, self.tokenizer.eos_token_id] for each in self._tokens(texts)]
        in_order, joined, biases = iter(encoder_states(self.model, sources, TOKENS_TO_ENCODE)), [], []
        for each in questions:
            own = list(islice(in_order, len(each.answers)))
            joined.append(torch.cat(own))
            shares = np.repeat(list(each.answers.values()), list(map(len, own)))
            biases.append(self._tensor(np.log(shares), self.model.dtype))
        bias = pad_sequence(biases, True, -np.inf)[:, None, None]
        return {"encoder_hidden_states": pad_sequence(joined, True), "encoder_attention_mask": bias}

    @cached_property
    def _positions(self) -> torch.Tensor:
        """The decoder would place its tokens in a row, not in a tree. So it gives up their embeddings."""
        embedding = self.model.get_decoder().embed_positions
        embedding.forward = lambda *_, **__: embedding.weight.new_zeros(())
        positions: torch.Tensor = embedding.weight[embedding.offset :]
        return positions

    def _decoded(self, encoded: dict[str, torch.Tensor], forest: Forest) -> Any:
        decoder = self.model.get_decoder()
        inputs = decoder.embed_tokens(forest.tokens) + self._positions[forest.places]
        return decoder(inputs_embeds=inputs, attention_mask=forest.mask, use_cache=False, **encoded)[0]

    def _states(self, questions: list[Question], forest: Forest) -> Any:
        return self._decoded(self._encoded(questions), forest)

    def _in_batches(
        self, answer: Callable[[list[Question]], list[Found]], questions: list[Question]
    ) -> list[Found]:
        if not questions:
            return []
        sizes = [sum(map(len, [*each.answers, *each.texts])) for each in questions]
        batches = batches_within(sizes, CHARACTERS_IN_A_BATCH * batch_scale(self.model.device))
        found: dict[int, Found] = {}
        for batch in progress(batches, "BART"):
            found.update(zip(batch, answer([questions[at] for at in batch]), strict=True))
        return [found[at] for at in range(len(questions))]

    @torch.inference_mode()
    def scores(self, questions: list[Question]) -> list[Floats]:
        return [each.cpu().numpy() for each in self._in_batches(self.totals, questions)]

    @torch.inference_mode()
    def next_words(self, questions: list[Question]) -> list[str]:
        return self._in_batches(self._next_words, questions)

    def _next_words(self, questions: list[Question]) -> list[str]:
        """A text leaves the batch once its word has ended. One that goes on from its last word gets none."""
        encoded, before = self._encoded(questions), self.sequences([each.texts[0] for each in questions])
        written: dict[int, list[int]] = {at: [] for at in range(len(questions))}
        found = [""] * len(questions)
        while going := list(written):
            rows = [before[at] + written[at] for at in going]
            forest = self._forest([Pass(np.array(row), np.tri(len(row), dtype=bool)) for row in rows])
            states = self._decoded({name: each[going] for name, each in encoded.items()}, forest)
            last = states[range(len(rows)), [len(row) - 1 for row in rows]]
            for at, token in zip(going, self._log_probabilities(last).argmax(1).tolist(), strict=True):
                written[at].append(token)
                text = self.tokenizer.decode(written[at]).replace(self.tokenizer.eos_token, " \n ")
                rest_of_last, *words = text.split(" ")
                if len(words) > 1 and not rest_of_last:
                    found[at] = words[0].strip()
                if len(words) > 1 or rest_of_last or len(written[at]) > TOKENS_IN_A_WORD:
                    del written[at]
        return found
