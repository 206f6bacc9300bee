"""The crowd layer of Rodrigues and Pereira (2018), with the noisy start of Glocker and Wright (2020)."""

from typing import Literal

import torch
from torch import nn

ActsOn = Literal["log_probabilities", "probabilities", "logits"]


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
        noise = torch.randn(annotators, classes, classes, generator=torch.Generator().manual_seed(seed))
        if shared_noise:
            noise = noise[:1].expand_as(noise)
        self.matrices = nn.Parameter(torch.eye(classes) + sigma * noise)
        self.acts_on = acts_on

    def forward(self, logits: torch.Tensor) -> torch.Tensor:
        """Shared logits (words, classes) to each annotator's logits (words, annotators, classes)."""
        shared = logits
        if self.acts_on == "log_probabilities":
            shared = logits.log_softmax(-1)
        elif self.acts_on == "probabilities":
            shared = logits.softmax(-1)
        return torch.einsum("ats,ws->wat", self.matrices, shared)
