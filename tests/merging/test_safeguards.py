"""What a merge may not do to a majority, a blank or a passage, and how it shows what it overrules."""

import io
import random
import textwrap

import pandas as pd
import pytest

import crowdtext
from crowdtext import InputError
from crowdtext.aggregation import Fast
from crowdtext.runtime.files import read_text
from crowdtext.sample import FOLDER

SENTENCES = read_text(FOLDER / "recordings.txt").splitlines()
WORDS = " ".join(SENTENCES).split()
STORY = " ".join(WORDS[:240])
DOSE = "Do not give the second dose until the doctor has seen the child again on Friday."
LINES = [
    "Dear John",
    "The harvest was poor this year and we have had",
    "to sell the grey mare to Mr Hobbs of Ashby.",
    "Mother is no better and the doctor comes twice a week.",
    "Your loving sister Mary",
]


def table(*tasks):
    rows = [(task, f"w{worker}", text) for task, own in enumerate(tasks) for worker, text in enumerate(own)]
    return pd.DataFrame(rows, columns=["task", "worker", "text"])


def agreed(workers, tasks=20):
    return [[each] * workers for each in SENTENCES[:tasks]]


def misheard(workers):
    """A file whose workers write by ear: in each task one of them has other real words."""
    rng, common = random.Random(0), ["in", "and", "that", "than", "they", "then", "has", "as"]
    tasks = []
    for at, sentence in enumerate(SENTENCES):
        own = [sentence] * workers
        own[at % workers] = " ".join(
            word[:-1] if word[:-1] in WORDS else rng.choice(common) if word in ("the", "a") else word
            for word in sentence.split()
        )
        tasks.append(own)
    return tasks


def first(*tasks, method="fast"):
    return crowdtext.merge(table(*tasks), method).iloc[0]


@pytest.mark.parametrize(("blanks", "typists"), [(2, 1), (5, 2), (48, 2)])
@pytest.mark.parametrize("blank", ["", " ", None, "[no speech]", "Silence."])
def test_careful_workers_who_find_nothing_outvote_a_few_words(blanks, typists, blank):
    row = first([blank] * blanks + ["thank you"] * typists, *agreed(min(blanks + typists, 7)))
    assert row["text"] == (blank or "").strip()
    assert (row["answers"], row["agreeing"], row["overruled"]) == (blanks + typists, blanks, 0)
    assert 0.5 < row["confidence"] < 0.99


@pytest.mark.parametrize("shirk", ["", "[no speech]"])
@pytest.mark.parametrize("shirkers", [2, 5])
@pytest.mark.parametrize("tasks", [4, 30])
def test_shirkers_erase_nothing(shirk, shirkers, tasks):
    result = crowdtext.merge(table(*([each] + [shirk] * shirkers for each in SENTENCES[:tasks])))
    assert result["text"].tolist() == SENTENCES[:tasks]


@pytest.mark.parametrize("empty", [3, 20, 60])
def test_workers_who_fill_every_empty_task_make_nobody_a_shirker(empty):
    assert first(*[[""] * 5 + ["thank you"] * 2] * empty, *agreed(7, tasks=6))["text"] == ""


@pytest.mark.parametrize("rate", [0.6, 1])
def test_nor_do_shirkers_erase_labels(rate):
    rng = random.Random(0)
    labels = rng.choices(["yes", "no"], k=100)
    tasks = [[each, *("" if rng.random() < rate else each for _ in range(3))] for each in labels]
    assert crowdtext.merge(table(*tasks))["text"].tolist() == labels


def test_one_blank_does_not_erase_one_answer():
    assert first(["", "Kew"], *agreed(2))["text"] == "Kew"


def test_a_field_that_most_left_blank_is_empty(cli, write):
    rows = [f"s1,w{at},A. Reed,{'A. Reed' * (at == 4)}\ns2,w{at},B. Lund,on moss\n" for at in range(5)]
    output = cli("merge", write("task,worker,Collector,Remarks\n" + "".join(rows)))[1]
    assert pd.read_csv(io.StringIO(output), na_filter=False)["Remarks"].tolist() == ["", "on moss"]


@pytest.mark.parametrize("stock", ["", "[no speech]", "keine Sprache", "please subscribe to my channel"])
def test_one_more_task_never_swaps_a_sure_answer_for_another(stock):
    contested = [[stock] * 5 + [each] * 2 for each in SENTENCES[30:42]]
    rows = pd.DataFrame([first(*contested[:count], *agreed(7)) for count in range(1, 13)])
    is_sure, is_new = rows["confidence"] >= 0.9, rows["text"] != rows["text"].shift()
    assert not (is_sure & is_new & is_sure.shift(fill_value=False)).any()
    assert rows["text"].iloc[0] == stock


