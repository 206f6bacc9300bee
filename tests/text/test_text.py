import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtext.aggregation import normalise
from crowdtext.text.casing import cased_like, restore_case
from crowdtext.text.columns import normalised
from crowdtext.text.normalising import americanise, split_words
from crowdtext.text.tokens import to_keys, to_plain_keys


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Hello.", "hello"),
        ("«hello»!", "hello"),
        ("Don’t 'quote' me", "don't quote me"),
        ("well-known,\r\n  really", "well known really"),
        ("a|b </s> <mask> =1+2", "a b s mask 1 2"),
        ("Cafe\u0301 ÜBER", "café über"),
        ("Привет, МИР", "привет мир"),
        ("Καλημέρα κόσμε;", "καλημέρα κόσμε"),
        ("नमस्ते दुनिया।", "नमस्ते दुनिया"),
        ("你好，世界。", "你好世界"),
        ("コーヒー を", "コーヒーを"),
        ("สวัสดี ครับ", "สวัสดีครับ"),
        ("Give 2.5 mg, then .5 at 10:30 on 6/2/1887.", "give 2.5 mg then .5 at 10:30 on 6/2/1887"),
        ("It fell to -4, −0,5 or -$1,200.50", "it fell to -4 -0,5 or -1,200.50"),
        ("p <.05, x >= 3 and + 40", "p <.05 x >= 3 and + 40"),
        ("covid-19 on pages 10-12 or 10 - 12. 3 more...4", "covid 19 on pages 10 12 or 10 12 3 more 4"),
        ("‑4, －4, -½, -€ 5 or +/-3", "-4 -4 -½ -5 or +/-3"),
        ("1.5e-3, 2·5 and 1\u202f200", "1.5e-3 2·5 and 1200"),
        ("气温-4.5度", "气温-4.5度"),
        ("der Ti\ueba6ch", "der ti\ueba6ch"),
        ("co\u00adoperate", "cooperate"),
        ("?! 🙂", ""),
        ("İstanbul", "istanbul"),
        ("അവന്\u200d പോയി", "അവന്\u200d പോയി"),
    ],
)
def test_normalise(typed, expected):
    assert normalise(typed) == expected


def test_the_benchmarks_setting_parts_numbers_and_drops_private_use_letters():
    assert normalise("It's -2.5 at 10:30, Ti\ueba6ch", benchmark=True) == "it's 2 5 at 10 30 ti ch"


def test_scripts_without_spaces_split_by_character():
    assert split_words("我用iPhone了 ok") == ["我", "用", "iPhone", "了", "ok"]


@given(st.text() | st.text("12a.,:-+<>=$ _)今"))
def test_normalising_twice_changes_nothing_and_leaves_no_separator(text):
    once = normalise(text)
    assert normalise(once) == once
    assert "|" not in once


def test_americanise():
    assert americanise("my neighbour's favourite hour") == "my neighbor's favorite hour"
    already = "buses gases gauge dialogue analyses aesthetic disc"
    assert americanise(already) == already


def test_restore_case_follows_most_workers_and_survives_respelling():
    answers = ["NASA saw Paris Harbour", "NASA Saw Paris", "nasa saw paris"]
    assert restore_case("nasa saw paris harbor anew", answers) == "NASA saw Paris Harbor anew"


def test_case_goes_by_place():
    assert restore_case("the cat saw the dog", ["The cat saw the dog"] * 2) == "The cat saw the dog"


@pytest.mark.parametrize(
    ("form", "expected"), [("McDonold", "McDonald"), ("MACDONALD", "MCDONALD"), ("macdonald", "mcdonald")]
)
def test_an_untyped_word_takes_the_capitals_of_a_typed_one(form, expected):
    assert cased_like("mcdonald", form) == expected


@given(st.lists(st.text("aaBb  ''.,?!;:\"-\n") | st.text("aB3é` -_.+\t")))
def test_a_column_is_normalised_as_its_texts_are_one_by_one(texts):
    for normaliser in (normalise, to_keys, to_plain_keys, str.strip):
        assert normalised(pd.Series(texts, dtype=str), normaliser).tolist() == list(map(normaliser, texts))
