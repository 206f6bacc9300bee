"""The paper's network: a bidirectional GRU from word vectors to IOB logits, with or without a crowd layer.

Glocker and Wright (2020), "Tëxtmarkers at SemEval-2020 Task 10: Emphasis selection with agreement dependent
crowd layers", section 3.
"""

import warnings
from collections.abc import Sequence
from typing import Literal

import pandas as pd
import torch
from pydantic import Field
from torch import nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from crowdtext.emphasis.crowd_layer import ActsOn, CrowdLayer
from crowdtext.emphasis.paper.cpu_gru import run_gru
from crowdtext.formats.spans.semeval import MISSING, TAGS
from crowdtext.runtime.batching import sorted_batches
from crowdtext.runtime.models.devices import batch_scale, mixed_precision
from crowdtext.runtime.settings import Settings

GRU_LAYERS = 2
PREDICTION_BATCH = 64
OUTSIDE = -1  # O is the last of any set of tags.


class Architecture(Settings):
    """The defaults are the paper's.

    `centred_noise` shifts the draws so that they cancel over annotators. With `majority_of="emphasis"`, the
    votes for B and for I count together against those for O. Without `learned_start`, the first state is 0.
    The `soft` head learns from every annotator's tag, through matrices that stay as they start.
    """

    head: Literal["majority", "crowd", "soft"] = "crowd"
    attention: bool = False
    sigma: float = Field(default=0.0, ge=0)
    shared_noise: bool = False
    centred_noise: bool = False
    acts_on: ActsOn = "log_probabilities"
    majority_of: Literal["tags", "emphasis"] = "tags"
    cell: Literal["gru", "lstm"] = "gru"
    learned_start: bool = True
    gru_size: int = Field(default=250, gt=0)
    feed_forward_size: int = Field(default=150, gt=0)
    input_dropout: float = Field(default=0.1, ge=0, lt=1)
    dropout: float = Field(default=0.2, ge=0, lt=1)


