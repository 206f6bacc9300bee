import random
import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import LCSseq

import crowdtext
from crowdtext.aggregation import Fast
from crowdtext.merging.alignment.confusion_network import build_confusion_network
from crowdtext.merging.alignment.cuts import LONG_WORDS, cut_points
from crowdtext.merging.alignment.progressive import align, end_to_end
from crowdtext.merging.alignment.short_forms import Numerals, edited, edits_by_task
from crowdtext.merging.deciding.hypothesis import candidate_probabilities
from crowdtext.merging.scoring.english.features import Features, extract, feature_names
from crowdtext.merging.scoring.mace import Ballots
from crowdtext.merging.scoring.network import candidate_logits, networks
from crowdtext.merging.training.corruptions import with_misspellings
from crowdtext.merging.training.fast import (
    Batch,
    FastRecipe,
    distil,
    fit_words,
    make_batches,
    unseen_probabilities,
)
from crowdtext.merging.training.optimise import fit_plain
from crowdtext.merging.training.simulation import simulated_answers
from crowdtext.merging.weights import SHIPPED, load_model
from crowdtext.merging.workers.bags import Bags
from crowdtext.merging.workers.crowd import crowd_of
from crowdtext.sample import FOLDER
from crowdtext.sample.crowds import kinds, simulate_crowd
from crowdtext.text.normalising import split_words
from crowdtext.text.trigrams import UNSEEN, trigrams

FORMS = np.array(["", *"abcde"], dtype=object)


def word_ids(least=0, most=9):
    return st.lists(st.integers(1, 5), min_size=least, max_size=most)


def confusion_network_of(*texts, truth=None):
    return build_confusion_network(
        crowd_of(pd.DataFrame({"task": 0, "text": texts})), len(texts), truth and {0: truth}
    )


@given(st.lists(st.lists(word_ids(), min_size=3, max_size=3), min_size=1, max_size=5))
def test_each_column_reads_as_its_answer_whatever_else_is_in_the_batch(pieces):
    grids, owner = align(*end_to_end(pieces), np.full((len(pieces), 3), 1 / 3), FORMS)
    for at, piece in enumerate(pieces):
        grid = grids[owner == at]
        assert [column[column > 0].tolist() for column in grid.T] == piece
        assert grid.tolist() == align(*end_to_end([piece]), np.full((1, 3), 1 / 3), FORMS)[0].tolist()


@given(word_ids(1, 4), word_ids(1, 4))
def test_two_short_answers_share_their_longest_common_subsequence(first, second):
    grid = align(*end_to_end([[first, second]]), np.full((1, 2), 0.5), FORMS)[0]
    assert (grid[:, 0] == grid[:, 1]).sum() == LCSseq.similarity(first, second)


@given(word_ids(130, 300), word_ids(0, 300))
def test_cutting_loses_no_word(first, second):
    points = cut_points([first, second])
    assert points[:, [0, -1]].tolist() == [[0, len(first)], [0, len(second)]]
    assert 0 <= np.diff(points).min() <= np.diff(points).max() < LONG_WORDS


def test_sound_alikes_and_split_words_share_a_slot():
    confusion_net = confusion_network_of(
        "the songwriter knew it", "song writer new it", truth="the songwriter knew it all"
    )
    slots = [set(row) for row in confusion_net.words[confusion_net.grid]]
    assert slots == [{"the", ""}, {"songwriter", "song writer"}, {"knew", "new"}, {"it"}]
    assert confusion_net.words[confusion_net.truth].tolist() == ["the", "songwriter", "knew", "it"]


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("21", "twenty one"),
        ("13th", "thirteenth"),
        ("1984", "nineteen eighty four"),
        ("1920s", "nineteen twenties"),
        ("1,000", "a thousand"),
        ("105", "one hundred and five"),
        ("3.5", "three point five"),
        ("10:05", "ten oh five"),
        (".5", "point five"),
        ("-4", "minus four"),
        ("$5", "five dollars"),
        ("$4.50", "four dollars and fifty cents"),
        ("10%", "10 percent"),
        ("007", "oh oh seven"),
        ("dr", "doctor"),
    ],
)
def test_a_short_form_takes_another_workers_long_form(short, long):
    def unify(texts):
        answers = pd.DataFrame({"text": texts, "numerals": Numerals.AS_MOST_TYPED})
        return edited(texts, edits_by_task(answers, len(texts))[0])

    assert unify([f"in {short} it", f"in {long} it"]) == [f"in {long} it"] * 2
    assert unify([f"in {short} it", "in it"]) == [f"in {short} it", "in it"]


