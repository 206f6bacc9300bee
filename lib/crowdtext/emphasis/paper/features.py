"""One vector a word from a frozen BERT: the input of Glocker and Wright's (2020) network."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd
import torch
from safetensors.torch import load_file

from crowdtext.emphasis.pieces import WordPieces, piece_counts
from crowdtext.emphasis.readers.semeval import sentences_of
from crowdtext.errors import InputError
from crowdtext.runtime.batching import sorted_batches
from crowdtext.runtime.cache import Step, fingerprint
from crowdtext.runtime.models.checkpoint import save_tensors
from crowdtext.runtime.models.devices import batch_scale, pick_device
from crowdtext.runtime.progress import progress

POOLINGS: dict[str, Callable[..., torch.Tensor]] = {"max": torch.amax, "mean": torch.mean}
BATCH_SIZE = 32


class WordEncoder(WordPieces):
    """Splits each word into WordPieces on its own, runs BERT on the sentence, and pools word by word."""

    def __init__(self, name: str, pooling: str = "max") -> None:
        # Imported here: the processes that train on cached features never need transformers.
        from transformers import AutoModel

        from crowdtext.runtime.models.pretrained import load_pretrained

        if pooling not in POOLINGS:
            raise InputError(f"pooling is {pooling!r}: choose {' or '.join(POOLINGS)}.")
        self.pool = POOLINGS[pooling]
        tokenizer, self.model = load_pretrained(AutoModel, name)
        super().__init__(tokenizer, self.model.config.max_position_embeddings - 2)

    @torch.no_grad()
    def encode(self, sentences: list[list[str]]) -> list[torch.Tensor]:
        """For each sentence, a tensor of shape (words, hidden size)."""
        pieces = [self.pieces(sentence) for sentence in sentences]
        counts, vectors = piece_counts(pieces), {}
        size = BATCH_SIZE * batch_scale(self.model.device)
        for batch in progress(sorted_batches(counts, size), "BERT features"):
            inputs = self.inputs([pieces[index] for index in batch])
            states = self.model(**inputs.to(self.model.device)).last_hidden_state.cpu()
            for index, state in zip(batch, states, strict=True):
                by_word = state[1 : counts[index] + 1].split([len(word) for word in pieces[index]])
                vectors[index] = torch.stack([self.pool(word, dim=0) for word in by_word])
        return [vectors[index] for index in range(len(sentences))]


@dataclass(frozen=True)
class Corpus:
    """Words, as `read_semeval` gives them, and the cached step that holds their vectors."""

    words: pd.DataFrame
    step: Step

    @classmethod
    def encode(cls, words: pd.DataFrame, encoder: str, pooling: str, cache: Path) -> Self:
        sentences = sentences_of(words)
        step = Step(
            cache, "features", {"encoder": encoder, "pooling": pooling, "data": fingerprint(sentences)}
        )
        if not step.finished:
            vectors = torch.cat(WordEncoder(encoder, pooling).encode(sentences))
            save_tensors(step.folder / "vectors.safetensors", {"vectors": vectors})
            step.finish()
        return cls(words, step)

    def by_sentence(self, per_word: torch.Tensor) -> list[torch.Tensor]:
        return list(per_word.split(self.words.groupby("sentence").size().tolist()))

    def vectors(self) -> list[torch.Tensor]:
        """On this machine's best device, where they stay throughout training."""
        vectors = load_file(self.step.folder / "vectors.safetensors")["vectors"]
        return self.by_sentence(vectors.to(pick_device()))
