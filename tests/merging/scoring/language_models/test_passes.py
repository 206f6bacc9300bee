from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from rapidfuzz.distance import Indel

from crowdtext import InputError
from crowdtext.lab.merging_tasks import adapter_texts, without_language_model
from crowdtext.lab.merging_trials import confidences_out_of_fold
from crowdtext.merging.alignment.confusion_network import build_confusion_network
from crowdtext.merging.scoring.language_models.phones import spoken
from crowdtext.merging.scoring.language_models.ranking import Rescoring
from crowdtext.merging.scoring.language_models.second_pass import SecondPass
from crowdtext.merging.scoring.language_models.uncertain_spans import find_uncertain_spans
from crowdtext.merging.training.best import NoLanguageModel, calibrate_best, fit_phrases, folds_of
from crowdtext.merging.training.fast import make_batches
from crowdtext.merging.workers.crowd import crowd_of


class Liking:
    """A language model that likes one word, and notes what it reads."""

    def __init__(self, word):
        self.word, self.read = word, []

    def score(self, texts):
        self.read += texts
        return np.array([(3 * np.log(4) * (self.word in text.split()), 0) for text in texts]).reshape(-1, 2)


def adding(rescoring, *names):
    """One network, whose logit is the first feature plus the named ones."""
    linear = np.array([[[name in names] for name in rescoring.described[0]]], dtype=float)
    unused = {"hidden.weight": 0 * linear, "output.weight": np.zeros((1, 1, 1))}
    return (
        unused
        | {"linear.weight": linear}
        | {f"{each}.bias": np.zeros((1, 1)) for each in ("linear", "hidden", "output")}
    )


def first_pass(*texts, shares):
    """`shares` has the probability of each disputed word."""
    confusion_net = build_confusion_network(crowd_of(pd.DataFrame({"task": 0, "text": texts})), len(texts))
    words = confusion_net.words[confusion_net.grid[confusion_net.candidates]]
    return without_language_model(confusion_net, np.array([shares.get(word, 1.0) for word in words]))


def test_the_second_pass_shares_out_the_shortlists_probability_anew():
    typed = [f"we saw the {each} there" for each in ("cat", "hat", "bat")]
    first, liking = first_pass(*typed, shares={"cat": 0.66, "hat": 0.32, "bat": 0.02}), Liking("hat")
    second = SecondPass(first, adding(first), liking)
    weights = adding(second, "large model's fluency")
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
    ("typed", "proposes"),
    [
        (("toffee", "coffin", "copy"), True),
        (("coffe", "coffe", "cofee"), True),
        (("toffee", "toffee", "coffin"), False),
    ],
)
def test_words_are_proposed_only_where_workers_guess(typed, proposes):
    shares = dict(zip(typed[::-1], (0.1, 0.1, 0.2), strict=True))
    first = first_pass(*(f"she poured a cup of {each} for him" for each in typed), shares=shares)
    (span,) = find_uncertain_spans(first.confusion_net, first.probability, NoLanguageModel())
    assert (not set(span.choices[0]) <= set(typed)) == proposes


def test_homophones_are_spoken_alike_and_like_phones_nearly_so():
    assert spoken("eight knights") == spoken("ate nights") != spoken("ate knives")
    assert Indel.distance(spoken("bat"), spoken("pat")) < Indel.distance(spoken("bat"), spoken("sat"))
    assert spoken("猫 42") == ""


def test_each_network_is_blind_to_the_labels_of_the_fold_that_it_judges(split):
    batches = make_batches([crowd_of(split.train.answers)], split.train.truths)
    found = []
    for spoils in (False, True):
        passes, truths = [], []
        for batch in batches:
            net = batch.confusion_net
            first = without_language_model(net, 0.9 * net.shares[net.candidates])
            is_spoilt = spoils & (folds_of(first) == 0)
            net = replace(net, truth=np.where(is_spoilt, net.grid[:, -1], net.truth))
            passes.append(Rescoring(net, first.probability, first.spans))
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


def test_the_adapters_read_three_sentences_to_the_end_of_each_clip():
    texts = adapter_texts("abcdefg", ["one " * 30 + "end", "two " * 30 + "end", "three"])
    assert [len(text) > 1 for text in texts] == [False, False, False, True] * 2
    assert max(len(text.split()) for text in texts) == 20
