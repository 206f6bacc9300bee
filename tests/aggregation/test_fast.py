import random

import pandas as pd
import pytest

from crowdtext import InputError
from crowdtext.aggregation import Best, Fast, read_answers, wer
from crowdtext.runtime.files import read_text
from crowdtext.sample import FOLDER

SENTENCES = read_text(FOLDER / "recordings.txt").splitlines()
RUSSIAN = ["мы пошли домой поздно вечером", "мы пошли домой позно вечером", "мы шли домой поздно вечером"]
GERMAN = ["die katze war in der küche", "die katze was in der küche", "die katze war in der kirche"]


def table(*tasks):
    return pd.DataFrame(
        {"task": task, "worker": f"w{worker}", "text": text}
        for task, texts in enumerate(tasks)
        for worker, text in enumerate(texts)
    )


def merged(*texts, method=Fast):
    return method().fit_predict(table(texts))[0]


def garbled(words, rate, rng):
    return " ".join(
        word if rng.random() > rate else rng.choice(["", word + "x", f"{word} um"]) for word in words
    )


@pytest.mark.parametrize("method", [Fast, Best])
def test_interface_and_awkward_tasks(method):
    data = table(["Yes.", "yes", "YES"], ["null"], ["", None, "?"], ["red", "blue"])
    before, aggregator = data.copy(), method()
    assert aggregator.fit(data) is aggregator
    texts, confidences = aggregator.texts_, aggregator.confidences_
    assert (texts.name, texts.index.name, aggregator.skills_.index.name) == ("agg_text", "task", "worker")
    assert texts[:3].tolist() == ["yes", "null", ""]
    assert texts[3] in ("red", "blue")
    assert 1 > confidences[0] > max(confidences[1], confidences[3]) > confidences[2] == 0
    assert aggregator.needs_another(confidences[0]).tolist() == confidences[1:].sort_values().index.tolist()
    pd.testing.assert_frame_equal(data, before)


def test_a_file_of_empty_answers_has_empty_results():
    fast = Fast().fit(table(["", "?"]))
    assert (fast.texts_.tolist(), len(fast.words_), len(fast.skills_)) == ([""], 0, 0)


@pytest.mark.parametrize("columns", [["task", "worker", "text"], ["task", "text"]])
def test_row_order_changes_nothing(columns):
    data = read_answers(FOLDER / "answers.csv")
    data = pd.concat([data, data.head(9).assign(text="", worker="shirker")])[columns]
    first, second = (Fast(keep_case=True).fit(rows) for rows in (data, data.sample(frac=1, random_state=0)))
    pd.testing.assert_series_equal(first.texts_, second.texts_)
    pd.testing.assert_series_equal(first.confidences_, second.confidences_, check_exact=True)
    pd.testing.assert_frame_equal(first.workers_, second.workers_)


def test_an_accent_counts_the_same_composed_or_not():
    data = table(["we met at the café", "we met at a café", "he met at the café"])
    split = data.assign(text=data["text"].str.normalize("NFD"))
    assert Fast().fit(split).confidences_[0] == Fast().fit(data).confidences_[0]


def test_skills_follow_the_simulated_error_rates():
    skills = Fast().fit(read_answers(FOLDER / "answers.csv")).skills_
    assert skills["simulated-0"] > skills["simulated-7"] > skills["simulated-9"]


def test_one_proven_worker_outvotes_two_careless_ones():
    rng = random.Random(0)
    history = [[each, *(garbled(each.split(), 0.6, rng) for _ in "ab"), each, each] for each in SENTENCES]
    for right, wrong in (("red", "green"), ("green", "red")):
        last = [f"she bought a {colour} coat" for colour in (right, wrong, wrong)]
        assert Fast().fit_predict(table(*history, last)).iloc[-1] == last[0]


