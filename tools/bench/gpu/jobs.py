"""The jobs, on real texts. Each takes a number of items and a precision, and runs on the chosen device."""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pandas as pd
import torch

from crowdtext.aggregation.bart.decoding import Decoder
from crowdtext.aggregation.bart.fine_tuning import Recipe, fine_tune
from crowdtext.aggregation.bart.seq2seq import Seq2Seq
from crowdtext.aggregation.best import MODELS, WEIGHTS
from crowdtext.aggregation.hrrasa import embed
from crowdtext.aggregation.protocol import Tasks, load_split
from crowdtext.emphasis import EmphasisModel, read_semeval
from crowdtext.emphasis.model import INT8_ENCODER
from crowdtext.emphasis.paper.features import Corpus, WordEncoder
from crowdtext.emphasis.paper.network import Architecture
from crowdtext.emphasis.paper.sweeps import train_networks
from crowdtext.emphasis.paper.training import Schedule
from crowdtext.emphasis.tuned.design import Design
from crowdtext.emphasis.tuned.tuning import Tuning, tune
from crowdtext.emphasis.tuned.unlabelled import written_lines
from crowdtext.formats.spans.semeval import sentences_of
from crowdtext.lab.datasets import locate
from crowdtext.merging.scoring.language_models.adapted import AdaptedModel
from crowdtext.merging.scoring.language_models.language_model import LanguageModel, language_model_in
from crowdtext.merging.scoring.language_models.question import Question
from crowdtext.merging.scoring.language_models.symmetric_bart import SymmetricBart
from crowdtext.merging.scoring.language_models.uncertain_spans import shares_of
from crowdtext.merging.scoring.recording.sound import RATE, windows
from crowdtext.merging.scoring.recording.whisper.scoring import Transcript, Whisper
from crowdtext.merging.training.adapter import AdapterRecipe, Exercise, Lesson, adapt
from crowdtext.merging.training.lessons import text_lessons
from crowdtext.merging.weights import load_model
from crowdtext.runtime.models.checkpoint import history_of
from crowdtext.runtime.models.devices import wants_bfloat16
from crowdtext.runtime.scratch import temporary_folder
from crowdtext.sample import FOLDER
from tools.bench.gpu.random_models import BERT, MINI_LM, T5, WHISPER
from tools.bench.ratios import profile_parameters
from tools.bench.training import LARGE_BART

PAPER = profile_parameters("paper", "05_bart_aggregation")
SMALL_LM, LARGE_LM = "small model", "large model"
CLIP_SECONDS = 5


class Done(NamedTuple):
    """`values` are what should be the same on every device."""

    seconds: float
    values: npt.NDArray[Any]


class Job(NamedTuple):
    """How many items are compared, and timed on each device: equally many, if the time includes loading."""

    run: Callable[[int, str], Done]
    items: str
    checked: int
    on_cpu: int
    on_gpu: int


def _timed(work: Callable[[], Any]) -> Done:
    """Reading the values makes a GPU finish."""
    started, values = time.perf_counter(), np.asarray(work())
    return Done(time.perf_counter() - started, values)


@cache
def _words(count: int) -> pd.DataFrame:
    words = read_semeval(locate("semeval2020/train.txt"))
    return words[words["sentence"].isin(words["sentence"].unique()[:count])]


@cache
def _tasks(count: int) -> Tasks:
    return load_split("compact", locate).train.first(count)


def _answers(tasks: int) -> list[str]:
    return list(dict.fromkeys(text for own in _tasks(tasks).answer_lists().values() for text in own))


def features(count: int, _: str) -> Done:
    encoder, sentences = WordEncoder(BERT), sentences_of(_words(count))
    return _timed(lambda: torch.cat(encoder.encode(sentences)).numpy())


