from pathlib import Path

import pytest

from crowdtext import InputError
from crowdtext.formats.transcripts.labels import split_speakers
from crowdtext.formats.transcripts.subtitles import read_subtitles


def srt(*cues):
    return "".join(
        f"{number}\n00:00:{start:06.3f} --> 00:00:{end:06.3f}\n{text}\n\n"
        for number, (start, end, text) in enumerate(cues, start=1)
    )


def read(content):
    return read_subtitles(Path("a.srt"), content)[0]


def in_a_row(*texts):
    return srt(*((at, at + 1, text) for at, text in enumerate(texts)))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (
            in_a_row("we sail at", "we sail at\ndawn today", "dawn today\nor not"),
            "we sail at dawn today or not",
        ),
        (in_a_row("a b", "a b\nc d", "a b\nc d\ne", "c d\ne\nf"), "a b c d e f"),
        (in_a_row("We", "We sail", "We sail at", "We sail at dawn."), "We sail at dawn."),
        (in_a_row("今天天气", "今天天气\n很好", "很好\n我们走"), "今天天气很好我们走"),
        (
            in_a_row("shall we go", "shall we go\nno", "no\nno", "no\nno", "no\nwhy"),
            "shall we go no no no why",
        ),
        (
            srt((0, 2, "go on now"), (2, 2.01, "go on now"), (2.01, 4, "go on now\ngo on now")),
            "go on now go on now",
        ),
        (in_a_row("No.", "No.", "No."), "No. No. No."),
        (in_a_row("Row your boat", "Row your boat", "Gently"), "Row your boat Row your boat Gently"),
        (in_a_row("Yes", "Yes I do", "Why", "Why not"), "Yes Yes I do Why Why not"),
        (
            in_a_row("I said\nlet it be", "let it be\nhe said", "and", "left"),
            "I said let it be let it be he said and left",
        ),
        (srt((0, 2, "Hello."), (1, 3, "Hi."), (0, 2, "Hello.")), "Hello. Hi."),
        (srt((0, 2, "<v Ann>Yes."), (0, 2, "<v Bo>Yes.")), "Yes. Yes."),
        (f"WEBVTT\n\n{srt((0, 6, 'Wait.'))}WEBVTT\n\n{srt((6, 8, 'Wait.'))}", "Wait."),
        (in_a_row("<u>no</u> no", "no no", "no <u>no</u>", "<u>no</u> no", "no <u>no</u>"), "no no no no"),
        (in_a_row("<u>Go</u> on", "Go <u>on</u>", "<u>No.</u>", "<u>No.</u>"), "Go on No. No."),
        (in_a_row('<font color="red">Go</font> on', '<font color="red">Go on</font>'), "Go on"),
        (in_a_row("Oui\xa0! 1\xa0200\xa0fois"), "Oui\xa0! 1\xa0200 fois"),
        (in_a_row("No.", "<i>No.</i>"), "No. No."),
        (in_a_row("<ruby>東<rp>(</rp><rt>とう</rt><rp>)</rp>京<rt>きょう</ruby>へ"), "東京へ"),
        (
            in_a_row("{\\an8}R&amp;D&nbsp;at AT&T<br>is <unk>", "- Why?\n- No.", "-4"),
            "R&D at AT&T is <unk> Why? No. -4",
        ),
        (in_a_row("bring\n\ntwo", "3", "", "12:30"), "bring two 3 12:30"),
        (in_a_row("one", "2", "three").replace("\n", "\n\n"), "one 2 three"),
        (in_a_row("ket<00:00:00.500>tle", "NOTE this"), "kettle NOTE this"),
    ],
)
def test_what_was_said_once_is_read_once_and_twice_twice(content, said):
    assert read(content).text == said


def test_a_highlight_times_its_word():
    content = srt(
        (1, 2, "[SPEAKER_01]: <u>Go</u> on"),
        (2, 4, "[SPEAKER_01]: Go on"),
        (4, 5, "[SPEAKER_01]: Go <u>on</u>"),
    )
    assert read(content).times == (("Go", 1, 2, "SPEAKER_01"), ("on", 4, 5, "SPEAKER_01"))