@pytest.mark.parametrize("columns", [["task", "worker", "text"], ["task", "text"]])
@pytest.mark.parametrize("junk", ["I cannot hear anything in this recording", "asdf qwrt {} zxcv"])
def test_repeated_junk_does_not_win(junk, columns):
    data = table(*([each] * 3 + [junk.format("kq" * task)] * 4 for task, each in enumerate(SENTENCES)))
    assert Fast().fit_predict(data[columns]).tolist() == SENTENCES


def test_a_text_that_is_truly_common_is_not_junk():
    data = table(*[["yes", "yes", "yes", "no", "no"]] * 9, *[["no", "no", "no", "yes", "yes"]] * 9)
    assert Fast().fit_predict(data.drop(columns="worker")).tolist() == ["yes"] * 9 + ["no"] * 9


@pytest.mark.parametrize(
    "tasks",
    [
        [["turn on the light"] * 2 + [other] for other in ("no idea", "asdf qwer", "banana")],
        [[SENTENCES[0]] * 5 + [other] * 2 for other in SENTENCES[1:4]],
        [[text] * 5 + ["no sound"] * 2 for text in ("555 1234", "john's", "kowalczyk")],
        [["the second of may had 2 parts"] * 3, ["main st is a long street"] * 2],
    ],
)
def test_a_clear_majority_stands_though_it_recurs_or_is_no_dictionary_word(tasks):
    data = table(*tasks, *([each] * 3 for each in SENTENCES[5:15])).drop(columns="worker")
    assert Fast().fit_predict(data)[: len(tasks)].tolist() == [texts[0] for texts in tasks]


@pytest.mark.parametrize("columns", [["task", "worker", "text"], ["task", "text"]])
def test_junk_in_many_tasks_loses_even_five_to_two(columns):
    data = table(*([each] * 2 + ["please subscribe to my channel"] * 5 for each in SENTENCES))
    assert Fast().fit_predict(data[columns]).tolist() == SENTENCES


def test_jargon_from_proven_workers_is_not_gibberish():
    jargon = "ibuprofen xarelto eliquis metoprolol"
    data = table([jargon] * 3 + ["i do not know"] * 2, *([each] * 5 for each in SENTENCES))
    assert Fast().fit_predict(data)[0] == jargon


@pytest.mark.parametrize("method", [Fast, Best])
def test_a_number_that_most_typed_stands(method):
    pairs = [
        ("please send 25 boxes today", "please send boxes today"),
        ("call 555 1234 now", "call now"),
        ("i paid 40 dollars for it", "i paid fourteen dollars for it"),
        ("i have 1 dog", "one day i have a dog"),
        ("take 2 pills", "take second pills"),
        ("the code is 007", "the code is seven"),
        ("dr smith is here", "drive smith is here"),
        ("take vitamin b12 daily", "take vitamin be daily"),
    ]
    aggregator = method().fit(table(*([most] * 5 + [one] for most, one in pairs)).drop(columns="worker"))
    assert aggregator.texts_.tolist() == [most for most, _ in pairs]
    assert aggregator.confidences_.min() > 0.5


def test_a_column_of_numbers_with_a_gap_stays_whole():
    assert merged(12, 12, None) == "12"


def test_a_pasted_essay_costs_no_confidence():
    data = table(["we went home"] * 4 + [" ".join(SENTENCES * 5)])
    assert Fast().fit(data).confidences_[0] > 0.8


def test_task_ids_of_mixed_types_are_named():
    with pytest.raises(InputError, match="Some task ids are text"):
        Fast().fit(pd.DataFrame({"task": [1, "b"], "text": "a"}))


@pytest.mark.parametrize(
    "workers",
    [
        [b"\xff", b"\xfe", b"\xfd"],
        [1, "b", None],
        *(pd.array(["a", "b", None], kind) for kind in ("string", "category")),
    ],
)
@pytest.mark.parametrize("kind", [object, "string", "category"])
def test_columns_of_any_type_merge_alike(workers, kind):
    data = pd.DataFrame({"worker": workers, "text": pd.array(["a cat", "A cat.", "a cut"], kind)})
    assert Fast().fit_predict(data.assign(task=pd.array(["t"] * 3, kind))).tolist() == ["a cat"]


