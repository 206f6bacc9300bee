import json
import subprocess
import sys

import pandas as pd
import pytest

from crowdtext.sample import FOLDER

SAID = "The kettle is on the stove. Please bring two cups."
HEARD = SAID.replace("kettle", "cattle")
ONE_IN_TEN = "Substitutions 1\nDeletions 0\nInsertions 0\nTrue words 10\nPooled WER 10.00\n"
RECOGNISERS = sorted(FOLDER.glob("recogniser_*.trn"))


def as_file(text, ending):
    words = list(enumerate(text.split()))
    return {
        "txt": text,
        "csv": f"task,text\ncall,{text}\n",
        "trn": f"<s> {text} </s> (call)\n",
        "stm": f"call 1 ann 0 10 <o,f0,female> {text}\n",
        "ctm": "".join(f"call 1 {at} 1 {word}\n" for at, word in words),
        "srt": f"1\n00:00:00,000 --> 00:00:10,000\n{text}\n",
        "json": json.dumps({"segments": [{"text": text, "start": 0, "end": 10}]}),
    }[ending]


@pytest.mark.parametrize("other", ["txt", "csv", "trn", "stm", "ctm", "srt", "json"])
@pytest.mark.parametrize("one", ["txt", "csv", "trn", "stm", "ctm", "srt", "json"])
def test_any_format_on_either_side(cli, write, one, other):
    files = write(as_file(SAID, one), f"ref.{one}"), write(as_file(HEARD, other), f"hyp.{other}")
    assert cli("score", "pooled-wer", *files)[:2] == (0, ONE_IN_TEN)


@pytest.mark.parametrize(
    "ending", ["csv", "xlsx", "parquet", "jsonl", "txt", "srt", "vtt", "ctm", "stm", "json"]
)
def test_whatever_merge_writes(cli, write, tmp_path, ending):
    systems = [write(as_file(HEARD, each), f"{name}.{each}") for name, each in (("a", "srt"), ("b", "json"))]
    assert cli("merge", *systems, "-o", tmp_path / f"merged.{ending}")[0] == 0
    for truth in ("stm", "txt"):
        gold = write(as_file(SAID, truth), f"ref.{truth}")
        assert cli("score", "pooled-wer", gold, tmp_path / f"merged.{ending}")[:2] == (0, ONE_IN_TEN)


def test_files_names_meet_each_other_and_a_tables_ids(cli, write, tmp_path):
    for folder, text in (("gt", SAID), ("pred", HEARD)):
        (tmp_path / folder).mkdir()
        for at, line in enumerate(text.split(". ")):
            write(line, f"{folder}/line{at}.{folder}.txt")
    table = write("task,text\nline1.pred,please bring two cups\nline0.pred,the cattle is on the stove\n")
    paths = write(table.read_text().replace("line", "scans/line").replace(".pred", ".png"), "paths.csv")
    for predictions in (tmp_path / "pred", table, paths):
        assert cli("score", "pooled-wer", tmp_path / "gt", predictions)[:2] == (0, ONE_IN_TEN)


@pytest.mark.parametrize(
    "gold",
    [
        "task,Name,Year\ns1,Ann Lee,1884\ns2,Bob,1900\n",
        "task,field,text\ns1,Name,Ann Lee\ns1,Year,1884\ns2,Name,Bob\ns2,Year,1900\n",
    ],
)
@pytest.mark.parametrize("command", ["merge", "aggregate"])
def test_tasks_with_fields(cli, write, tmp_path, gold, command):
    answers = write("task,worker,Name,Year\ns1,a,Ann Lea,1884\ns2,a,Bob,1900\n")
    cli(command, answers, "-o", tmp_path / "merged.csv")
    for predictions in (tmp_path / "merged.csv", answers):
        assert cli("score", "pooled-wer", write(gold, "gold.csv"), predictions)[1].endswith(
            "5\nPooled WER 20.00\n"
        )


def test_the_table_has_each_systems_own_score_and_the_best_first(cli, tmp_path):
    gold, systems = FOLDER / "spoken_truths.trn", [*RECOGNISERS, tmp_path / "merged.csv"]
    cli("merge", *RECOGNISERS, "-o", systems[-1])
    assert cli("score", "pooled-wer", gold, *systems, "-o", tmp_path / "scores.csv")[:2] == (0, "")
    table = pd.read_csv(tmp_path / "scores.csv", index_col="system")
    assert table["score"].is_monotonic_increasing
    printed = cli("score", "pooled-wer", gold, *systems)[1].splitlines()
    for system in systems:
        alone = [line.split()[-1] for line in cli("score", "pooled-wer", gold, system)[1].splitlines()]
        assert printed[1 + table.index.get_loc(system.name)].split()[:6] == [system.name, *alone]


def test_one_long_recording_is_compared_by_passages(cli, write):
    words = [f"w{chr(97 + at % 26)}{chr(97 + at // 26 % 26)}" for at in range(1000)]

    def wrong_at(places, name):
        return write(" ".join("no" if at in places else word for at, word in enumerate(words)), name)

    gold, good = wrong_at([], "ref.txt"), wrong_at([7], "good.txt")
    steady, burst = wrong_at(range(7, 1000, 25), "steady.txt"), wrong_at(range(100, 140), "burst.txt")
    assert cli("score", "wer", gold, steady, good)[1] == (
        "System       WER  Difference    95% interval\n"
        "good.txt    0.10\n"
        "steady.txt  4.00       +3.90  +3.69 to +4.11\n\n"
        "Differences are from the first row, and their intervals are paired over 20 passages of 1 text(s).\n"
        "good.txt is the best, by more than chance.\n"
    )
    assert "good.txt can't be told from burst.txt" in cli("score", "wer", gold, burst, good)[1]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (
            "task,worker,text\n1,x,a b\n2,x,c d\n1,y,a\n2,y,c d\n",
            ["in.csv: x 0.00", "in.csv: y 25.00 +25.00"],
        ),
        ("task,x,y\n1,a b,a\n2,c d,c d\n", ["in.csv: x 0.00", "in.csv: y 25.00 +25.00"]),
        ("task,worker,text\n1,x,a b\n1,y,a\n2,z,c d\n", ["in.csv: average answer 12.50"]),
    ],
)
def test_a_table_of_answers(cli, write, answers, expected):
    output = cli("score", "wer", write("task,text\n1,a b\n2,c d\n"), write(answers, "in.csv"))[1]
    assert [" ".join(row.split()) for row in output.split("\n\n")[0].splitlines()[1:]] == expected


