"""Answers that trouble other tools, from the file to the command's output."""

import io
import re

import pandas as pd
import pytest

from crowdtext.merging import limits


@pytest.fixture
def merge(cli, write):
    """Each task's text and confidence, for answers given as task=[one text a worker]."""

    def merge(*flags, **tasks):
        rows = [(task, worker, text) for task, texts in tasks.items() for worker, text in enumerate(texts)]
        content = pd.DataFrame(rows, columns=["task", "worker", "text"]).to_csv(index=False)
        status, output, error = cli("aggregate", write(content), *flags)
        assert status == 0, error
        return pd.read_csv(io.StringIO(output), index_col=0, dtype={"task": str}, na_filter=False)

    return merge


@pytest.mark.parametrize("method", ["fast", "rover"])
@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        *(([word] * 2, word.lower()) for word in ("NA", "null", "None", "nan")),
        (["hello.", "hello!", "«hello»", "yellow", "yellow"], "hello"),
        (["don’t", "don't", "do"], "don't"),
        (["Ещё раз", "ещё раз", "ещё нас"], "ещё раз"),
        (["Καλή μέρα", "καλή μέρα", "κάλη μέρα"], "καλή μέρα"),
        (["déjà vu", "de\u0301ja\u0300 vu", "deja vu"], "déjà vu"),
        (["नमस्ते दुनिया", "नमस्ते दुनिया", "नमस्त दुनिया"], "नमस्ते दुनिया"),
        (["今天天汽很好", "今天天气很号", "金天天气很好"], "今天天气很好"),
        (["こんにちわ", "こんにちは", "こんいちは"], "こんにちは"),
        (["สวัสดีครับ", "สวัสดีครับ", "สวัสดีคับ"], "สวัสดีครับ"),
        (["left | right </s> <mask>"] * 2, "left right s mask"),
        (["=SUM(A1)"] * 2, "sum a1"),
    ],
)
def test_the_merged_text(merge, method, answers, expected):
    assert merge("--method", method, one=answers)["text"]["one"] == expected


def test_ids_that_differ_by_zeros_are_two_tasks(merge):
    assert merge(**{"007": ["one"], "7": ["two"]})["text"].to_dict() == {"007": "one", "7": "two"}


def test_confidence_follows_the_evidence(merge):
    cat, dog = "the cat sat down", "the dog sat down"
    merged = merge(none=["", " "], lone=[cat], split=[cat, dog], agreed=[cat] * 3)
    assert merged.loc["none"].tolist() == ["", 0]
    assert merged["text"]["split"] in (cat, dog)
    assert merged["text"]["lone"] == cat
    assert merged["confidence"][["lone", "split"]].between(0.001, merged["confidence"]["agreed"] - 0.05).all()


def test_a_worker_who_answers_twice_has_one_vote(cli, write, caplog):
    path = write("task,worker,text\n" + "1,ann,a red car\n" * 3 + "1,bo,a blue car\n1,cy,a blue car\n")
    assert "1,a blue car," in cli("aggregate", path)[1]
    assert "Each worker has one vote" in caplog.text


def test_an_empty_true_text_is_scored(cli, write):
    gold, texts = write("task,text\n1,\n2,\n", "gold.csv"), write("task,text\n1,\n2,some words\n")
    assert cli("score", "awacc", gold, texts)[1] == "AWAcc 50.00\n"


@pytest.mark.parametrize("method", ["fast", "rover", "majority"])
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,a\n" * (limits.MOST_ANSWERS + 1), "has 10,001 answers"),
        ("1," + "a " * (limits.MOST_WORDS + 1), r"more than (5|100),000 words"),
        ("1," + "a" * (limits.MOST_UNBROKEN + 1), "50,000 characters"),
    ],
    ids=["answers", "words", "characters"],
)
def test_input_past_a_limit_is_refused(cli, write, method, rows, message):
    status, _, error = cli("aggregate", write("task,text\n" + rows), "--method", method)
    assert (status, "input.csv: Task '1'" in error, bool(re.search(message, error))) == (2, True, True)
