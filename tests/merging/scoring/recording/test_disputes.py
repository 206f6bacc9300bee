"""Who decides, and how the result is written, with a made-up recogniser that is sure of its text."""

import logging

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crowdtext.aggregation import Fast, normalise
from crowdtext.merging.scoring.recording import disputes, ear
from crowdtext.merging.scoring.recording.edits import Hearing, scorable, words_of
from crowdtext.merging.scoring.recording.verdicts import Verdict

CLEAR = "We set sail at dawn with all our men."


def hearing(text, answers):
    words = words_of(text)
    gains = {place: -12.0 for answer in answers for place in scorable(words, words_of(answer))}
    return Hearing(words, np.full(len(words.keys), -0.01), gains)


@pytest.fixture
def languages():
    """By task, whether the recogniser was told that it is English."""
    return {}


@pytest.fixture
def merge(tmp_path, monkeypatch, languages):
    """Each task is what the recogniser hears, and then the answers."""
    monkeypatch.setattr(ear, "checked_folder", lambda model: None)

    def merge(*tasks, as_typed=True, audio=tmp_path):
        def hear(recordings, answers, is_english, *_):
            languages.update(is_english)
            return {task: hearing(tasks[task][0], answers[task]) for task in recordings}

        monkeypatch.setattr(ear, "hear", hear)
        for task in range(len(tasks)):
            (tmp_path / f"{task}.wav").touch()
        rows = [(task, text) for task, (_, *answers) in enumerate(tasks) for text in answers]
        return Fast(as_typed=as_typed, audio=audio).fit(pd.DataFrame(rows, columns=["task", "text"]))

    return merge


@pytest.mark.parametrize(
    ("typed", "heard", "written"),
    [
        (
            "we set sale at dawn with all our men",
            "We set sail, at dawn, with all our men.",
            "we set sail at dawn with all our men",
        ),
        (
            "WE SET SALE AT DAWN WITH ALL OUR MEN",
            "We set sail at dawn with all our men.",
            "WE SET SAIL AT DAWN WITH ALL OUR MEN",
        ),
        (
            "He set sail at dawn, with all our men!",
            "We set sail at dawn with all our men.",
            "We set sail at dawn, with all our men!",
        ),
        (
            '"Set sail at dawn with all our men."',
            "We set sail at dawn with all our men",
            '"We set sail at dawn with all our men."',
        ),
        (
            "Robin set sail at dawn with our men.",
            "And Robin set sail at dawn with our men.",
            "And Robin set sail at dawn with our men.",
        ),
        (
            "So we set sail at dawn with our men.",
            "We set sail at dawn with our men.",
            "We set sail at dawn with our men.",
        ),
        (
            "We set sail with all of our.",
            "We set sail with all of our men",
            "We set sail with all of our men.",
        ),
        (
            "We set sail at. The men were glad.",
            "We set sail at dawn. The men were glad.",
            "We set sail at dawn. The men were glad.",
        ),
        (
            "We set sail at dawn. Men were glad.",
            "We set sail at dawn. The men were glad.",
            "We set sail at dawn. The men were glad.",
        ),
        (
            "We set sail at dawn the, and were glad.",
            "We set sail at dawn and were glad.",
            "We set sail at dawn, and were glad.",
        ),
        (
            "We set sail with Mr. Rubin and his men.",
            "We set sail with Mr. Robin and his men.",
            "We set sail with Mr. Robin and his men.",
        ),
        (
            "We set sail with Mrs. Robin and his men.",
            "We set sail with young Robin and his men.",
            "We set sail with young Robin and his men.",
        ),
        (
            "We all live on Main St. We like it there.",
            "We all live on Main Square. We like it there.",
            "We all live on Main Square. We like it there.",
        ),
        (
            "We set sail there after with all our men.",
            "We set sail thereafter with all our men.",
            "We set sail thereafter with all our men.",
        ),
        (
            "We set sail at dawn and he men were glad",
            "We set sail at dawn and. The men were glad.",
            "We set sail at dawn and the men were glad",
        ),
        (
            "It is a rare blue base.\n\nHe could hear the bells.",
            "It is a rare blue vase we could hear the bells",
            "It is a rare blue vase.\n\nWe could hear the bells.",
        ),
        (
            'It is a rare vase. "Oh, we hear the bells."',
            "It is a rare vase, we hear the bells.",
            'It is a rare vase. "We hear the bells."',
        ),
        (
            "We all went to the, uh, shop that day.",
            "We all went to the shop that day.",
            "We all went to the shop that day.",
        ),
        (
            "We were all glad, Landon was very near.",
            "We were all glad. London was very near.",
            "We were all glad, London was very near.",
        ),
        (
            "I went to see my mother law that day.",
            "I went to see my mother-in-law that day.",
            "I went to see my mother in law that day.",
        ),
        (
            "We set sail at dawn with our men.",
            "We set sail at dawn with our men and boys, all glad. It rained.",
            "We set sail at dawn with our men and boys, all glad. It rained.",
        ),
    ],
)
def test_mended_words_take_the_typed_style(merge, typed, heard, written):
    fitted = merge((heard, typed))
    assert fitted.texts_[0] == written
    assert fitted.words_["word"].tolist() == words_of(written).forms
    assert merge((heard, typed), as_typed=False).texts_[0] == normalise(written)


