"""SmolLM2-135M with our adapter, on the texts that `best-small` scores. It stands for the 1.7B model too."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from crowdtext.runtime.arrays import Floats
from crowdtext.runtime.models.hub import download
from tools.bench.rivals.exporting import blockwise, export, session
from tools.bench.rivals.ways import BFLOAT16, BLOCKWISE, CTRANSLATE2, FLOAT32, OURS, THREADS, Run, Way

MODEL, COMPARED = "HuggingFaceTB/SmolLM2-135M", "a text's log probability"
TASKS = 100
TOKENS_IN_A_BATCH = 256


def job(share: float) -> dict[str, Any]:
    from unittest.mock import patch

    from crowdtext.aggregation import Best, read_answers
    from crowdtext.evaluation.held_out import hash_order
    from crowdtext.lab.datasets import locate
    from crowdtext.merging.scoring.language_models.token_trees import TreeReader

    answers = read_answers(locate("vldb2021/test/responses.csv"))
    tasks = hash_order(answers["task"])[: max(round(TASKS * share), 3)]
    with patch.object(TreeReader, "score", autospec=True, side_effect=TreeReader.score) as score:
        Best(large=False).fit_predict(answers[answers["task"].isin(tasks)])
    texts = [text for each in score.call_args_list for text in each.args[1]]
    return {"inputs": texts, "workload": f"{len(texts)} texts of {len(tasks)} VLDB tasks"}


def compared(outputs: Floats, _: dict[str, Any]) -> Floats:
    return outputs


def _adapter() -> Any:
    from crowdtext.merging.weights import SHIPPED, load_model

    return load_model(SHIPPED / "best.safetensors")["small model"]


def _in_torch(bfloat16: bool = False) -> Any:
    from crowdtext.merging.scoring.language_models.language_model import LanguageModel

    return LanguageModel(MODEL, _adapter(), bfloat16)


def _ours(_: Path) -> Run:
    from crowdtext.merging.scoring.language_models.int8_language_model import Int8LanguageModel

    return Int8LanguageModel(MODEL, _adapter()).score


def _bare_tokenizer() -> tuple[Any, Callable[..., Any]]:
    """And a function that answers as transformers' would, which takes seconds to import."""
    bare = Tokenizer.from_file(str(download(MODEL, "tokenizer.json") / "tokenizer.json"))
    bare.encode_special_tokens = True

    def ids(texts: str | list[str]) -> Any:
        return (
            bare.encode(texts, add_special_tokens=False).ids if isinstance(texts, str) else [*map(ids, texts)]
        )

    return bare, lambda texts, **_: {"input_ids": ids(texts)}


def converted(target: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    with TemporaryDirectory() as merged:
        for part in _in_torch()._loaded:
            part.save_pretrained(merged)
        TransformersConverter(merged).convert(str(target), quantization="int8", force=True)


def _ctranslate2(folder: Path) -> Run:
    """It can't read a tree. But it is spared every text that is another's beginning."""
    import ctranslate2

    from crowdtext.merging.scoring.language_models.token_trees import tokenise

    bare, tokenizer = _bare_tokenizer()
    generator = ctranslate2.Generator(
        str(folder / "converted"), compute_type="int8", inter_threads=THREADS, intra_threads=1
    )

    def run(texts: list[str]) -> list[float]:
        sequences = list(map(tuple, tokenise(tokenizer, texts)))
        ordered = [*sorted(set(sequences)), ()]
        longest = [one for one, following in pairwise(ordered) if following[: len(one)] != one]
        results = generator.score_batch(
            [list(map(bare.id_to_token, each)) for each in longest],
            max_batch_size=TOKENS_IN_A_BATCH,
            batch_type="tokens",
        )
        totals = {
            sequence[:length]: total
            for sequence, result in zip(longest, results, strict=True)
            for length, total in zip(
                range(1, len(sequence) + 1), np.cumsum([0, *result.log_probs]), strict=True
            )
        }
        return [totals[each] for each in sequences]

    return run


def exported(target: Path) -> None:
    import torch

    model = _in_torch()._loaded[1]
    # Tied to the embeddings, it would be transposed in the graph, and so be left in float32.
    model.register_buffer("head", model.lm_head.weight.detach().T.contiguous())

    def forward(tokens: Any, places: Any, sees: Any) -> Any:
        return (model.model(tokens, sees, places, use_cache=False)[0] @ model.head)[0].log_softmax(1)

    sees = torch.ones(1, 1, 9, 9, dtype=torch.bool).tril()
    export(
        model,
        forward,
        {"tokens": torch.arange(9)[None], "places": torch.arange(9)[None], "sees": sees},
        target,
    )


def _onnx(step: str, folder: Path) -> Run:
    """It reads our token trees."""
    from crowdtext.merging.scoring.language_models.token_trees import Found, Pass, Tree, TreeReader

    graph, (_, split) = session(folder / step), _bare_tokenizer()

    class Reader(TreeReader):
        @property
        def tokenizer(self) -> Any:
            return split

        def next_tokens(self, read: Pass) -> Floats:
            inputs = {"tokens": read.tokens[None], "places": read.places[None], "sees": read.sees[None, None]}
            return np.asarray(graph.run(None, inputs)[0])

        def _each(self, function: Callable[[Tree], Found], trees: list[Tree]) -> Iterable[Found]:
            with ThreadPoolExecutor(THREADS) as pool:
                yield from pool.map(function, trees)

    return Reader().score


WAYS = {
    FLOAT32: Way(lambda _: _in_torch().score),
    OURS: Way(_ours),
    CTRANSLATE2: Way(_ctranslate2, (converted,)),
    BLOCKWISE: Way(partial(_onnx, "blockwise"), (exported, blockwise)),
    BFLOAT16: Way(lambda _: _in_torch(bfloat16=True).score),
}
