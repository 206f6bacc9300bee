"""The crowd layer: learn from each annotator's own labels, through a matrix that models their habits.

Rodrigues and Pereira (2018), "Deep learning from crowds", AAAI. The noisy start is from Glocker and Wright
(2020), "Tëxtmarkers at SemEval-2020 Task 10: Emphasis selection with agreement dependent crowd layers".
"""

import math
import warnings
from typing import Literal, Self

import torch
from torch import nn

from crowdtext.emphasis.agreement import UNDEFINED, lights_kappa
from crowdtext.errors import InputError
from crowdtext.formats.spans.semeval import MISSING

ActsOn = Literal["log_probabilities", "probabilities", "logits"]
Sigma = float | Literal["paper"]
# Notebook 03 finds no clear harm up to here.
HARMLESS_SIGMA = 0.2
NOISE_HARMS = "A crowd layer that starts with noise of {:.2f} is likely to score lower than one with none"
# In notebook 11 the shared softmax saturates, and no gradient brings it back.
_MAY_COLLAPSE = (
    "A crowd layer on probabilities can collapse to one class for every item. "
    "Train on the majority vote first, or use acts_on='log_probabilities'."
)


def noise_for(kappa: float) -> float:
    if math.isnan(kappa):
        raise InputError(UNDEFINED)
    return 1 - kappa


class CrowdLayer(nn.Module):
    """Turns one shared prediction into one for each annotator, through a learned matrix each.

    Args:
        annotators: How many there are.
        classes: How many labels they choose from.
        sigma: The standard deviation of the normal noise that is added to the identity at the start.
            Above 0.2 it brings a warning, since 0 does better.
        shared_noise: Whether all annotators start with the same draw.
        acts_on: The form of the shared prediction that the matrices multiply. On `probabilities` the
            network needs a few epochs on the majority vote first, and the only warning is about that.
        seed: One seed gives the same draw at every `sigma`, only scaled, so that runs compare in pairs.

    Attributes:
        matrices: The weights, as (annotators, their class, shared class).

    Example:
        >>> layer = CrowdLayer(annotators=9, classes=3)
        >>> layer(torch.zeros(4, 3)).shape
        torch.Size([4, 9, 3])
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
        if isinstance(sigma, str) or not 0 <= sigma < math.inf:
            raise InputError(f'sigma is {sigma!r}: give a number from 0 up, or "paper" to from_labels.')
        if acts_on == "probabilities":
            warnings.warn(_MAY_COLLAPSE, stacklevel=2)
        elif sigma > HARMLESS_SIGMA:
            warnings.warn(f"{NOISE_HARMS.format(sigma)}. Use sigma=0.", stacklevel=2)
        noise = torch.randn(annotators, classes, classes, generator=torch.Generator().manual_seed(seed))
        if shared_noise:
            noise = noise[:1].expand_as(noise)
        self.matrices = nn.Parameter(torch.eye(classes) + sigma * noise)
        self.acts_on = acts_on

    @classmethod
    def from_labels(cls, labels: torch.Tensor, classes: int, *, sigma: Sigma = 0.0, seed: int = 0) -> Self:
        """A layer for the annotators of these labels.

        Args:
            labels: (items, annotators), with -1 for a missing one.
            classes: How many labels there are to choose from.
            sigma: The noise at the start, or "paper" for the paper's: 1 minus Light's kappa of the labels.
            seed: For the noise.

        Example:
            >>> CrowdLayer.from_labels(torch.tensor([[0, 1], [1, 1]]), classes=2).matrices[0].tolist()
            [[1.0, 0.0], [0.0, 1.0]]
        """
        noise = noise_for(lights_kappa(labels.cpu().numpy())) if sigma == "paper" else sigma
        return cls(labels.shape[1], classes, noise, seed=seed)

    def loss(self, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        """The mean cross-entropy of the labels that aren't missing, and 0 if all are.

        Args:
            logits: The shared prediction, as (items, classes).
            labels: (items, annotators), with -1 for a missing one.

        Example:
            >>> round(CrowdLayer(2, 2).loss(torch.zeros(1, 2), torch.tensor([[1, -1]])).item(), 3)  # ln 2
            0.693
        """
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
