"""Cross-validation, and training in 8 bits."""

import numpy as np
import pytest
import torch
import transformers
from conftest import save_tiny

from crowdtext import InputError
from crowdtext.emphasis import match, read_semeval
from crowdtext.emphasis.tuned import tuning
from crowdtext.emphasis.tuned.search import Recipe, cross_validate, text_hashes
from crowdtext.emphasis.tuned.tagger import Design, Tagger
from crowdtext.emphasis.tuned.tuning import Tuning, tune
from crowdtext.formats.spans.semeval import sentences_of
from crowdtext.sample import FOLDER

WORDS = read_semeval(FOLDER / "emphasis_train.tsv")
SIZES = {"hidden_size": 64, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 96}


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    encoder = save_tiny(
        tmp_path_factory, "FacebookAI/roberta-base", transformers.AutoModel, initializer_range=0.1, **SIZES
    )
    return Recipe(
        Design(encoder=encoder), Tuning(labels="teacher", epochs=2, learning_rate=0.02, batch_size=4)
    )


def test_a_change_reaches_the_part_that_has_the_setting(recipe):
    assert recipe.but(rank=4, seed=3) == (recipe.design.but(rank=4), recipe.tuning.but(seed=3))
    with pytest.raises(InputError, match="depth"):
        recipe.but(depth=2)


def test_no_sentence_is_scored_by_a_run_that_saw_its_labels(recipe, tmp_path):
    words = WORDS.assign(teacher=WORDS["emphasis"])
    is_changed = (text_hashes(words) == text_hashes(words).iloc[0]).to_numpy()
    changed = words.assign(teacher=np.where(is_changed, 1 - words["teacher"], words["teacher"]))
    before, after = (cross_validate(recipe, each, tmp_path)[0] for each in (words, changed))
    assert (before == after)[is_changed].all()
    assert 0.2 < np.mean(before != after) < 0.8


def test_with_nothing_to_select_on_the_last_epoch_is_kept(recipe, tmp_path, monkeypatch):
    words = WORDS.assign(teacher=WORDS["emphasis"])
    unselected = tune(*recipe, words, None, tmp_path)
    rising = iter(range(9))
    monkeypatch.setattr(tuning, "match", lambda *_: next(rising))
    assert unselected.adapter.read_bytes() == tune(*recipe, words, words, tmp_path).adapter.read_bytes()


def test_a_run_that_collapses_starts_again_at_half_the_rate(recipe, tmp_path):
    assert tune(*recipe, WORDS.assign(teacher=WORDS["emphasis"]), None, tmp_path).collapsed is None
    run = tune(*recipe.but(learning_rate=1.0), WORDS.assign(teacher=0.0), None, tmp_path)
    assert [step.record["key"]["tuning"]["learning_rate"] for step in run.steps] == [1.0, 0.5]


def test_eight_bits_give_the_plain_logits_and_gradients(recipe):
    found = []
    for in_int8 in (False, True):
        torch.manual_seed(0)
        tagger = Tagger(recipe.design)
        for name, weight in tagger.named_parameters():
            if name.endswith("bias") or "lora_B" in name:
                weight.data.normal_(std=0.1)
        if in_int8:
            tagger.use_int8()
        logits = tagger(sentences_of(WORDS)[:8])
        logits.sin().sum().backward()
        adapters = [each.grad.ravel() for each in tagger.encoder.parameters() if each.grad is not None]
        found.append((logits.detach(), torch.cat(adapters)))
    for plain, quick in zip(*found, strict=True):
        assert 0 < (quick - plain).norm() / plain.norm() < 0.06


def test_asked_for_eight_bits_each_device_learns_from_untagged_words(recipe, tmp_path, device, monkeypatch):
    monkeypatch.setenv("CROWDTEXT_DEVICE", device)
    words = WORDS[["sentence", "word"]].assign(teacher=1.0 * (WORDS["word"].str.len() > 4))
    run = tune(*recipe.but(int8=True, bfloat16=True, epochs=10, learning_rate=0.005), words, None, tmp_path)
    assert match(words.assign(emphasis=words["teacher"]), run.scores(words)) > 0.9
    assert (run.tagger().in_int8, run.tagger().in_bfloat16) == (device == "cpu", device != "cpu")
