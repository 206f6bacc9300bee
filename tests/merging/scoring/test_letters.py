"""Merging OCR: letters, the file's own language, and lines in any order."""

import random
import string
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

import crowdtext
from crowdtext.aggregation import Fast
from crowdtext.defaults import REVIEW_BELOW
from crowdtext.evaluation.word_errors import cer
from crowdtext.merging.scoring.letters.columns import Columns
from crowdtext.merging.scoring.letters.language import FOLDS, log_probabilities
from crowdtext.merging.scoring.letters.lines import in_order_of
from crowdtext.merging.scoring.letters.reading import letter_hypotheses
from crowdtext.merging.workers.crowd import crowd_of
from crowdtext.sample.scans import CONFUSIONS, simulate_scans

ANSWERS, TRUTHS = simulate_scans(300)
EVEN = np.full(4, 0.25)


def among_the_entries(*texts):
    """The row of one more task, whose answers are those of engines a, b and c."""
    own = pd.DataFrame({"task": -1, "worker": list(CONFUSIONS)[: len(texts)], "text": texts})
    return crowdtext.merge(pd.concat([ANSWERS, own])).set_index("task").loc[-1]


def errors_of(texts, truths=TRUTHS):
    return cer(truths, texts, as_typed=True)


@given(st.lists(st.lists(st.text("ab \nİé", min_size=1, max_size=9), min_size=1, max_size=4), min_size=1))
def test_each_answer_reads_down_its_column(tasks):
    columns = Columns([text for own in tasks for text in own], np.array(list(map(len, tasks))))
    read = np.column_stack([columns.strings(letters, columns.task) for letters in columns.grid.T])
    assert [row[: len(own)].tolist() for row, own in zip(read, tasks, strict=True)] == tasks


def test_the_language_is_a_distribution_that_never_saw_the_task():
    text, task = np.tile([0, 1, 2], 40), np.repeat([0, 1], 60)
    asked = np.array([[0, 1, 2, last] for last in range(4)]).ravel()
    after = np.exp(log_probabilities(text, task, asked, np.zeros(16, dtype=int), EVEN))[3::4]
    assert after.sum() == pytest.approx(1)
    assert after[0] > 0.99
    assert np.exp(
        log_probabilities(text, task * FOLDS, asked, np.zeros(16, dtype=int), EVEN)
    ) == pytest.approx(0.25)


def test_words_that_are_split_joined_or_each_misread_come_out_right_in_a_file_of_one_task():
    texts = [
        "La biblio thèque ouvrira ses portes dans l'année.",
        "Labibliothèque ouvrlra ses portes dans 1'année.",
        "La bibliotbèque ouvrira sesportes dans l'annee.",
    ]
    merged = crowdtext.merge(pd.DataFrame({"task": 1, "worker": list("abc"), "text": texts}))
    assert merged["text"][0] == "La bibliothèque ouvrira ses portes dans l'année."


def test_it_removes_most_of_the_errors_that_a_vote_on_words_leaves():
    merged, voted = (crowdtext.merge(ANSWERS, each).set_index("task") for each in ("fast", "vote"))
    assert errors_of(merged["text"]) < errors_of(voted["text"]) / 5
    assert (merged["text"] == TRUTHS)[merged["confidence"] >= 0.8].mean() > 0.95


def test_two_engines_beat_the_better_one():
    two = ANSWERS[ANSWERS["worker"] != "engine c"]
    best = min(errors_of(own.set_index("task")["text"]) for _, own in two.groupby("worker"))
    assert errors_of(crowdtext.merge(two).set_index("task")["text"]) < best / 2


def test_a_confusion_that_two_engines_share_is_undone_and_shows():
    row = among_the_entries(
        *(f"Duval, {each}, rue du Temple, 4." for each in ("ebéniste", "ebéniste", "ébéniste"))
    )
    assert (row["text"], row["overruled"]) == ("Duval, ébéniste, rue du Temple, 4.", 1)
    assert row["confidence"] <= 0.85


@pytest.mark.parametrize(
    ("rare", "common"), [("Tample", "Temple"), ("Templet", "Temple"), ("Tempe", "Temple")]
)
@pytest.mark.parametrize("dissenter", [None, 0, 1, 2])
def test_a_rare_value_is_not_pulled_towards_a_common_one(rare, common, dissenter):
    texts = [f"Duval, notaire, rue du {common if at == dissenter else rare}, 4." for at in range(3)]
    assert among_the_entries(*texts)["text"] == f"Duval, notaire, rue du {rare}, 4."


