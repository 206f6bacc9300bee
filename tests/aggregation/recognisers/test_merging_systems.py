import pandas as pd
import pytest

from crowdtext import InputError
from crowdtext.aggregation.readers.recognisers import read_systems
from crowdtext.aggregation.readers.recognisers_formats import Cue
from crowdtext.aggregation.recognisers.merging import merge_systems
from crowdtext.aggregation.recognisers.timed import format_timed
from crowdtext.sample import FOLDER


def answers_of(*texts):
    return pd.DataFrame({"task": "call", "worker": range(len(texts)), "text": texts})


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


def test_a_copy_adds_little_weight():
    answers, _ = read_systems(sorted(FOLDER.glob("recogniser_*.trn")))
    copy = answers[answers["worker"] == "recogniser_a"].assign(worker="copy")
    weights = merge_systems(pd.concat([answers, copy])).weights_
    assert weights["copy"] == pytest.approx(weights["recogniser_a"])
    assert weights["copy"] < weights["recogniser_c"]


def test_times_come_from_the_system_that_has_them():
    answers = answers_of("It's 21.", "it is twenty one", "It's 21.")
    cues = tuple(Cue(word, at, at + 1) for at, word in enumerate(["it", "is", "twenty", "one"]))
    answers["times"] = [(), cues, ()]
    fitted = merge_systems(answers)
    lines = [line.rsplit(" ", 1)[0] for line in format_timed(fitted, answers, ".ctm").splitlines()]
    assert lines == ["call 1 0.000 2.000 It's", "call 1 2.000 2.000 21"]
    assert format_timed(fitted, answers, ".vtt") == "WEBVTT\n\n00:00:00.000 --> 00:00:04.000\nIt's 21.\n\n"
    with pytest.raises(InputError, match="needs times"):
        format_timed(fitted, answers.drop(columns="times"), ".srt")
