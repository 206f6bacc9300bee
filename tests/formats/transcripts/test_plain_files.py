"""Text files, and the names by which files meet."""

import json
import math
import re

import pandas as pd
import pytest

from crowdtext import InputError
from crowdtext.cli import main
from crowdtext.formats.answers.batches import read_batches
from crowdtext.formats.answers.columns import Columns
from crowdtext.formats.answers.files import read_texts, read_truths_for

SAILING = "we sail at dawn and the tide is with us"
DOCTOR = "so how long have you had this cough"


def read(folder, files):
    """A file or a folder for each first part of a name."""
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    paths = list(dict.fromkeys(folder / name.partition("/")[0] for name in files))
    return read_batches(paths, Columns(), verbatim=True).answers


@pytest.mark.parametrize(
    ("content", "end", "speakers"),
    [
        (
            "Detected language: en\n[00:01.000 --> 00:03.500] Go on.\n[01:05.000 --> 01:06.000] At 5:30.",
            3.5,
            "",
        ),
        (
            "[00:00:01.000 --> 00:00:03.500]  (speaker A) Go on.\n"
            "[00:01:05.000 --> 00:01:06.000]  (speaker B) At 5:30.",
            3.5,
            "AB",
        ),
        ("[1.00s -> 3.50s] Go on.\n[65.00s -> 66.00s] At 5:30.", 3.5, ""),
        ("1.000000\t3.500000\tGo on.\n65.000000\t66.000000\tAt 5:30.", 3.5, ""),
        ("00:00:01 - 00:00:04\nGo on.\n\n00:01:05 - 00:01:06\nAt 5:30.", 4, ""),
        ("1\n00:00:01,000 --> 00:00:03,500\nGo on.\n\n2\n00:01:05,000 --> 00:01:06,000\nAt 5:30.", 3.5, ""),
        ("[00:00:01] Ann A: Go on.\n\n[00:01:05] Bo B: At 5:30.", None, "AB"),
        ("[00:01] Go on. [01:05] At 5:30.", None, ""),
        ("[00:01]\nGo on. [01:05] At 5:30.", None, ""),
        ("0:01\nGo on.\n1:05\nAt 5:30.", None, ""),
        ("00:00:01 Go on.\n00:01:05 At 5:30.", None, ""),
        (
            "Speaker A  0:01\nGo on.\n\nDr. Bo B  1:05\nAt 5:30.\n\nTranscribed by https://otter.ai",
            None,
            "AB",
        ),
        ("Ann A (00:01):\nGo on.\n\nBo B (01:05):\nAt 5:30.", None, "AB"),
        ("[Ann A] 00:00:01\nGo on.\n\n[Bo B] 00:01:05\nAt 5:30.", None, "AB"),
        ("Speaker A    00:00:01    Go on.\nSpeaker B    00:01:05    At 5:30.", None, "AB"),
        ("[Speaker A] (0:01 - 0:04)\nGo on.\n[Speaker B] (1:05 - 1:06)\nAt 5:30.", 4, "AB"),
        ("SPEAKER_A [1.0s - 3.5s]: Go on.\nSPEAKER_B [65.0s - 66.0s]: At 5:30.", 3.5, "AB"),
        ("00;00;01;00 - 00;00;03;15\nGo on.\n00;01;05;00 - 00;01;06;00\nAt 5:30.", 3.5, ""),
        ("[00:01] **Ann A:** Go on.\n[01:05] **Bo B**: At 5:30.", None, "AB"),
        ("(0:01) Go on. (1:05) At 5:30.", None, ""),
        ("00:00:01 Speaker A\nGo on.\n00:01:05 Speaker B\nAt 5:30.", None, "AB"),
    ],
)
def test_times_and_labels_in_text_are_not_words(tmp_path, content, end, speakers):
    ((text, cues),) = read(tmp_path, {"a.txt": content})[["text", "times"]].to_numpy()
    assert text == "Go on. At 5:30."
    assert [cue.start for cue in cues] == [1, 65]
    assert (None if math.isnan(cues[0].end) else cues[0].end) == end
    assert "".join(cue.speaker[-1:] for cue in cues) == speakers


