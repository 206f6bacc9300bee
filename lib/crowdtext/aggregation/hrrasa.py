"""HRRASA: choose the answer nearest to a reliability-weighted mean of the answers' sentence embeddings.

Li (2020), "Crowdsourced text sequence aggregation based on hybrid reliability and representation", SIGIR.
This runs crowd-kit's implementation, on embeddings from sentence-transformers.
"""

from typing import Any

import pandas as pd
from crowdkit.aggregation import HRRASA
from sentence_transformers import SentenceTransformer

from crowdtext.errors import InputError
from crowdtext.runtime.models.devices import pick_device
from crowdtext.runtime.models.pretrained import WEIGHTS_ONLY, loading_quietly

# The encoders' own default would cut answers at 256 tokens or fewer, though they have 512 positions.
MAX_TOKENS = 512


class _MendedHRRASA(HRRASA):
    """crowd-kit 1.4 casts its Series of mean vectors to float64, which pandas 3 refuses."""

    @staticmethod
    def _aggregate_embeddings(data: pd.DataFrame, weights: pd.DataFrame, true_embeddings: Any = None) -> Any:
        data = data.join(weights, on=["task", "worker"])
        totals = (data["embedding"] * data["weight"]).groupby(data["task"]).sum()
        return totals / data.groupby("task")["weight"].sum()


def embed(texts: list[str], encoder: str) -> dict[str, Any]:
    with loading_quietly(encoder) as revision:
        model = SentenceTransformer(
            encoder, revision=revision, device=pick_device().type, model_kwargs=dict(WEIGHTS_ONLY)
        )
    model.max_seq_length = MAX_TOKENS
    for text, ids in zip(texts, model.tokenizer(texts, verbose=False)["input_ids"], strict=True):
        if len(ids) > MAX_TOKENS:
            raise InputError(
                f"The answer that starts {text[:40]!r} makes {len(ids)} tokens, and HRRASA's encoder reads "
                f"{MAX_TOKENS}. Split the recording into shorter tasks, or use the method rover."
            )
    return dict(zip(texts, model.encode(texts, show_progress_bar=False), strict=True))


def run_hrrasa(
    answers: pd.DataFrame, embeddings: dict[str, Any]
) -> tuple[dict[Any, str], "pd.Series[float]"]:
    """Each task's chosen answer and each worker's skill. Every task needs two answers or more."""
    # Numbers, because crowd-kit sorts the workers, which fails on ids of mixed types.
    numbers, workers = pd.factorize(answers["worker"])
    data = answers.assign(
        worker=numbers, output=answers["text"], embedding=answers["text"].map(embeddings.get)
    )
    model = _MendedHRRASA()
    texts = model.fit_predict(data)["output"].to_dict()
    skills = model.skills_.set_axis(workers[model.skills_.index]).rename_axis("worker").rename("skill")
    return texts, skills
