import json
import shutil
from pathlib import Path

import pytest
import torch

from crowdtext import InputError
from crowdtext.emphasis import EmphasisModel, Word, read_semeval
from crowdtext.emphasis.network import Architecture, EmphasisNetwork
from crowdtext.emphasis.raw_text import training_tokens, word_spans
from crowdtext.emphasis.rendering import to_html, to_markdown
from crowdtext.sample import FOLDER
from crowdtext.saved_model import add_notice

STORED = Path(__file__).parent / "stored_formats" / "emphasis_v1"


@pytest.fixture
def networks():
    torch.manual_seed(0)
    small = Architecture(gru_size=4, feed_forward_size=8)
    return [EmphasisNetwork(each, 16, 9) for each in (small.but(head="majority"), small.but(attention=True))]


@pytest.fixture
def folder(networks, tiny_bert, tmp_path):
    EmphasisModel(networks, tiny_bert, "max").save(tmp_path / "model")
    return tmp_path / "model"


def test_a_saved_ensemble_predicts_the_mean_of_its_members(networks, tiny_bert, folder):
    sentences = [["Never", "stop"], ["Go"]]
    first, second = (EmphasisModel([network], tiny_bert, "max").predict(sentences) for network in networks)
    assert EmphasisModel.load(folder).predict(sentences) == pytest.approx((first + second) / 2)
    assert {path.suffix for path in folder.iterdir()} == {".json", ".safetensors"}


def test_a_model_stored_in_format_1_still_gives_its_scores():
    expected = json.loads((STORED / "expected.json").read_text())
    assert EmphasisModel.load(STORED).predict([list(expected)]) == pytest.approx(
        list(expected.values()), abs=1e-4
    )


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("crowdtext.json", lambda data: data[:20], "damaged"),
        ("crowdtext.json", lambda data: data.replace(b'version": 1', b'version": 2'), "Upgrade crowdtext"),
        ("crowdtext.json", lambda data: data.replace(b'"emphasis"', b'"other"'), "holds a model for other"),
        ("crowdtext.json", lambda data: data.replace(b'"gru_size": 4', b'"gru_size": 5'), "damaged"),
        ("network-1.safetensors", lambda data: data[:-9], "damaged"),
    ],
)
def test_a_damaged_model_gets_one_message(folder, name, damage, message):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        EmphasisModel.load(folder)


def test_a_models_notice_is_shown_when_it_loads(folder, caplog):
    add_notice(folder, "Only a demo.")
    EmphasisModel.load(folder)
    assert "Only a demo." in caplog.text


def test_saving_loses_none_of_the_users_files(folder, tmp_path):
    model = EmphasisModel.load(folder)
    (folder / "notes.txt").write_text("mine")
    model.save(folder)
    assert (folder / "notes.txt").read_text() == "mine"
    with pytest.raises(InputError, match="is not a crowdtext model"):
        model.save(tmp_path)


def test_raw_text_is_split_like_the_training_data():
    text = "Don’t pay $3.50, it's risk-free... 👩‍🚀"
    tokens = [token for start, end in word_spans(text) for token in training_tokens(text[start:end])]
    assert tokens == ["Do", "n't", "pay", "$", "3.50", ",", "it", "'s", "risk-free", "...", "👩‍🚀"]


def test_markup_in_the_text_stays_text():
    line = ("<script>*go*", [Word("<", 0, 1, 0.9), Word("script", 1, 7, 0.1), Word("go", 9, 11, 0.3)])
    assert to_markdown([line]) == "\\<script\\>\\***go**\\*\n"
    assert "&lt;script&gt;*<strong>go</strong>*" in to_html([line])


def test_emphasize_gives_offsets_into_each_line(cli, folder, write):
    status, output, _ = cli(
        "emphasize", "--input", write("🙂 Don't  stop\r\n\r\nGo!\r\n"), "--model", folder, "--format", "json"
    )
    lines = json.loads(output)
    assert (status, [line["text"] for line in lines]) == (0, ["🙂 Don't  stop", "", "Go!"])
    assert [(word["word"], word["start"], word["end"]) for word in lines[0]["words"]] == [
        ("🙂", 0, 1),
        ("Don't", 2, 7),
        ("stop", 9, 13),
    ]


@pytest.mark.parametrize("name", ["emphasis_dev.tsv", "emphasis_test.tsv"])
def test_a_semeval_file_comes_back_scored(cli, folder, tmp_path, name):
    output = tmp_path / "scored.txt"
    assert cli("emphasize", "--input", FOLDER / name, "--model", folder, "-o", output)[0] == 0
    given, scored = read_semeval(FOLDER / name), read_semeval(output)
    assert scored[["sentence", "id", "word"]].equals(given[["sentence", "id", "word"]])
    assert scored["emphasis"].between(0, 1).all()
    assert scored["emphasis"].nunique() > 10


def test_the_ending_of_the_output_chooses_the_format(cli, folder, tmp_path):
    cli("emphasize", "Go", "--model", folder, "-o", tmp_path / "out.html")
    assert "<strong>Go</strong>" in (tmp_path / "out.html").read_text()
    assert cli("emphasize", "Go", "--model", folder)[1] == "**Go**\n"


def test_a_missing_model_names_the_cure(cli, folder):
    shutil.rmtree(folder)
    status, _, error = cli("emphasize", "Go", "--model", folder)
    assert status == 2
    assert "has no crowdtext.json" in error
