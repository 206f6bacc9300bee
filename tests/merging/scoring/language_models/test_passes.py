from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from crowdtext import InputError
from crowdtext.lab.merging_data import mixed_texts
from crowdtext.lab.merging_trials import confidences_out_of_fold
from crowdtext.merging.alignment.confusion_network import build_confusion_network
from crowdtext.merging.scoring.language_models import ranking
from crowdtext.merging.scoring.language_models.ranking import Rescoring
from crowdtext.merging.scoring.language_models.second_pass import SecondPass
from crowdtext.merging.scoring.language_models.uncertain_spans import questions_about
from crowdtext.merging.training.best import as_teacher, calibrate_best, fit_phrases, folds_of
from crowdtext.merging.training.fast import make_batches
from crowdtext.merging.training.lessons import RivalLessons
from crowdtext.merging.workers.crowd import crowd_of


class Liking:
    """A model that likes one word, and notes what it reads."""

    def __init__(self, word):
        self.word, self.read = word, []

    def scores(self, questions):
        self.read += [text for each in questions for text in each.texts]
        return [
            3 * np.log(4) * np.array([self.word in text.split() for text in each.texts]) for each in questions
        ]

    def next_words(self, questions):
        return [self.word] * len(questions)


def adding(rescoring, *names):
    """One network, whose logit is the first feature plus the named ones."""
    linear = np.array([[[name in names] for name in rescoring.described[0]]], dtype=float)
    unused = {"hidden.weight": 0 * linear, "output.weight": np.zeros((1, 1, 1))}
    return (
        unused
        | {"linear.weight": linear}
        | {f"{each}.bias": np.zeros((1, 1)) for each in ("linear", "hidden", "output")}
    )


def first_pass(*texts, shares, model=None, truth=None):
    """`shares` has the probability of each disputed word."""
    net = build_confusion_network(
        crowd_of(pd.DataFrame({"task": 0, "text": texts})), len(texts), truth and {0: truth}
    )
    probability = np.array([shares.get(word, 1.0) for word in net.words[net.grid[net.candidates]]])
    return ranking.first_pass(net, probability, {"model": model} if model else {}, model)


def test_each_score_reaches_its_own_phrase_in_a_task_of_several_windows():
    typed = [
        f"we saw the {one} {'and so on ' * 25}by the {two}" for one, two in (("cat", "mat"), ("hat", "map"))
    ]
    first = first_pass(*typed, shares={"cat": 0.6, "hat": 0.4, "mat": 0.6, "map": 0.4}, model=Liking("map"))
    early, late = questions_about(first.confusion_net, first.spans)
    assert all(text.startswith("we saw the") and "by" not in text for text in early.answers)
    assert sum(late.answers.values()) == pytest.approx(1, abs=0.002)
    assert f"{late.texts[-2]}\n" == late.texts[-1]
    assert late.texts[-2] in late.answers
    one, two = first.beliefs(adding(first, "model: score"))
    assert [*one.probability, *two.probability] == pytest.approx([0.6, 0.4, 6 / 22, 16 / 22], abs=1e-4)


def test_a_lesson_has_every_view_of_its_task_and_each_contest_its_own_phrases():
    typed, shares = ["a cat sat on the mat", "a hat sat on the map"], dict.fromkeys(["cat", "mat"], 0.6)
    views = [first_pass(*typed, shares=shares | {"hat": 0.4, "map": 0.4}, truth="a cat sat on the map")] * 2
    (lesson,) = RivalLessons([each.confusion_net for each in views], [each.spans for each in views]).lessons
    assert len(lesson) == 2
    texts = np.array(lesson[0].question.texts)
    assert texts[0] == "a cat sat on the map\n"
    winners = [texts[each.places][each.is_right].item() for each in lesson[0].contests]
    assert winners == ["a cat sat on the mat\n", "a cat sat on the map\n"]


def test_the_teacher_gives_each_word_the_chances_of_its_phrases():
    first = first_pass(
        "we saw the cat", "we saw the hat", shares={"cat": 0.6, "hat": 0.3}, model=Liking("hat")
    )
    stack = {name: each.repeat(4, 0) for name, each in adding(first, "model: score").items()}
    net = first.confusion_net
    found = dict(zip(net.words[net.grid[net.candidates]], as_teacher(first, stack), strict=True))
    assert found == pytest.approx({"we": 1, "saw": 1, "the": 1, "cat": 0.3, "hat": 0.6}, abs=1e-4)


def test_the_second_pass_shares_out_the_shortlists_probability_anew():
    typed = [f"we saw the {each} there" for each in ("cat", "hat", "bat")]
    first, liking = first_pass(*typed, shares={"cat": 0.66, "hat": 0.32, "bat": 0.02}), Liking("hat")
    second = SecondPass(first, adding(first), liking)
    weights = adding(second, "large model: score")
    assert liking.read == [f"{typed[0]}\n", f"{typed[1]}\n"]
    # Odds of 66 to 32 become 66 to 128, and the phrase that wasn't reread keeps its share.
    (belief,) = second.beliefs(weights)
    assert belief.probability == pytest.approx([0.98 * 66 / 194, 0.98 * 128 / 194, 0.02], abs=1e-4)
    assert second.choose(weights)[0].texts() == {0: typed[1]}