@pytest.mark.parametrize(
    "content",
    [
        "10:30 Leave the harbor.\n11:45 Reach the island.",
        "3:16 For so it was.\n3:17 And so it stayed.",
        "We meet at 10:30\nand leave by 11:45\nor so.",
        "We met (10:30) and left (11:45).",
        "1. Bring tea.\n2. Bring cups.",
        "1851 was wet.\n1852 was dry.",
        "The kettle is on.\nPlease bring cups.",
        "Listen: bring tea.\nAnd cups.",
        "(1.5) The dose is low.\n(2.5) The dose is high.",
    ],
)
def test_what_only_looks_like_a_time_an_id_or_a_label_stays(tmp_path, content):
    assert read(tmp_path, {"a.txt": content, "b.txt": content})["text"].tolist() == [content] * 2


def test_speakers_in_plain_text_are_kept_apart_from_the_words(tmp_path):
    answers = read(tmp_path, {"a.txt": "Ann: Ready?\nBo: Yes.\nAnn: Go.", "b.txt": "Ready? Yes. Go."})
    assert answers["text"][0].split() == answers["text"][1].split()
    assert [cue.speaker for cue in answers["times"][0]] == ["Ann", "Bo", "Ann"]


def subtitles(*texts):
    return "".join(f"00:00:0{at},000 --> 00:00:0{at},900\n{text}\n\n" for at, text in enumerate(texts))


@pytest.mark.parametrize(
    ("name", "content", "speakers"),
    [
        ("a.txt", "SPEAKER: S1\nReady?\nSPEAKER: S2\nYes.\nSPEAKER: S1\nGo.", "S1 S2 S1"),
        ("a.txt", "**Speaker 1:** Ready? Speaker 2: Yes. [Speaker 1] Go.", "Speaker 1 Speaker 2 Speaker 1"),
        ("a.txt", subtitles("Ann\nReady?", "Bo\nYes.", "Ann\nGo."), "Ann Bo Ann"),
        ("a.txt", "00:00:01 Ann\nReady?\n00:00:02 Bo\nYes.\n00:00:03 Ann\nGo.", "Ann Bo Ann"),
        ("a.srt", subtitles("(Ann)\nReady?", "(Bo)\nYes.", "(Ann)\nGo."), "Ann Bo Ann"),
        ("a.srt", subtitles("[SPK_0]: Ready? [SPK_1]: Yes.", "Go."), "SPK_0 SPK_1 SPK_1"),
        ("a.srt", subtitles("ann lee: Ready?", "Yes.", "ann lee: Go."), "ann lee ann lee ann lee"),
        ("a.srt", subtitles("[BLANK_AUDIO]", ">> Ready? >> Yes. [SPEAKER_TURN]", "Go."), ""),
        ("a.ctm", "u 1 0 1 Ready? NA lex a\nu 1 1 1 Yes. NA lex b\nu 1 2 1 Go. NA lex NA", "a b"),
        (
            "a.ctm",
            "u 1 * * <ALT_BEGIN>\nu 1 0 1 Ready?\nu 1 * * <ALT>\nu 1 0 1 Red\nu 1 * * <ALT_END>\n"
            "u 1 1 1 Yes.\nu 1 2 1 Go.",
            "",
        ),
        ("a.txt", "[00:00:01] Ann Lee: Ready? Yes. Go.", "Ann Lee"),
        ("a.srt", subtitles("sw02_A: Ready?\nYes. Go."), "sw02_A"),
        ("a.stm", "u 1 a 0 1 <F0_M> Ready?\nu 1 b 1 2 <F0_F> Yes. Go.", "a b"),
    ],
)
def test_what_tools_write_around_the_words_is_no_word(tmp_path, name, content, speakers):
    answers = read(tmp_path, {name: content, "b.txt": "Ready? Yes. Go."})
    assert answers["text"][0].split() == ["Ready?", "Yes.", "Go."]
    assert " ".join(cue.speaker for cue in answers["times"][0] if cue.speaker) == speakers


