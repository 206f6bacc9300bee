"""On a CUDA GPU beside the CPU, for the paths whose own tests take no `device`. Random weights will do."""

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from conftest import needs_gpu, save_tiny
from torch.optim.optimizer import register_optimizer_step_post_hook

from crowdtext.aggregation import Bart, Best, Hrrasa, best
from crowdtext.aggregation.bart import fine_tuning
from crowdtext.aggregation.bart.aggregator import save_bart
from crowdtext.aggregation.bart.fine_tuning import Recipe, fine_tune
from crowdtext.emphasis import EmphasisModel
from crowdtext.emphasis.model import TunedModel
from crowdtext.emphasis.paper.cell_speed import time_cells
from crowdtext.emphasis.paper.network import Architecture
from crowdtext.emphasis.paper.sweeps import train_networks
from crowdtext.emphasis.paper.training import Schedule, train_network
from crowdtext.emphasis.tuned import unlabelled
from crowdtext.emphasis.tuned.design import Design
from crowdtext.emphasis.tuned.tuning import Tuning, tune
from crowdtext.formats.spans.semeval import sentences_of
from crowdtext.merging.scoring.language_models.language_model import LanguageModel
from crowdtext.merging.scoring.recording.sound import windows
from crowdtext.merging.scoring.recording.whisper.scoring import Transcript, Whisper
from crowdtext.merging.training import adapter
from crowdtext.merging.training.lessons import text_lessons
from crowdtext.runtime.models.checkpoint import history_of
from crowdtext.runtime.models.pretrained import load_pretrained
from crowdtext.sample import FOLDER
from tools.bench.loopback import loopback_cluster

pytestmark = needs_gpu
GPU = "cuda"
SMALL = Architecture(gru_size=8, feed_forward_size=8, sigma=0.2)
STEADY = SMALL.but(dropout=0.0, input_dropout=0.0)  # Dropout draws differently on each device.
SCHEDULE = Schedule(learning_rate=0.01, batch_size=16, max_epochs=2)


@pytest.fixture
def on_both(monkeypatch, tmp_path):
    """A function's results on the GPU and on the CPU. Each call gets a cache of its own."""

    def on(device, function):
        monkeypatch.setenv("CROWDTEXT_DEVICE", device)
        return function(tmp_path / str(len(list(tmp_path.iterdir()))))

    return lambda function: (on(GPU, function), on("cpu", function))


@pytest.fixture
def _on_the_gpu(monkeypatch):
    monkeypatch.setenv("CROWDTEXT_DEVICE", GPU)


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("auto", 0.03)])
@pytest.mark.parametrize(
    ("design", "schedule"),
    [
        ({"cell": "lstm"}, {}),
        ({}, {"tuned_layers": 1}),
        ({}, {"loss_over": "sentences", "warm_up_epochs": 1}),
    ],
)
def test_each_reading_of_the_emphasis_paper_learns_alike(
    design, schedule, precision, tolerance, tiny_bert, corpora, on_both, monkeypatch
):
    monkeypatch.setattr(transformers.BertLayer, "train", lambda layer, *_: layer)  # Without its dropout.
    settings = STEADY.but(**design), SCHEDULE.but(precision=precision, **schedule)
    found, expected = on_both(lambda cache: train_network(*settings, 0, *corpora, cache).history["dev_loss"])
    assert found.tolist() == pytest.approx(expected.tolist(), rel=tolerance)


@pytest.mark.usefixtures("_on_the_gpu")
def test_processes_and_dask_workers_share_one_gpu(corpora, tmp_path):
    def losses(name, **where):
        runs = train_networks({"": SMALL}, SCHEDULE, [0, 1], *corpora, tmp_path / name, **where)
        return [loss for run in runs.values() for loss in run.history["dev_loss"]]

    expected = pytest.approx(losses("alone"), rel=1e-4)
    assert losses("processes", jobs=2) == expected
    with loopback_cluster() as cluster:
        assert losses("dask", scheduler=cluster.address) == expected