@given(st.text("aB3'` -_.\n"))
def test_ascii_text_splits_as_any_other_does(text):
    assert [*split_words(text), "é"] == split_words(text + " é")


def test_batched_trigram_scores_equal_the_plain_ones():
    words = " ".join(pd.read_csv(FOLDER / "answers.csv")["text"].dropna().str.lower()).split()[:20_000]
    ids = np.append([UNSEEN, UNSEEN], trigrams().look_up(words))
    batched = trigrams().surprisals(ids[2:], ids[1:-1], ids[:-2])
    assert UNSEEN in ids[2:]
    assert batched.sum() == pytest.approx(trigrams().cost(words), abs=1e-6)
    assert trigrams().rarities(ids[2:99]) == pytest.approx([trigrams().cost([each]) for each in words[:97]])
    assert trigrams().cost(["once", "upon", "a"]) < trigrams().cost(["a", "upon", "once"])


def test_the_network_ignores_the_answers_order_and_runs_alike_in_torch():
    features = extract(confusion_network_of("the main altar", "a main alter", "the mane alter is"))
    weights = networks(load_model(SHIPPED / "fast.safetensors")["words"])[0]
    turned = features._replace(cells=features.cells[:, ::-1], pools=features.pools[:, :, ::-1])
    tensors = {name: torch.tensor(array) for name, array in weights.items()}
    in_torch = candidate_logits(tensors, Features(*(torch.tensor(each.copy()) for each in turned)))
    assert in_torch.numpy() == pytest.approx(candidate_logits(weights, features), abs=1e-3)


def test_bags_count_extra_missing_and_lone_words(monkeypatch):
    monkeypatch.setattr("crowdtext.runtime.chunks.TASKS_IN_A_CHUNK", 1)
    bags = Bags(np.repeat([0, 1], [1, 5]), pd.Series(["the cat", *["the red cat"] * 4, "the the zxq"]))
    assert (bags.lengths[-1], bags.known[-1]) == (3, 2 / 3)
    assert bags.tasks_with == {"the": 2, "cat": 2, "red": 1, "zxq": 1}
    # Three likely words and two for smoothing.
    faults = np.transpose(bags.faults(np.ones(6)))
    assert faults[-2:, :3] == pytest.approx(np.array([[0, 0, 0], [1 / 5, 2 / 5, 1 / 5]]))


def test_each_network_is_blind_to_its_own_fold(split):
    """Changing one task's true text must not change the probabilities through which that task is seen."""
    crowd, truths = crowd_of(split.train.answers), split.train.truths
    task, recipe = truths.index[0], FastRecipe(steps=20, folds=2)
    (own,) = make_batches([crowd], truths[[task]])
    others = make_batches([crowd], truths.drop(task))
    wrong = Batch(
        replace(own.confusion_net, truth=np.zeros_like(own.confusion_net.truth)), own.features, own.truths
    )
    first, second = (fit_words(recipe, [each, *others]) for each in (own, wrong))
    assert unseen_probabilities(own, first) == pytest.approx(unseen_probabilities(own, second), abs=1e-6)
    assert candidate_probabilities(own.features, first) != pytest.approx(
        candidate_probabilities(own.features, second), abs=1e-6
    )


def test_a_student_learns_what_its_teacher_and_the_truth_say_together():
    """Both words are alike in every task, so their chances must end between the teacher's and the truth's."""
    answers = pd.DataFrame({"task": np.arange(40).repeat(2), "text": ["we saw a cat", "we saw a hat"] * 40})
    (batch,) = make_batches([crowd_of(answers)], pd.Series("we saw a cat", range(40)))
    words = batch.confusion_net.words[batch.confusion_net.grid[batch.confusion_net.candidates]]
    taught = replace(batch, teacher=np.select([words == "cat", words == "hat"], [0.2, 0.8], 1))
    start = fit_words(FastRecipe(steps=1, folds=2), [batch])
    found = unseen_probabilities(batch, distil(start, [taught], steps=200, seed=0))
    assert [found[words == each].mean() for each in ("cat", "hat")] == pytest.approx([0.6, 0.4], abs=0.05)


