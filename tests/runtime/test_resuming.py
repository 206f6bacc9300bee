"""Every kind of cached run, killed for real while it writes, again and again, until it finishes."""

import multiprocessing
import os
import signal
from pathlib import Path

import pandas as pd
import pytest
from safetensors.numpy import load_file
from torch.optim.optimizer import register_optimizer_step_post_hook

from crowdtext.aggregation.bart import decoding, fine_tuning
from crowdtext.emphasis.paper.network import Architecture
from crowdtext.emphasis.paper.training import Schedule, train_network
from crowdtext.emphasis.tuned.tagger import Design
from crowdtext.emphasis.tuned.tuning import Tuning, tune
from crowdtext.merging.scoring.language_models.language_model import LanguageModel
from crowdtext.merging.training import adapter
from crowdtext.merging.training.fast import FastRecipe, calibrate_fast, fit_words, make_batches
from crowdtext.merging.training.lessons import text_lessons
from crowdtext.merging.workers.crowd import crowd_of

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["tests.runtime.preloaded"])


def emphasis_network(cache, corpora):
    design = Architecture(gru_size=8, feed_forward_size=8, sigma=0.2)
    train_network(design, Schedule(learning_rate=0.03, batch_size=32, max_epochs=2), 0, *corpora, cache)


def tagger(cache, tiny_bert, corpora):
    words, tuning = corpora[1].words, Tuning(labels="crowd", ranking=0.5, epochs=2, learning_rate=0.01)
    tune(Design(encoder=tiny_bert, rank=2), tuning, words, words, cache).scores(words)


def bart(cache, tiny_bart, split):
    fine_tuning.SECONDS_BETWEEN_CHECKPOINTS = decoding.SECONDS_BETWEEN_SAVES = 0
    decoding.TOKENS_IN_A_BATCH = 50
    recipe = fine_tuning.Recipe(model=tiny_bart, shuffles=0, epochs=2, learning_rate=0.01, evaluations=2)
    tuned = fine_tuning.fine_tune(recipe, split.train.first(16), split.select.first(1), cache)
    tuned.decoder().merge(split.report.first(1).answer_lists(), beams=2, orders=3)


def language_model(cache, tiny_llama):
    adapter.STEPS_BETWEEN_CHECKPOINTS = 3
    recipe = adapter.AdapterRecipe(model=str(tiny_llama), batch_size=2)
    adapter.adapt(LanguageModel, recipe, text_lessons(["the cat sat"] * 20), cache, False)


def voting_networks(cache, split):
    batches = make_batches([crowd_of(split.train.answers)], split.train.truths)
    calibrate_fast(fit_words(FastRecipe(steps=20, folds=2), batches, cache), batches, 0, cache=cache)


def run_and_die(job, cache, inputs, deaths, steps):
    """With a file of earlier `deaths`, die halfway through the first write that isn't listed there."""
    replace = Path.replace

    def replace_or_die(scratch, path):
        size = scratch.stat().st_size
        write = f"{path.parent.name} {path.name} {size}\n"
        if deaths and write not in deaths.read_text():
            deaths.write_text(deaths.read_text() + write)
            os.truncate(scratch, size // 2)
            scratch.with_name(".tmp of safetensors").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return replace(scratch, path)

    Path.replace = replace_or_die
    register_optimizer_step_post_hook(lambda *_: setattr(steps, "value", steps.value + 1))
    job(cache, *inputs)


def attempt(job, cache, inputs, deaths=None):
    """The exit code, and the number of training steps."""
    steps = PROCESSES.RawValue("i", 0)
    process = PROCESSES.Process(target=run_and_die, args=(job, cache, inputs, deaths, steps))
    process.start()
    process.join()
    return process.exitcode, steps.value


def contents(cache):
    def read(path):
        if path.suffix == ".safetensors":
            return {name: array.tobytes() for name, array in load_file(path).items()}
        if path.name == "history.json":
            return pd.read_json(path, precise_float=True).drop(columns="seconds", errors="ignore").to_csv()
        return path.name == "step.json" or path.read_text()

    return {path.relative_to(cache): read(path) for path in cache.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("job", "fixtures", "victims"),
    [
        (emphasis_network, ["corpora"], {"checkpoint.safetensors", "best.safetensors", "step.json"}),
        (tagger, ["tiny_bert", "corpora"], {"checkpoint.safetensors", "states.safetensors"}),
        (bart, ["tiny_bart", "split"], {"checkpoint.safetensors", "decoded.json"}),
        (language_model, ["tiny_llama"], {"checkpoint.safetensors"}),
        (voting_networks, ["split"], {"weights.safetensors"}),
    ],
)
def test_a_killed_run_resumes_to_the_same_files(job, fixtures, victims, request, tmp_path, write):
    inputs = list(map(request.getfixturevalue, fixtures))
    status, all_steps = attempt(job, tmp_path / "whole", inputs)
    assert status == 0
    deaths, attempts = write("", "deaths"), []
    while not attempts or attempts[-1][0] == -signal.SIGKILL:
        attempts.append(attempt(job, tmp_path / "killed", inputs, deaths))
    assert attempts[-1][0] == 0
    assert victims <= set(deaths.read_text().split())
    # With checkpoints no attempt does all the training. Without, the last reuses the finished networks.
    resumed = attempts if "checkpoint.safetensors" in victims else attempts[-1:]
    assert max(steps for _, steps in resumed) < all_steps
    assert contents(tmp_path / "killed") == contents(tmp_path / "whole")
    assert attempt(job, tmp_path / "killed", inputs, write("", "none yet")) == (0, 0)