@pytest.mark.usefixtures("_on_the_gpu")
def test_both_cells_are_timed(corpora, tmp_path):
    times = pd.DataFrame(time_cells(SMALL, corpora[0], 8, 3, tmp_path).record["times"])
    assert (times[["gru", "lstm"]] > 0).sum().tolist() == [3, 3]


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("auto", 0.03)])
def test_a_symmetric_bart_learns_alike(precision, tolerance, tiny_bart, split, on_both):
    recipe = Recipe(model=tiny_bart, epochs=1, learning_rate=0.02, dropout=False, evaluations=1)
    recipe, tasks = recipe.but(symmetric=True, precision=precision), split.train.first(8)
    found, expected = on_both(lambda cache: fine_tune(recipe, tasks, tasks.first(1), cache).history["loss"])
    assert found.tolist() == pytest.approx(expected.tolist(), rel=tolerance)


def test_hrrasa_chooses_alike(split, on_both):
    found, expected = on_both(lambda _: Hrrasa().fit(split.select.answers))
    assert found.texts_.to_dict() == expected.texts_.to_dict()
    assert found.skills_.tolist() == pytest.approx(expected.skills_.tolist(), rel=1e-3)


def test_best_merges_alike(split, on_both):
    def merge(_):
        best._model.cache_clear()
        return Best(precision="float32", large=False).fit_predict(split.select.answers).to_dict()

    found, expected = on_both(merge)
    assert found == expected


def test_the_same_draws_write_the_same_lines(tiny_llama, on_both, monkeypatch):
    monkeypatch.setattr(
        torch.Tensor, "multinomial", lambda odds, n: torch.multinomial(odds.cpu(), n).to(odds.device)
    )

    def write(_):
        tokenizer, model = load_pretrained(transformers.AutoModelForCausalLM, tiny_llama)
        tokenizer.eos_token = "e"
        torch.manual_seed(0)
        return list(unlabelled._next_lines(tokenizer, model, "- Go", 64))

    found, expected = on_both(write)
    assert found == expected
    assert len(set(map(len, found))) > 3


@pytest.mark.usefixtures("_on_the_gpu")
def test_the_commands_run_at_full_size(cli, tmp_path):
    merged, model = tmp_path / "merged.csv", tmp_path / "model"
    assert (
        cli("merge", FOLDER / "answers.csv", "--method", "best", "--audio", FOLDER / "audio", "-o", merged)[0]
        == 0
    )
    assert len(pd.read_csv(merged)) == pd.read_csv(FOLDER / "answers.csv")["task"].nunique()
    assert cli("train", "emphasis", FOLDER / "emphasis_train.tsv", "--epochs", 1, "-o", model)[0] == 0
    assert "stop" in cli("emphasize", "Never stop", "--model", model)[1]


def test_whisper_hears_alike(tmp_path_factory, on_both):
    name, model_class = "openai/whisper-tiny", transformers.AutoModelForSpeechSeq2Seq
    folder = save_tiny(tmp_path_factory, name, model_class, init_std=0.1)
    transformers.GenerationConfig.from_pretrained(name).save_pretrained(folder)

    def hear(_):
        whisper = Whisper(folder, "float32")
        sound, prompt = (
            whisper.encode(next(windows(FOLDER / "audio/6.ogg"))),
            whisper._tokenizer.prefix_tokens,
        )
        gains = whisper.gains(sound, Transcript("the bells", prompt, [], []), ["the bell", "a dog barks"])
        return whisper._greedy(sound, sound.new_memory(), prompt)[:10], gains

    (tokens, gains), (expected_tokens, expected_gains) = on_both(hear)
    assert tokens == expected_tokens
    assert gains == pytest.approx(expected_gains, abs=0.02)


