"""A user's module in the crowd layer's place, and what tells it from any other in the cache."""

from copy import deepcopy
from typing import Any

import torch
from torch import nn

from crowdtext.emphasis.crowd_layer import CrowdLayer
from crowdtext.errors import InputError
from crowdtext.runtime.cache import fingerprint
from crowdtext.runtime.code_key import code_and_data_of

TRIAL_WORDS = 64


class OwnLayer(CrowdLayer):
    """Wraps a `module` from shared logits to each annotator's. It may have a `summed_loss` of its own.

    Attributes:
        key: A hash of its code, settings and weights, and of what it does with the first of the `labels`.
    """

    def __init__(self, module: nn.Module, labels: torch.Tensor, classes: int) -> None:
        nn.Module.__init__(self)
        self.module = module.cpu()
        self.key = fingerprint(
            [code_and_data_of(module), deepcopy(self)._trial(labels[:TRIAL_WORDS], classes)]
        )

    def forward(self, logits: torch.Tensor) -> torch.Tensor:
        by_annotator: torch.Tensor = self.module(logits)
        return by_annotator

    def summed_loss(self, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        loss: torch.Tensor = getattr(self.module, "summed_loss", super().summed_loss)(logits, labels)
        return loss

    def _trial(self, labels: torch.Tensor, classes: int) -> list[Any]:
        """Its loss and gradients near the start. They also show data that it reads from a file."""
        torch.manual_seed(0)
        for weights in self.parameters():
            weights.data.add_(0.01 * torch.rand_like(weights))  # A weight of 0 would hide what it scales.
        logits, wanted = torch.randn(len(labels), classes, requires_grad=True), (*labels.shape, classes)
        if (shape := tuple(getattr(self(logits), "shape", ()))) != wanted:
            raise InputError(
                f"The layer turns logits of the shape {tuple(logits.shape)} into {shape}. "
                f"Return (words, annotators, tags), here {wanted}."
            )
        loss = self.summed_loss(logits, labels)
        if loss.isfinite() and loss.requires_grad:
            loss.backward()
        if logits.grad is None or not logits.grad.isfinite().all():
            raise InputError(
                "The layer passes no finite gradient to the network. Look for a NaN or a detach."
            )
        found = loss, logits.grad, *(own.grad for own in self.parameters())
        return [each.tolist() for each in found if each is not None]