def test_youtubes_captions_give_each_word_once_with_its_time():
    content = (
        "WEBVTT\nKind: captions\nLanguage: en\n\n"
        "00:00:01.000 --> 00:00:03.000 align:start position:0%\n \nwe<00:00:02.000><c> sail</c>\n\n"
        "00:00:03.000 --> 00:00:03.010 align:start position:0%\nwe sail\n \n\n"
        "00:00:03.010 --> 00:00:05.000 align:start position:0%\nwe sail\nat<00:00:04.000><c> dawn</c>\n"
    )
    assert [cue[:3] for cue in read(content).times] == [
        ("we", 1, 2),
        ("sail", 2, 3),
        ("at", 3.01, 4),
        ("dawn", 4, 5),
    ]


def test_a_streams_segments_are_put_on_one_clock():
    parts = [(900_000, "one"), (1_800_000, "two")]
    header = "WEBVTT\nX-TIMESTAMP-MAP=MPEGTS:{},LOCAL:00:00:00.000\n\n00:01.000 --> 00:02.000\n{}\n\n"
    assert [cue.start for cue in read("".join(header.format(*part) for part in parts)).times] == [1, 11]


def test_voices_share_a_cue_and_end_with_it():
    cues = read(in_a_row("<v.loud Ann &amp; Co>Go.</v> <v Bo>Bo: No.", "Rain.")).times
    assert [(cue.speaker, cue.text) for cue in cues] == [("Ann & Co", "Go."), ("Bo", "No."), ("", "Rain.")]
    assert 0 == cues[0].start < cues[0].end <= cues[1].start < cues[1].end == 1


@pytest.mark.parametrize(
    ("lines", "speakers"),
    [
        ("[SPEAKER_00]: Go.", "SPEAKER_00"),
        ("(speaker 1) Go.|Go.", "speaker 1|speaker 1"),
        (">> ANN: Go.|Go.|>> BO: Go.", "ANN|ANN|BO"),
        (
            "Ann Lee (she/her): Go.|ann's iPad: Go.|Ann Lee (she/her): Go.",
            "Ann Lee (she/her)|ann's iPad|Ann Lee (she/her)",
        ),
        ("[Ann Lee] Go.|[Bo] Go.|[Bo] Go.", "Ann Lee|Bo|Bo"),
        ("Ann: Go.|Ann: Go.", "Ann|Ann"),
        ("Dr. van Dijk: Go.|Go.|Lee, Ann: Go.|Go.", "Dr. van Dijk|Dr. van Dijk|Lee, Ann|Lee, Ann"),
        ("张伟：Go.|李娜：Go.", "张伟|李娜"),
    ],
)
def test_labels_are_split_from_the_words(lines, speakers):
    assert split_speakers(lines.split("|")) == [(speaker, "Go.") for speaker in speakers.split("|")]


@pytest.mark.parametrize(
    "lines",
    [
        "Listen: we sail.",
        "Step 1: Boil it.|Step 2: Pour it.",
        "He said: go.|She said: no.",
        "We sail.|Listen: at dawn.|Bring this: tea.|Look: a boat.",
        "Listen: we sail.|At dawn.|Look: a boat.",
        "At 10:30 we sail.|At 10:45 we stop.",
        "[Music]|[Music]",
        "",
        "他说：我们走吧。|好的。|她问：去哪里？|去海边。",
    ],
)
def test_a_colon_within_speech_is_no_label(lines):
    assert split_speakers(lines.split("|")) == [("", line) for line in lines.split("|")]


def test_names_may_start_late_and_a_wrapped_line_is_no_turn():
    late = [*["[Music]"] * 4, "ANN: Go.", "BO: No.", "ANN: Go.", "BO: No."]
    assert split_speakers(late)[3:5] == [("", "[Music]"), ("ANN", "Go.")]
    wrapped = ["Speaker 1: One rule for", "Monday: No boats.", "Speaker 2: Good."]
    assert split_speakers(wrapped)[1] == ("Speaker 1", "Monday: No boats.")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("2\n00:00:02,000 -> 00:00:03,000\nsail", "line 6: write a cue's times"),
        ("2\n00:00:02,000 - 00:00:03,000\nsail", "line 6: write a cue's times"),
        ("2\nsail", "line 5: is in no cue"),
    ],
)
def test_broken_times_are_not_read_as_words(fault, message):
    with pytest.raises(InputError, match=message):
        read(in_a_row("we") + fault)