def paper_network(count: int, precision: str, tuned_layers: int = 0) -> Done:
    """Two epochs, each with its evaluation and checkpoint. Dropout draws differently on each device."""
    designs = {"": Architecture(attention=True, dropout=0, input_dropout=0)}
    schedule = Schedule(max_epochs=2, tuned_layers=tuned_layers).but(precision=precision)
    with temporary_folder() as cache:
        train, dev = (Corpus.encode(_words(size), BERT, "max", cache) for size in (count // 2, count // 16))
        return _timed(
            lambda: train_networks(designs, schedule, [0], train, dev, cache)["", 0].history["dev_loss"]
        )


def emphasise(count: int, precision: str) -> Done:
    model, sentences = EmphasisModel.load(precision=precision), sentences_of(_words(count))
    return _timed(lambda: model.predict(sentences))


def tune_tagger(count: int, precision: str) -> Done:
    """One epoch from loading the model to scoring some sentences."""
    design = Design(encoder=INT8_ENCODER, tuned_share=0.9, word_features=True)
    tuning = Tuning(epochs=1, ranking=0.5, learning_rate=5e-4, bfloat16=wants_bfloat16(precision))
    with temporary_folder() as cache:
        return _timed(lambda: tune(design, tuning, _words(count), None, cache).scores(_words(32)))


def write_lines(count: int, _: str) -> Done:
    """The lines are drawn at random, so there is nothing to compare."""
    with temporary_folder() as cache:
        return _timed(lambda: [np.nan, len(written_lines(_words(1000), count, cache)[0])])


def tune_sequence_model(count: int, precision: str, model: str, symmetric: bool = False) -> Done:
    """The steps alone, with the paper's settings but for dropout."""
    recipe = Recipe.picked_from(PAPER).but(
        model=model, epochs=1, evaluations=1, dropout=False, precision=precision, symmetric=symmetric
    )
    with temporary_folder() as cache:
        history = fine_tune(recipe, _tasks(count // recipe.shuffles), _tasks(1), cache).history
    return Done(history["seconds"].sum(), history["loss"].to_numpy())


def decode(count: int, precision: str) -> Done:
    decoder, answers = Decoder(Seq2Seq(LARGE_BART, wants_bfloat16(precision))), _tasks(count).answer_lists()
    return _timed(lambda: list(decoder.merge(answers, PAPER["beams"], orders=1).values()))


def embed_answers(count: int, _: str) -> Done:
    texts = _answers(count)
    return _timed(lambda: list(embed(texts, MINI_LM).values()))


def score_answers(count: int, precision: str, adapter: str) -> Done:
    model = language_model_in(precision, MODELS[adapter], load_model(WEIGHTS)[adapter])
    model.score(["it loads now"])
    texts = _answers(count)
    return _timed(lambda: model.score(texts))


def _questions(count: int) -> list[Question]:
    """Each task's answers, which are also the texts to score."""
    return [Question(shares_of(own, [1] * len(own)), own) for own in _tasks(count).answer_lists().values()]


def score_by_bart(count: int, precision: str) -> Done:
    model = SymmetricBart(MODELS["BART"], load_model(WEIGHTS)["BART"], wants_bfloat16(precision))
    questions = _questions(count)
    model.scores(questions[:1])
    return _timed(lambda: np.concatenate(model.scores(questions)))


def _adapting(kind: type[AdaptedModel], recipe: AdapterRecipe, lessons: list[Lesson], precision: str) -> Done:
    with temporary_folder() as cache:
        return _timed(
            lambda: history_of(adapt(kind, recipe, lessons, cache, wants_bfloat16(precision)).step)["loss"]
        )


def train_adapter(count: int, precision: str) -> Done:
    lessons = text_lessons(_tasks(count).truths.tolist())
    return _adapting(LanguageModel, AdapterRecipe(model=MODELS[SMALL_LM]), lessons, precision)


def train_bart_adapter(count: int, precision: str) -> Done:
    recipe = AdapterRecipe(model=MODELS["BART"], rank=16, batch_size=16, learning_rate=7e-4)
    return _adapting(SymmetricBart, recipe, [[Exercise(each)] for each in _questions(count)], precision)


def listen(count: int, precision: str) -> Done:
    """Each clip is transcribed, and a task's answers are scored against its true text."""
    whisper, tasks = Whisper(WHISPER, precision), _tasks(count)
    samples = np.resize(next(windows(FOLDER / "audio/6.ogg")), CLIP_SECONDS * RATE)
    prompt = whisper._tokenizer.prefix_tokens

    def hear(task: str, answers: list[str]) -> list[float]:
        whisper.transcribe(sound := whisper.encode(samples, is_english=True))
        return whisper.gains(sound, Transcript(tasks.truths[task], prompt, [], []), answers)

    return _timed(lambda: [gain for each in tasks.answer_lists().items() for gain in hear(*each)])


JOBS = {
    "BERT's features": Job(features, "sentences", 64, 2000, 2000),
    "The emphasis paper's network, training": Job(paper_network, "sentences", 128, 4000, 4000),
    "The same, with BERT's top 4 layers": Job(
        partial(paper_network, tuned_layers=4), "sentences", 128, 2000, 2000
    ),
    "Our emphasis model": Job(emphasise, "sentences", 64, 2000, 2000),
    "Our emphasis model, tuning": Job(tune_tagger, "sentences", 64, 1000, 1000),
    "Writing unlabelled lines": Job(write_lines, "lines", 2, 256, 256),
    "BART-large, training": Job(partial(tune_sequence_model, model=LARGE_BART), "pairs", 32, 64, 800),
    "Symmetric BART-large, training": Job(
        partial(tune_sequence_model, model=LARGE_BART, symmetric=True), "pairs", 32, 64, 400
    ),
    "T5-small, training": Job(partial(tune_sequence_model, model=T5), "pairs", 32, 160, 800),
    "BART-large, 5 beams": Job(decode, "inputs", 4, 16, 500),
    "HRRASA's embeddings": Job(embed_answers, "tasks", 8, 1000, 1000),
    "SmolLM2-135M, scoring": Job(partial(score_answers, adapter=SMALL_LM), "tasks", 8, 200, 1000),
    "SmolLM2-1.7B, scoring": Job(partial(score_answers, adapter=LARGE_LM), "tasks", 8, 50, 1000),
    "SmolLM2-135M, training an adapter": Job(train_adapter, "sentences", 128, 1000, 1000),
    "BART-base, scoring": Job(score_by_bart, "tasks", 8, 200, 1000),
    "BART-base, training an adapter": Job(train_bart_adapter, "tasks", 32, 320, 320),
    "Whisper large-v3-turbo": Job(listen, "clips", 1, 3, 10),
}
