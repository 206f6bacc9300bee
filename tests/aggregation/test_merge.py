"""`merge`: each task's text as people typed it."""

import io
import random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crowdtext
from crowdtext.aggregation import Fast, normalise, read_answers, wer
from crowdtext.sample import FOLDER
from crowdtext.text.tokens import _TOKEN, split_typed, to_keys

LETTER = "Dear Ann,\nThe har-\nvest is in.\n\nYours, Tom"
CALL = "Please call us back and ask for room 12 when you get to the hotel. "
PIECES = [
    *"aB1.,-'’$%[]<>/?_ \n\r\t…👍今ιΣİ\u0301\u200d\u00ad",
    "[...]",
    "[x]",
    "one",
    "dr",
    "doctor",
    " May ",
]
texts = st.text() | st.lists(st.sampled_from(PIECES), max_size=20).map("".join)


def table(*tasks):
    rows = [(task, worker, text) for task, typed in enumerate(tasks) for worker, text in enumerate(typed)]
    return pd.DataFrame(rows, columns=["task", "worker", "text"])


def merged(*typed, method="fast"):
    return crowdtext.merge(table(typed), method)["text"].item()


@given(texts)
def test_tokens_and_what_parts_them_are_the_text_and_each_token_has_one_key(text):
    pieces = split_typed(text)
    assert "".join(pieces) == text
    assert len(to_keys(text).split()) == len(pieces) // 2


@given(st.text("abAB '.,?!-\n", min_size=1).filter(normalise))
def test_the_quick_way_to_split_is_the_plain_one(text):
    assert split_typed(text)[1::2] == [token[0] for token in _TOKEN.finditer(text)]


@settings(max_examples=30)
@given(st.lists(texts, min_size=1, max_size=20), st.integers(1, 4))
def test_what_all_typed_comes_back_byte_for_byte(typed, copies):
    assert crowdtext.merge(table(*([text] * copies for text in typed)))["text"].tolist() == typed


@settings(max_examples=10)
@given(st.lists(texts, min_size=80, max_size=200).map(" ".join))
def test_so_does_a_long_text(text):
    assert merged(text, text, text) == text


@settings(max_examples=30)
@given(st.lists(st.lists(texts, min_size=1, max_size=5), min_size=1, max_size=10))
def test_any_answers_give_probabilities_and_counts(tasks):
    result = crowdtext.merge(table(*tasks))
    assert result["confidence"].between(0, 1).all()
    assert (result["expected_errors"] >= 0).all()
    assert result["agreeing"].between(0, result["answers"]).all()
    assert (result["answers"] <= list(map(len, tasks))).all()


@pytest.mark.parametrize(
    "text",
    [
        *(
            ".5 mg",
            "it fell to -4 degrees",
            "3.5 miles, 1,200 sheep, 10:30, 1887-06-02",
            "2 ♀ 1 ♂",
            "A+",
            "C++",
        ),
        *("👍", "+", "ann.lee@example.org", "İstanbul çok güzel", "അവന്\u200d പോയി", "你好，世界。", LETTER),
        *("I shall [deletion]not[/deletion] come", "Mr. W[illia]m Hale", '"Well-known," she said (twice).'),
    ],
)
def test_a_majority_keeps_its_figures_marks_and_lines(text):
    assert merged(text, text, text, "something else", text.upper() + " um") == text


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["Dr. Hale saw 21 men"] * 4 + ["Doctor Hale saw twenty one men"], "Dr. Hale saw 21 men"),
        (["he saw 21 men"] + ["he saw twenty-one men"] * 2, "he saw twenty-one men"),
        (["It cost $5.", "it cost $5.", "It cost five dollars"], "It cost $5."),
        (["up 10% this year"] * 2 + ["up ten percent this year"], "up 10% this year"),
        (["Yes, we sail at down.", "Yes, we sale at dawn", "yes he sail at dawn."], "Yes, we sail at dawn."),
        (
            ["One line\nand a second", "One lime\nand a second", "One line and the second"],
            "One line\nand a second",
        ),
        (["Xylopbagus ater", "Xylophagns ater", "Xylcphagus ater"], "Xylophagus ater"),
        (["今天天汽很好。", "今天天气很号。", "金天天气很好"], "今天天气很好。"),
        (
            ["the mill burned down in the night."] + ["the mill burned down [...]"] * 2,
            "the mill burned down in the night.",
        ),
        (["[unclear][/unclear]"] * 2 + ["Quercus alba"], "Quercus alba"),
        (
            ["we went to [inaudible] last week"] * 2 + ["we went to last week"],
            "we went to [inaudible] last week",
        ),
        (["a [unclear]red[/unclear] hat"] * 2 + ["a bed hat"], "a [unclear]red[/unclear] hat"),
        (["555-1234", "555-1234", "555 1234", "555.1234", *["555-1284"] * 3], "555-1234"),
        (["1,000", "1,000", "1,000", "1000", *["1001"] * 3], "1,000"),
        (
            ["covid-19 cases are up"] * 2 + ["covid 19 cases are up"] + ["covid cases are up"] * 2,
            "covid-19 cases are up",
        ),
        (["He <del>did</del> go home", "He <del>did go</del> home", "He did go home"], "He did go home"),
        (['She said "yes" to him', 'She said "yes to him"', "She said yes to him"], "She said yes to him"),
        (
            ['He said, "go home" and left.', "He said go home and left", 'He said, "go home now" and left.'],
            'He said, "go home" and left.',
        ),
        ([CALL, CALL, "Please call", "Please call us", "Please call us back"], CALL),
        ([CALL * 4, "[inaudible]", "[inaudible]"], CALL * 4),
        (["–4", "-4", "–4", "4", "4"], "–4"),
        (["👍"] * 4 + ["idk"], "👍"),
        (["don’t go"] * 3 + ["Don't go"] * 2 + ["don't go", "DON'T go"], "Don't go"),
        (["-4", "-4", "4"], "-4"),
        (["A-", "A-", "A+", "A"], "A-"),
    ],
)
def test_worked_examples(typed, expected):
    assert merged(*typed) == expected


