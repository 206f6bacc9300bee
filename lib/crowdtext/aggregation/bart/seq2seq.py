"""A pretrained encoder-decoder, BART or T5, that reads joined answers and writes one text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM, GenerationConfig

from crowdtext.aggregation.bart.orders import join_answers
from crowdtext.errors import InputError
from crowdtext.runtime.models.devices import mixed_precision, use_faster_attention
from crowdtext.runtime.models.encoding import encoder_states
from crowdtext.runtime.models.pretrained import load_pretrained

IGNORED_LABEL = -100
TOKENS_TO_ENCODE = 1500
LARGE_BART_WIDTH = 1024
_KEPT_FROM_CHECKPOINT = ("bos", "eos", "pad", "decoder_start", "forced_bos")


class Seq2Seq:
    def __init__(
        self, name: str | Path, bfloat16: bool = False, learn_start_token: bool | Literal["auto"] = "auto"
    ) -> None:
        self.bfloat16 = bfloat16
        self.tokenizer, self.model = load_pretrained(AutoModelForSeq2SeqLM, name)
        use_faster_attention(self.model, bfloat16)
        # Checkpoints come with rules for summaries, such as a least length and no repeated trigram,
        # which would damage a transcript. Only their token ids are kept.
        ids = [f"{token}_token_id" for token in _KEPT_FROM_CHECKPOINT]
        self.model.generation_config = GenerationConfig(
            **{name: getattr(self.model.generation_config, name) for name in ids}
        )
        config = self.model.config
        self.is_large_bart = config.model_type == "bart" and config.d_model >= LARGE_BART_WIDTH
        if learn_start_token == "auto":
            learn_start_token = not self.is_large_bart
        is_forced = self.model.generation_config.forced_bos_token_id is not None
        self._unscored_tokens = int(is_forced and not learn_start_token)
        # T5's positions are relative, so it has no limit of its own; this one bounds its memory.
        self.max_tokens: int = getattr(config, "max_position_embeddings", 1024)

    def in_its_precision(self) -> torch.autocast:
        return mixed_precision(self.model.device, self.bfloat16)

    def tokenise(self, texts: list[str]) -> list[list[int]]:
        # After a space, a first word gets the same pieces as it does anywhere else, so it can be copied.
        spaced = [" " + text for text in texts]
        return list(self.tokenizer(spaced, verbose=False)["input_ids"]) if texts else []

    def check_lengths(self, answers: Mapping[Any, list[str]]) -> None:
        """Refuse a task that is too long for the model, rather than cut it."""
        sources = self.tokenise([join_answers(each) for each in answers.values()])
        for task, length in zip(answers, map(len, sources), strict=True):
            if length > self.max_tokens:
                raise InputError(
                    f"Task {task!r}: its answers make {length} tokens; the model reads {self.max_tokens}. "
                    "Split the recording into shorter tasks, or use the method rover."
                )

    def pad(self, rows: list[list[int]], value: int) -> torch.Tensor:
        padded = pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=value)
        return padded.to(self.model.device)

    def inputs(self, rows: list[list[int]]) -> dict[str, torch.Tensor]:
        return {
            "input_ids": self.pad(rows, self.tokenizer.pad_token_id),
            "attention_mask": self.pad([[1] * len(row) for row in rows], 0),
        }

    def encode(self, sources: list[list[int]]) -> list[torch.Tensor]:
        return encoder_states(self.model, sources, TOKENS_TO_ENCODE)

    def loss(self, sources: list[list[int]], targets: list[list[int]]) -> torch.Tensor:
        """Mean cross-entropy over the targets' scored tokens."""
        labels = self.pad(targets, IGNORED_LABEL)
        shifted = self.model.prepare_decoder_input_ids_from_labels(labels)
        labels[:, : self._unscored_tokens] = IGNORED_LABEL
        with self.in_its_precision():
            output = self.model(
                **self._source_arguments(sources), decoder_input_ids=shifted, labels=labels, use_cache=False
            )
        loss: torch.Tensor = output.loss
        return loss

    def scored_tokens(self, targets: list[list[int]]) -> int:
        return sum(len(target) - self._unscored_tokens for target in targets)

    def _source_arguments(self, sources: list[list[int]]) -> dict[str, Any]:
        return self.inputs(sources)