@pytest.mark.parametrize(
    "excuses",
    [
        ("too long", "cannot do this"),
        ("Too long!", "too long"),
        ("zu lang", "geht nicht"),
        ("bad audio", "bad audio quality"),
        ("no sound", "no sound at all"),
        ("The file is corrupted", "File corrupted"),
        ("none", "nothing"),
        ("?", "[inaudible]"),
    ],
)
@pytest.mark.parametrize("real", [STORY, DOSE])
def test_one_real_answer_beats_two_excuses(excuses, real):
    row = first([*excuses, real])
    assert (row["text"], row["confidence"] < 0.7) == (real, True)


@pytest.mark.parametrize(
    "short", [["Yes.", "Yes."], ["yes", "yeah"], ["I don't know."] * 3, ["[no speech]"] * 2]
)
def test_a_pasted_sentence_does_not_beat_short_answers(short):
    assert first([*short, DOSE])["text"] in short


@pytest.mark.parametrize(
    ("most", "other", "expected"),
    [
        ("can't read it", "Quercus alba", "Quercus alba"),
        ("I can't hear you", "I can hear you", "I can't hear you"),
        ("I don't know", "banana", "I don't know"),
        ("I don't work on Sundays", DOSE, "I don't work on Sundays"),
        ("n/a", "12", "n/a"),
    ],
)
def test_an_excuse_is_told_from_what_people_say(most, other, expected):
    assert first([most, most, other])["text"] == expected


@pytest.mark.parametrize("text", [STORY, DOSE, "Quercus alba", "12345"])
@pytest.mark.parametrize(("others", "joint"), [(1, " "), (2, ""), (2, "\n")])
def test_a_text_pasted_twice_appears_once(text, others, joint):
    assert first([text] * others + [text + joint + text.lower()])["text"] == text


@pytest.mark.parametrize(("adding", "others"), [(1, 2), (2, 4), (3, 4)])
@pytest.mark.parametrize("length", [30, 240])
@pytest.mark.parametrize("place", [0, 0.5, 1])
@pytest.mark.parametrize("passage", [DOSE, " ".join(WORDS[300:340])])
def test_a_passage_that_a_minority_adds_is_left_out_and_shown(adding, others, length, place, passage):
    words, at = WORDS[:length], int(place * length)
    if place == 1 and len(passage.split()) > length:
        passage = DOSE  # Those who stop before the half have given up, as another test shows.
    longer = " ".join([*words[:at], passage, *words[at:]])
    fast = Fast(as_typed=True).fit(table([" ".join(words)] * others + [longer] * adding))
    assert fast.texts_[0].split() == words
    assert fast.tasks_["expected_errors"][0] >= 0.9 * len(passage.split())
    (departure,) = fast.departures_.itertuples()
    assert (departure.length, departure.reason) == (0, "left out")
    assert abs(departure.position - at) <= 1
    assert abs(len(departure.typed.split()) - len(passage.split())) <= 1


@pytest.mark.parametrize(
    "note", ["Uncle William died on Tuesday last, and left the mill to his son.", "P.S."]
)
@pytest.mark.parametrize("places", [(0, 3, 5), (1, 3, 3), (1, 2, 3, 4, 5)])
def test_a_line_that_all_typed_in_different_places_appears_once(note, places):
    typed = ["\n".join([*LINES[:at], note, *LINES[at:]]) for at in places]
    text = first(typed)["text"]
    assert text in typed
    assert typed.count(text) == max(map(typed.count, typed))


@pytest.mark.parametrize("note", ["Give my love to Aunt Jane and the children.", "Paid in full."])
@pytest.mark.parametrize("widths", [(30, 45, 70), (1000, 1000, 1000)])
def test_so_does_a_sentence_however_the_lines_wrap(note, widths):
    letter = [f"{each.capitalize()}." for each in SENTENCES[:5]]
    texts = [" ".join([*letter[:at], note, *letter[at:]]) for at in (0, 2, 5)]
    assert " ".join(first(list(map(textwrap.fill, texts, widths)))["text"].split()) in texts