@pytest.mark.parametrize(
    ("heard", "typed", "count"),
    [
        ("The color of Mr. Gray's coat was odd.", "the colour of mister Grey's coat was odd", 1),
        ("We had 21 men on the ship that day.", "We had twenty one men on the ship that day.", 1),
        ("We had twenty one men on the ship that day.", "We had 21 men on the ship that day.", 1),
        ("We had 50 men on the ship that day.", "We had 15 men on the ship that day.", 1),
        ("We had some men on the ship that day.", "We had [inaudible] men on the ship [laughs] that day.", 1),
        (
            "We had some men on the ship that day. Thank you for watching!",
            "We had some men on the ship that day.",
            2,
        ),
        ("We had some men on the ship.", "We had some men on the ship when the storm came down.", 1),
        ("We had some men on the ship that day.", "We had some hens on the ship that day.", 3),
        ("We had some men on the ship that day. Thank you.", "We had some men on the ship that day.", 2),
        ("We had some men on the ship. Thanks for watching, all!", "We had some men on the ship.", 1),
        (
            "It is a rare vase. We could hear the bells.",
            "Anna: It is a rare vase.\nBob: We could hear the bells.",
            2,
        ),
        (
            "We set sail at dawn with all our men.",
            "We set sail (laughs) at dawn *cough* with all our men.",
            2,
        ),
        ("We all need good healthcare at home.", "We all need good health care at home.", 2),
        ("We can not go to the web site now.", "We cannot go to the website now.", 2),
        ("My code is ABC and nothing else.", "My code is A B C and nothing else.", 2),
        ("Salt and pepper stood on the table.", "Salt & pepper stood on the table.", 2),
        ("We lived in the U.S. for ten long years.", "We lived in the US for ten long years.", 2),
        ("We lived in the US for ten long years.", "We lived in the U.S. for ten long years.", 2),
        ("私は毎朝七時に駅まで歩きます", "わたしは毎朝七時に駅まで歩きます", 2),
        ("Turn off the light in the kitchen.", "Turn on the radio in the bedroom.", 2),
    ],
)
def test_people_have_the_last_word(merge, heard, typed, count):
    assert merge((heard, *[typed] * count), *[(CLEAR, CLEAR)] * 20).texts_[0] == typed


def test_plain_words_keep_a_tag(merge):
    assert "laughs" in merge((CLEAR, *[CLEAR.replace("at", "[laughs] at")] * 2), as_typed=False).texts_[0]


def test_another_way_to_write_a_figure_raises_no_doubt(merge):
    typed = ["Prices rose by 5% in that year."] * 2
    sure = [
        merge((heard, *typed)).confidences_[0]
        for heard in ("Prices rose by 5 percent in that year.", "Prices rose by 9% in that year.")
    ]
    assert sure[0] > 0.7 > sure[1]


def test_outside_english_the_sound_chooses_among_the_typed_words(merge):
    typed = [f"Wir stechen morgen {word} mit allen Leuten in See." for word in ("früh", "froh")]
    for order in (typed, typed[::-1]):
        assert merge((order[0], *typed)).texts_[0] == order[0]


@pytest.mark.parametrize("price", ["$15", "$50"])
def test_sound_chooses_between_typed_figures(merge, price):
    typed = [f"We paid {each} for the boat that day." for each in ("$15", "$50")]
    assert price in merge((f"We paid {price} for the boat that day", *typed)).texts_[0]


def test_the_confidence_follows_the_sound(merge):
    typed = ["we had some men on the ship that day"] * 4
    agreed, denied = (
        merge((heard, *typed)).tasks_.iloc[0] for heard in (typed[0], "we had some hens on the ship that day")
    )
    assert agreed["confidence"] > denied["confidence"] + 0.1
    assert agreed["expected_errors"] < denied["expected_errors"]
    assert (agreed["answers"], agreed["agreeing"]) == (4, 4)


