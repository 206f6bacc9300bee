"""Beam search over several orders of each task's answers, then a vote: Orzhenovskii (2021), section 4."""

import json
import math
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TypeVar

import torch

from crowdtext.aggregation.bart.beam_search import Search, run
from crowdtext.aggregation.bart.orders import SEPARATOR, distant_orders, join_answers, votes_needed
from crowdtext.aggregation.bart.seq2seq import Seq2Seq
from crowdtext.aggregation.base import winner
from crowdtext.runtime.batching import batches_within
from crowdtext.runtime.cache import Step
from crowdtext.runtime.files import write_json
from crowdtext.runtime.models.devices import batch_scale
from crowdtext.runtime.progress import progress
from crowdtext.text.normalising import benchmark_text

Task = TypeVar("Task")
# Input tokens, counted once for each beam. A step reads all the weights, so it should serve many beams.
TOKENS_IN_A_BATCH = 20_000
TOKENS_FOR_A_BEAM = 40  # A beam's logits take about the memory of this many, however short its input.
ROOM_FOR_ROUNDING = 1.05
SECONDS_BETWEEN_SAVES = 30
MEMO = "decoded.json"


class Decoder:
    """Decodes each distinct input once. With a `step`, the outputs are kept on disk, so a run resumes."""

    def __init__(self, seq2seq: Seq2Seq, step: Step | None = None) -> None:
        self.seq2seq, self.step = seq2seq, step
        self._budget = TOKENS_IN_A_BATCH * batch_scale(seq2seq.model.device)
        # Input -> number of beams -> text. The key "any" holds a text that every width would find.
        self._memo: dict[str, dict[str, str]] = {}
        if step is not None and (step.folder / MEMO).exists():
            self._memo = json.loads((step.folder / MEMO).read_text(encoding="utf-8"))

    def merge(self, answers: Mapping[Task, list[str]], beams: int, orders: int) -> dict[Task, str]:
        """Each task's winning text. A task gets no more decodes once its winner can't change."""
        self.seq2seq.check_lengths(answers)
        inputs = {
            task: [join_answers(texts, order) for order in distant_orders(len(texts), orders)]
            for task, texts in answers.items()
            if texts
        }
        outputs: dict[str, str] = {}
        while wanted := [text for own in inputs.values() for text in _still_needed(own, outputs)]:
            outputs.update(zip(wanted, self.decode(wanted, beams), strict=True))
        votes = {task: [outputs[text] for text in own if text in outputs] for task, own in inputs.items()}
        return {task: winner(votes[task]) if task in votes else "" for task in answers}

    def decode(self, inputs: list[str], beams: int) -> list[str]:
        """Normalised outputs."""
        todo = [text for text in dict.fromkeys(inputs) if self._known(text, beams) is None]
        sources = self.seq2seq.tokenise(todo)
        batches = batches_within(list(map(_size, sources)), self._budget)
        if self.step is not None:
            self.step.start_clock()
        saved = time.monotonic()
        for batch in progress(batches, f"Decoding, {beams} beams" if beams > 1 else "Decoding, greedy"):
            self._search([todo[index] for index in batch], [sources[index] for index in batch], beams)
            if self.step and (batch is batches[-1] or time.monotonic() > saved + SECONDS_BETWEEN_SAVES):
                write_json(self.step.folder / MEMO, self._memo)
                self.step.log_time()
                saved = time.monotonic()
        return [self._known(text, beams) or "" for text in inputs]

    def _known(self, text: str, beams: int) -> str | None:
        outputs = self._memo.get(text, {})
        return outputs.get("any", outputs.get(str(beams)))

    @torch.no_grad()
    def _search(self, texts: list[str], sources: list[list[int]], beams: int) -> None:
        """Greedy decoding first. It is often proved best, and otherwise shows which beams are hopeless."""
        seq2seq, model = self.seq2seq, self.seq2seq.model.eval()
        limits, end = list(map(self.limit, texts)), model.generation_config.eos_token_id

        def search(width: int, floors: dict[int, float]) -> dict[int, Search]:
            found, todo = {row: Search(width, limits[row], end, floors[row]) for row in floors}, list(floors)
            for batch in batches_within([_size(sources[row]) for row in todo], self._budget // width):
                rows = [todo[index] for index in batch]
                run(model, [states[row] for row in rows], [found[row] for row in rows])
            return found

        with seq2seq.in_its_precision():
            states = seq2seq.encode(sources)
            greedy = search(1, dict.fromkeys(range(len(texts)), -math.inf))
            unproved = {row: own for row, own in greedy.items() if beams > 1 and not own.is_proved}
            wide = search(beams, {row: own.mean * ROOM_FOR_ROUNDING for row, own in unproved.items()})
            # The greedy text can fall out of the beams, and nothing as good be found.
            wide |= search(beams, {row: -math.inf for row, own in wide.items() if own.mean <= own.floor})
        for row, own in [*greedy.items(), *wide.items()]:
            output = benchmark_text(seq2seq.tokenizer.decode(own.tokens, skip_special_tokens=True))
            self._memo.setdefault(texts[row], {})["any" if own.is_proved else str(own.width)] = output

    def limit(self, text: str) -> int:
        """The most tokens to write. Far above a faithful transcript, it only stops a model that repeats."""
        longest = max(map(len, self.seq2seq.tokenise(text.split(SEPARATOR))))
        return min(2 * longest + 8, self.seq2seq.max_tokens - 1)


def _size(source: list[int]) -> int:
    return max(len(source), TOKENS_FOR_A_BEAM)


def _still_needed(inputs: list[str], outputs: Mapping[str, str]) -> Iterator[str]:
    """The fewest further inputs that could settle a vote. One that several orders make votes for each."""
    undecoded = Counter(text for text in inputs if text not in outputs)
    needed = votes_needed([outputs[text] for text in inputs if text in outputs], undecoded.total())
    for text, votes in undecoded.most_common():
        if needed > 0:
            yield text
        needed -= votes
