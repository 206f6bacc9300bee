"""BERT's top layers, for the reading of the paper in which they learn along with the network."""

from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from crowdtext.emphasis.paper.features import Corpus, WordEncoder
from crowdtext.errors import InputError
from crowdtext.formats.spans.semeval import sentences_of
from crowdtext.runtime.cache import Step
from crowdtext.runtime.models.checkpoint import save_tensors


class Pieces(NamedTuple):
    """A sentence as the frozen layers leave it: a state for each piece and end mark, and pieces a word."""

    states: torch.Tensor
    sizes: list[int]


class TopLayers(nn.Module):
    """The last `count` layers of the encoder behind a corpus. Those below run only once."""

    def __init__(self, corpus: Corpus, count: int) -> None:
        super().__init__()
        self._name = corpus.step.record["key"]["encoder"]
        self._encoder = WordEncoder(self._name, corpus.step.record["key"]["pooling"])
        layers = self._encoder.model.encoder.layer
        if count > len(layers):
            raise InputError(f"tuned_layers is {count}, but {self._name} has {len(layers)}.")
        self.layers, self._encoder.model.encoder.layer = layers[-count:], layers[:-count]

    def inputs(self, corpus: Corpus) -> list[Pieces]:
        pieces = list(map(self._encoder.pieces, sentences_of(corpus.words)))
        key = {"encoder": self._name, "tuned": len(self.layers), "data": corpus.step.record["key"]["data"]}
        step = Step(corpus.step.folder.parent, "piece-states", key)
        if not step.finished:
            states = dict(self._encoder.piece_states(pieces))
            save_tensors(step.folder / "states.safetensors", {str(at): own for at, own in states.items()})
            step.finish()
        saved = load_file(step.folder / "states.safetensors", str(self._encoder.model.device))
        return [Pieces(saved[str(at)], list(map(len, words))) for at, words in enumerate(pieces)]

    def forward(self, sentences: list[Pieces]) -> list[torch.Tensor]:
        """For each sentence, a vector a word."""
        states = pad_sequence([each.states for each in sentences], batch_first=True)
        is_piece = pad_sequence([torch.ones_like(each.states[:, 0]) for each in sentences], batch_first=True)
        mask = is_piece.log()[:, None, None]  # It is added to the attention scores.
        for layer in self.layers:
            states = layer(states, mask)
        inner = [own[1 : len(each.states) - 1] for own, each in zip(states, sentences, strict=True)]
        words = self._encoder.pooled(torch.cat(inner), [size for each in sentences for size in each.sizes])
        return list(words.split([len(each.sizes) for each in sentences]))
