"""A causal language model in torch, on any device, and the choice between it and one in 8 bits."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from crowdtext.merging.scoring.language_models.int8_language_model import FAMILY, Int8LanguageModel
from crowdtext.merging.scoring.language_models.token_trees import TOKENS_IN_A_PASS, Pass, TreeReader
from crowdtext.merging.weights import Arrays
from crowdtext.runtime.arrays import Floats, Ints
from crowdtext.runtime.models.devices import batch_scale, pick_device, wants_bfloat16
from crowdtext.runtime.models.pretrained import load_pretrained


class LanguageModel(TreeReader):
    """A pretrained model, loaded on first use, with the low-rank `adapter` that `adapt` trained for it."""

    def __init__(self, name: str, adapter: Arrays, bfloat16: bool = False) -> None:
        self.name, self.adapter, self.bfloat16 = name, adapter, bfloat16

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        tokenizer, model = load_pretrained(
            AutoModelForCausalLM, self.name, "bfloat16" if self.bfloat16 else "float32"
        )
        for key, down in self.adapter.items():
            if ".lora_A." in key:
                up = self.adapter[key.replace("lora_A", "lora_B")]
                weight = model.get_parameter(key.replace(".lora_A", "")).data
                weight += torch.mm(*(torch.tensor(each).float().to(model.device) for each in (up, down)))
        return tokenizer, model

    @property
    def tokenizer(self) -> Any:
        return self._loaded[0]

    @property
    def _tokens_in_a_pass(self) -> int:
        return TOKENS_IN_A_PASS * batch_scale(self._loaded[1].device)

    def next_tokens(self, read: Pass) -> Floats:
        return self._picked(read)

    @torch.inference_mode()
    def _picked(self, read: Pass, *index: Ints) -> Floats:
        """Copying all of them from a GPU would take longer than the pass."""
        model = self._loaded[1]

        def on_device(array: Any) -> torch.Tensor:
            return torch.as_tensor(array[None], device=model.device)

        logits = model(
            input_ids=on_device(read.tokens),
            position_ids=on_device(read.places),
            attention_mask=on_device(read.sees[None]),
            use_cache=False,
        ).logits[0]
        return np.asarray(logits.log_softmax(1, dtype=torch.float32)[index].cpu())


def language_model_in(precision: str, name: str, adapter: Arrays) -> TreeReader:
    """`precision` is "float32", or "auto" for the fastest that this machine has."""
    if precision == "auto" and pick_device().type != "cuda" and name.startswith(FAMILY):
        return Int8LanguageModel(name, adapter)
    return LanguageModel(name, adapter, wants_bfloat16(precision))
