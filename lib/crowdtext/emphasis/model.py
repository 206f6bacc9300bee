"""Emphasis models that can be saved and used on text: the paper's kind, and a fine-tuned encoder."""

import os
import shutil
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from crowdtext.emphasis.rendering import ScoredText, ScoredTexts
from crowdtext.emphasis.vocabulary import Vocabulary
from crowdtext.emphasis.word import Word
from crowdtext.runtime.models.saved_model import loading, saving
from crowdtext.text.words import training_tokens, word_spans

# torch is imported inside the methods, so that reading and scoring files starts quickly.
if TYPE_CHECKING:
    from crowdtext.emphasis.paper.features import WordEncoder
    from crowdtext.emphasis.paper.network import EmphasisNetwork
    from crowdtext.emphasis.pieces import WordPieces
    from crowdtext.emphasis.tuned.int8_tagger import Int8Tagger
    from crowdtext.emphasis.tuned.tagger import Tagger

KIND, TUNED_KIND = "emphasis", "tuned emphasis"
ADAPTER = "adapter.safetensors"
SHIPPED = Path(__file__).parent / "shipped"
SENTENCES_AT_ONCE = 1024
INT8_ENCODER = "answerdotai/ModernBERT-base"


class EmphasisModel:
    """Gives each word the probability that a reader would emphasise it. Get one with `load`.

    Args:
        networks: Trained networks of the paper's kind, whose probabilities are averaged.
        encoder: The name of the pretrained encoder whose word vectors they read.
        pooling: How a word's pieces make its vector: "max" or "mean".

    Example:
        >>> model = EmphasisModel.load()
        >>> [(word.word, word.start) for word in model.emphasize("Don't stop!")[0]]
        [("Don't", 0), ('stop', 6), ('!', 10)]
        >>> model.predict([["Never", "stop"], ["Go"]]).shape
        (3,)
    """

    def __init__(self, networks: "list[EmphasisNetwork]", encoder: str, pooling: str) -> None:
        self._networks, self._encoder_name, self._pooling = networks, encoder, pooling

    @classmethod
    def load(cls, folder: str | Path = SHIPPED, precision: str = "auto") -> "EmphasisModel":
        """Open a saved model of either kind.

        Args:
            folder: From `save` or `crowdtext train emphasis`. By default, the shipped model.
            precision: With "auto", the shipped model and those trained from it run in 8 bits on a CPU.
                Otherwise a fine-tuned encoder runs in bfloat16 where the hardware has it.
                "float32" gives the same scores on any machine, up to rounding.
        """
        with loading(Path(folder), KIND, TUNED_KIND) as manifest:
            if manifest["kind"] == TUNED_KIND:
                tagger = _load_tagger(manifest["design"], Path(folder, ADAPTER), precision)
                return TunedModel(tagger, manifest.get("scripts", []))

            from safetensors.torch import load_file

            from crowdtext.emphasis.paper.network import Architecture, EmphasisNetwork
            from crowdtext.runtime.models.devices import pick_device

            networks = []
            for number, member in enumerate(manifest["networks"]):
                architecture = Architecture(**member["architecture"])
                network = EmphasisNetwork(architecture, member["input_size"], member["annotators"])
                network.load_state_dict(load_file(Path(folder, f"network-{number}.safetensors")))
                networks.append(network.to(pick_device()))
            return cls(networks, manifest["encoder"], manifest["pooling"])

    def save(self, folder: str | Path) -> None:
        """Write the trained weights. The pretrained encoder is only named.

        Args:
            folder: A new or empty folder, or that of an earlier model, which is replaced.
        """
        from crowdtext.runtime.models.checkpoint import save_tensors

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
        from crowdtext.emphasis.paper.features import WordEncoder

        return WordEncoder(self._encoder_name, self._pooling)

    @property
    def _splitter(self) -> "WordPieces":
        return self._encoder

    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._splitter)

    def _scores(self, sentences: list[list[str]]) -> npt.NDArray[np.float64]:
        vectors = self._encoder.encode(sentences)
        members = [network.read_out(network.logits(vectors))["emphasis"] for network in self._networks]
        return np.asarray(np.mean(members, axis=0))

    def predict(self, sentences: Sequence[list[str]]) -> npt.NDArray[np.float64]:
        """The emphasis of every word, as one flat array.

        Args:
            sentences: Each as a list of words. One that is too long for the encoder is read in parts.
        """
        parts = [part for sentence in sentences if sentence for part in self._splitter.parts(sentence)]
        starts = range(0, len(parts), SENTENCES_AT_ONCE)
        return np.concatenate(
            [np.empty(0), *(self._scores(parts[at : at + SENTENCES_AT_ONCE]) for at in starts)]
        )

    def emphasize(self, texts: str | Sequence[str]) -> ScoredTexts:
        """A list of scored `Word`s for each text. A contraction gets the higher score of its two parts.

        Args:
            texts: One raw text, or several.
        """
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


class TunedModel(EmphasisModel):
    """One fine-tuned encoder. Only its adapter is saved, and the encoder is loaded by name.

    `scripts` are those of a user's texts that it was tuned on.
    """

    def __init__(self, tagger: "Tagger | Int8Tagger", scripts: Sequence[str] = ()) -> None:
        self._tagger, self._scripts = tagger, list(scripts)

    def save(self, folder: str | Path) -> None:
        details: dict[str, Any] = {"design": self._tagger.design.model_dump()}
        if self._scripts:
            details["scripts"] = self._scripts
        with saving(Path(folder), TUNED_KIND, details) as scratch:
            self._tagger.save(scratch / ADAPTER)

    @property
    def _splitter(self) -> "WordPieces":
        return self._tagger.splitter

    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._splitter, self._scripts)

    def _scores(self, sentences: list[list[str]]) -> npt.NDArray[np.float64]:
        return self._tagger.scores(sentences)


def vocabulary_of(model: EmphasisModel) -> Vocabulary:
    return model._vocabulary()


def _load_tagger(settings: dict[str, Any], adapter: Path, precision: str) -> "Tagger | Int8Tagger":
    from crowdtext.emphasis.tuned.design import Design

    design = Design(**settings)
    if precision == "auto" and design.encoder == INT8_ENCODER and _stays_on_cpu():
        from safetensors.numpy import load_file

        from crowdtext.emphasis.tuned.int8_tagger import Int8Tagger

        return Int8Tagger(design, load_file(adapter))

    from crowdtext.emphasis.tuned.tagger import Tagger
    from crowdtext.runtime.models.devices import wants_bfloat16

    return Tagger.load(design, adapter, wants_bfloat16(precision))


def _stays_on_cpu() -> bool:
    """torch takes seconds to import, so it is asked only where there is a sign of a GPU."""
    if wanted := os.environ.get("CROWDTEXT_DEVICE"):
        return wanted == "cpu"
    if not shutil.which("nvidia-smi"):
        return True

    from crowdtext.runtime.models.devices import pick_device

    return pick_device().type == "cpu"
