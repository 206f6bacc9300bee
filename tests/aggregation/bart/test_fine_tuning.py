import shutil
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file
from transformers import GenerationConfig, get_linear_schedule_with_warmup

from crowdtext import InputError
from crowdtext.aggregation.bart import fine_tuning
from crowdtext.aggregation.bart.fine_tuning import BEST_WEIGHTS, Recipe, fine_tune, training_pairs
from crowdtext.aggregation.protocol import Tasks


def test_the_schedule_is_that_of_transformers():
    optimizer = torch.optim.AdamW([torch.zeros(1, requires_grad=True)], 4e-6)
    scheduler = get_linear_schedule_with_warmup(optimizer, 6, 90)
    for done in range(90):
        assert Recipe().rate_at(done, 90) == pytest.approx(scheduler.get_last_lr()[0], rel=1e-9, abs=0)
        optimizer.step()
        scheduler.step()


def test_each_task_appears_in_four_orders(split):
    task = split.train.only(split.train.truths.index[:1])
    task = replace(task, answers=task.answers.head(4).assign(text=list("abcd")))
    (answers,), pairs = task.answer_lists().values(), training_pairs(task, 4, seed=0)
    assert [sorted(source.split(" | ")) for source, _ in pairs] == [sorted(answers)] * 4
    assert len(set(pairs)) == 4
    assert training_pairs(task, 0, seed=0) == [(" | ".join(answers), task.truths.iloc[0])]


@pytest.mark.parametrize("model", ["tiny_bart", "tiny_t5"])
def test_both_families_learn_and_keep_frozen_layers_out_of_training(request, model, split, tmp_path):
    recipe = Recipe(
        model=request.getfixturevalue(model), epochs=1, learning_rate=0.02, frozen_layers=1, evaluations=2
    )
    run = fine_tune(recipe, split.train, split.select, tmp_path)
    first, last = run.history["select_loss"].dropna()
    assert last < first
    trained = [name.replace("block", "layers") for name in load_file(run.step.folder / BEST_WEIGHTS)]
    assert any("encoder.layers.1." in name for name in trained)
    assert not any("encoder.layers.0." in name or "shared" in name for name in trained)


def test_the_checkpoint_is_chosen_by_awacc_not_by_loss(tiny_bart, split, tmp_path, monkeypatch):
    scores, seen = iter([(3, 10), (2, 30), (1, 20)]), []

    def evaluate(seq2seq, _):
        seen.append(seq2seq.model.lm_head.weight.detach().clone())
        return dict(zip(["select_loss", "select_awacc"], next(scores), strict=True))

    monkeypatch.setattr(fine_tuning, "_evaluate", evaluate)
    recipe = Recipe(model=tiny_bart, shuffles=0, epochs=2, learning_rate=0.01, evaluations=3)
    kept = fine_tune(recipe, split.train, split.select, tmp_path).decoder().seq2seq.model.lm_head.weight
    assert [torch.equal(kept, weights) for weights in seen] == [False, True, False]


@pytest.mark.parametrize(
    ("is_large", "settings", "learns"),
    [
        (True, {}, False),
        (False, {}, True),
        (True, {"learn_start_token": True}, True),
        (False, {"learn_start_token": False}, False),
    ],
)
def test_a_large_bart_learns_its_start_token_only_if_told_to_and_then_warns(
    is_large, settings, learns, tiny_bart, split, tmp_path, monkeypatch, recwarn
):
    scored, model = [], str(shutil.copytree(tiny_bart, tmp_path / "bart"))
    GenerationConfig(forced_bos_token_id=0).save_pretrained(model)
    monkeypatch.setattr("crowdtext.aggregation.bart.seq2seq.LARGE_BART_WIDTH", 16 if is_large else 17)
    monkeypatch.setattr(
        fine_tuning, "_fit", lambda seq2seq, *_: scored.append(seq2seq.scored_tokens([[0, 9, 2]]))
    )
    fine_tune(Recipe(model=model, **settings), split.train, split.select, tmp_path)
    assert scored == [3 if learns else 2]
    assert any("learn_start_token" in str(each.message) for each in recwarn) == (is_large and learns)


def test_a_training_input_is_never_cut(tiny_bart, split, tmp_path):
    long = Tasks(split.train.answers.assign(text="word " * 300), split.train.truths)
    with pytest.raises(InputError, match="1506 tokens; the model reads 1024"):
        fine_tune(Recipe(model=tiny_bart), long, split.select, tmp_path)