def test_simulated_workers_repeat_a_common_word_s_errors_and_lend_a_rare_one_s():
    rare = ["harbour", "meadow", "lantern", "violin", "saddle", "kettle", "pillow", "ribbon"]
    typed = [text for word in rare for text in (f"see the {word}", f"see a {word}s", f"see {word}")]
    answers = pd.DataFrame({"task": np.arange(len(rare)).repeat(3), "text": typed})
    batches = make_batches([crowd_of(answers)], "see the " + pd.Series(rare))
    made = simulated_answers([each.confusion_net for each in batches], ["the candle"] * 2, seed=0)
    assert made.groupby("task")["text"].agg(sorted).tolist() == [["a candles", "candle", "the candle"]] * 2
    assert made.groupby("task")["weight"].sum().tolist() == pytest.approx([1, 1])


def test_training_recovers_a_known_logistic_model():
    rng = np.random.default_rng(0)
    inputs = np.column_stack([np.zeros(20_000), rng.normal(size=20_000)]).astype(np.float32)
    outcomes = rng.random(20_000) < 1 / (1 + np.exp(-inputs[:, 1] / 2))
    weights = fit_plain(inputs, outcomes, hidden=1, steps=600, seed=0)
    assert weights["linear.weight"][1, 0] == pytest.approx(0.5, abs=0.1)


@given(st.integers(0, 1000))
def test_every_worker_misspells_the_word_and_nothing_else(seed):
    answers = pd.DataFrame({"task": [1, 1, 2], "text": ["a Door to go", "a door, to", "a door"]})
    truths = pd.Series({1: "a door to"})
    first, second, other = with_misspellings(answers, truths, np.random.default_rng(seed))["text"]
    assert re.fullmatch(r"a (?!door )[a-z]{3,} to go", first)
    assert re.fullmatch(r"a (?!door,)[a-z]{3,}, to", second)
    assert other == "a door"


def test_every_feature_that_the_shipped_networks_read_has_one_name():
    confusion_net, weights = (
        confusion_network_of("a cat", "a cat's"),
        load_model(SHIPPED / "fast.safetensors"),
    )
    of_answers, of_candidates = feature_names(confusion_net)
    assert len(set(of_answers)) == weights["words"]["cell.weight"].shape[1]
    assert len(set(of_candidates)) == weights["words"]["candidate.weight"].shape[1]
    assert extract(confusion_net).candidates[:, of_candidates.index("apostrophe")].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    "variants",
    [("ọjọ́", "ọjọ", "ojo"), ("أحمد", "احمد", "أَحمد"), ("ሠላሐ", "ሰላሀ", "ሰላኀ")],
    ids=["Yoruba", "Arabic", "Amharic"],
)
def test_the_variants_of_a_word_vote_together(variants):
    typed = [f"kan {word} meji" for word in (*variants, "oko", "oko")]
    assert Fast(as_typed=True).fit_predict(pd.DataFrame({"task": 0, "text": typed}))[0].split()[1] in variants


def test_a_worker_is_trusted_in_the_field_that_they_are_good_at():
    rng, rows, truths = random.Random(0), [], {"Date": [], "Number": []}
    for task, field in product(range(300), truths):
        truths[field].append(truth := str(rng.randrange(10**6)))
        for worker, forte in enumerate(["Date", "Date", "Number", "Number"]):
            is_right = rng.random() < (0.9 if forte == field else 0.3)
            rows.append((task, field, worker, truth if is_right else str(rng.randrange(10**6))))
    answers = pd.DataFrame(rows, columns=["task", "field", "worker", "text"])
    # Where the two who are good at it differ, only their records tell them from the others.
    answers = answers.groupby(["task", "field"]).sample(2, random_state=0)
    by_field = (crowdtext.merge(answers)[list(truths)] == pd.DataFrame(truths)).to_numpy().mean()
    unnamed = crowdtext.merge(
        answers.assign(task=answers["field"] + answers["task"].astype(str)).drop(columns="field")
    )
    assert by_field > (unnamed["text"] == truths["Date"] + truths["Number"]).mean() + 0.1


def test_the_skill_that_is_shown_is_the_reliability_that_votes(monkeypatch):
    answers, _ = simulate_crowd(kinds()["Russian"], 400, 5)
    fitted, fit = [], Ballots.reliability

    def noting(self, *evidence):
        fitted.append(pd.Series(fit(self, *evidence)).groupby(self.worker[self.answer]).mean())
        return fit(self, *evidence)

    monkeypatch.setattr(Ballots, "reliability", noting)
    shown = Fast().fit(answers).skills_
    assert shown.max() - shown.min() > 0.1
    assert np.sort(shown) == pytest.approx(np.sort(fitted[-1]), abs=0.03)