@pytest.fixture
def trainings(tiny_bert, tiny_bart, tiny_llama, corpora, split, monkeypatch):
    """By name, a function of a cache. It trains with dropout and in bfloat16, and returns some results."""
    monkeypatch.setattr(fine_tuning, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(adapter, "STEPS_BETWEEN_CHECKPOINTS", 2)
    words, tasks, schedule = corpora[1].words, split.train.first(16), SCHEDULE.but(precision="auto")
    tuning = Tuning(labels="crowd", ranking=0.5, epochs=2, learning_rate=0.01, bfloat16=True)
    recipe = Recipe(model=tiny_bart, epochs=1, learning_rate=0.01, evaluations=1, precision="auto")
    lora = adapter.AdapterRecipe(model=str(tiny_llama), batch_size=2)
    return {
        "network": lambda cache: train_network(SMALL, schedule, 0, *corpora, cache).history["dev_loss"],
        "tagger": lambda cache: tune(Design(encoder=tiny_bert), tuning, words, None, cache).scores(words),
        "bart": lambda cache: fine_tune(recipe, tasks, tasks.first(1), cache).history["loss"],
        "adapter": lambda cache: history_of(
            adapter.adapt(LanguageModel, lora, text_lessons(tasks.truths.tolist()), cache, True).step
        )["loss"],
    }


@pytest.mark.usefixtures("_on_the_gpu")
@pytest.mark.parametrize("name", ["network", "tagger", "bart", "adapter"])
def test_a_stopped_run_resumes_to_the_same_results(name, trainings, tmp_path):
    steps, last = [], None

    def count(*_):
        steps.append(None)
        if len(steps) == last:
            raise KeyboardInterrupt

    with register_optimizer_step_post_hook(count):
        expected, total = trainings[name](tmp_path / "whole"), len(steps)
        last = 2 * total
        with pytest.raises(KeyboardInterrupt):
            trainings[name](tmp_path / "stopped")
        found = trainings[name](tmp_path / "stopped")
    assert len(steps) < 3 * total
    np.testing.assert_allclose(found, expected, rtol=1e-3)


@pytest.mark.usefixtures("_on_the_gpu")
@pytest.mark.parametrize("kind", ["paper", "tuned"])
def test_an_emphasis_model_from_a_gpu_opens_on_a_cpu(kind, tiny_bert, corpora, tmp_path, on_both):
    words = corpora[1].words
    if kind == "paper":
        model = EmphasisModel(
            [train_network(SMALL, SCHEDULE, 0, *corpora, tmp_path).network()], tiny_bert, "max"
        )
    else:
        model = TunedModel(tune(Design(encoder=tiny_bert), Tuning(), words, None, tmp_path).tagger())
    model.save(tmp_path / "model")
    expected = pytest.approx(model.predict(sentences_of(words)), abs=1e-3)
    opened = on_both(lambda _: EmphasisModel.load(tmp_path / "model", "float32").predict(sentences_of(words)))
    assert opened == (expected, expected)


@pytest.mark.usefixtures("_on_the_gpu")
def test_a_bart_from_a_gpu_opens_on_a_cpu(tiny_bart, split, tmp_path, on_both):
    recipe, tasks = Recipe(model=tiny_bart, epochs=4, learning_rate=0.02, evaluations=1), split.train.first(4)
    save_bart(fine_tune(recipe, tasks, tasks, tmp_path).decoder().seq2seq, tmp_path / "model", 2, 3)
    found, expected = on_both(lambda _: Bart(tmp_path / "model").fit_predict(tasks.answers).tolist())
    assert found == expected
    assert any(found)


@pytest.mark.usefixtures("_on_the_gpu")
@pytest.mark.parametrize("victim", ["to", "__call__"], ids=["loading", "running"])
def test_a_full_gpu_gives_one_message_with_the_cure(victim, cli, monkeypatch):
    monkeypatch.setattr(torch.nn.Module, victim, lambda *_, **__: torch.empty(2**50, device=GPU))
    status, output, message = cli("emphasize", "Never stop learning")
    assert (status, output, message.count("\n")) == (2, "", 1)
    assert "ran out of memory" in message
    assert "CROWDTEXT_DEVICE=cpu" in message
