"""The beam search of transformers' `generate`, with the same results and less work.

An input's beams start from one set of attention keys, hopeless beams are dropped, and an input leaves the
batch as soon as its best text can't be beaten.

Texts are ranked by mean log probability a token, since the plain sum would favour an empty one. The
start token can only come first: tuned copies of BART-large are reported to repeat it without end.
"""

import inspect
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import torch
from torch.nn.utils.rnn import pad_sequence


class Beam(NamedTuple):
    """`row` is the row of the last pass that this beam continues."""

    log_probability: float
    tokens: tuple[int, ...]
    row: int = 0

    @property
    def mean(self) -> float:
        return self.log_probability / len(self.tokens)


class Search:
    """One input's search, for a text of at most `limit` tokens. A width of 1 is greedy decoding.

    Beams that can't reach a mean of `floor` are dropped. They rank below all that can, so a search that
    ends at or above its floor has found what it would have without one.
    """

    def __init__(self, width: int, limit: int, end: int, floor: float = -math.inf) -> None:
        self.width, self.limit, self.end, self.floor = width, limit, end, floor
        self.running: list[Beam] = [Beam(0.0, ())]
        self.finished: list[Beam] = []
        self._best_passed_over = -math.inf

    @property
    def mean(self) -> float:
        return self.finished[0].mean if self.finished else -math.inf

    @property
    def tokens(self) -> tuple[int, ...]:
        """None are found if the model gives NaN, as after training that diverged."""
        return self.finished[0].tokens if self.finished else ()

    @property
    def is_proved(self) -> bool:
        """Whether every wider search would find the same text.

        Any other text continues a branch that was passed over, and is no likelier than that branch. Its
        mean is therefore at most the branch's log probability over the limit.
        """
        return self.width == 1 and self.mean > self._best_passed_over / self.limit

    def advance(self, continuations: Iterable[Beam]) -> None:
        """Take one step, given the likeliest 2 x `width` continuations of each running beam."""
        possible = (beam for beam in continuations if beam.log_probability / self.limit > self.floor)
        ranked = sorted(possible, key=lambda beam: -beam.log_probability)[: 2 * self.width]
        if len(ranked) > self.width:
            self._best_passed_over = max(self._best_passed_over, ranked[self.width].log_probability)
        self.finished += filter(self._ends, ranked[: self.width])
        self.finished = sorted(self.finished, key=lambda beam: -beam.mean)[: self.width]
        self.running = [beam for beam in ranked if not self._ends(beam)][: self.width]
        if self.running and self.finished and self._is_over(self.running[0]):
            self.running = []

    def _ends(self, beam: Beam) -> bool:
        return beam.tokens[-1] == self.end or len(beam.tokens) == self.limit

    def _is_over(self, leader: Beam) -> bool:
        by_rule_of_generate = len(self.finished) == self.width and leader.mean <= self.finished[-1].mean
        return by_rule_of_generate or leader.log_probability / self.limit < self.mean


def run(model: Any, encoded: list[torch.Tensor], searches: list[Search]) -> None:
    """Finish one search for each input. `encoded` has each one's states, of shape (tokens, size)."""
    config, device, width = model.generation_config, model.device, searches[0].width
    states = pad_sequence(encoded, batch_first=True)
    mask = pad_sequence([each.new_ones(len(each), dtype=torch.long) for each in encoded], batch_first=True)
    owners, cache = list(range(len(searches))), None
    tokens, scores = [config.decoder_start_token_id] * len(owners), [0.0] * len(owners)
    # transformers renamed it during version 5.
    cache_name = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
    while True:
        output = model(
            encoder_outputs=(states,),
            attention_mask=mask,
            decoder_input_ids=torch.tensor(tokens, device=device)[:, None],
            use_cache=True,
            **{cache_name: cache},
        )
        log_probabilities = output.logits[:, -1].log_softmax(-1, dtype=torch.float32)
        if cache is None and config.forced_bos_token_id is not None:
            log_probabilities.fill_(-math.inf)[:, config.forced_bos_token_id] = 0
        elif cache is not None and config.bos_token_id is not None:
            log_probabilities[:, config.bos_token_id] = -math.inf
        top = log_probabilities.topk(2 * width)
        totals = (top.values + torch.tensor(scores, device=device)[:, None]).tolist()
        following, rows = top.indices.tolist(), iter(range(len(owners)))
        for own in (searches[owner] for owner in dict.fromkeys(owners)):
            own.advance(
                Beam(total, (*beam.tokens, token), row)
                for beam, row in zip(own.running, rows, strict=False)
                for total, token in zip(totals[row], following[row], strict=True)
            )

        beams = [beam for own in searches for beam in own.running]
        if not beams:
            return
        tokens, scores = [beam.tokens[-1] for beam in beams], [beam.log_probability for beam in beams]
        cache, parents = output[cache_name], torch.tensor([beam.row for beam in beams], device=device)
        cache.self_attention_cache.reorder_cache(parents)
        earlier_owners, owners = owners, [owners[beam.row] for beam in beams]
        if owners != earlier_owners:  # The beams of one input attend to the same states.
            cache.cross_attention_cache.reorder_cache(parents)
            # The cache now stands for the states, of which only the shape is read.
            states, mask = states[:1].expand(len(beams), -1, -1), mask[parents]
