"""Each device and precision beside the plain float32 loop on the CPU, over the same batches."""

import pandas as pd
import pytest
import torch
import yaml
from conftest import needs_gpu

from crowdtext.aggregation import Bart
from crowdtext.aggregation.bart import fine_tuning
from crowdtext.aggregation.bart.aggregator import save_bart
from crowdtext.aggregation.bart.fine_tuning import Recipe, fine_tune, training_pairs
from crowdtext.aggregation.bart.seq2seq import Seq2Seq
from crowdtext.emphasis.paper import training
from crowdtext.emphasis.paper.features import WordEncoder
from crowdtext.emphasis.paper.network import Architecture
from crowdtext.emphasis.paper.training import Schedule, train_network
from crowdtext.lab.project import project_root
from crowdtext.runtime.batching import shuffled_batches
from crowdtext.runtime.models import devices as hardware
from tools.bench import plain

PRECISIONS = pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("auto", 0.03)])


@pytest.fixture(autouse=True)
def _bfloat16_even_if_emulated(monkeypatch):
    monkeypatch.setattr(hardware, "has_bfloat16", lambda _: True)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


@pytest.fixture
def products():
    """The types of all that linear layers have computed."""
    types = set()

    def note(module, _, output):
        if isinstance(module, torch.nn.Linear):
            types.add(output.dtype)

    with torch.nn.modules.module.register_module_forward_hook(note):
        yield types


@pytest.fixture
def drawn(monkeypatch):
    """The batches of each epoch that has been trained."""
    epochs = []

    def noting(*arguments):
        epochs.append(shuffled_batches(*arguments))
        return epochs[-1]

    for module in (training, fine_tuning):
        monkeypatch.setattr(module, "shuffled_batches", noting)
    return epochs


@PRECISIONS
@pytest.mark.parametrize("changes", [{"head": "majority"}, {"sigma": 0.5, "attention": True}])
def test_an_emphasis_network_learns_alike(
    changes, precision, tolerance, device, corpora, drawn, products, tmp_path, monkeypatch
):
    design = Architecture(gru_size=8, feed_forward_size=8, dropout=0.0, input_dropout=0.0, **changes)
    schedule = Schedule(learning_rate=0.01, batch_size=16, max_epochs=2, precision=precision)
    with monkeypatch.context() as patch:
        patch.setenv("CROWDTEXT_DEVICE", device)
        assert corpora[0].vectors()[0].device.type == device
        losses = train_network(design, schedule, 0, *corpora, tmp_path).history["dev_loss"].tolist()
    expected = plain.train_network(design, schedule, 0, *corpora, drawn)
    assert losses == pytest.approx(expected, rel=tolerance)
    assert (torch.bfloat16 in products) == (precision == "auto")


@PRECISIONS
@pytest.mark.parametrize("model", ["tiny_bart", "tiny_t5"])
def test_a_sequence_model_learns_alike(
    model, precision, tolerance, device, split, drawn, products, request, tmp_path, monkeypatch
):
    name, tasks = request.getfixturevalue(model), split.train.first(12)
    recipe = Recipe(model=name, shuffles=2, epochs=1, learning_rate=0.02, dropout=False, evaluations=1)
    with monkeypatch.context() as patch:
        patch.setenv("CROWDTEXT_DEVICE", device)
        history = fine_tune(recipe.but(precision=precision), tasks, tasks.first(1), tmp_path).history
    expected = plain.fine_tune(Seq2Seq(name), recipe, training_pairs(tasks, 2, 0), *drawn)
    assert history["loss"].tolist() == pytest.approx(expected, rel=tolerance)
    assert (torch.bfloat16 in products) == (precision == "auto")


@needs_gpu
def test_word_vectors_on_a_gpu_are_the_cpus(tiny_bert, monkeypatch):
    sentences = [["Never", "stop", "unlearning"][: 1 + number % 3] for number in range(300)]
    expected = WordEncoder(tiny_bert).encode(sentences)
    monkeypatch.setenv("CROWDTEXT_DEVICE", "cuda")
    torch.testing.assert_close(WordEncoder(tiny_bert).encode(sentences), expected, atol=1e-4, rtol=0)


def test_the_paper_profile_trains_saves_and_merges(tiny_bart, device, split, tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDTEXT_DEVICE", device)
    values = yaml.safe_load((project_root() / "params/paper/05_bart_aggregation.yaml").read_text())
    recipe = Recipe.picked_from(values | {"model": tiny_bart, "evaluations": 1})
    task = split.select.first(1)
    task = type(task)(pd.DataFrame({"task": task.truths.index[0], "text": list("abcd")}), task.truths)
    tuned = fine_tune(recipe, task, task, tmp_path)
    decoder = tuned.decoder()
    save_bart(decoder.seq2seq, tmp_path / "model", values["beams"], values["orders"])
    saved = Bart(tmp_path / "model")
    assert (len(tuned.history), saved._seq2seq.bfloat16) == (values["epochs"], True)
    assert saved.fit_predict(task.answers).to_dict() == decoder.merge(
        task.answer_lists(), values["beams"], values["orders"]
    )
