"""A causal language model in torch, on any device, and the choice between it and one in 8 bits."""

from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from crowdtext.merging.scoring.language_models.adapted import AdaptedModel, Forest
from crowdtext.merging.scoring.language_models.int8_language_model import FAMILY, Int8LanguageModel
from crowdtext.merging.scoring.language_models.question import Question
from crowdtext.merging.scoring.language_models.token_trees import TOKENS_IN_A_PASS, Pass, TreeReader, tokenise
from crowdtext.merging.weights import Arrays
from crowdtext.runtime.arrays import Floats, Ints
from crowdtext.runtime.models.devices import batch_scale, pick_device, wants_bfloat16


class LanguageModel(AdaptedModel, TreeReader):
    """Of the Llama family. It never sees the answers."""

    model_class = AutoModelForCausalLM
    adapted_layers = r".*\.(q|v|o|down)_proj"

    def sequences(self, texts: list[str]) -> list[list[int]]:
        return tokenise(self.tokenizer, texts)

    def _states(self, questions: list[Question], forest: Forest) -> Any:
        return self.model.base_model(
            input_ids=forest.tokens, position_ids=forest.places, attention_mask=forest.mask, use_cache=False
        )[0]

    @property
    def _tokens_in_a_pass(self) -> int:
        return TOKENS_IN_A_PASS * batch_scale(self.model.device)

    def next_tokens(self, read: Pass) -> Floats:
        return self._picked(read)

    @torch.inference_mode()
    def _picked(self, read: Pass, *index: Ints) -> Floats:
        """Copying all of them from a GPU would take longer than the pass."""
        return np.asarray(self._log_probabilities(self._states([], self._forest([read]))[0])[index].cpu())


def language_model_in(precision: str, name: str, adapter: Arrays) -> TreeReader:
    """`precision` is "float32", or "auto" for the fastest that this machine has."""
    if precision == "auto" and pick_device().type != "cuda" and name.startswith(FAMILY):
        return Int8LanguageModel(name, adapter)
    return LanguageModel(name, adapter, wants_bfloat16(precision))