def test_a_number_is_one_workers():
    row = among_the_entries(*(f"Duval, notaire, rue du Temple, {each}." for each in (723, 183, 125)))
    assert row["text"].split()[-1] in ("723.", "183.", "125.")
    assert row["confidence"] < REVIEW_BELOW


@pytest.mark.parametrize(("typed", "usual"), [("-14", "14"), ("1.4", "14"), ("14%", "14"), ("A+", "A-")])
@pytest.mark.parametrize("dissenter", range(3))
def test_the_language_does_not_turn_a_majoritys_sign(typed, usual, dissenter):
    texts = [f"Duval, notaire, rue du Temple, {usual if at == dissenter else typed} bis." for at in range(3)]
    assert typed in among_the_entries(*texts)["text"].split()


def test_a_gap_mark_still_abstains():
    row = among_the_entries(*(f"Duval, {each}, rue du Temple, 4." for each in ("[...]", "[...]", "notaire")))
    assert row["text"] == "Duval, notaire, rue du Temple, 4."


@pytest.mark.parametrize(
    "text", [unicodedata.normalize("NFD", "Ọ̀ṣun, ébéniste"), "ሰላም፡ዓለም", "شارع النيل، ٤", "?"]
)
def test_answers_that_are_all_the_same_are_the_text(text):
    assert among_the_entries(text, text, text)["text"] == text


def test_another_script_merges_as_well():
    greek = str.maketrans("abcdefghijklmnopqrstuvwxyz", "αβγδεζηθικλμνξοπρστυφχψωϊϋ")
    merged = crowdtext.merge(ANSWERS.assign(text=ANSWERS["text"].str.translate(greek))).set_index("task")
    latin = errors_of(crowdtext.merge(ANSWERS).set_index("task")["text"])
    assert errors_of(merged["text"], TRUTHS.str.translate(greek)) < latin + 0.05


