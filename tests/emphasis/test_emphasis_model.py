import json
import shutil
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from IPython.core.formatters import DisplayFormatter

from crowdtext import InputError
from crowdtext.emphasis import EmphasisModel, Word, read_semeval
from crowdtext.emphasis.paper.network import Architecture, EmphasisNetwork
from crowdtext.emphasis.windows import sentence_parts
from crowdtext.runtime.models.saved_model import add_notice
from crowdtext.sample import FOLDER
from crowdtext.text.words import training_tokens, word_spans

STORED = Path(__file__).parents[1] / "stored_formats" / "emphasis_v1"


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


def test_a_text_beyond_the_window_is_scored_sentence_by_sentence(folder):
    model, sentences = EmphasisModel.load(folder), ["Never stop learning.", "Ask Dr. Who (twice!)"] * 60
    (whole,) = model.emphasize(" ".join(sentences))
    apart = [word.score for words in model.emphasize(sentences) for word in words]
    assert [word.score for word in whole] == pytest.approx(apart, abs=1e-5)


@pytest.mark.parametrize(("text", "count"), [("go " * 1200, 1200), ("-".join("a" * 600) + " go", 2)])
def test_a_sentence_or_a_word_beyond_the_window_is_scored(folder, text, count):
    (words,) = EmphasisModel.load(folder).emphasize(text)
    assert (len(words), words[-1].word) == (count, "go")


@given(st.lists(st.tuples(st.sampled_from(["go", "a", ".", "?", ")"]), st.integers(1, 6)), min_size=1))
def test_parts_fit_and_keep_every_word(sized):
    words, sizes = map(list, zip(*sized, strict=True))
    parts, left = list(sentence_parts(words, sizes, 6)), iter(sizes)
    assert [word for part in parts for word in part] == words
    assert all(0 < sum(next(left) for _ in part) <= 6 for part in parts)


def test_the_result_is_plain_lists_that_jupyter_shades(folder):
    result = EmphasisModel.load(folder).emphasize(["Go on", ""])
    assert result == [[Word("Go", 0, 2, result[0][0].score), Word("on", 3, 5, result[0][1].score)], []]
    for each in (result, result[0]):
        assert f'title="{result[0][1].score:.2f}"' in DisplayFormatter().format(each)[0]["text/html"]


def test_top_and_threshold_choose_the_marks(cli, folder):
    marks = {"--top 2": 2, "--top 9": 3, "--threshold 0": 3, "--threshold 1": 0}
    for flags, count in marks.items():
        output = cli("emphasize", "Always keep learning!", "--model", folder, *flags.split())[1]
        assert len(" ".join(output.split("**")[1::2]).split()) == count


def test_a_markdown_file_keeps_its_markup_and_its_line_ends(cli, folder, tmp_path):
    (tmp_path / "in.MD").write_bytes(b"# Go\r\n\r\n- <b>Stop</b> `now`\r\n")
    cli("emphasize", "--input", tmp_path / "in.MD", "--model", folder, "-o", tmp_path / "out.md")
    assert (tmp_path / "out.md").read_bytes() == b"# **Go**\r\n\r\n- <b>**Stop**</b> `now`\r\n"


def test_a_terminal_gets_bold_words_and_a_file_gets_markdown(cli, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert cli("emphasize", "Go", "--model", folder)[1] == "\x1b[1;4mGo\x1b[0m\n"
    cli("emphasize", "Go", "--model", folder, "-o", tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text() == "**Go**\n"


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
