"""A frozen encoder and the networks on top of it, as one model that can be saved and used on text."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import numpy.typing as npt

from crowdtext.emphasis.raw_text import Word, training_tokens, word_spans
from crowdtext.emphasis.rendering import ScoredText, ScoredTexts
from crowdtext.saved_model import loading, saving

# torch is imported inside the methods, so that reading and scoring files starts quickly.
if TYPE_CHECKING:
    from crowdtext.emphasis.features import WordEncoder
    from crowdtext.emphasis.network import EmphasisNetwork

KIND = "emphasis"
SENTENCES_AT_ONCE = 1024


class EmphasisModel:
    """The mean of its networks' emphasis probabilities. Get one with `EmphasisModel.load`."""

    def __init__(self, networks: "list[EmphasisNetwork]", encoder: str, pooling: str) -> None:
        self._networks, self._encoder_name, self._pooling = networks, encoder, pooling

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        """Open a folder that notebook 02 saved."""
        with loading(Path(folder), KIND) as manifest:
            from safetensors.torch import load_file

            from crowdtext.emphasis.network import Architecture, EmphasisNetwork
            from crowdtext.hardware import pick_device

            networks = []
            for number, member in enumerate(manifest["networks"]):
                architecture = Architecture(**member["architecture"])
                network = EmphasisNetwork(architecture, member["input_size"], member["annotators"])
                network.load_state_dict(load_file(Path(folder, f"network-{number}.safetensors")))
                networks.append(network.to(pick_device()))
            return cls(networks, manifest["encoder"], manifest["pooling"])

    def save(self, folder: str | Path) -> None:
        from crowdtext.checkpoint import save_tensors

        members = [
            {
                "architecture": each.architecture.model_dump(),
                "input_size": each.input_size,
                "annotators": each.annotators,
            }
            for each in self._networks
        ]
        details = {"encoder": self._encoder_name, "pooling": self._pooling, "networks": members}
        with saving(Path(folder), KIND, details) as scratch:
            for number, network in enumerate(self._networks):
                save_tensors(scratch / f"network-{number}.safetensors", network.state_dict())

    @cached_property
    def _encoder(self) -> "WordEncoder":
        from crowdtext.emphasis.features import WordEncoder

        return WordEncoder(self._encoder_name, self._pooling)

    def predict(self, sentences: Sequence[list[str]]) -> npt.NDArray[np.float64]:
        """Emphasis for every word of sentences that are already split into words, as one flat array."""
        sentences = [part for sentence in sentences if sentence for part in self._encoder.parts(sentence)]
        scores = [np.empty(0)]
        for start in range(0, len(sentences), SENTENCES_AT_ONCE):
            vectors = self._encoder.encode(sentences[start : start + SENTENCES_AT_ONCE])
            members = [network.read_out(network.logits(vectors))["emphasis"] for network in self._networks]
            scores.append(np.mean(members, axis=0))
        return np.concatenate(scores)

    def emphasize(self, texts: str | Sequence[str]) -> ScoredTexts:
        """The scored words of each raw text. A contraction gets the higher score of its two parts."""
        texts = [texts] if isinstance(texts, str) else texts
        spans = [word_spans(text) for text in texts]
        tokens = [
            [training_tokens(text[start:end]) for start, end in places]
            for text, places in zip(texts, spans, strict=True)
        ]
        scores = iter(
            self.predict([[token for word in words for token in word] for words in tokens]).tolist()
        )
        scored = ScoredTexts()
        for text, places, words in zip(texts, spans, tokens, strict=True):
            own = (
                Word(text[start:end], start, end, max(islice(scores, len(parts))))
                for (start, end), parts in zip(places, words, strict=True)
            )
            scored.append(ScoredText(own, text))
        return scored
