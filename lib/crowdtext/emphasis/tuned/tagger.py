"""Our emphasis model: a pretrained encoder that tags words, with low-rank adapters in its upper layers.

The adapters are LoRA: Hu et al. (2021), "LoRA: Low-rank adaptation of large language models".
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel

from crowdtext.emphasis.pieces import WordPieces, as_running_text, piece_counts
from crowdtext.emphasis.tuned.design import SHORT_TEXT, WINDOW, Design
from crowdtext.emphasis.tuned.int8_training import use_int8
from crowdtext.emphasis.tuned.word_features import WORD_FEATURES, word_features
from crowdtext.formats.spans.semeval import OUTSIDE, TAGS
from crowdtext.runtime.batching import sorted_batches
from crowdtext.runtime.models.checkpoint import save_tensors, trainable_weights
from crowdtext.runtime.models.devices import batch_scale, mixed_precision, use_faster_attention
from crowdtext.runtime.models.pretrained import load_pretrained
from crowdtext.runtime.progress import progress

PREDICTION_BATCH = 32
FEATURE_WIDTH = 32

Sentences = Sequence[list[str]]


def splitter_with(tokenizer: Any) -> WordPieces:
    return WordPieces(tokenizer, WINDOW, as_running_text, SHORT_TEXT)


@contextmanager
def _replaced(layers: Iterable[nn.Module], forward: Callable[..., torch.Tensor]) -> Iterator[None]:
    """The layers stay in their list, because encoders read their attributes as they go."""
    for layer in layers:
        layer.forward = forward
    try:
        yield
    finally:
        for layer in layers:
            del layer.forward


class Tagger(nn.Module):
    """Its encoder stays in evaluation mode: dropout is slow on a CPU, and would spoil cached states."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        tokenizer, self.encoder = load_pretrained(AutoModel, design.encoder)
        self.splitter = splitter_with(tokenizer)
        layers = list(next(each for each in self.encoder.modules() if isinstance(each, nn.ModuleList)))
        self.frozen_layers = design.frozen_layers(len(layers))
        self._lower, self._upper = layers[: self.frozen_layers], layers[self.frozen_layers :]

        tuned = {each for layer in self._upper for each in layer.modules() if isinstance(each, nn.Linear)}
        names = [name for name, each in self.encoder.named_modules() if each in tuned]
        inject_adapter_in_model(
            LoraConfig(r=design.rank, lora_alpha=design.rank, target_modules=names), self.encoder
        )
        self.head = nn.Linear(self.encoder.config.hidden_size, len(TAGS))
        self.feature_head = None
        if design.word_features:
            self.feature_head = nn.Sequential(
                nn.Linear(WORD_FEATURES, FEATURE_WIDTH), nn.GELU(), nn.Linear(FEATURE_WIDTH, len(TAGS))
            )
        self.to(self.encoder.device)
        self.in_bfloat16 = self.in_int8 = False

    def use_bfloat16(self) -> None:
        """For the encoder's matrix products. Its norms, and all that is trained, stay in float32."""
        self.in_bfloat16 = True
        use_faster_attention(self.encoder, bfloat16=True)
        for layer in self.encoder.modules():
            if isinstance(layer, nn.Linear) and not layer.weight.requires_grad:
                layer.bfloat16()

    def use_int8(self) -> None:
        """For the encoder's matrix products, on a CPU alone."""
        self.in_int8 = True
        use_int8(self.encoder)

    def _encode(self, inputs: Any) -> torch.Tensor:
        with mixed_precision(self.encoder.device, self.in_bfloat16):
            states: torch.Tensor = self.encoder(**inputs.to(self.encoder.device)).last_hidden_state
        return states.float()

    def forward(self, sentences: Sentences, lower: Sequence[torch.Tensor] = ()) -> torch.Tensor:
        """Logits (all the words, 3). Given the sentences' `lower_states`, the frozen layers don't run."""
        pieces, device = list(map(self.splitter.pieces, sentences)), self.encoder.device
        cached = pad_sequence(list(lower), batch_first=True).to(device) if lower else torch.empty(0)
        with _replaced(self._lower if lower else [], lambda *_, **__: cached):
            states = self._encode(self.splitter.inputs(pieces))
        inner = torch.cat(
            [own[1 : count + 1] for own, count in zip(states, piece_counts(pieces), strict=True)]
        )
        sizes = torch.tensor(list(map(len, chain(*pieces))), device=device)
        word = torch.repeat_interleave(sizes)
        sums = inner.new_zeros(len(sizes), len(TAGS)).index_add(0, word, self.head(inner))
        logits = sums / sizes[:, None]
        if self.feature_head is not None:
            features = torch.from_numpy(np.vstack(list(map(word_features, sentences))))
            logits = logits + self.feature_head(features.to(device))
        return logits

    def _batches(self, sentences: Sentences, title: str) -> Iterable[list[int]]:
        counts = piece_counts(list(map(self.splitter.pieces, sentences)))
        return progress(sorted_batches(counts, PREDICTION_BATCH * batch_scale(self.encoder.device)), title)

    @torch.no_grad()
    def lower_states(self, sentences: Sentences) -> list[torch.Tensor]:
        """For each sentence, the frozen layers' output: one row a piece, with the two end marks."""
        states: dict[int, torch.Tensor] = {}
        seen = []

        def note(hidden: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
            seen.append(hidden)
            return hidden

        with _replaced(self._upper, note):
            for batch in self._batches(sentences, "Frozen layers"):
                inputs = self.splitter.inputs([self.splitter.pieces(sentences[index]) for index in batch])
                self._encode(inputs)
                is_piece = inputs["attention_mask"].bool()
                own = seen[0][is_piece].cpu().split(is_piece.sum(1).tolist())
                states.update(zip(batch, own, strict=True))
                seen.clear()
        return [states[index] for index in range(len(sentences))]

    @torch.no_grad()
    def scores(self, sentences: Sentences, lower: Sequence[torch.Tensor] = ()) -> npt.NDArray[np.float64]:
        """Each word's probability of emphasis, as one flat array."""
        found: dict[int, torch.Tensor] = {}
        for batch in self._batches(sentences, "Scoring"):
            own = [sentences[index] for index in batch]
            logits = self(own, [lower[index] for index in batch] if lower else ())
            emphasis = 1 - logits.cpu().double().softmax(-1)[:, OUTSIDE]
            found.update(zip(batch, emphasis.split(list(map(len, own))), strict=True))
        return np.concatenate([np.empty(0), *(found[index] for index in range(len(sentences)))])

    def save(self, adapter: Path) -> None:
        """All that training changes, in half precision."""
        save_tensors(adapter, {name: weight.half() for name, weight in trainable_weights(self).items()})

    @classmethod
    def with_adapter(cls, design: Design, adapter: Path) -> Self:
        weights = load_file(adapter)
        tagger = cls(design)
        if weights.keys() != trainable_weights(tagger).keys():
            raise ValueError("the adapter doesn't fit the encoder")
        tagger.load_state_dict(weights, strict=False)
        return tagger

    @classmethod
    def load(cls, design: Design, adapter: Path, bfloat16: bool = False) -> Self:
        """For prediction alone: the adapter is folded into the encoder's weights, which is faster."""
        tagger = cls.with_adapter(design, adapter)
        for layer in tagger.modules():
            if isinstance(layer, LoraLayer):
                layer.merge()
        if bfloat16:
            tagger.use_bfloat16()
        return tagger