def test_a_cues_first_line_in_capitals_is_no_name(tmp_path):
    content = "0:01\nGO ON\nNOW\n0:02\nWE SAIL\nAT DAWN\n0:03\nGO ON\nTHEN\n0:04\nALL HANDS\nUP"
    assert read(tmp_path, {"a.txt": content})["text"][0].split() == re.findall("[A-Z]+", content)


@pytest.mark.parametrize(
    "records",
    [
        [{"word": "Go", "start": 1, "end": 1.5}, {"word": "on.", "start": 2, "end": 2.5}],
        {"word_segments": [{"word": "Go", "start": 1, "end": 1.5}, {"word": "on.", "start": 2, "end": 2.5}]},
        [{"text": "Go", "timestamp": [1, 1.5]}, {"text": "on.", "timestamp": [2, None]}],
        [{"text": "Go", "start": 1000, "end": 1200}, {"text": "on.", "start": 2000, "end": 2200}],
        {"segments": [{"text": "Go", "start_time": 1}, {"text": "on.", "start_time": 2}]},
        {
            "results": [
                {"languageCode": "en"},
                {"resultEndTime": "1s"},
                {"alternatives": [{"transcript": "Go"}], "resultEndTime": "2s"},
                {"alternatives": [{"transcript": "on."}], "resultEndTime": "3s"},
            ]
        },
    ],
)
def test_parts_of_replies_keep_their_words_and_times(tmp_path, records):
    ((text, cues),) = read(tmp_path, {"a.json": json.dumps(records)})[["text", "times"]].to_numpy()
    assert (text, [cue.start for cue in cues]) == ("Go on.", [1, 2])


def test_spaces_between_phrases_stay_in_scripts_with_none_between_words(tmp_path):
    segments = {"segments": [{"text": "好的 没问题"}, {"text": "走吧"}]}
    answers = read(tmp_path, {"a.srt": subtitles("好的 没问题", "走吧"), "b.json": json.dumps(segments)})
    assert answers["text"].tolist() == ["好的 没问题走吧"] * 2


@pytest.mark.parametrize(
    ("said", "lines"),
    [
        ("SPEAKER_00: 今日は天気がいいですね。", ["SPEAKER_00:", "今日は天気がいいですね。"]),
        ("我们明天早上出发 下午就可以到那边了吧", ["我们明天早上出发", "下午就可以到那边了吧"]),
    ],
)
def test_a_subtitle_without_spaces_breaks_between_phrases(tmp_path, said, lines):
    (tmp_path / "a.srt").write_text(subtitles(said), encoding="utf-8")
    assert main(["merge", str(tmp_path / "a.srt"), "-o", str(tmp_path / "out.srt")]) == 0
    assert (tmp_path / "out.srt").read_text(encoding="utf-8").split()[4:] == lines


def test_a_text_of_several_recordings_is_read_as_it_is_written(tmp_path):
    read(tmp_path, {"a.trn": f"{SAILING} (one)\n (two)\n{DOCTOR} (three)"})
    assert main(["merge", str(tmp_path / "a.trn"), "-o", str(tmp_path / "out.txt")]) == 0
    assert read_texts(tmp_path / "out.txt").to_dict() == {"one": SAILING, "two": "", "three": DOCTOR}


def test_a_lone_folder_is_said_to_be_one_system(tmp_path, caplog):
    read(tmp_path, {"all/amazon.txt": SAILING, "all/whisper.txt": SAILING})
    assert "nothing to merge it with" in caplog.text


LABEL = "Collector: P. D. Hurd\nDate: 11 July 1951\n10 km west of\nZitacuaro"


