"""A pretrained model with a low-rank adapter, in torch. It scores token trees, also in training."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch

from crowdtext.merging.scoring.language_models.question import Question
from crowdtext.merging.scoring.language_models.token_trees import Pass, Tree
from crowdtext.merging.weights import Arrays
from crowdtext.runtime.arrays import starts_of
from crowdtext.runtime.models.devices import use_faster_attention
from crowdtext.runtime.models.pretrained import load_pretrained


class Forest(NamedTuple):
    """Passes, padded to one length. `mask` is added to the attention's logits."""

    tokens: torch.Tensor
    places: torch.Tensor
    mask: torch.Tensor


class AdaptedModel(ABC):
    """It is loaded on first use. Training adapts the layers whose names match `adapted_layers`."""

    model_class: ClassVar[Any]
    adapted_layers: ClassVar[str]

    def __init__(self, name: str, adapter: Arrays, bfloat16: bool = False) -> None:
        self.name, self.adapter, self.bfloat16 = name, adapter, bfloat16

    @abstractmethod
    def sequences(self, texts: list[str]) -> list[list[int]]:
        """Their tokens. All have the same first one."""

    @abstractmethod
    def _states(self, questions: list[Question], forest: Forest) -> Any:
        """(questions, tokens, features), from the last layer."""

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        tokenizer, model = load_pretrained(
            self.model_class, self.name, "bfloat16" if self.bfloat16 else "float32"
        )
        use_faster_attention(model, self.bfloat16)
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
    def model(self) -> Any:
        return self._loaded[1]

    def totals(self, questions: list[Question]) -> list[torch.Tensor]:
        """For each question, the log probability of each of its texts."""
        trees = [Tree(self.sequences(each.texts)) for each in questions]
        passes, rows, tokens = zip(*(tree.steps for tree in trees), strict=True)
        states = self._states(questions, self._forest(list(passes)))
        sizes = np.array([len(each.tokens) for each in passes])
        is_token = self._tensor(np.arange(sizes.max()) < sizes[:, None])
        row = np.concatenate([own + start for own, start in zip(rows, starts_of(sizes), strict=True)])
        steps = self._log_probabilities(states[is_token])[row, np.concatenate(tokens)]
        return [
            (self._tensor(tree.paths) * own).sum(1)
            for tree, own in zip(trees, steps.split(list(map(len, rows))), strict=True)
        ]

    def _log_probabilities(self, states: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.model.get_output_embeddings()(states)
        return logits.log_softmax(-1, dtype=torch.float32)

    def _forest(self, passes: list[Pass]) -> Forest:
        size = max(len(each.tokens) for each in passes)
        tokens = np.zeros((len(passes), size), dtype=np.int64)
        sees = np.tile(np.eye(size, dtype=bool), (len(passes), 1, 1))
        for row, each in enumerate(passes):
            own = slice(len(each.tokens))
            tokens[row, own], sees[row, own, own] = each
        mask = self._tensor(np.where(sees, 0, -np.inf)[:, None], self.model.dtype)
        return Forest(self._tensor(tokens), self._tensor(sees.sum(2) - 1), mask)

    def _tensor(self, values: Any, dtype: torch.dtype | None = None) -> torch.Tensor:
        """It is converted first, since Apple's GPUs refuse float64."""
        return torch.as_tensor(values, dtype=dtype).to(self.model.device)