def test_lines_in_any_order_with_junk_among_them_beat_the_best_engine():
    rng, (poor, _) = random.Random(0), simulate_scans(300, rate=0.15)
    good = poor["task"].map(TRUTHS).map(lambda text: text.replace("e", "c", rng.random() < 0.2))
    lines = poor.assign(text=poor["text"].where(poor["worker"] != "engine a", good), task=poor["task"] // 6)

    def page(own):
        own_lines = own.tolist()
        if own.name[1] != "engine a":
            own_lines = rng.sample([*own_lines[1:], "".join(rng.choices(string.printable[:95], k=12))], 6)
        return "\n".join(own_lines)

    pages = lines.groupby(["task", "worker"])["text"].apply(page)
    truths = TRUTHS.groupby(TRUTHS.index // 6).agg("\n".join)
    merged = crowdtext.merge(pages.reset_index()).set_index("task")["text"]
    assert errors_of(merged, truths) < errors_of(pages.xs("engine a", level=1), truths)


@pytest.mark.parametrize("separator", [" ", "\n"])
@pytest.mark.parametrize("entries", [40, 300])
def test_one_long_page_teaches_itself(entries, separator):
    page = ANSWERS[ANSWERS["task"] < entries].groupby("worker")["text"].agg(separator.join).reset_index()
    merged, voted = (crowdtext.merge(page.assign(task=0), each)["text"] for each in ("fast", "vote"))
    truth = pd.Series([separator.join(TRUTHS[:entries])])
    assert errors_of(merged, truth) < errors_of(voted, truth) / 2


def test_a_pair_with_no_unknown_words_in_a_large_file_does_not_overflow():
    text = " ".join(TRUTHS[:40])
    rows = [(task, worker, text + "." * worker) for task in range(400) for worker in range(2)]
    (merged,) = letter_hypotheses(crowd_of(pd.DataFrame(rows, columns=["task", "worker", "text"])))
    assert np.isfinite(merged.sureness).all()


def test_the_order_of_the_rows_changes_nothing():
    pd.testing.assert_frame_equal(
        crowdtext.merge(ANSWERS.sample(frac=1, random_state=0)), crowdtext.merge(ANSWERS)
    )


@pytest.mark.parametrize("as_typed", [False, True])
def test_the_words_are_those_of_the_texts(as_typed):
    fitted = Fast(as_typed=as_typed).fit(ANSWERS)
    words = fitted.words_.groupby("task")["word"].agg(" ".join).str.lower()
    assert words.tolist() == fitted.texts_.map(crowdtext.text.normalising.normalise).tolist()


def test_tasks_with_any_number_of_answers_teach_one_another():
    some = ANSWERS.sample(frac=0.8, random_state=0)
    texts = {task: text for each in letter_hypotheses(crowd_of(some)) for task, text in each.texts().items()}
    assert set(texts) == set(some["task"])
    assert cer(TRUTHS[list(texts)], pd.Series(texts)) < 1


@pytest.mark.parametrize(
    "texts",
    [
        ("and not this", "and warehouse not this", "amd warehouse not this"),
        ("the will be", "the album will be", "tthe album will be"),
        ("a templee in it", "a temple in it", "o temple in if"),
        ("to", "to 1,200 fire once but not again", "to fire once but not again"),
    ],
)
def test_what_two_answers_share_stands_in_the_same_columns(texts):
    columns = Columns(list(texts), np.array([3]))
    second, third = columns.grid[:, 1], columns.grid[:, 2]
    assert (second != third).sum() == Levenshtein.distance(*texts[1:])


@pytest.mark.parametrize(
    "figures",
    [
        ("5 May 1887", "6 May 1888", "5 Mar 1888"),
        ("1 200 000", "1 300 500", "2 200 500"),
        ("AB-124", "AD-123", "CB-123"),
        ("ann@example.org", "anm@exanple.org", "anm@example.com"),
    ],
)
def test_a_date_or_an_address_is_one_workers_too(figures):
    texts = [f"Duval, notaire, {each} rue du Temple." for each in figures]
    assert among_the_entries(*texts)["text"] in texts


def test_two_workers_do_not_teach_the_confusion_that_would_overrule_them():
    texts = [f"Duval, notaire, {each} rue du Temple." for each in ("10%", "10", "10%")]
    assert among_the_entries(*texts)["text"] == texts[0]


ENTRY, ENDING = "Duval, notaire, rue du Temple, 4.", " et ses deux fils sont morts à Paris en mai"


def test_an_ending_that_is_left_out_counts_as_errors():
    row = among_the_entries(ENTRY + ENDING, ENTRY, ENTRY)
    assert row["text"] == ENTRY
    assert row["expected_errors"] > 8


@pytest.mark.parametrize("step", [1, -1])
def test_of_two_answers_the_one_that_goes_on_is_believed(step):
    longer = " ".join([ENTRY, *TRUTHS[:3]])
    assert among_the_entries(*[ENTRY, longer][::step])["text"] == longer


def test_lines_that_repeat_stay_where_they_are():
    def page(texts):
        return "\n".join(" ".join(texts).split())

    pages = ANSWERS[ANSWERS["task"] < 200].groupby("worker")["text"].agg(page).reset_index()
    assert errors_of(crowdtext.merge(pages.assign(task=0))["text"], pd.Series([page(TRUTHS[:200])])) < 0.5


def test_a_line_that_moves_keeps_its_kind_of_line_end():
    lines = TRUTHS[:4].tolist()
    assert in_order_of("\r\n".join(lines), "\r\n".join(lines[::-1])) == "\r\n".join(lines)


@pytest.mark.parametrize("poor", ["a", "z"])
def test_of_two_engines_a_poor_one_does_not_lead(poor):
    rng = random.Random(0)
    noisy = TRUTHS.map(lambda text: "".join(rng.choice("aeio") if rng.random() < 0.2 else c for c in text))
    both = pd.concat({"m": TRUTHS, poor: noisy}, names=["worker"]).rename("text").reset_index()
    merged = crowdtext.merge(both).set_index("task")["text"]
    assert errors_of(merged) < errors_of(noisy) / 20


def test_an_only_answer_is_as_sure_as_its_worker():
    own = ANSWERS[ANSWERS["worker"] == "engine a"].set_index("task")["text"]
    alone = ANSWERS[(ANSWERS["task"] >= 100) | (ANSWERS["worker"] == "engine a")]
    merged = crowdtext.merge(alone).set_index("task").loc[:99]
    assert merged["text"].tolist() == own[:100].tolist()
    assert merged["confidence"].mean() == pytest.approx((own == TRUTHS).mean(), abs=0.15)


@pytest.mark.parametrize("shift", range(3))
def test_a_word_that_two_have_stays_beside_one_that_another_lacks(shift):
    texts = [f"Duval, a {each} wave, rue du Temple, 4." for each in ("left breaking", "left", "breaking")]
    assert among_the_entries(*texts[shift:], *texts[:shift])["text"] == texts[0]
