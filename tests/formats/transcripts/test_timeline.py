import json
import random
from itertools import pairwise
from math import nan
from pathlib import Path

import pandas as pd
import pytest

from crowdtext import InputError
from crowdtext.formats.transcripts.research.seglst import read_seglst
from crowdtext.formats.transcripts.research.stm import read_segments, read_stm
from crowdtext.formats.transcripts.subtitles import read_subtitles
from crowdtext.formats.transcripts.timeline.words import timeline_of
from crowdtext.formats.transcripts.transcript import Cue
from crowdtext.formats.transcripts.writing import format_timed

NO_WORDS = pd.DataFrame(columns=["task", "word", "confidence"])
TEXT = "We sail at dawn. Bring rope and tea. Who has the map? It is in my coat."


def by_word(text, start=0.0, speakers=None, pace=0.5):
    words = text.split()
    return [
        Cue(word, start + pace * at, start + pace * (at + 1), speakers[at] if speakers else "")
        for at, word in enumerate(words)
    ]


def answers_of(systems):
    return pd.DataFrame(
        {"task": "call", "worker": list("abcde")[: len(systems)], "text": "x", "recogniser": True}
    ).assign(times=list(map(tuple, systems)))


def words_of(text, *systems):
    return list(timeline_of("call", text, answers_of(systems)).words())


def starts(text, *systems):
    return [word.start for word in words_of(text, *systems)]


def written(ending, text, *systems):
    return format_timed(pd.Series({"call": text}), NO_WORDS, answers_of(systems), ending)


def test_a_word_with_no_time_stays_beside_its_own_sentence():
    cues = [Cue("In", 1, 1.2), Cue("May.", nan, nan), Cue("Then", nan, nan), Cue("home.", 9, 9.5)]
    assert [word[3:5] for word in words_of("In May. Then home.", cues)] == [
        (1, 1.2),
        (1.2, 1.5),
        (8.7, 9),
        (9, 9.5),
    ]


def test_a_word_in_place_of_a_timed_and_an_untimed_one_gets_a_time():
    cues = [Cue("in", 0, 1), Cue("May", 1, 1.2), Cue("5", nan, nan), Cue("then", 1.5, 2)]
    assert starts("in Mayfair then", cues) == [0, 1, 1.5]


def test_a_cue_with_no_end_lasts_no_longer_than_its_words():
    words = words_of("Go on. No.", [Cue("Go on.", 1, nan), Cue("No.", 60, nan)])
    assert (words[1].end, words[2].start, words[2].end) == (2.2, 60, 60.6)


def test_a_stray_time_moves_no_other_word():
    cues = by_word("we sail at dawn today")
    cues[1] = Cue("sail", 50, 51)
    assert starts("we sail at dawn today", cues) == [0, 0.5, 1, 1.5, 2]


def test_times_that_start_again_go_on():
    cues = [Cue("one", 0, 15), Cue("two", 15, 29), Cue("three", 0, 10), Cue("four", 10, 20)]
    assert starts("one two three four", cues) == [0, 15, 29, 39]


@pytest.mark.parametrize("late", [2, 30, 3600])
@pytest.mark.parametrize("is_first", [True, False])
def test_the_clock_that_most_share_wins_over_the_only_one_with_words_times(late, is_first, caplog):
    phrases = [
        Cue(text, 40 + 2 * at, 42 + 2 * at)
        for at, text in enumerate(["We sail at dawn.", "Bring rope and tea.", "Who has the map?"])
    ]
    text = " ".join(cue.text for cue in phrases)
    odd = by_word(text, 40 + late)
    systems = [odd, phrases, phrases] if is_first else [phrases, phrases, odd]
    assert starts(text, *systems) == [40 + at / 2 for at in range(12)]
    assert len(caplog.messages) == 1
    assert caplog.messages[0].startswith(
        f"{'a' if is_first else 'c'}: its times for 'call' are {late:,}.0 s later"
    )


def test_a_clock_that_jumps_is_followed(caplog):
    text = " ".join(f"w{a}{b}" for a in "abcdefgh" for b in "abcdefghij")
    true = by_word(text)
    phrases = [Cue(" ".join(text.split()[at : at + 2]), at / 2, at / 2 + 1) for at in range(0, 80, 2)]
    cut = true[:50] + [cue._replace(start=cue.start + 20, end=cue.end + 20) for cue in true[50:]]
    assert starts(text, cut, phrases, phrases) == [cue.start for cue in true]
    assert "up to 20.0 s later" in caplog.text