def test_named_columns_need_not_be_in_every_table(cli, write):
    system = write("wav,truth,guess\n1.wav,a b,a c\n", "system.csv")
    merged = write("task,text\n1.wav,a b\n", "merged.csv")
    output = cli("score", "wer", system, system, merged, "--task-column", "wav", "--text-column", "guess")[1]
    assert [row.split()[:2] for row in output.splitlines()[1:3]] == [
        ["merged.csv", "0.00"],
        ["system.csv", "50.00"],
    ]


@pytest.mark.parametrize(
    ("metric", "normaliser", "truth", "text", "score"),
    [
        ("wer", "whisper", "Um, Mr. Lee's colour: forty.", "mister lee is color 40", "0.00"),
        ("wer", "folded", "L'été à 3.50 €", "l été à 3 50", "0.00"),
        ("wer", "plain", "L'été à 3.50", "l été à 3 50", "133.33"),
        ("wer", "lower", "Well-known, Ann", "well-known ann", "50.00"),
        ("cer", "spaces", "Ab.\n\n  é", "ab. e\u0301", "20.00"),
    ],
)
def test_normalisers(cli, write, metric, normaliser, truth, text, score):
    files = write(truth, "ref.txt"), write(text, "hyp.txt")
    assert cli("score", metric, *files, "--normaliser", normaliser)[1].split()[-1] == score


def test_whispers_normaliser_loads_no_torch(write):
    script = "import sys; from crowdtext.cli import main; main(sys.argv[1:]); print('torch' in sys.modules)"
    files = write("forty", "ref.txt"), write("40", "hyp.txt")
    command = [sys.executable, "-c", script, "score", "wer", *files, "--normaliser", "whisper"]
    assert subprocess.check_output(command, text=True) == "WER 0.00\nFalse\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("The shelf holds 42 books", "about 2 of 2 word error(s)"),
        ("The shelf holds 19 books", ""),
        ("The shelf holds 42 books " + "and more " * 20, ""),
    ],
)
@pytest.mark.parametrize("metric", ["pooled-wer", "cer"])
def test_it_says_when_digits_make_many_of_the_errors(cli, write, caplog, metric, text, message):
    cli("score", metric, write("The shelf holds forty-two books", "ref.txt"), write(text, "hyp.txt"))
    assert message in caplog.text if message else not caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["wer", "a.trn", "b.trn", "b.trn"], "b.trn: is given twice"),
        (["wer", "a.trn", "b.trn"], "b.trn: has none of the tasks of a.trn"),
        (["wer", "a.trn", "twice.trn"], "has task 'a' more than once"),
        (["wer", "a.trn", "twice.csv"], "already has another text"),
        (["wer", "a.trn", "twice.csv", "--text-column", "guess"], "has no column 'guess'"),
        (["wer", "-", "-"], "standard input is given twice"),
        (["wer", "a.trn", "twice.csv", "-o", "twice.csv"], "is the input file too"),
        (["match", "a.trn", "a.trn", "b.trn"], "one file of predictions"),
        (["match", "a.trn", "b.trn", "--sclite"], "--sclite is for transcriptions"),
    ],
)
def test_bad_input(cli, write, monkeypatch, tmp_path, arguments, message):
    files = {
        "a.trn": "go (a)",
        "b.trn": "go (b)",
        "twice.trn": "go (a)\nno (a)",
        "twice.csv": "task,text\na,go\na,no",
    }
    for name, content in files.items():
        write(content, name)
    monkeypatch.chdir(tmp_path)
    status, output, error = cli("score", *arguments)
    assert (status, output) == (2, "")
    assert message in error


def test_beside_a_hypothesis_the_text_is_the_truth(cli, write):
    both = write(f"task,text,hypothesis\n1,{SAID},{HEARD}\n")
    assert cli("score", "pooled-wer", both, both)[1] == ONE_IN_TEN
    assert HEARD in cli("merge", both)[1]


def test_labels_are_right_or_wrong_whole_and_their_shown_text_is_not_scored(cli, write, tmp_path):
    votes = {"x": ["very good", "bad"], "y": ["very good", "bad"], "z": ["very bad", "bad"]}
    rows = [f"{at},{worker},Review {at},{own[at]}\n" for worker, own in votes.items() for at in (0, 1)]
    answers, merged = write("task,worker,text,label\n" + "".join(rows), "in.csv"), tmp_path / "merged.csv"
    gold = write("task,text,label\n0,Review 0,very good\n1,Review 1,bad\n", "gold.csv")
    cli("merge", answers, "-o", merged)
    assert cli("score", "accuracy", gold, merged)[1] == "Accuracy 100.00\n"
    assert cli("score", "accuracy", gold, answers)[1].splitlines()[3].split() == [
        "in.csv:",
        "z",
        "50.00",
        "-50.00",
    ]
    assert "holds labels" in cli("score", "wer", gold, merged)[2]
    assert "has no column 'mood'" in cli("score", "accuracy", gold, merged, "--label-column", "mood")[2]
