"""The shipped emphasis model on SemEval's test sentences. CTranslate2 has no converter for ModernBERT."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from crowdtext.emphasis.model import ADAPTER, INT8_ENCODER, SHIPPED
from crowdtext.emphasis.tuned.design import Design
from crowdtext.runtime.arrays import Floats
from crowdtext.runtime.models.hub import download
from tools.bench.rivals.exporting import blockwise, dynamic, export, session
from tools.bench.rivals.ways import BFLOAT16, BLOCKWISE, DYNAMIC, FLOAT32, OURS, Run, Way

MODEL, COMPARED = INT8_ENCODER, "a word's probability"
SENTENCES = 400


def job(share: float) -> dict[str, Any]:
    from crowdtext.formats.spans.semeval import read_semeval, sentences_of
    from crowdtext.lab.datasets import locate

    sentences = sentences_of(read_semeval(locate("semeval2020/test_data.txt")))
    sentences = sentences[:: len(sentences) // max(round(SENTENCES * share), 1) or 1]
    return {"inputs": sentences, "workload": f"{len(sentences)} sentences"}


def compared(outputs: Floats, _: dict[str, Any]) -> Floats:
    return outputs


def _design() -> Design:
    return Design(**json.loads((SHIPPED / "crowdtext.json").read_bytes())["design"])


def _in_torch(bfloat16: bool = False) -> Any:
    from crowdtext.emphasis.tuned.tagger import Tagger

    return Tagger.load(_design(), SHIPPED / ADAPTER, bfloat16)


def _ours(_: Path) -> Run:
    from crowdtext.emphasis.tuned.int8_tagger import Int8Tagger

    return Int8Tagger(_design(), load_file(SHIPPED / ADAPTER)).scores


def exported(target: Path) -> None:
    import torch

    tagger = _in_torch()

    def forward(pieces: Any, places: Any) -> Any:
        return tagger.head(tagger.encoder(pieces, position_ids=places)[0])

    # Each text has places of its own, because ONNX Runtime's rotary embedding doesn't broadcast them.
    inputs = {"pieces": torch.arange(27).reshape(3, 9), "places": torch.arange(9).repeat(3, 1)}
    export(tagger, forward, inputs, target)


def _onnx(step: str, folder: Path) -> Run:
    """All but the encoder is ours: the tokeniser, the batches without padding, and the word features."""
    from crowdtext.emphasis.tuned.int8_tagger import CONFIG, TOKENIZER, Int8Tagger, _Pieces

    class Exported(Int8Tagger):
        def __init__(self) -> None:
            self.design, self._adapter = _design(), load_file(SHIPPED / ADAPTER)
            files = download(MODEL, CONFIG, TOKENIZER)
            self._config, self.splitter = (
                json.loads((files / CONFIG).read_bytes()),
                _Pieces(files / TOKENIZER),
            )
            self._session = session(folder / step)

        def _logits(self, texts: list[list[int]]) -> Floats:
            pieces = np.array(texts)
            inputs = {"pieces": pieces, "places": np.indices(pieces.shape)[1]}
            return np.asarray(self._session.run(None, inputs)[0])

    return Exported().scores


WAYS = {
    FLOAT32: Way(lambda _: _in_torch().scores),
    OURS: Way(_ours),
    DYNAMIC: Way(partial(_onnx, "dynamic"), (exported, dynamic)),
    BLOCKWISE: Way(partial(_onnx, "blockwise"), (exported, blockwise)),
    BFLOAT16: Way(lambda _: _in_torch(bfloat16=True).scores),
}