@pytest.mark.parametrize(
    ("files", "is_speech"),
    [
        ({"a/1.txt": LABEL, "b/1.txt": LABEL.replace("Hurd", "Hurcl")}, False),
        ({"a.txt": "Roux, tai|leur, r. du Bac, 1l2.", "b.txt": "Roux, tailleur, r. du Bac, 112."}, False),
        ({"kraken/1.txt": "12 rue du Bac", "b/1.txt": "12 rue du Bac"}, False),
        (
            {
                "a.txt": "We sail at\ndawn and the\ntide is with us",
                "b.txt": "We sail\nat dawn and\nthe tide is with us",
            },
            True,
        ),
        (dict.fromkeys(["a.txt", "b.txt"], "Guten Morgen\nWie geht es Ihnen\nGut"), True),
        (dict.fromkeys(["a.txt", "b.txt"], "你好,我是小王\n今天天气很好\n我用iPhone"), True),
        (dict.fromkeys(["kraken_asr.txt", "b.txt"], "We sail at\ndawn, and the\ntide is with us"), True),
        ({"a.txt": "we sail\nat dawn\ntoday", "b.txt": "we sell\nat dawn\ntoday"}, True),
    ],
)
def test_plain_ocr_text_is_told_from_speech_and_kept_as_it_is(tmp_path, files, is_speech):
    answers = read(tmp_path, files)
    assert answers["text"].tolist() == list(files.values())
    assert answers["recogniser"].tolist() == [is_speech] * 2


def test_one_page_that_looks_timed_does_not_make_the_rest_speech(tmp_path):
    files = {f"{engine}/{page}.txt": LABEL for engine in "ab" for page in "123"}
    assert not read(tmp_path, files | {"a/3.txt": "[0:10] Hurd"})["recogniser"].any()


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "u1 go on\nu2\n", "b.txt": "u2\nu1\tgo on\n"},
        {"a.txt": "u1\tgo on\nu2\t\n", "b.txt": "u2\t\nu1\tgo on\n"},
        {"a.txt": "u1\tgo on\nu2\t\n", "b.trn": "go on (u1)\n(u2)"},
        {"a/text": "u1 go on\nu2", "a/utt2spk": "u1 s\nu2 s", "a/words.txt": "go 1", "text": "u2\nu1 go on"},
    ],
)
def test_kaldis_lines_are_tasks(tmp_path, files):
    answers = read(tmp_path, files)
    assert sorted(answers[["task", "text"]].to_numpy().tolist()) == [["u1", "go on"]] * 2 + [["u2", ""]] * 2


def test_kaldis_utterances_meet_a_whole_recording_in_order_of_time(tmp_path):
    files = {
        "a/text": "ann-1 no\nbo-1 go",
        "a/segments": "ann-1 call 5 6\nbo-1 call 1 2",
        "a/utt2spk": "ann-1 ann\nbo-1 bo",
    }
    answers = read(tmp_path, files | {"b/call.txt": "go no"})
    assert answers[["task", "text"]].to_numpy().tolist() == [["call", "go no"]] * 2
    assert answers["times"][0] == (("go", 1, 2, "bo"), ("no", 5, 6, "ann"))


@pytest.mark.parametrize(
    ("names", "tasks"),
    [
        (["a/talk.en-US.txt", "b/talk.txt"], ["talk"]),
        (["talk.en.txt", "talk.txt"], ["talk"]),
        (["a/line0.gt.txt", "b/line0.pred.txt"], ["line0"]),
        (["a/1.tess4.txt", "a/2.tess4.txt", "b/1.txt", "b/2.txt"], ["1", "2"]),
        (["a/1_pure_text.txt", "a/2_pure_text.txt", "b/1_guess.txt", "b/2_guess.txt"], ["1", "2"]),
        (["a/talk.de.txt", "a/talk.en.txt", "b/talk.de.txt", "b/talk.en.txt"], ["talk.de", "talk.en"]),
        (["a/zo\u00eb.txt", "b/zoe\u0308.txt"], ["zo\u00eb"]),
        (["OCR-D-A/OCR-D-A_0001.txt", "OCR-D-B/OCR-D-B_0001.txt"], ["0001"]),
        (["a/call.1.txt", "a/call.2.txt", "b/call.1.txt"], ["call.1", "call.2"]),
    ],
)
def test_names_meet_their_partners_and_no_others(tmp_path, names, tasks):
    assert read(tmp_path, dict.fromkeys(names, SAILING))["task"].unique().tolist() == tasks