def test_cues_that_come_early_are_no_other_clock(caplog):
    words = [cue for at in range(4) for cue in by_word(f"a{'x' * at} b{'x' * at}", 5 * at + 3)]
    early = [Cue(f"a{'x' * at} b{'x' * at}", 5 * at, 5 * at + 5) for at in range(4)]
    assert starts(" ".join(cue.text for cue in words), early, early, words) == [cue.start for cue in words]
    assert not caplog.messages


def speakers(*labels):
    text = " ".join("abcdefghijkl"[: len(labels[0])])
    return [word.speaker for word in words_of(text, *(by_word(text, speakers=own) for own in labels))]


def test_labels_are_matched_before_they_vote():
    assert speakers("00001111", "11110000", "AAABBBBB") == list("00001111")
    assert speakers("00011111", "11110000", "AAAABBBB") == list("00001111")


def test_a_real_name_wins_the_label_but_not_the_vote():
    assert speakers("000111", "111000", ["Ann"] * 4 + ["Bo"] * 2) == ["Ann"] * 3 + ["Bo"] * 3


def test_systems_that_tell_nobody_apart_have_no_vote():
    assert speakers("0000", "0000", "AABB") == list("AABB")


def test_a_word_that_a_system_missed_does_not_change_the_speaker():
    named = by_word("we at dawn go on then", speakers=["Ann"] * 3 + ["Bo"] * 3)
    other = by_word("we sail at dawn go on then", speakers="0111111")
    assert [word.speaker for word in words_of("we sail at dawn go on then", other, named)] == ["Ann"] * 4 + [
        "Bo"
    ] * 3


def test_two_people_never_share_a_label():
    assert speakers("11111100", "22200011", "22200011") == [*"111", *["Speaker 1"] * 3, *"00"]


def test_speakers_need_no_times():
    untimed = [Cue("Go on.", nan, nan, "Ann"), Cue("No.", nan, nan, "Bo")]
    assert written(".txt", "Go on.\nNo.", [], []) == "Go on.\nNo.\n"
    assert written(".txt", "Go on. No.", untimed, []) == "Ann: Go on.\n\nBo: No.\n"
    assert (
        written(".txt", "Go on. No.", untimed, by_word("go on no", 65))
        == "[00:01:05] Ann: Go on.\n\n[00:01:06] Bo: No.\n"
    )
    with pytest.raises(InputError, match="needs times"):
        written(".vtt", "Go on. No.", untimed)


TURNS = [*by_word("We went home.", 0, "AAA"), *by_word("We can sit by Cooper Netties.", 10, "BBBBBB")]


@pytest.mark.parametrize(
    ("corrected", "segments"),
    [
        ("We can sit by Kubernetes.", [("B", 10, 13)]),
        ("We went home early. Now we can sit by Cooper Netties.", [("A", 0, 1.8), ("B", 9.7, 13)]),
        ("We left. Sure, we can sit by Cooper Netties.", [("A", 0, 1.5), ("B", 9.7, 13)]),
        ("They all left quickly. We can sit by Cooper Netties.", [("A", 0, 1.5), ("B", 10, 13)]),
    ],
)
def test_a_correction_keeps_its_time_and_speaker(corrected, segments):
    records = json.loads(written(".json", corrected, TURNS))
    assert [(each["speaker"], each["start_time"], each["end_time"]) for each in records] == segments


def test_words_given_to_a_silent_recording_are_written_with_a_warning(caplog):
    content = format_timed(
        pd.Series({"call": "Go on."}), NO_WORDS, answers_of([[], []]).assign(text=""), ".stm"
    )
    assert content == "call 1 unknown 0.000 0.600 Go on.\n"
    assert "No system has a time" in caplog.text