class Attention(nn.Module):
    """Equations 1 and 2: scale each word by its Bahdanau score against the sentence's mean."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.word = nn.Linear(size, size, bias=False)
        self.mean = nn.Linear(size, size, bias=False)
        self.score = nn.Linear(size, 1, bias=False)

    def forward(self, states: torch.Tensor, is_word: torch.Tensor) -> torch.Tensor:
        """`states` is (sentences, longest, size), and `is_word` (sentences, longest) is false on padding."""
        is_word = is_word.unsqueeze(-1)
        mean = (states * is_word).sum(1, keepdim=True) / is_word.sum(1, keepdim=True)
        scores: torch.Tensor = self.score(torch.tanh(self.word(states) + self.mean(mean)))
        return states * scores.masked_fill(~is_word, -torch.inf).softmax(1)


class EmphasisNetwork(nn.Module):
    def __init__(
        self,
        architecture: Architecture,
        input_size: int,
        annotators: int,
        seed: int = 0,
        tags: Sequence[str] = TAGS,
    ) -> None:
        super().__init__()
        self.architecture, self.input_size, self.annotators = architecture, input_size, annotators
        self.tags = list(tags)
        hidden, size, dropout = architecture.gru_size, architecture.feed_forward_size, architecture.dropout

        def block(inputs: int) -> list[nn.Module]:
            return [nn.Tanh(), nn.LayerNorm(inputs), nn.Dropout(dropout), nn.Linear(inputs, size)]

        self.input_dropout = nn.Dropout(architecture.input_dropout)
        self.gru = recurrent_layers(architecture, input_size)
        state_parts = 2 if architecture.cell == "lstm" else 1
        start = torch.zeros(state_parts * 2 * GRU_LAYERS, 1, hidden)
        self.initial_state = nn.Parameter(start, architecture.learned_start)
        self.feed_forward = nn.Sequential(
            *block(2 * hidden), *block(size), nn.LayerNorm(size), nn.Dropout(dropout), nn.ReLU()
        )
        self.projection = nn.Linear(size, len(tags))
        self.attention = Attention(size) if architecture.attention else None
        self.crowd_layer = (
            None
            if architecture.head == "majority"
            else _crowd_layer(architecture, annotators, len(tags), seed)
        )

    def forward(self, sentences: list[torch.Tensor]) -> torch.Tensor:
        """Sentences of shape (words, input size) to shared logits (all their words, tags)."""
        device = self.initial_state.device
        lengths = torch.tensor([len(sentence) for sentence in sentences])
        packed = pack_padded_sequence(pad_sequence(sentences).to(device), lengths, enforce_sorted=False)
        packed = packed._replace(data=self.input_dropout(packed.data))
        if device.type == "cpu" and isinstance(self.gru, nn.GRU):
            states = run_gru(self.gru, packed.data, packed.batch_sizes, self.initial_state)
        else:
            start = self.initial_state.expand(-1, len(sentences), -1).contiguous()
            with mixed_precision(device, False):  # cuDNN would round the state, and those errors add up.
                states = self.gru(packed, start.chunk(2) if isinstance(self.gru, nn.LSTM) else start)[0].data
        states, _ = pad_packed_sequence(packed._replace(data=self.feed_forward(states)), batch_first=True)
        is_word = (torch.arange(states.shape[1]) < lengths.unsqueeze(1)).to(device)
        if self.attention is not None:
            states = self.attention(states, is_word)
        logits: torch.Tensor = self.projection(states[is_word])
        return logits.to(self.initial_state.dtype)

    def loss(self, logits: torch.Tensor, tags: torch.Tensor) -> torch.Tensor:
        """Cross-entropy against `tags` (words, annotators): summed over words, averaged over annotators."""
        if self.crowd_layer is None:
            return self.majority_loss(logits, tags)
        tags_a_word = (tags != MISSING).sum() / len(tags)
        return self.crowd_layer.summed_loss(logits, tags.to(logits.device)) / tags_a_word

    def majority_loss(self, logits: torch.Tensor, tags: torch.Tensor) -> torch.Tensor:
        """The loss of the shared logits alone, which leaves a crowd layer as it is."""
        winners = majority_tags(tags.to(logits.device), self.architecture.majority_of, len(self.tags))
        return cross_entropy(logits, winners, reduction="sum")

    @torch.no_grad()
    def logits(self, sentences: list[torch.Tensor]) -> torch.Tensor:
        """`forward` for any number of sentences, without dropout."""
        self.eval()
        lengths = [len(sentence) for sentence in sentences]
        results: dict[int, torch.Tensor] = {}
        for batch in sorted_batches(lengths, PREDICTION_BATCH * batch_scale(self.initial_state.device)):
            logits = self([sentences[index] for index in batch])
            results.update(zip(batch, logits.split([lengths[index] for index in batch]), strict=True))
        return torch.cat([results[index] for index in range(len(sentences))])

    @torch.no_grad()
    def read_out(self, logits: torch.Tensor) -> pd.DataFrame:
        """One row a word: the shared probability of each tag, and `emphasis`, which is that of all but O.

        A crowd layer adds `annotator_emphasis`: the same after each annotator's matrix, averaged over them.
        """
        table = pd.DataFrame(logits.cpu().double().softmax(-1).numpy(), columns=self.tags)
        table["emphasis"] = table[self.tags[:OUTSIDE]].sum(axis="columns", skipna=False)
        if self.crowd_layer is not None:
            by_annotator = self.crowd_layer(logits).cpu().double().softmax(-1)
            table["annotator_emphasis"] = 1 - by_annotator[..., OUTSIDE].mean(1).numpy()
        return table


def recurrent_layers(architecture: Architecture, input_size: int) -> nn.GRU | nn.LSTM:
    cell = nn.LSTM if architecture.cell == "lstm" else nn.GRU
    return cell(
        input_size, architecture.gru_size, GRU_LAYERS, dropout=architecture.dropout, bidirectional=True
    )


def _crowd_layer(architecture: Architecture, annotators: int, classes: int, seed: int) -> CrowdLayer:
    options = architecture.model_dump(include={"sigma", "shared_noise", "acts_on"})
    with warnings.catch_warnings(action="ignore"):  # Here the noise is what is being studied.
        layer = CrowdLayer(annotators, classes, seed=seed, **options)
    if architecture.centred_noise:
        with torch.no_grad():
            layer.matrices.add_(torch.eye(classes) - layer.matrices.mean(0))
    return layer.requires_grad_(architecture.head == "crowd")


def majority_tags(
    tags: torch.Tensor, of: Literal["tags", "emphasis"] = "tags", classes: int = len(TAGS)
) -> torch.Tensor:
    """Each word's most frequent tag. A tie goes to the first of B, I and O.

    In a majority `of` emphasis, O needs more votes than B and I together.
    """
    votes = torch.stack([(tags == tag).sum(1) for tag in range(classes)], dim=1)
    if of == "emphasis":
        votes[:, OUTSIDE] *= 2 * votes[:, OUTSIDE] > votes.sum(1)
    return votes.argmax(1)