@pytest.mark.parametrize(
    ("heard", "message"),
    [
        ("", "hears no speech"),
        ("Wir stechen im Morgengrauen in See.", "far from the answers"),
        ("We sat still at down with oil our man.", "misses"),
    ],
)
def test_a_wrong_or_poor_recogniser_changes_nothing(merge, caplog, heard, message):
    tasks = [(heard, CLEAR)] * 30
    with caplog.at_level(logging.WARNING):
        pd.testing.assert_frame_equal(merge(*tasks).tasks_, merge(*tasks, audio=None).tasks_)
    assert message in caplog.text


@pytest.mark.parametrize(("others", "expected"), [(CLEAR, True), ("Wir stechen heute früh in See", False)])
def test_a_short_tasks_language_is_the_files(merge, languages, others, expected):
    texts = ["Hand in", f"{CLEAR} {CLEAR}", "Wir hören die Glocken vom Hügel", *[others] * 20]
    merge(*[(text, text, text) for text in texts])
    assert [languages[task] for task in range(3)] == [expected, True, None if expected else False]


# Two workers who each miss words that the recogniser hears, and then two who err less than it does.
SLOPPY = [(CLEAR, CLEAR.replace("sail", "sale"), CLEAR.replace("men", "man"))] * 30
CAREFUL = [(CLEAR, CLEAR, CLEAR)] * 28 + [(CLEAR.replace("dawn", "noon"), CLEAR, CLEAR)] * 2
SENTENCE = " The wind was fair and the sea lay calm."


@pytest.mark.parametrize(
    ("heard", "answers"),
    [
        (CLEAR, [CLEAR.replace("dawn", "down")] * 3),
        (CLEAR, [CLEAR.replace("dawn", "down")] * 4 + [CLEAR]),
        (CLEAR.replace(".", " and their two boys."), [CLEAR] * 2),
        (CLEAR + SENTENCE, [CLEAR] * 2),
    ],
)
def test_a_recogniser_leads_only_where_the_file_shows_it_to_be_more_reliable(merge, heard, answers):
    led = merge((heard, *answers), *SLOPPY)
    assert normalise(led.texts_[0]) == normalise(heard)
    assert led.tasks_["overruled"][0] > 0
    assert led.confidences_[0] <= 0.85
    for others in (CAREFUL, SLOPPY[:1]):
        assert merge((heard, *answers), *others).texts_[0] == answers[0]


@pytest.mark.parametrize(
    ("heard", "typed", "count"),
    [
        (CLEAR, CLEAR.replace("dawn", "down"), 5),
        (f"{CLEAR} Thank you for watching!", CLEAR, 2),
        (CLEAR + SENTENCE, CLEAR, 3),
        (CLEAR, CLEAR + SENTENCE, 2),
        ("Turn off the light in the kitchen.", "Turn on the radio in the bedroom.", 2),
        ("Good morning.", "Guten Morgen.", 1),
        ("Mercy buck up.", "Merci beaucoup.", 2),
        ("She said good morning to all our men.", "She said guten Morgen to all our men.", 2),
        ("She said butin mojan to all our men.", "She said guten Morgen to all our men.", 2),
        ("He sat down with us and said bone appetite.", "He sat down with us and said bon appétit.", 1),
    ],
)
def test_a_recogniser_that_leads_has_limits_too(merge, heard, typed, count):
    assert merge((heard, *[typed] * count), *SLOPPY).texts_[0] == typed


@pytest.mark.parametrize(
    ("heard", "answers"),
    [
        ("The bellringer was a mountaineer.", ["The bell ring or was amount in ear."] * 2),
        ("Ottoline Quarrender.", ["Otterlyn Corrinda.", "Autolene Kworender."]),
    ],
)
def test_a_short_clip_is_mended_though_hardly_a_word_was_typed_right(merge, heard, answers):
    assert merge((heard, *answers), *SLOPPY).texts_[0] == heard


@pytest.mark.parametrize(("heard", "is_wrong"), [("是的他在那里", False), ("今天下雨了吗", True)])
def test_chinese_homophones_are_not_taken_for_another_recording(merge, caplog, heard, is_wrong):
    merge((heard, "试得他再哪里", "试得他再哪里"))
    assert ("have a recording in which" in caplog.text) == is_wrong


def test_the_wrong_recording_changes_nothing_though_the_recogniser_leads(merge, caplog):
    answers = [CLEAR, "asdf"]
    assert merge((SENTENCE, *answers), *SLOPPY).texts_[0] == CLEAR
    assert "1 task(s), such as 0, have a recording in which" in caplog.text


