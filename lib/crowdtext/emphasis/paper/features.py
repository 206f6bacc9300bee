"""One vector a word from a frozen BERT: the input of Glocker and Wright's (2020) network."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import numpy.typing as npt
import pandas as pd
import torch
from safetensors.torch import load_file

from crowdtext.emphasis.metrics import match
from crowdtext.emphasis.pieces import WordPieces, piece_counts
from crowdtext.errors import InputError
from crowdtext.formats.spans.semeval import TAGS, sentences_of, tag_matrix
from crowdtext.runtime.batching import sorted_batches
from crowdtext.runtime.cache import Step, fingerprint
from crowdtext.runtime.models.checkpoint import save_tensors
from crowdtext.runtime.models.devices import batch_scale, pick_device
from crowdtext.runtime.progress import progress

POOLINGS = {"max": "amax", "mean": "mean"}  # As torch names them.
BATCH_SIZE = 32


class WordEncoder(WordPieces):
    """Splits each word into WordPieces on its own, runs BERT on the sentence, and pools word by word.

    A piece's state is its mean over the last `layers` layers.
    """

    def __init__(self, name: str, pooling: str = "max", layers: int = 1) -> None:
        # Imported here: the processes that train on cached features alone need no transformers.
        from transformers import AutoModel

        from crowdtext.runtime.models.pretrained import load_pretrained

        if pooling not in POOLINGS:
            raise InputError(f"pooling is {pooling!r}: choose {' or '.join(POOLINGS)}.")
        self.pool, self.layers = POOLINGS[pooling], layers
        tokenizer, self.model = load_pretrained(AutoModel, name)
        if not 1 <= layers <= self.model.config.num_hidden_layers:
            raise InputError(f"layers is {layers}, but {name} has {self.model.config.num_hidden_layers}.")
        super().__init__(tokenizer, self.model.config.max_position_embeddings - 2)

    def encode(self, sentences: list[list[str]]) -> list[torch.Tensor]:
        """For each sentence, a tensor of shape (words, hidden size)."""
        pieces = [self.pieces(sentence) for sentence in sentences]
        vectors = {
            at: self.pooled(own[1:-1], list(map(len, pieces[at]))) for at, own in self.piece_states(pieces)
        }
        return [vectors[index] for index in range(len(sentences))]

    @torch.no_grad()
    def piece_states(self, pieces: list[list[list[int]]]) -> Iterator[tuple[int, torch.Tensor]]:
        """Each sentence's index, and the states of its pieces and two end marks. The shortest come first."""
        counts, size = piece_counts(pieces), BATCH_SIZE * batch_scale(self.model.device)
        for batch in progress(sorted_batches(counts, size), "BERT features"):
            inputs = self.inputs([pieces[index] for index in batch]).to(self.model.device)
            outputs = self.model(**inputs, output_hidden_states=self.layers > 1)
            lower = outputs.hidden_states[-self.layers : -1] if self.layers > 1 else []
            states = torch.stack([*lower, outputs.last_hidden_state]).mean(0).cpu()
            yield from ((index, own[: counts[index] + 2]) for index, own in zip(batch, states, strict=True))

    def pooled(self, states: torch.Tensor, sizes: list[int]) -> torch.Tensor:
        """A vector for each word of `sizes` pieces, from the states of their pieces."""
        word = torch.repeat_interleave(torch.tensor(sizes)).to(states.device)[:, None].expand_as(states)
        empty = states.new_full((len(sizes), states.shape[1]), -torch.inf)
        return empty.scatter_reduce(0, word, states, self.pool, include_self=False)


@dataclass(frozen=True)
class Corpus:
    """Words, as `read_semeval` gives them, and the cached step that holds their vectors."""

    words: pd.DataFrame
    step: Step
    tags: ClassVar[tuple[str, ...]] = TAGS

    @classmethod
    def encode(cls, words: pd.DataFrame, encoder: str, pooling: str, cache: Path, layers: int = 1) -> Self:
        sentences = sentences_of(words)
        key = {"encoder": encoder, "pooling": pooling, "layers": layers, "data": fingerprint(sentences)}
        step = Step(cache, "features", key)
        if not step.finished:
            vectors = torch.cat(WordEncoder(encoder, pooling, layers).encode(sentences))
            save_tensors(step.folder / "vectors.safetensors", {"vectors": vectors})
            step.finish()
        return cls(words, step)

    def labels(self) -> npt.NDArray[np.int64]:
        """Shape (words, annotators): each tag's position in `tags`."""
        return tag_matrix(self.words)

    def scores(self, predictions: pd.DataFrame) -> dict[str, float]:
        """What a run's history keeps of a network's `read_out`."""
        return {"dev_match": match(self.words, predictions["emphasis"])}

    def by_sentence(self, per_word: torch.Tensor) -> list[torch.Tensor]:
        return list(per_word.split(self.words.groupby("sentence").size().tolist()))

    def vectors(self) -> list[torch.Tensor]:
        """On this machine's best device, where they stay throughout training."""
        vectors = load_file(self.step.folder / "vectors.safetensors")["vectors"]
        return self.by_sentence(vectors.to(pick_device()))
