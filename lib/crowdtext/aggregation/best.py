"""The most accurate aggregator: a pretrained language model reconsiders the doubtful phrases of `Fast`."""

from collections.abc import Iterator
from functools import cached_property

from crowdtext.aggregation.fast import Fast
from crowdtext.aggregation.voting.doubts import find_doubts
from crowdtext.aggregation.voting.reading import Reading, read_crowd
from crowdtext.aggregation.voting.rescoring import Rescoring
from crowdtext.aggregation.voting.trust import Crowd
from crowdtext.aggregation.voting.weights import SHIPPED, Model, load_model

LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-360M"


class Best(Fast):
    """As `Fast`, with the same attributes. It downloads its language model, 720 MB, once."""

    @cached_property
    def _model(self) -> Model:
        return load_model(SHIPPED / "best.safetensors")

    def _read(self, crowd: Crowd) -> Iterator[Reading]:
        from crowdtext.aggregation.voting.language_model import LanguageModel

        language_model = LanguageModel(LANGUAGE_MODEL)
        for lattice, probability in read_crowd(crowd, self._model["words"]):
            doubts = find_doubts(lattice, probability)
            scores = language_model.score([text for doubt in doubts for text in doubt.texts()])
            rescoring = Rescoring(lattice, probability, doubts, scores)
            yield rescoring.reading(self._model["phrases"], self._model["slots"])
