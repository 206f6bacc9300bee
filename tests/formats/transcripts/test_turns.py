"""People who talk over each other, on channels of their own, or in text with tabs and times."""

import json
import random
from itertools import permutations
from math import nan

import pytest

from crowdtext import InputError
from crowdtext.cli import main
from crowdtext.formats.answers.batches import read_batches
from crowdtext.formats.answers.columns import Columns
from crowdtext.formats.answers.files import read_texts
from crowdtext.formats.transcripts.timeline.overlaps import with_overlaps_in_place
from crowdtext.formats.transcripts.transcript import Cue, Transcript, timed_transcript

OPENING, REST = "I think we should", "move the launch to March because the tests are late"
OVER, LAST = "yes that makes sense", "shall I tell the team"
AFTER = [Cue(f"{OPENING} {REST}", 0, 6, "Ann"), Cue(OVER, 2, 4, "Bo"), Cue(LAST, 7, 9, "Bo")]
WITHIN = [Cue(OPENING, 0, 2, "0"), Cue(OVER, 2, 4, "1"), Cue(REST, 2.1, 6, "0"), Cue(LAST, 7, 9, "1")]
WITHOUT = [AFTER[0], AFTER[2]]


def written(folder, ending, contents):
    paths = [folder / f"system{at}{ending}" for at in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_text(content, encoding="utf-8")
    return paths


def merged(paths, ending):
    output = paths[0].with_name(f"merged{ending}")
    assert main(["merge", *map(str, paths), "-o", str(output)]) == 0
    return output.read_text(encoding="utf-8")


def seglst(cues):
    keys = ("words", "start_time", "end_time", "speaker")
    return json.dumps([{"session_id": "s", **dict(zip(keys, cue, strict=True))} for cue in cues])


def placed(*systems):
    own = [Transcript("", x) if isinstance(x, str) else timed_transcript("", x) for x in systems]
    return with_overlaps_in_place(own)


@pytest.mark.parametrize("systems", [*permutations([AFTER, WITHIN, WITHOUT]), (AFTER, WITHIN, AFTER)])
def test_words_said_over_another_come_once_with_their_time_and_speaker(tmp_path, systems):
    assert merged(written(tmp_path, ".json", list(map(seglst, systems))), ".stm").splitlines() == [
        f"s 1 Ann 0.000 6.000 {OPENING} {REST}",
        f"s 1 Bo 2.000 4.000 {OVER}",
        f"s 1 Bo 7.000 9.000 {LAST}",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            f'{OPENING} "Yes, that takes sense!" {REST}. {LAST}',
            f'{OPENING} {REST}. "Yes, that takes sense!" {LAST}',
        ),
        (
            f"{OPENING} move yes the that launch makes to sense March because the tests are late {LAST}",
            f"{OPENING} {REST} {OVER} {LAST}",
        ),
    ],
)
def test_a_text_with_no_speakers_follows_one_that_has_them(text, expected):
    assert placed(text, AFTER)[0].text == expected


@pytest.mark.parametrize(("start", "place"), [(2, 14), (6.1, 4)])
def test_a_single_word_moves_only_if_it_overlaps(start, place):
    leader = [AFTER[0], Cue("yeah", start, start + 0.3, "Bo"), Cue(LAST, 7, 9, "Ann")]
    assert placed(leader, f"{OPENING} yeah {REST} {LAST}")[1].text.split().index("yeah") == place


def test_moving_never_loses_or_repeats_a_word():
    pick, moved = random.Random(0), 0
    for _ in range(150):
        words = ["a", "(b)", "c,", "$4.50", "e.", "f-g", "h", "it's", "j", "k"]
        texts = [" ".join(pick.choices(words, k=pick.randint(1, 6))) for _ in range(6)]
        cues = [Cue(text, at, at + pick.choice([1, 3, nan]), "AB"[at % 2]) for at, text in enumerate(texts)]
        systems = [pick.sample(cues, pick.randint(0, 6)) for _ in range(3)]
        for before, after in zip(systems, placed(*systems), strict=True):
            text = " ".join(cue.text for cue in before)
            moved += text != after.text
            for result in (after.text, "".join(cue.text for cue in after.times)):
                assert sorted(result.replace(" ", "")) == sorted(text.replace(" ", ""))
    assert moved > 20


