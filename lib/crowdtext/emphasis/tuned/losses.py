"""Losses for a tagger's logits (words, 3). Each is summed over the words."""

import torch
from torch.nn.functional import logsigmoid

from crowdtext.emphasis.metrics import MATCH_SIZES
from crowdtext.formats.spans.semeval import OUTSIDE, TAGS


def tag_shares(tags: torch.Tensor) -> torch.Tensor:
    """Tags (words, annotators) as soft labels (words, 3)."""
    return torch.stack([(tags == tag).float().mean(1) for tag in range(len(TAGS))], dim=1)


def emphasis_logits(logits: torch.Tensor) -> torch.Tensor:
    """The log odds of B or I, against O."""
    return logits[:, :OUTSIDE].logsumexp(1) - logits[:, OUTSIDE]


def teacher_loss(logits: torch.Tensor, emphasis: torch.Tensor) -> torch.Tensor:
    """Cross-entropy against probabilities of emphasis."""
    odds = emphasis_logits(logits)
    return -(emphasis * logsigmoid(odds) + (1 - emphasis) * logsigmoid(-odds)).sum()


def ranking_loss(logits: torch.Tensor, emphasis: torch.Tensor) -> torch.Tensor:
    """For one sentence: each word that Match counts should outscore each word with less true emphasis.

    A pair weighs as much as its true difference, so a near tie between noisy votes counts little.
    """
    odds, least_counted = emphasis_logits(logits), emphasis.topk(min(max(MATCH_SIZES), len(emphasis)))[0][-1]
    lead = (emphasis[:, None] - emphasis).clamp(min=0) * (emphasis >= least_counted)[:, None]
    return -(lead * logsigmoid(odds[:, None] - odds)).sum()