WORDS = st.sampled_from(["a", "an", "loan", "alone", "The", "the,", "ship.", "I", "Mr.", "21", "twenty one"])
TEXTS = st.lists(WORDS, min_size=1, max_size=9).map(" ".join)


@pytest.fixture
def merge_at_random(merge, monkeypatch):
    """Also gives the keys of the options that were drawn."""

    def merge_at_random(task, rng, as_typed):
        expected = []

        def settle(task, *_):
            chosen = [rng.randrange(len(each.options)) for each in task.disputes]
            expected[:] = task.merged.keys
            for dispute, choice in reversed(list(zip(task.disputes, chosen, strict=True))):
                expected[dispute.merged] = dispute.options[choice].keys
            return Verdict(chosen, np.ones(len(chosen)), task.sureness)

        monkeypatch.setattr(ear, "settle", settle)
        monkeypatch.setattr(ear, "MOST_ERROR", 1)
        monkeypatch.setattr(disputes, "MUCH_NEARER", 1)
        monkeypatch.setattr(disputes, "RELATED", 0)
        return merge(task, as_typed=as_typed), expected

    return merge_at_random


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(TEXTS, min_size=2, max_size=5), st.randoms(), st.booleans())
def test_any_choice_of_options_is_written_with_just_its_words(merge_at_random, texts, rng, as_typed):
    fitted, expected = merge_at_random([f"{CLEAR} {text}" for text in texts], rng, as_typed)
    written = words_of(fitted.texts_[0])
    assert fitted.words_["word"].tolist() == written.forms
    assert " ".join(written.keys).replace("21", "twenty one") == " ".join(expected).replace(
        "21", "twenty one"
    )


@pytest.mark.parametrize("as_typed", [True, False])
@pytest.mark.parametrize(
    ("typed", "position", "length", "majority"),
    [
        ("We set sale at dawn with all our men.", 2, 1, "sale"),
        ("We set sail at dawn with all men.", 7, 1, ""),
        ("We set sail at the dawn with all our men.", 4, 0, "the"),
    ],
)
def test_an_overruled_majority_shows(merge, typed, position, length, majority, as_typed):
    fitted = merge((CLEAR, typed, typed), *[(CLEAR, CLEAR, CLEAR)] * 20, as_typed=as_typed)
    assert normalise(fitted.texts_[0]) == normalise(CLEAR)
    assert fitted.departures_.to_numpy().tolist() == [[0, position, length, majority, "overruled"]]
    assert fitted.tasks_["overruled"].tolist() == [1] + [0] * 20
    assert fitted.confidences_[0] <= 0.85 < fitted.confidences_[1]


def test_a_word_that_half_typed_overrules_nobody(merge):
    fitted = merge((CLEAR, CLEAR, CLEAR.replace("our ", "")), (CLEAR, CLEAR.replace("sail", "sale")))
    assert (fitted.texts_.tolist(), len(fitted.departures_)) == ([CLEAR, CLEAR], 0)


def test_a_word_that_is_refused_leaves_a_split_compound_whole(merge):
    typed = [
        f"The {each} set sail at dawn with all our men." for each in [*["song writer"] * 4, "songwriter"]
    ]
    fitted = merge((typed[0].replace("song", "song and"), *typed))
    assert (fitted.texts_[0], len(fitted.departures_)) == (typed[0], 0)


STORY = (
    "We set sail at dawn, with all our men. The wind was fair, and the sea lay calm before us.\n\n"
    "By noon the coast had sunk from sight. Our captain, who had not slept, went below to rest. "
    "Then a boy on the mast cried out. He had seen a dark cloud in the west. We took in the sails, "
    "tied down the boats, and waited. The storm broke at dusk. It blew all night, and nobody spoke. "
    "When morning came, we counted heads. Not one man was lost. The cook lit his fire, and we ate like kings."
)


@pytest.mark.parametrize("fault", ["{0} uh", "uh {0}", "{0}x", ""])
def test_a_long_task_is_mended_alike_at_the_ends_of_its_segments(merge, fault):
    """Each task has the fault at another word, so some have it where they are cut."""
    words, tasks = words_of(STORY), []
    for at, form in enumerate(words.forms[:50]):
        if fault or words.gaps[at] == " " or words.gaps[at + 1] == " ":
            typed = words._replace(forms=list(words.forms), gaps=list(words.gaps))
            typed.forms[at] = fault.format(form.lower())
            if not fault:
                typed.gaps[at + (words.gaps[at] != " ")] = ""
            if form.istitle():
                first = at + (not fault)
                typed.forms[first] = typed.forms[first].capitalize()
            tasks.append((STORY, typed.text))
    assert set(merge(*tasks).texts_) == {STORY}
