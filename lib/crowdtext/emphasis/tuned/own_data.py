"""Tuning the shipped emphasis model, or another encoder, on a user's highlights."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from crowdtext.emphasis import model
from crowdtext.emphasis.crowd_layer import HARMLESS_SIGMA, NOISE_HARMS, Sigma, noise_for
from crowdtext.emphasis.metrics import match, match_contributions
from crowdtext.emphasis.overlap import Agreement
from crowdtext.emphasis.tuned.design import Design
from crowdtext.emphasis.tuned.tagger import splitter_with
from crowdtext.emphasis.tuned.tuning import Tuning, tune
from crowdtext.emphasis.vocabulary import scripts_taught_by
from crowdtext.errors import InputError
from crowdtext.evaluation.held_out import Comparison, hash_order
from crowdtext.formats.spans.semeval import sentences_of
from crowdtext.runtime.models.devices import wants_bfloat16
from crowdtext.runtime.models.pretrained import load_tokenizer
from crowdtext.runtime.models.saved_model import loading
from crowdtext.runtime.scratch import temporary_folder

LEAST_TEXTS = 10
RATE_FROM_SHIPPED, RATE_FROM_ENCODER = 3e-4, 1e-3
FRESH_SHARE = 0.6  # Of another encoder's layers. It may be large, and tuning them all takes longer.
logger = logging.getLogger(__name__)


def train_emphasis(
    words: pd.DataFrame,
    folder: Path,
    *,
    crowd_layer: bool,
    sigma: Sigma | None,
    epochs: int,
    encoder: str | None,
) -> Comparison:
    """Of the distinct texts, a fifth give the scores, a tenth choose the epoch, and the rest train."""
    train, select, held_out = _split(words)
    tuning = Tuning(
        labels="crowd" if crowd_layer else "soft",
        sigma=noise_for(Agreement(words).kappa) if sigma == "paper" else sigma or 0.0,
        epochs=epochs,
        learning_rate=RATE_FROM_ENCODER if encoder else RATE_FROM_SHIPPED,
        bfloat16=wants_bfloat16("auto"),
    )
    if tuning.sigma > HARMLESS_SIGMA:
        logger.warning(f"{NOISE_HARMS.format(tuning.sigma)}. Leave --sigma out.")
    if encoder:
        design, start = Design(encoder=encoder, tuned_share=FRESH_SHARE), None
    else:
        with loading(model.SHIPPED, model.TUNED_KIND) as manifest:
            design, start = Design(**manifest["design"]), model.SHIPPED / model.ADAPTER
    splitter = splitter_with(load_tokenizer(design.encoder))

    def in_parts(own: pd.DataFrame) -> pd.DataFrame:
        sizes = [len(part) for sentence in sentences_of(own) for part in splitter.parts(sentence)]
        return own.assign(sentence=np.repeat(np.arange(len(sizes)), sizes))

    with temporary_folder() as cache:
        run = tune(design, tuning, in_parts(train), in_parts(select), cache, start)
        trained = model.TunedModel(run.tagger(), scripts_taught_by(map("".join, sentences_of(train))))
    sentences = sentences_of(held_out)
    after, before = trained.predict(sentences), model.EmphasisModel.load(model.SHIPPED).predict(sentences)
    trained.save(folder)
    return Comparison("Match", "texts", 4, *(match_contributions(held_out, each) for each in (before, after)))


def _split(words: pd.DataFrame) -> list[pd.DataFrame]:
    texts = words.groupby("sentence")["word"].transform(" ".join).str.lower()
    order = hash_order(texts)
    if len(order) < LEAST_TEXTS:
        raise InputError(f"has {len(order)} different texts, and training needs {LEAST_TEXTS}. Label more.")
    fifth, tenth = len(order) // 5, len(order) // 10
    parts = [
        words[texts.isin(own)]
        for own in (order[fifth + tenth :], order[fifth : fifth + tenth], order[:fifth])
    ]
    if any(np.isnan(match(part, part["emphasis"])) for part in parts):
        raise InputError("too many of its texts are one word long to be scored. Label longer ones.")
    return parts