@pytest.mark.parametrize("method", ["fast", "vote"])
def test_a_majority_s_order_stands(method):
    most = "unless its a cancer in\nthe stomach i don't know\nwhat it can be cancer\nin the stomach"
    other = "stomach i don't know what\nit can be cancer in\nthe stomach unless its a\ncancer in the"
    assert first([most, most, other], method=method)["text"] == most


@pytest.mark.parametrize("adding", [1, 2])
def test_an_ending_is_left_out_though_the_others_differ_in_their_last_words(adding):
    typed = [" ".join(WORDS[:stop]) for stop in (15, 14, 15 - adding)]
    assert first([f"{typed[0]} {DOSE}"] * adding + typed, *misheard(5))["text"].rstrip(".") == typed[0]


@pytest.mark.parametrize(("most", "rest"), [(12, 9), (76, 74), (260, 240)])
@pytest.mark.parametrize("method", ["fast", "vote"])
def test_a_majority_of_many_stands_though_the_rest_agree_better(most, rest, method):
    typed = [f"the patient is not allergic to pen{'i' * (at % 9)}cillin" for at in range(most)]
    assert " not " in first(typed + ["the patient is allergic to penicillin"] * rest, method=method)["text"]


@pytest.mark.parametrize("method", ["fast", "vote"])
def test_an_excuse_fills_no_gap_mark(method):
    for marked, excuse in [
        ("I met [illegible] today", "this page is too faint to read"),
        ("[inaudible]", "bad audio"),
    ]:
        assert first([marked] * 4 + [excuse], method=method)["text"] == marked


def test_so_does_a_passage_in_a_long_text_with_no_lines_and_with_slips():
    copies = [DOSE, DOSE.replace("child", "chid"), DOSE.replace("second", "secnd")]
    typed = [
        " ".join([*WORDS[:at], each, *WORDS[at:240]]) for at, each in zip((40, 120, 200), copies, strict=True)
    ]
    assert first(typed)["text"].replace(f" {DOSE}", "") == STORY


MEANINGS = [
    ("she is {} allergic to it", "not", ""),
    ("she is {} allergic to it", "", "not"),
    ("he said that he {} come today", "can", "can't"),
    ("they were {} to leave the house", "unable", "able"),
    ("give {} drops to the child at night", "fifteen", "fifty"),
    ("we need {} of them for the day", "two", "to"),
    ("give 5 {} of it twice a day", "mcg", "mg"),
    ("he has pain in the {} nerve", "peroneal", "personal"),
    ("he has a history of {} at night", "hypotension", "hypertension"),
    ("the {} must pay for the house", "lessor", "lesser"),
    ("I spoke to {} about the house", "Jon", "John"),
    ("I gave it to {} for the day", "Will", "him"),
    ("He was {} patient that day", "a symptomatic", "asymptomatic"),
    ("I {} your letter last week", "recieved", "received"),
    ("I was glad to {} from you", "here", "hear"),
    ("I will call you {}", "today", "to day"),
    ("it was a {} thing to say", "naïve", "naive"),
    ("I will come {} if I can", "to-morrow", "tomorrow"),
    ("we spoke to mister {} about it", "white", "wright"),
    ("he lost nine {} that year", "stone", "stones"),
    ("and so {} went to the shop", "we we", "we"),
    ("what {} is the new door", "colour", "color"),
    ("and then {} we went to the shop", "um", ""),
]


@pytest.mark.parametrize(("most", "rest"), [(2, 1), (4, 3)])
@pytest.mark.parametrize("is_by_ear", [False, True])
@pytest.mark.parametrize("method", ["fast", "best-small", "vote"])
def test_no_model_turns_a_majority_s_meaning_or_spelling(most, rest, is_by_ear, method):
    tasks = [
        [" ".join(frame.format(each).split()) for each in [usual] * most + [other] * rest]
        for frame, usual, other in MEANINGS
    ]
    rng = random.Random(0)
    shuffled = [rng.sample(own, len(own)) for own in tasks]
    result = crowdtext.merge(table(*shuffled, *misheard(most + rest) * is_by_ear), method)[: len(tasks)]
    assert result["text"].tolist() == [own[0] for own in tasks]
    assert not result["overruled"].any()


def test_the_benchmarks_ways_lose_a_tie():
    pairs = [
        ("I will call you to day", "I will call you today"),
        ("it was a naive idea", "it was a naïve idea"),
    ]
    assert crowdtext.merge(table(*pairs))["text"].tolist() == [modern for _, modern in pairs]