def test_one_who_talks_over_another_keeps_their_time():
    cues = [Cue("We sail at dawn.", 0, 4, "Ann"), Cue("Yes.", 1, 2, "Bo Li"), Cue("Good.", 4, 5, "Ann")]
    assert written(".stm", "We sail at dawn. Yes. Good.", cues, cues).splitlines() == [
        "call 1 Ann 0.000 4.000 We sail at dawn.",
        "call 1 Bo_Li 1.000 2.000 Yes.",
        "call 1 Ann 4.000 5.000 Good.",
    ]


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("Die Donaudampfschifffahrt und die Rechtsschutzversicherungsgesellschaft der " * 6, 42),
        ("今天天气很好，我们用 iPhone 拍了很多照片然后一起去海边散步。" * 4, 16),
        ("今日はとても天気がいいので、「みんな」でコーヒーを飲みに行きましょう。" * 4, 13),
        ("오늘은 날씨가 좋아서 우리 모두 바닷가에 산책하러 갔습니다 " * 4, 16),
    ],
)
@pytest.mark.parametrize("speaker", ["", "SPEAKER_00"])
def test_subtitles_keep_the_limits_of_their_script(text, limit, speaker):
    content = written(".srt", text, [Cue(text, 0, 20, speaker)])
    for block in content.strip().split("\n\n"):
        lines = block.split("\n")[2:]
        assert len(lines) <= 2
        assert max(map(len, lines)) <= limit
        assert not any(line.startswith(tuple("，。、」ー")) or line.endswith("「") for line in lines)
    assert read_subtitles(Path(), content)[0].text.replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize("ending", [".srt", ".vtt"])
def test_text_does_not_turn_into_markup(ending):
    text = "Use <b>bold</b> &amp; <v Bo> 00:00:01,000 ---> 00:00:02,000" + " {\\an8} C:\\new" * (
        ending == ".srt"
    )
    content = written(ending, text, [Cue(text, 0, 10, "Ann")])
    assert not any(markup in content for markup in ("<b>", "</b>", "<v Bo>", "{\\", "\\n", "--->"))
    assert read_subtitles(Path(), content)[0].text == text


def test_stm_is_read_without_its_markup():
    content = (
        ";; a comment\ncall A bo 5 6 <o,f0,male> { all right / ok } then\ncall A ann 1 2 <unk> go\n"
        "call A inter_segment_gap 2 3\ncall A ann 3 5 IGNORE_TIME_SEGMENT_IN_SCORING\n"
    )
    assert read_stm(Path(), content)[0].times == (("<unk> go", 1, 2, "ann"), ("all right then", 5, 6, "bo"))
    assert [each.is_ignored for each in read_segments(Path(), content)] == [False, False, False, True]
    with pytest.raises(InputError, match="line 1: ends before it starts"):
        read_stm(Path(), "call A ann 5 1 go")


def test_seglst_is_sorted_by_its_times_as_numbers():
    records = [
        {"session_id": 7, "words": ["at", "dawn"], "start_time": "0:00:11.5", "end_time": 12, "speaker": 0},
        {"session_id": 7, "words": "we sail", "start_time": "9.0", "end_time": "10"},
    ]
    assert read_seglst(Path(), records)[0][:3] == (
        "7",
        "we sail at dawn",
        (("we sail", 9, 10, ""), ("at dawn", 11.5, 12, "0")),
    )
    with pytest.raises(InputError, match="segment 3: needs a session_id"):
        read_seglst(Path(), [*records, {"words": "go"}])


def careless_system(rng, words):
    cues, now = [], rng.choice([0, 0, 0, 50])
    while words:
        size = rng.choice([1, 1, 1, 6])
        own, words = words[:size], words[size:]
        start, now = now + rng.choice([0, 0, 0.1, 3]), now + rng.choice([0, 0.3, 2])
        edges = rng.choice([(start, now)] * 6 + [(nan, nan), (start, nan), (nan, now), (0, 0), (99, 100)])
        cues.append(Cue(" ".join(word for word in own if rng.random() > 0.2), *edges, rng.choice(["", "A"])))
    return [Cue("Well", 0, 0.1), *cues]


@pytest.mark.parametrize("seed", range(40))
def test_whatever_the_times_every_word_is_written_with_a_duration(seed):
    rng = random.Random(seed)
    vocabulary = [*TEXT.split(), "$2.5", "5 May 1987", "[door slams]", "it's", "well-known", "你好", "—"]
    words = rng.choices(vocabulary, k=rng.randint(1, 40))
    text, systems = (
        " ".join(["Well", *words]),
        [careless_system(rng, words) for _ in range(rng.randint(1, 3))],
    )
    rows = [line.split() for line in written(".ctm", text, *systems).splitlines()]
    assert all(len(row) == 6 and float(row[2]) >= 0 and float(row[3]) > 0 for row in rows)
    assert all(float(row[2]) <= float(after[2]) for row, after in pairwise(rows))
    letters = sorted(text.replace(" ", ""))
    for ending, read in ((".vtt", read_subtitles), (".stm", read_stm)):
        (back,) = read(Path(), written(ending, text, *systems))
        assert sorted(back.text.replace(" ", "")) == letters
        assert all(cue.start < cue.end for cue in back.times)