def test_digits_and_words_vote_together():
    texts = ["she is 21 now", "she is 21 now", "she is twenty-one now", "she is twenty one now"]
    assert merged(*texts, "she is plenty fun now", "she is twenty now") == "she is twenty one now"


@pytest.mark.parametrize("method", [Fast, Best])
def test_agreed_words_and_other_languages_are_not_rewritten(method):
    agreed = ["Mr Smyth has 21 peaces of colour on " + end for end in ("it", "it", "hit")]
    for answers in (RUSSIAN, GERMAN, ["今天很好", "今天不好", "明天很好"], agreed):
        assert merged(*answers, method=method) == answers[0].lower()


def test_the_disputed_word_is_the_least_sure():
    words = Fast().fit(table([f"we saw the {each} there" for each in ("cat", "hat", "bat")])).words_
    assert words["word"].drop(3).tolist() == ["we", "saw", "the", "there"]
    assert words["confidence"].idxmin() == 3


def test_best_small_never_asks_for_the_large_model(monkeypatch, cli, write):
    monkeypatch.setattr("crowdtext.aggregation.best.SecondPass", None)
    answers = [f"the priest knelt at the {each} and prayed" for each in ("alter", "halter", "altar")]
    assert (
        answers[2] in cli("aggregate", write(table(answers).to_csv(index=False)), "--method", "best-small")[1]
    )


def test_best_follows_the_sense_but_keeps_a_majority_s_spelling():
    alter, altar = (f"the priest knelt at the {each} and prayed" for each in ("alter", "altar"))
    assert Best().fit_predict(table([alter, alter, altar, altar], [alter, alter, altar])).tolist() == [
        altar,
        alter,
    ]


@pytest.mark.parametrize(
    ("sentence", "word", "typed"),
    [
        ("she poured a cup of {} for him", "coffee", ("coffe", "cofee", "koffee")),
        ("the box hit the floor with a dull {}", "thud", ("thug", "thut", "tud", "fad", "sud")),
    ],
)
def test_best_writes_a_word_that_nobody_typed(sentence, word, typed):
    assert merged(*map(sentence.format, typed), method=Best) == sentence.format(word)


def test_best_names_its_precisions():
    with pytest.raises(InputError, match="choose auto or float32"):
        Best(precision="half")


def test_long_transcripts_and_many_answers():
    rng = random.Random(0)
    truths = [rng.choices(" ".join(SENTENCES).split(), k=2000), SENTENCES[0].split()]
    data = table(
        *(
            [garbled(words, 0.1, rng) for _ in range(count)]
            for words, count in zip(truths, (7, 100), strict=True)
        )
    )
    assert wer(pd.Series(map(" ".join, truths)), Fast().fit_predict(data)) < 0.5


def test_an_overlong_answer_is_refused():
    with pytest.raises(InputError, match="Task 0: an answer has more than 100,000 words"):
        merged("word " * 100_001, "word")


@pytest.mark.parametrize("settings", [{"as_typed": True}, {"keep_case": True}])
def test_a_file_too_large_to_keep_twice_gives_the_same_tables(monkeypatch, settings):
    answers = read_answers(FOLDER / "answers.csv").head(90).iloc[::-1]
    answers.loc[[3, 50], "text"], answers.loc[7, "worker"] = "", ""
    answers = pd.concat([answers, answers.head(1).assign(text="Once more")])
    kept = Fast(**settings).fit(answers)
    monkeypatch.setattr("crowdtext.aggregation.fast.MOST_KEPT_ANSWERS", 0)
    monkeypatch.setattr("crowdtext.runtime.chunks.ROWS_IN_A_CHUNK", 7)
    remade = Fast(**settings).fit(answers)
    pd.testing.assert_frame_equal(remade.tasks_, kept.tasks_)
    pd.testing.assert_frame_equal(remade.workers_, kept.workers_)