@pytest.mark.parametrize(
    "figures",
    [
        ["6/2/1887", "2/6/1887", "1887-06-02"],
        ["7/22/84", "7/23/85", "8/22/85"],
        ["5 May 1887", "6 May 1888", "5 June 1888"],
        ["$4.50", "$4.60", "$5.60"],
        ["1 200 000", "1 300 500", "2 200 500"],
        ["3 janvier 1887", "8 janvier 1881", "3 juin 1881"],
        ["3 March 87", "8 March 81", "3 May 81"],
        ["1.5", "1/5", "1-5"],
        ["10:30", "10 30"],
        ["ann@mill.org", "ann@hill.com", "anna@mill.com"],
        ["[door slams]", "[door opens]", "[car slams]"],
    ],
)
@pytest.mark.parametrize("frame", ["{}", "she wrote down {} in her book"])
def test_a_figure_is_one_that_somebody_typed(figures, frame):
    typed = list(map(frame.format, figures))
    assert merged(*typed) in typed


def test_a_word_that_nobody_typed_takes_their_case_and_punctuation():
    typed = [f"She poured a cup of {each}, for him." for each in ("Coffe", "Cofee", "Koffee")]
    assert merged(*typed, method="best") == "She poured a cup of Coffee, for him."


@pytest.mark.parametrize("figures", [["1.5", "1/5", "1-5"], ["<5", ">5", "5"], ["-4", "4", ".4"]])
def test_different_figures_do_not_agree(figures):
    result = crowdtext.merge(table([f"dose {each} mg" for each in figures]))
    assert (result["agreeing"].item(), result["confidence"].item() < 0.5) == (1, True)


def test_names_that_recur_are_still_voted_on_word_by_word():
    tasks = [["Jon Reed", "James Reed", "Jon Green"], ["James Reed"] * 3, ["Jon Green"] * 3]
    assert crowdtext.merge(table(*tasks))["text"][0] == "Jon Reed"


def test_the_table():
    result = crowdtext.merge(table(["We met.", "we met", "He met."], ["a red cat", "a bed cot"], ["", None]))
    assert list(result) == [
        "task",
        "text",
        "confidence",
        "expected_errors",
        "answers",
        "agreeing",
        "overruled",
    ]
    assert result[["answers", "agreeing"]].iloc[[0, 2]].to_numpy().tolist() == [[3, 2], [0, 0]]
    assert result["expected_errors"][0] < 0.5 < result["expected_errors"][1] < 3
    assert result.loc[2, ["text", "confidence"]].tolist() == ["", 0]


def test_normalised_it_is_what_aggregate_writes_whatever_the_order_of_the_rows():
    answers = read_answers(FOLDER / "answers.csv")
    result = crowdtext.merge(FOLDER / "answers.csv")
    assert wer(Fast().fit_predict(answers), result.set_index("task")["text"]) < 0.3
    pd.testing.assert_frame_equal(crowdtext.merge(answers.sample(frac=1, random_state=0)), result)


def test_the_command_writes_what_was_typed(cli, write):
    rng = random.Random(0)
    typed = [LETTER, " a\r\nb ", "=1+1", *("x" + "".join(rng.choices(PIECES, k=9)) for _ in range(50))]
    answers = table(*([text] * 2 for text in typed)).astype({"task": str})
    status, output, _ = cli("merge", write(answers.to_csv(index=False, lineterminator="\r\n")))
    written = pd.read_csv(io.StringIO(output, newline=""), na_filter=False).sort_values("task")
    assert (status, written["text"].tolist()) == (0, [LETTER, " a\r\nb ", "'=1+1", *typed[3:]])


@pytest.mark.parametrize(
    ("typed", "plain", "warning"),
    [
        (["Give 2.5 mg, or .5 mg"] * 2, "give 2.5 mg or .5 mg", None),
        (["it was −4 or < 5"] * 2, "it was -4 or < 5", None),
        (["the fee is $1,200"] * 2, "the fee is 1,200", "'$1,200' became '1,200'"),
        (["it cost $5"] * 2 + ["it cost five dollars"], "it cost five dollars", None),
        (["st paul"] * 3 + ["street paul"], "st paul", None),
        (["room 101"] * 6 + ["room one hundred one"], "room 101", None),
    ],
)
def test_plain_words_keep_units_and_majorities_and_warn_of_a_changed_number(typed, plain, warning, caplog):
    assert Fast().fit_predict(table(typed))[0] == plain
    assert warning in caplog.text if warning else not caplog.text


def test_where_workers_spell_numbers_out_a_minority_may_too():
    spelt = [
        [f"we saw {n} birds on day {day}", *[f"we saw {word} birds on day {day}"] * 2]
        for n, word in ((2, "two"), (3, "three"))
        for day in "abcde"
    ]
    short = ["he said that mr hale had 12 of them"] * 2 + ["he said that mister hale had twelve of them"]
    assert Fast().fit_predict(table(short, *spelt))[0] == short[2]
    assert Fast().fit_predict(table(short))[0] == short[0]
