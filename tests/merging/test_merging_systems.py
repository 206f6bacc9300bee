import random

import pandas as pd
import pytest

from crowdtext import InputError
from crowdtext.aggregation import Fast, Vote, wer
from crowdtext.formats.answers.recognisers import read_systems
from crowdtext.formats.transcripts.transcript import Cue
from crowdtext.formats.transcripts.writing import format_timed
from crowdtext.runtime.files import read_text
from crowdtext.sample import FOLDER


def answers_of(*texts):
    return pd.DataFrame({"task": "call", "worker": range(len(texts)), "text": texts, "recogniser": True})


def merge_systems(answers):
    return Fast(as_typed=True).fit(answers)


@pytest.mark.parametrize(
    "text",
    [
        "Um, it's $2.5 million (or 3%) in Q3.",
        "«Привет», мир!",
        "今天天气很好。",
        "[Music]",
        "Hi.\nDr. Lee's here.",
    ],
)
@pytest.mark.parametrize("count", [1, 2, 3])
def test_what_all_systems_wrote_is_kept_as_written(text, count):
    assert merge_systems(answers_of(*[text] * count)).texts_["call"] == text


def test_format_splits_no_vote():
    texts = ["We paid $21 today.", "we paid twenty one dollars today", "We paid $29 today."]
    assert merge_systems(answers_of(*texts)).texts_["call"] == texts[0]


def test_an_invented_passage_goes_and_a_skipped_one_stays():
    texts = merge_systems(read_systems(sorted(FOLDER.glob("recogniser_*.trn")))[0]).texts_
    assert "watching" not in texts["call"]
    assert "Do you take anything for it?" in texts["clinic"]


def test_silence_outvotes_a_few_invented_words():
    assert merge_systems(answers_of("", "Thank you.", "")).texts_["call"] == ""


def test_copies_of_a_system_share_its_vote():
    answers, _ = read_systems(sorted(FOLDER.glob("recogniser_*.trn")))
    copies = [answers[answers["worker"] == "recogniser_a"].assign(worker=f"copy {at}") for at in range(2)]
    alone, copied = (merge_systems(pd.concat([answers, *each])) for each in ([], copies))
    by_heads = Vote(as_typed=True).fit(pd.concat([answers, *copies]))
    assert wer(alone.texts_, copied.texts_) < wer(alone.texts_, by_heads.texts_) / 2
    assert copied.tasks_["overruled"].sum() > 0


def test_a_system_with_no_punctuation_has_no_say_in_it():
    assert (
        merge_systems(answers_of("yes it is twenty one", "Yes, it's 21.", "yes it is twenty one")).texts_[
            "call"
        ]
        == "Yes, it's 21."
    )


def test_one_system_s_loop_is_left_out():
    text = " ".join(read_text(FOLDER / "recordings.txt").split()[:200])
    assert merge_systems(answers_of(text, text, text + " and then we went home" * 160)).texts_["call"] == text
    assert merge_systems(answers_of("", "", "", "", "Thanks for watching. " * 8)).texts_["call"] == ""


def test_times_come_from_the_system_that_has_them():
    answers = answers_of("It's 21.", "it is twenty one", "It's 21.")
    cues = tuple(Cue(word, at, at + 1) for at, word in enumerate(["it", "is", "twenty", "one"]))
    answers["times"] = [(), cues, ()]
    fitted = merge_systems(answers)
    merged = fitted.texts_, fitted.words_
    lines = [line.rsplit(" ", 1)[0] for line in format_timed(*merged, answers, ".ctm").splitlines()]
    assert lines == ["call 1 0.000 2.000 It's", "call 1 2.000 2.000 21"]
    assert format_timed(*merged, answers, ".vtt") == "WEBVTT\n\n00:00:00.000 --> 00:00:04.000\nIt's 21.\n\n"
    with pytest.raises(InputError, match="needs times"):
        format_timed(*merged, answers.drop(columns="times"), ".srt")


@pytest.mark.parametrize(
    "rates", [(0.02, 0.02, 0.3), (0.02, 0.02, 0.3, 0.3, 0.3), (0.02, 0.3, 0.3, 0.3, 0.3)]
)
def test_poor_systems_do_not_drag_down_good_ones(rates):
    rng = random.Random(0)
    words = ["".join(rng.choices("abdegiklmnorstu", k=5)) for _ in range(500)]
    truths = pd.Series([" ".join(rng.choices(words, k=12)) for _ in range(100)])

    def heard(word, rate):  # A third of the errors are the same for all systems.
        return rng.choice([word[::-1], "", rng.choice(words)]) if rng.random() < rate else word

    rows = [
        (task, system, " ".join(heard(word, rate) for word in truth.split()), True)
        for task, truth in truths.items()
        for system, rate in enumerate(rates)
    ]
    answers = pd.DataFrame(rows, columns=["task", "worker", "text", "recogniser"])
    best = answers[answers["worker"] == 0].set_index("task")["text"]
    merged = merge_systems(answers)
    assert wer(truths, merged.texts_) < wer(truths, best)
    assert merged.tasks_["expected_errors"].mean() < 1.2


def test_two_flawless_systems_are_not_copies():
    rng = random.Random(0)
    truths = [[f"word{rng.randrange(500)}" for _ in range(12)] for _ in range(60)]
    poor = [[word if rng.random() > 0.3 else f"word{rng.randrange(500)}" for word in each] for each in truths]
    rows = [
        (task, at, " ".join(each))
        for at, own in enumerate([truths, truths, poor])
        for task, each in enumerate(own)
    ]
    merged = merge_systems(pd.DataFrame(rows, columns=["task", "worker", "text"]).assign(recogniser=True))
    assert merged.texts_.str.split().tolist() == truths


def test_a_loop_that_is_left_out_counts_once():
    text = " ".join(f"word{at}" for at in range(150))
    merged = merge_systems(answers_of(text, text, text + " and so on and on" * 200))
    assert merged.texts_["call"] == text
    assert merged.tasks_["expected_errors"].item() < 40
