"""The shipped model's 8-bit path against its plain one."""

import copy
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

from crowdtext import InputError
from crowdtext.emphasis import EmphasisModel, read_semeval
from crowdtext.emphasis.model import SHIPPED, TunedModel
from crowdtext.emphasis.tuned.tagger import Design, Tagger
from crowdtext.formats.spans.semeval import sentences_of
from crowdtext.runtime.models.int8 import Graph, quantise
from crowdtext.sample import FOLDER

SENTENCES = sentences_of(read_semeval(FOLDER / "emphasis_dev.tsv"))[:30]


@pytest.fixture(scope="module")
def models():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CROWDTEXT_DEVICE", "cpu")
        return EmphasisModel.load(), EmphasisModel.load(precision="float32")


def test_a_linear_layer_gives_the_product_despite_outliers_and_zeros():
    rng = np.random.default_rng(0)
    weights, inputs = rng.standard_normal((8, 64), np.float32), rng.standard_normal((1, 3, 64), np.float32)
    inputs[0, 0, 5], inputs[0, 1], weights[2] = 1000, 0, 0
    graph = Graph()
    session = graph.session("float[?, ?, ?] given", graph.linear("given", quantise(weights)))
    (found,), exact = session.run(None, {"given": inputs}), inputs @ weights.T
    assert (np.linalg.norm(found - exact, axis=2) <= 0.03 * np.linalg.norm(exact, axis=2)).all()


def test_it_ranks_the_words_as_the_plain_path_does(models):
    ends = np.cumsum(list(map(len, SENTENCES)))[:-1]
    quick, plain = (np.split(model.predict(SENTENCES), ends) for model in models)
    gaps, is_swapped = [], []
    for ours, theirs in zip(quick, plain, strict=True):
        higher, lower = np.nonzero(theirs[:, None] > theirs)
        gaps += list(theirs[higher] - theirs[lower])
        is_swapped += list(ours[higher] < ours[lower])
    assert np.mean(is_swapped) < 0.02
    assert max(np.array(gaps)[is_swapped], default=0) < 0.05
    assert 0 < abs(np.concatenate(quick) - np.concatenate(plain)).mean() < 0.015


def test_a_sentence_longer_than_the_local_attention_gets_the_plain_scores(models):
    words = [word for sentence in SENTENCES for word in sentence if word.isalpha()][:170]
    quick, plain = (model.predict([words]) for model in models)
    assert len(words) > 130
    assert abs(quick - plain).mean() < 0.015


def test_word_features_count_as_on_the_plain_path(tmp_path):
    torch.manual_seed(0)
    tagger = Tagger(Design(encoder="answerdotai/ModernBERT-base", tuned_share=0.01, word_features=True))
    tagger.head.weight.data.zero_()  # So that the encoder's rounding doesn't count.
    TunedModel(tagger).save(tmp_path)
    quick, plain = EmphasisModel.load(tmp_path), tagger.scores(SENTENCES[:3])
    assert not isinstance(quick._tagger, Tagger)
    assert quick.predict(SENTENCES[:3]) == pytest.approx(plain, abs=plain.std() / 50)


def test_words_get_the_plain_paths_pieces(models):
    words = [
        "Do",
        "n't",
        "[SEP]",
        "<|endoftext|>",
        "",
        "\u200b",
        "e\u0301",
        "🙂",
        "日本",
        "-LRB-",
        "a  b",
        "!",
    ]
    quick, plain = (model._splitter for model in models)
    assert quick.pieces(words) == plain.pieces(words)
    assert quick.pieces(["xq" * 2000]) == plain.pieces(["xq" * 2000])


def test_a_score_doesnt_depend_on_the_other_texts(models):
    alone = np.concatenate([models[0].predict([sentence]) for sentence in SENTENCES[:10]])
    assert models[0].predict(SENTENCES)[: len(alone)] == pytest.approx(alone, abs=1e-6)


def test_it_can_be_copied_and_saved(models, tmp_path):
    copy.deepcopy(models[0]).save(tmp_path)
    for file in SHIPPED.iterdir():
        assert (tmp_path / file.name).read_bytes() == file.read_bytes()


@pytest.mark.parametrize("change", [{"rank": 3}, {"tuned_share": 0.25}, {"word_features": False}])
def test_an_adapter_of_another_design_is_refused(tmp_path, change):
    path = shutil.copytree(SHIPPED, tmp_path / "model") / "crowdtext.json"
    manifest = json.loads(path.read_text())
    path.write_text(json.dumps(manifest | {"design": manifest["design"] | change}))
    with pytest.raises(InputError, match="damaged"):
        EmphasisModel.load(path.parent)


def test_the_command_loads_neither_torch_nor_transformers_and_warns_of_nothing():
    script = (
        "import sys; from crowdtext.cli import main; main(['emphasize', 'Never stop learning']); "
        "print({'torch', 'transformers'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    marked, loaded = run.stdout.splitlines()
    assert run.stderr == ""
    assert (marked.replace("*", ""), loaded) == ("Never stop learning", "set()")
    assert "**" in marked
