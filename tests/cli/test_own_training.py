"""`crowdtext train`, from the user's file to a model that `--model` loads."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import transformers
from conftest import save_tiny

from crowdtext import InputError
from crowdtext.aggregation import Fast, awacc, read_answers, read_texts
from crowdtext.emphasis import EmphasisModel, model
from crowdtext.emphasis.crowd_layer import CrowdLayer
from crowdtext.emphasis.tuned import own_data as own_training
from crowdtext.emphasis.tuned import tuning
from crowdtext.emphasis.tuned.tagger import Design, Tagger
from crowdtext.evaluation.held_out import hash_order
from crowdtext.runtime import files
from crowdtext.sample import FOLDER

ANSWERS, TRUTHS = FOLDER / "answers.csv", FOLDER / "truths.csv"
STORED = Path(__file__).parents[1] / "stored_formats"


def printed_scores(output):
    return [float(re.search(rf"^{name} (\S+)", output, re.MULTILINE)[1]) for name in ("shipped", "trained")]


@pytest.fixture
def trained(cli, tmp_path):
    status, output, _ = cli("train", "aggregation", ANSWERS, "--gold", TRUTHS, "-o", tmp_path / "model")
    assert status == 0
    return tmp_path / "model", output


def test_the_printed_scores_are_those_of_the_two_models_on_a_fifth_of_the_tasks(trained):
    (folder, output), truths, answers = trained, read_texts(TRUTHS), read_answers(ANSWERS)
    held_out = truths[hash_order(truths.index)[: len(truths) // 5]]
    shipped, own = Fast().fit(answers), Fast(model=folder).fit(answers)
    expected = [awacc(held_out, each.texts_) for each in (shipped, own)]
    assert printed_scores(output) == pytest.approx(expected, abs=0.006)
    assert not own.confidences_.equals(shipped.confidences_)


def test_the_held_out_true_texts_teach_nothing(trained, cli, write, tmp_path):
    truths = read_texts(TRUTHS)
    truths[hash_order(truths.index)[: len(truths) // 5]] = "other words"
    cli("train", "aggregation", ANSWERS, "--gold", write(truths.to_csv()), "-o", tmp_path / "other")
    assert cli("aggregate", ANSWERS, "--model", tmp_path / "other") == cli(
        "aggregate", ANSWERS, "--model", trained[0]
    )


@pytest.mark.parametrize("name", ["fast.safetensors", "crowdtext.json"])
def test_a_damaged_model_gets_one_message(trained, cli, name):
    os.truncate(trained[0] / name, 40)
    status, _, error = cli("aggregate", ANSWERS, "--model", trained[0])
    assert (status, error.count("\n"), "the model is damaged" in error) == (2, 1, True)


@pytest.mark.parametrize("command", [["train", "aggregation", "--gold", TRUTHS], ["aggregate"], ["report"]])
def test_an_output_survives_an_interrupt_while_it_is_written(cli, tmp_path, monkeypatch, command):
    def stop_midway(path, content):
        with path.open("wb") as file:
            file.write(content[:5])
        raise KeyboardInterrupt

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    output = tmp_path / ("output.html" if command == ["report"] else "output")
    assert cli(*command, ANSWERS, "-o", output)[0] == 0
    before = contents()
    monkeypatch.setattr(files.Path, "write_bytes", stop_midway)
    assert cli(*command, ANSWERS, "-o", output)[0] == 130
    assert contents() == before


def test_too_few_true_texts_and_a_foreign_folder_are_refused(cli, write, tmp_path):
    gold = write(read_texts(TRUTHS)[:5].to_csv())
    assert (
        "training needs 20" in cli("train", "aggregation", ANSWERS, "--gold", gold, "-o", tmp_path / "m")[2]
    )
    assert "is not a crowdtext model" in cli("train", "aggregation", ANSWERS, "-o", tmp_path)[2]


def test_a_fast_model_stored_in_format_1_still_gives_its_results():
    expected = json.loads((STORED / "fast_aggregation_v1/expected.json").read_text())
    fast = Fast(model=STORED / "fast_aggregation_v1").fit(pd.DataFrame(expected["answers"]))
    # In the first task it overruled a majority's spelling, which no model may now do.
    assert fast.texts_.to_dict() == expected["texts"] | {"a": "her twenty one songwriters met"}
    del expected["confidences"]["a"]
    assert fast.confidences_.drop("a").to_dict() == pytest.approx(expected["confidences"], abs=1e-3)


@pytest.fixture
def tiny_shipped(tmp_path_factory, monkeypatch):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    encoder = save_tiny(tmp_path_factory, "FacebookAI/roberta-base", transformers.AutoModel, **sizes)
    folder = tmp_path_factory.mktemp("shipped")
    model.TunedModel(Tagger(Design(encoder=encoder))).save(folder)
    monkeypatch.setattr(model, "SHIPPED", folder)
    monkeypatch.setattr(own_training, "RATE_FROM_SHIPPED", 0.05)  # A random encoder has more to learn.


@pytest.mark.usefixtures("tiny_shipped")
@pytest.mark.parametrize("flags", [[], ["--crowd-layer"], ["--crowd-layer", "--sigma", 0.3]])
def test_emphasis_is_learnt_from_many_annotators_who_each_saw_a_few_texts(
    cli, write, tmp_path, flags, caplog
):
    rng, rows = np.random.default_rng(0), []
    for _ in range(80):
        text = " ".join(rng.permutation(["sale", "we", "have", "a", "now"]))
        span = {"start": text.index("sale"), "end": text.index("sale") + 4}
        for name in rng.choice(30, rng.integers(1, 4), replace=False):
            spans = [span] * (rng.random() < 0.95)
            rows.append({"text": text, "spans": spans, "answer": "accept", "_annotator_id": int(name)})
    path, folder = write(json.dumps(rows), "db.json"), tmp_path / "model"
    status, output, _ = cli("train", "emphasis", path, "--epochs", 6, "-o", folder, *flags)
    assert (status, printed_scores(output)[1] > 0.95) == (0, True)
    assert ("Leave --sigma out." in caplog.text) == (0.3 in flags)
    assert (
        cli("emphasize", "now a sale we have", "--model", folder, "--top", 1)[1] == "now a **sale** we have\n"
    )
    with pytest.raises(InputError, match="holds a model for tuned emphasis"):
        Fast(model=folder)


@pytest.mark.usefixtures("tiny_shipped")
@pytest.mark.parametrize(
    ("flags", "noise"), [([], 0), (["--sigma", "paper"], 4 / 3), (["--sigma", 0.1], 0.1)]
)
def test_a_crowd_layer_starts_with_no_noise_unless_asked(cli, write, tmp_path, monkeypatch, flags, noise):
    """Each marks one word of four, and never the same: kappa is (1/2 - 5/8) / (1 - 5/8)."""
    rows = [
        {"text": f"aa bb cc n{number}", "spans": [span], "answer": "accept", "_annotator_id": name}
        for number in range(10)
        for name, span in {"a": {"start": 0, "end": 2}, "b": {"start": 3, "end": 5}}.items()
    ]
    layers = []
    monkeypatch.setattr(
        tuning, "CrowdLayer", lambda *given, **_: layers.append(given) or CrowdLayer(*given[:2])
    )
    path = write(json.dumps(rows), "db.json")
    assert (
        cli("train", "emphasis", path, "--crowd-layer", "--epochs", 1, "-o", tmp_path / "m", *flags)[0] == 0
    )
    assert layers == [(2, 3, pytest.approx(noise))]


@pytest.mark.usefixtures("tiny_shipped")
def test_a_model_reads_the_script_that_it_was_tuned_on(cli, write, tmp_path):
    rows = [
        {
            "text": f"скидка на всё {number}",
            "spans": [{"start": 0, "end": 6}],
            "answer": "accept",
            "_annotator_id": name,
        }
        for number in range(10)
        for name in "ab"
    ]
    assert (
        cli("train", "emphasis", write(json.dumps(rows), "db.json"), "--epochs", 1, "-o", tmp_path / "m")[0]
        == 0
    )
    EmphasisModel.load(tmp_path / "m").save(tmp_path / "copy")
    for text, is_marked in {"скидка на хлеб": True, "έκπτωση στο ψωμί": False}.items():
        assert ("**" in cli("emphasize", text, "--model", tmp_path / "copy")[1]) == is_marked


def test_a_tuned_model_stored_in_format_1_still_gives_its_scores():
    expected = json.loads((STORED / "tuned_emphasis_v1/expected.json").read_text())
    scores = EmphasisModel.load(STORED / "tuned_emphasis_v1", "float32").predict([list(expected)])
    assert scores == pytest.approx(list(expected.values()), abs=1e-4)
