"""The crowd layer of Rodrigues and Pereira (2018), with the noisy start of Glocker and Wright (2020)."""

import math
from typing import Literal, Self

import torch
from torch import nn

from crowdtext.emphasis.agreement import UNDEFINED, lights_kappa
from crowdtext.emphasis.semeval import MISSING
from crowdtext.errors import InputError

ActsOn = Literal["log_probabilities", "probabilities", "logits"]


def noise_for(kappa: float) -> float:
    if math.isnan(kappa):
        raise InputError(UNDEFINED)
    return 1 - kappa


class CrowdLayer(nn.Module):
    """Turns one shared prediction into one for each annotator, through a learned matrix each.

    The matrices start as the identity plus normal noise with standard deviation `sigma`. One `seed` gives
    the same draw at every `sigma`, only scaled, so that runs can be compared in pairs.
    """

    def __init__(
        self,
        annotators: int,
        classes: int,
        sigma: float = 0.0,
        *,
        shared_noise: bool = False,
        acts_on: ActsOn = "log_probabilities",
        seed: int = 0,
    ) -> None:
        super().__init__()
        if not 0 <= sigma < math.inf:
            raise InputError(f"sigma is {sigma}: give a number from 0 up.")
        noise = torch.randn(annotators, classes, classes, generator=torch.Generator().manual_seed(seed))
        if shared_noise:
            noise = noise[:1].expand_as(noise)
        self.matrices = nn.Parameter(torch.eye(classes) + sigma * noise)
        self.acts_on = acts_on

    @classmethod
    def from_labels(cls, labels: torch.Tensor, classes: int, *, seed: int = 0) -> Self:
        """With the paper's noise, 1 - kappa. `labels` is (items, annotators), with -1 for a missing one."""
        return cls(labels.shape[1], classes, noise_for(lights_kappa(labels.cpu().numpy())), seed=seed)

    def loss(self, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        """The mean cross-entropy of the labels that aren't missing, and 0 if all are."""
        return self.summed_loss(logits, labels) / (labels != MISSING).sum().clamp(min=1)

    def summed_loss(self, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return nn.functional.cross_entropy(
            self(logits).flatten(0, 1), labels.flatten(), ignore_index=MISSING, reduction="sum"
        )

    def forward(self, logits: torch.Tensor) -> torch.Tensor:
        """Shared logits (words, classes) to each annotator's logits (words, annotators, classes)."""
        shared = logits
        if self.acts_on == "log_probabilities":
            shared = logits.log_softmax(-1)
        elif self.acts_on == "probabilities":
            shared = logits.softmax(-1)
        return torch.einsum("ats,ws->wat", self.matrices, shared)