@pytest.mark.parametrize(
    ("content", "first", "second"),
    [
        ("Ann: Go on. #00:00:02-3#\n\nBo: No. #00:01:04-0#", (nan, 2.3, "Ann"), (nan, 64, "Bo")),
        (
            "0.00 2.10 SPEAKER_00 Go on.\n2.10 4.00 SPEAKER_01 No.",
            (0, 2.1, "SPEAKER_00"),
            (2.1, 4, "SPEAKER_01"),
        ),
        ("spk_0 0.0 2.1 Go on.\nspk_1 2.1 4.0 No.", (0, 2.1, "spk_0"), (2.1, 4, "spk_1")),
        ("0.00\t2.10\tAnn\tGo on.\n2.10\t4.00\tBo\tNo.", (0, 2.1, "Ann"), (2.1, 4, "Bo")),
        ("Ann Lee\tGo on.\r\nBo\tNo.\r\n", (nan, nan, "Ann Lee"), (nan, nan, "Bo")),
        (" Ann \tGo on.\t\r Bo\tNo.\t\r", (nan, nan, "Ann"), (nan, nan, "Bo")),
        ("Ann\t0:01\tGo on.\nBo\t0:04\tNo.", (1, nan, "Ann"), (4, nan, "Bo")),
        ("SPEAKER_00\tGo on.\nSPEAKER_01\tNo.", (nan, nan, "SPEAKER_00"), (nan, nan, "SPEAKER_01")),
        (
            'WEBVTT\n\n1 "Ann Lee" (12)\n00:01.000 --> 00:03.000\nGo on.\n\n'
            '2 "Bo" (7)\n00:04.000 --> 00:06.000\nNo.',
            (1, 3, "Ann Lee"),
            (4, 6, "Bo"),
        ),
    ],
)
def test_times_and_names_are_no_words(tmp_path, content, first, second):
    for name in "ab":
        (tmp_path / name).mkdir()
        written(tmp_path / name, ".txt", [content])
    for paths in (written(tmp_path, ".txt", [content] * 2), [tmp_path / "a", tmp_path / "b"]):
        answer = read_batches(paths, Columns(), verbatim=True).answers.iloc[0]
        assert answer["text"].split() == ["Go", "on.", "No."]
        assert [cue[1:] for cue in answer["times"]] == [
            pytest.approx(x, nan_ok=True) for x in (first, second)
        ]


@pytest.mark.parametrize("content", ["Text\nGo on.\nNo.", "4.50 2.10 apples\n5.00 6.00 pears"])
def test_a_heading_and_prices_stay_words(tmp_path, content):
    answers = read_batches(written(tmp_path, ".txt", [content] * 2), Columns(), verbatim=True).answers
    assert answers["text"].tolist() == [content] * 2


@pytest.mark.parametrize("text", ["[00:01] Go on. [00:04] No.", "Go on. #00:00:02-3#"])
def test_a_table_whose_texts_have_times_is_still_a_table(tmp_path, text):
    [table] = written(tmp_path, ".txt", [f"clip1\t{text}\nclip2\t{text}"])
    assert read_texts(table).to_dict() == {"clip1": text, "clip2": text}


def test_a_lone_file_with_tabs_is_a_table_only_if_no_name_recurs(tmp_path):
    table, talk = written(tmp_path, ".txt", ["Oak\tGo on.\nElm\tNo.", "Ann\tGo on.\nBo\tNo.\nAnn\tDo."])
    assert read_texts(table).to_dict() == {"Oak": "Go on.", "Elm": "No."}
    assert read_texts(talk).tolist() == ["Go on.\nNo.\nDo."]
    with pytest.raises(InputError, match="is plain text, and so one answer"):
        read_batches([talk], Columns(), verbatim=True)


@pytest.mark.parametrize(
    ("speakers", "shown"),
    [(("", ""), "AB"), ((" 1 lex 0", " 1 lex 0"), "AB"), ((" 1 lex Al", " 1 lex Bo"), None)],
)
def test_a_calls_channels_are_the_speakers_of_one_subtitle_file(tmp_path, speakers, shown):
    ctm = "call A 0 1 hello{0}\ncall A 4 1 good{0}\ncall B 2 1 hi{1}\n".format(*speakers)
    paths = written(tmp_path, ".ctm", [ctm] * 3)
    one, other = [f"Speaker {each}" for each in shown] if shown else ["Al", "Bo"]
    assert merged(paths, ".srt").splitlines()[2::4] == [f"{one}: hello", f"{other}: hi", f"{one}: good"]
    assert [line.split(",")[0] for line in merged(paths, ".csv").splitlines()] == ["task", "call-A", "call-B"]
