"""Beam search over several orders of each task's answers, then a vote."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar

import torch
from transformers import LogitsProcessor, LogitsProcessorList

from crowdtext.aggregation.orders import SEPARATOR, distant_orders, is_decided, join_answers, winner
from crowdtext.aggregation.seq2seq import Seq2Seq
from crowdtext.aggregation.text import normalise
from crowdtext.batching import sorted_batches
from crowdtext.cache import Step
from crowdtext.files import write_json
from crowdtext.progress import progress

Task = TypeVar("Task")
SEQUENCES_IN_A_BATCH = 48
MEMO = "decoded.json"


class _TopTwo(LogitsProcessor):
    """Notes the two best log probabilities at every step, and changes nothing."""

    def __init__(self) -> None:
        self.steps: list[torch.Tensor] = []

    def __call__(self, input_ids: torch.Tensor, scores: Any) -> Any:
        self.steps.append(scores.log_softmax(-1).topk(2).values)
        return scores

    def proves_best(self, finished: torch.Tensor, limits: list[int]) -> list[bool]:
        """Whether no other text of up to `limits` tokens can have a higher mean log probability.

        Any other text branches off the greedy one somewhere, and is no likelier than that branch. Its mean
        is therefore at most the branch's log probability over the limit.
        `finished` (texts, steps) is true after a text's last token.
        """
        best, second = torch.stack(self.steps, dim=1)[:, : finished.shape[1]].unbind(-1)
        best = best.masked_fill(finished, 0)
        branches = (best.cumsum(1) - best + second).masked_fill(finished, -torch.inf)
        rival = branches.amax(1) / torch.tensor(limits, device=best.device).maximum((~finished).sum(1))
        return list((best.sum(1) / (~finished).sum(1) > rival).tolist())


class Decoder:
    """Decodes each distinct input once. With a `step`, the outputs are kept on disk, so a run resumes.

    Beams are ranked by mean log probability a token. The plain sum would favour an empty text.
    """

    def __init__(self, seq2seq: Seq2Seq, step: Step | None = None) -> None:
        self.seq2seq, self.step = seq2seq, step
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
        votes: dict[Task, list[str]] = {task: [] for task in inputs}
        for turn in range(orders):
            waiting = [
                task for task in inputs if not is_decided(votes[task], len(inputs[task]) - len(votes[task]))
            ]
            texts = self.decode([inputs[task][turn] for task in waiting], beams, f"Order {turn + 1}")
            for task, text in zip(waiting, texts, strict=True):
                votes[task].append(text)
        return {task: winner(votes[task]) if task in votes else "" for task in answers}

    def decode(self, inputs: list[str], beams: int, label: str = "Decoding") -> list[str]:
        """Normalised outputs. Beam search runs only where greedy decoding isn't proved to match it."""
        if self.step is not None:
            self.step.start_clock()
        for width in sorted({1, beams}):
            todo = [text for text in dict.fromkeys(inputs) if self._known(text, width) is None]
            lengths = [len(row) for row in self.seq2seq.tokenise(todo)]
            batches = sorted_batches(lengths, max(1, SEQUENCES_IN_A_BATCH // width))
            for batch in progress(batches, f"{label}, {width} beams" if width > 1 else f"{label}, greedy"):
                texts = [todo[index] for index in batch]
                for text, (output, proved) in zip(texts, self.generate(texts, width), strict=True):
                    self._memo.setdefault(text, {})["any" if proved else str(width)] = output
                if self.step is not None:
                    write_json(self.step.folder / MEMO, self._memo)
                    self.step.log_time()
        return [self._known(text, beams) or "" for text in inputs]

    def _known(self, text: str, beams: int) -> str | None:
        outputs = self._memo.get(text, {})
        return outputs.get("any", outputs.get(str(beams)))

    @torch.no_grad()
    def generate(self, inputs: list[str], beams: int) -> list[tuple[str, bool]]:
        """One plain search for each input: its text, and whether that is proved to be the best."""
        seq2seq, top_two = self.seq2seq, _TopTwo()
        # Far above any faithful transcript: the limit only stops a model that repeats itself.
        limits = [2 * max(map(len, seq2seq.tokenise(text.split(SEPARATOR)))) + 8 for text in inputs]
        options: dict[str, Any] = {"logits_processor": LogitsProcessorList([top_two])}
        if beams > 1:
            options = {"length_penalty": 1.0, "early_stopping": False}
        tokens = seq2seq.model.eval().generate(
            **seq2seq.inputs(seq2seq.tokenise(inputs)),
            num_beams=beams,
            max_new_tokens=min(max(limits), seq2seq.max_tokens - 1),
            **options,
        )[:, 1:]
        texts = map(normalise, seq2seq.tokenizer.batch_decode(tokens, skip_special_tokens=True))
        is_end = (tokens == seq2seq.tokenizer.eos_token_id).long()
        proved = (
            top_two.proves_best(is_end.cumsum(1) > is_end, limits) if beams == 1 else [False] * len(inputs)
        )
        return list(zip(texts, proved, strict=True))