def test_a_mishearing_is_mended_in_plain_sight_but_only_where_workers_write_by_ear():
    task = ["it was long time ago when we met"] * 4 + ["it was a long time ago when we met"] * 3
    fast = Fast(as_typed=True).fit(table(task, *misheard(7)))
    assert fast.tasks_.loc[0, ["text", "overruled"]].tolist() == [task[-1], 1]
    assert fast.tasks_["expected_errors"][0] >= 0.15 <= 1 - fast.confidences_[0]
    assert fast.departures_.iloc[0].tolist() == [0, 2, 1, "", "overruled"]
    assert first(task, *agreed(7))["text"] == first(task, *misheard(7), method="vote")["text"] == task[0]


def test_a_ring_s_majority_is_overruled_in_plain_sight_but_stands_in_the_vote():
    tasks = [[each] * 2 + ["please subscribe to my channel"] * 5 for each in SENTENCES]
    fast, vote = (first(*tasks, method=method) for method in ("fast", "vote"))
    assert (fast["text"], fast["overruled"] >= 5, fast["confidence"] < 0.7) == (SENTENCES[0], True, True)
    assert (vote["text"], vote["overruled"]) == (tasks[0][-1], 0)


def test_in_the_vote_any_strict_majority_stands_and_weights_decide_the_rest(cli, write):
    history = [[each, each, each[::-1], each[3:]] for each in SENTENCES]
    tasks = [["", "", "", DOSE], [STORY[:400]] * 3 + [STORY], ["red coat", "", "green coat", "blue coat"]]
    output = cli("merge", write(table(*tasks, *history).to_csv(index=False)), "--method", "vote")[1]
    assert pd.read_csv(io.StringIO(output), na_filter=False)["text"][:3].tolist() == [
        "",
        STORY[:400],
        "red coat",
    ]


def test_the_vote_takes_no_model():
    with pytest.raises(InputError, match="follows the workers alone"):
        crowdtext.merge(table(["a"]), "vote", audio=FOLDER / "audio")


@pytest.mark.parametrize(
    "signs",
    [
        ("- 40", "+ 40"),
        ("< 5", "> 5"),
        ("<= 5", ">= 5"),
        ("> normal", "< normal"),
        ("‑4", "4"),
        ("<= b", ">= b"),
    ],
)
def test_signs_that_differ_are_a_tie(signs):
    row = first([f"Keep the level {each} at all times" for each in signs] * 2)
    assert (row["agreeing"], row["confidence"] <= 0.5) == (2, True)


def test_a_sign_counts_alike_with_a_space_or_without():
    assert (
        first([f"It fell to {each}" for each in ("- 40", "-40", "- 40", "40", "40")])["text"]
        == "It fell to - 40"
    )


@pytest.mark.parametrize("mark", ["[unleserlich]", "(illisible)", "[неразборчиво]", "[illegible]"])
def test_a_gap_mark_abstains_and_lowers_the_confidence(mark):
    row = first([f"Herr {each} kam am Montag nach Berlin" for each in (mark, mark, "Müller")])
    assert (row["text"], row["confidence"] < 0.5) == ("Herr Müller kam am Montag nach Berlin", True)


@pytest.mark.parametrize(
    "forms",
    [
        ("Hooker?", "Hooker[?]", "[Hooker?]"),
        ("Hooker", "Hooker(?)", "[?Hooker]"),
        ("Hooker?", "Hooker?", "(Hooker?)"),
    ],
)
def test_a_doubt_that_most_marked_stays(forms):
    typed = [f"collected by J. {each} near Kew" for each in forms]
    row = first(typed)
    assert (row["text"] in typed, "?" in row["text"], row["confidence"] < 0.7) == (True, True, True)


def test_a_worker_s_later_answer_counts():
    answers = pd.DataFrame(
        {"task": 1, "worker": "ann", "text": ["the the boat left late", "the boat left", ""]}
    )
    assert crowdtext.merge(answers)["text"].item() == "the boat left"


@pytest.mark.parametrize("command", ["merge", "aggregate"])
def test_ids_come_in_natural_order(cli, write, command):
    output = cli(command, write("task,text\np10,a\n10,b\np2,c\n2,d\n"))[1]
    assert [line.split(",")[0] for line in output.splitlines()[1:]] == ["2", "10", "p2", "p10"]


def test_private_use_letters_count_in_a_score(cli, write):
    truth, read = write("task,text\n1,der Ti\ueba6ch\n", "truth.csv"), write("task,text\n1,der Tich\n")
    assert cli("score", "cer", truth, read)[1].endswith("CER 11.11\n")