def test_the_second_pass_reads_only_doubts_and_amid_the_first_passes_choices():
    typed = [f"a {one} sat on the {two} there" for one, two in (("cat", "mat"), ("caterpillar", "map"))]
    first = first_pass(*typed, shares={"cat": 0.6, "caterpillar": 0.4, "mat": 0.5, "map": 0.5})
    weights, liking = adding(first, "letters"), Liking("map")
    weights["linear.weight"] *= 10
    assert len(SecondPass(first, weights, liking).features) == 1
    assert sorted(liking.read) == [f"a caterpillar sat on the {each} there\n" for each in ("map", "mat")]


def test_a_long_insertion_is_not_taken_for_the_texts_end():
    rest = "and then we all went home to have our tea by the fire"
    typed = [f"we saw the cat there {rest}", f"we saw the hat there {'very ' * 45}{rest}"]
    first = first_pass(*typed, shares={"cat": 0.5, "hat": 0.5, "very": 0.001})
    for (span,) in (first.spans, SecondPass(first, adding(first), Liking("cat")).spans):
        assert span.after[:3] == ("there", "and", "then")
        assert not span.ends_text


@pytest.mark.parametrize(
    ("typed", "written", "proposes"),
    [
        (("toffee", "coffin", "copy"), "coffee", True),
        (("coffe", "coffe", "cofee"), "coffee", True),
        (("toffee", "toffee", "coffin"), "coffee", False),
        (("toffee", "coffin", "copy"), "milk", False),
        (("toffee", "coffin", "copy"), "coffy", False),
        (("colour", "collar", "caller"), "color", False),
    ],
)
def test_only_a_real_word_like_the_workers_guesses_is_proposed(typed, written, proposes):
    shares = dict.fromkeys(typed, 0.9 / len(set(typed)))
    sentences = (f"she poured a cup of {each} for him" for each in typed)
    (span,) = first_pass(*sentences, shares=shares, model=Liking(written)).spans
    assert ((written,) in span.phrases) == proposes


def test_the_dictionary_mends_a_misspelling_that_the_writer_copies():
    shares = {"hospitl": 0.3, "hosptal": 0.2, "hopsital": 0.1}
    sentences = (f"she works at the {each} as a nurse" for each in shares)
    (span,) = first_pass(*sentences, shares=shares, model=Liking("hospitl")).spans
    assert ("hospital",) in span.phrases


def test_each_network_is_blind_to_the_labels_of_the_fold_that_it_judges(split):
    batches = make_batches([crowd_of(split.train.answers)], split.train.truths)
    found = []
    for spoils in (False, True):
        passes, truths = [], []
        for batch in batches:
            net = batch.confusion_net
            first = ranking.first_pass(net, 0.9 * net.shares[net.candidates], {})
            is_spoilt = spoils & (folds_of(first) == 0)
            net = replace(net, truth=np.where(is_spoilt, net.grid[:, -1], net.truth))
            passes.append(Rescoring(net, first.probability, first.spans, {}))
            truths.append(
                [
                    "x" if is_spoilt[own.start] else text
                    for own, text in zip(net.task_slots, batch.truths, strict=True)
                ]
            )
        phrases = fit_phrases(passes, 20, 0)
        found.append((passes, truths, phrases))
    (passes, truths, phrases), (spoilt, spoilt_truths, spoilt_phrases) = found
    is_same = (phrases["hidden.weight"] == spoilt_phrases["hidden.weight"]).all((1, 2))
    assert is_same.tolist() == [True, False, False, False]
    one, other = (
        confidences_out_of_fold(
            passes, [calibrate_best(phrases, *each, 0, left_out=fold) for fold in (0, 1, 1, 1)]
        )
        for each in ((passes, truths), (spoilt, spoilt_truths))
    )
    assert (one == other).tolist() == [
        folds_of(each)[own.start] == 0 for each in passes for own in each.confusion_net.task_slots
    ]


def test_too_few_spans_to_learn_from_are_refused():
    with pytest.raises(InputError, match="Rescore more tasks"):
        fit_phrases([first_pass("a cat", "a hat", shares={"cat": 0.5, "hat": 0.5})], 1, 0)


def test_three_sentences_come_to_the_end_of_each_clip_and_none_is_lost():
    texts = mixed_texts("abcdefg", [f"{word} " * 30 + "end" for word in ("one", "two", "three", "four")])
    assert [len(text) > 1 for text in texts] == [False, False, False, True] * 2 + [False, True, True]
    assert max(len(text.split()) for text in texts) == 16