@pytest.mark.parametrize(
    "files",
    [
        {"talk.en.txt": SAILING, "talk.de.txt": DOCTOR},
        {
            "a/1_monday.txt": SAILING,
            "a/2_monday.txt": SAILING,
            "b/1_friday.txt": DOCTOR,
            "b/2_friday.txt": DOCTOR,
        },
    ],
)
def test_names_alone_do_not_join_unlike_texts(tmp_path, files):
    with pytest.raises(InputError, match="different recordings"):
        read(tmp_path, files)


def test_true_texts_may_be_plain_files(tmp_path):
    read(tmp_path, {"gt/1.gt.txt": "Well, go.", "gt/2.gt.txt": "No."})
    truths = read_truths_for(pd.DataFrame({"task": ["1.pred", "2.pred"]}), tmp_path / "gt")
    assert truths.to_dict() == {"1.pred": "Well, go.", "2.pred": "No."}
    assert read_texts(tmp_path / "gt/1.gt.txt").tolist() == ["Well, go."]


@pytest.mark.parametrize("content", ["1\tGo.\n2\tNo.", "clip; transcription\n1; Go.\n2; No."])
def test_true_texts_in_a_table_saved_as_text_are_not_one_text(tmp_path, content):
    (tmp_path / "gold.txt").write_text(content)
    assert read_texts(tmp_path / "gold.txt").to_dict() == {"1": "Go.", "2": "No."}


def test_trn_has_no_markup_among_its_words(tmp_path):
    assert (
        read(tmp_path, {"a.trn": "<s> we { can't / can not } stay </s> (u1 -40)"})["text"][0]
        == "we can't stay"
    )


def test_a_stray_mark_in_a_column_of_times_is_no_time(tmp_path):
    assert read(tmp_path, {"a.nlp": "token|speaker|ts|endTs|punctuation\nGo.|3||.|"})["text"][0] == "Go."


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.pdf": b"%PDF-1.7\n\xe2\xe3"}, "is a PDF"),
        ({"a.wav": b"RIFF\x24\x08\x00\x00WAVEfmt \xff", "b.trn": "go (1)"}, "is a recording"),
        ({"scans/1.png": b"\x89PNG\r\n"}, "is an image"),
        ({"a.conll": "Ann B-PER\nwent O\n"}, "is CoNLL"),
        ({"a.md": "Well, we sail at dawn."}, "is plain text, and no table"),
        ({"a.srt": subtitles("café").encode("cp1252").join([b"1\n", b""])}, "not UTF-8"),
        ({"a.srt": subtitles("go").encode("utf-16-le")}, "not UTF-8"),
        ({"a.txt": SAILING, "b.hyp": SAILING}, "b.hyp: is not a recogniser's"),
        ({"a.csv": 'start,end,text\n0,900,"go"'}, "is Whisper's table"),
        ({"a.ass": "[Script Info]\nTitle: a"}, "is SubStation Alpha"),
        ({"a.tsv": "start\tend\ttext\n0\t800\tgo"}, "is Whisper's table"),
        ({"a.txt": "Well, we sail at dawn."}, "is plain text, and so one answer"),
        ({"a.json": '[{"task": 1, "text": "go"}]', "b.trn": "go (1)"}, "is a crowd's export"),
    ],
)
def test_a_file_is_refused_for_what_it_is(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, files)
