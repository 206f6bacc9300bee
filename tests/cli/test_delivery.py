"""From an export to a finished file, through the command."""

import gzip
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import crowdtext
from crowdtext.aggregation import Fast, read_answers, read_texts
from crowdtext.sample import FOLDER

STANDARD = ["task", "text", "confidence", "expected_errors", "answers", "agreeing", "overruled"]
ANSWERS = """task,worker,text,audio,Confidence,seconds
007,ann,The cat sat.,a.wav,high,1
007,bo,The cat sat.,a.wav,high,2
007,cy,The bat sat.,a.wav,high,3
7,ann,=1+1,b.wav,low,4
7,bo,=1+1,b.wav,low,5
7,cy,no idea,b.wav,low,6
"""
FIELDS = "task,worker,Name,Place\ns1,ann,Hale,Mill Creek\ns1,bo,Hale,Mill Creek\ns1,cy,Hole,Mill Creak\n"
AS_TEXT = {"dtype": str, "keep_default_na": False}
READERS = {
    ".csv": lambda path: pd.read_csv(path, **AS_TEXT),
    ".tsv": lambda path: pd.read_csv(path, sep="\t", **AS_TEXT),
    ".xlsx": lambda path: pd.read_excel(path, **AS_TEXT),
    ".jsonl": lambda path: pd.DataFrame(map(json.loads, Path(path).read_text().splitlines())),
    ".parquet": pd.read_parquet,
}
needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="There is no /dev/full")


@pytest.fixture(autouse=True)
def _in_a_folder_with_answers(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(ANSWERS, "answers.csv")


@pytest.fixture
def table(cli):
    """What a command that must succeed writes to standard output."""

    def table(*arguments):
        status, output, error = cli(*arguments)
        assert status == 0, error
        return pd.read_csv(io.StringIO(output), **AS_TEXT)

    return table


@pytest.fixture
def systems(write, tmp_path):
    """Each errs in another word."""
    for folder in ("whisper", "parakeet"):
        (tmp_path / folder).mkdir()
    segment = {"start": 1.0, "end": 4.0, "text": " We sail at down from the harbour."}
    write(json.dumps({"text": segment["text"], "segments": [segment]}), "whisper/call.json")
    write("We sell at dawn from the harbour.", "parakeet/call.txt")
    words = enumerate(["we", "sail", "at", "dawn", "from", "a", "harbour"])
    write("".join(f"call 1 {1 + 0.4 * at:.1f} 0.4 {word} 0.9\n" for at, word in words), "vendor.ctm")
    return ["whisper/", "parakeet/", "vendor.ctm"]


def pipe(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))


def run(*arguments, **streams):
    command = [sys.executable, "-m", "crowdtext", *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **streams)


@pytest.mark.parametrize("ending", READERS)
def test_merge_writes_by_the_ending_with_the_users_columns(cli, ending):
    assert cli("merge", "answers.csv", "-o", f"out{ending}")[:2] == (0, "")
    written = READERS[ending](f"out{ending}")
    assert list(written) == [*STANDARD, "audio", "Confidence (input)"]
    assert written[["task", "text", "audio", "Confidence (input)"]].to_numpy().tolist() == [
        ["007", "The cat sat.", "a.wav", "high"],
        ["7", "'=1+1" if ending in (".csv", ".tsv") else "=1+1", "b.wav", "low"],
    ]


@pytest.mark.parametrize("ending", [*READERS, ".txt", ".json", ".srt", ""])
def test_aggregate_keeps_its_columns_and_gives_other_endings_csv(cli, ending):
    assert cli("aggregate", "answers.csv", "-o", f"out{ending}", "--skills", f"skills{ending}")[0] == 0
    texts, skills = map(READERS.get(ending, READERS[".csv"]), (f"out{ending}", f"skills{ending}"))
    assert (list(texts), list(skills)) == (["task", "text", "confidence"], ["worker", "answers", "skill"])
    assert texts.iloc[0, :2].tolist() == ["007", "the cat sat"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "merge answers.csv -o out.docx",
            "Make it .csv, .tsv, .xlsx, .jsonl, .parquet, .ctm, .srt, .vtt, .stm, ",
        ),
        ("merge answers.csv -o out", "the ending chooses the format"),
        ("merge answers.csv -o out.csv.gz", "the ending chooses the format"),
        ("merge answers.csv --workers out.srt", ".jsonl or .parquet."),
        ("merge answers.csv -o out.srt", "needs times"),
        ("merge answers.csv -o out.json", "SegLST is written from recognisers' files"),
        ("merge answers.csv -o absent/out.csv", "folder that exists"),
        ("merge answers.csv --workers whisper", "folder that exists"),
        (f"merge answers.csv -o {'a' * 300}.csv", "can't write here"),
        ("merge answers.csv -o dangling.csv", "can't write here"),
        ("merge answers.csv -o out.csv --workers out.csv", "Choose two names"),
        ("merge answers.csv -o out.csv --workers Out.CSV", "Choose two names"),
        ("merge other.csv answers.csv -o answers.csv", "is the input file too"),
        ("merge answers.csv --workers link.csv", "is the input file too"),
        ("merge answers.csv --corrections other.csv -o other.csv", "is the input file too"),
        ("merge answers.csv --exclude other.csv --workers other.csv", "is the input file too"),
        ("report answers.csv --corrections other.csv -o other.csv", "is the input file too"),
        ("aggregate other.csv answers.csv --skills answers.csv", "is the input file too"),
        ("merge whisper parakeet vendor.ctm -o vendor.ctm", "is the input file too"),
        ("merge whisper parakeet -o whisper/call.srt", "is in the input folder whisper"),
        ("merge - --corrections -", "standard input is given twice"),
        ("merge other.csv --workers out.csv", "names no workers"),
        ("merge other.csv -o out.xlsx", "U+0007"),
        ("aggregate other.csv -o out.xlsx", "U+0007"),
        (
            "merge busy.csv --workers out.xlsx",
            "in worker 'W1', the column 'assignments' has 34,099 characters",
        ),
    ],
    ids=lambda value: value[:60],
)
def test_a_bad_request_is_refused_before_the_work(cli, write, systems, monkeypatch, arguments, message):
    write("task,text\n1\a2,a\n", "other.csv")
    rows = "".join(f"{n},W1,A{n:029},a\n" for n in range(1100))
    write(f"HITId,WorkerId,AssignmentId,Answer.text\n{rows}", "busy.csv")
    Path("link.csv").symlink_to("answers.csv")
    Path("dangling.csv").symlink_to("absent/out.csv")
    monkeypatch.setattr(Fast, "fit", lambda *_: pytest.fail("It merged."))
    before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    status, output, error = cli(*arguments.split())
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert message in error
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before


@pytest.mark.skipif(os.geteuid() == 0, reason="Root may write anywhere")
@pytest.mark.parametrize("output", ["closed/out.csv", "kept.csv"])
def test_a_read_only_place_is_refused_before_reading(cli, write, output):
    Path("closed").mkdir(0o555)
    write("old", "kept.csv").chmod(0o444)
    status, _, error = cli("merge", "absent.csv", "-o", output)
    assert (status, error.startswith(f"crowdtext: {output}: ")) == (2, True)


def test_the_file_behind_standard_input_is_not_overwritten():
    with Path("answers.csv").open() as answers:
        done = run("merge", "-", "-o", "answers.csv", stdin=answers)
    assert (done.returncode, Path("answers.csv").read_text()) == (2, ANSWERS)


@needs_full_device
def test_a_full_disk_on_standard_output_gives_one_message():
    with Path("/dev/full").open("w") as full:
        done = run("merge", "answers.csv", stdout=full)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert done.stderr.startswith("crowdtext: standard output: No space left")


def test_a_named_pipe_needs_no_ending(cli):
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    assert cli("merge", "answers.csv", "-o", "pipe")[0] == 0
    assert os.read(reader, 9) == b"task,text"
    os.close(reader)


def test_an_answer_that_xlsx_cannot_hold_matters_only_if_it_wins(cli, write):
    assert cli("merge", write("task,text\n1,a b\n1,a b\n1,x\ay\n"), "-o", "out.xlsx")[0] == 0
    status, _, error = cli("merge", write("task,text\n1,x\ay\n"), "-o", "out.xlsx")
    assert (status, "U+0007" in error) == (2, True)
    assert pd.read_excel("out.xlsx")["text"].tolist() == ["a b"]


@pytest.mark.parametrize("command", ["merge", "aggregate"])
def test_batches_gzip_and_standard_input_give_what_one_file_gives(cli, write, monkeypatch, command):
    header, *rows = ANSWERS.splitlines(keepends=True)
    write(gzip.compress("".join([header, *rows[::2]]).encode()), "first.csv.gz")
    pipe(monkeypatch, "".join([header, *rows[1::2]]).encode())
    assert cli(command, "first.csv.gz", "-") == cli(command, "answers.csv")


def test_report_takes_batches_and_a_review(cli, write, monkeypatch):
    pipe(monkeypatch, ANSWERS.encode())
    write("task,worker,text\n8,ann,Another batch\n", "more.csv")
    write("task,text\n7,Checked twice\n", "fixed.csv")
    write("cy\n", "out.txt")
    status, page, _ = cli("report", "-", "more.csv", "--corrections", "fixed.csv", "--exclude", "out.txt")
    assert status == 0
    assert all(word in page for word in ("standard input, more.csv", "Another", "Checked", "a.wav"))
    assert "no idea" not in page


def test_corrections_are_final_and_marked(table, write):
    merged = table("merge", "answers.csv", "--corrections", write("task,text\n007,The bat sat.\n"))
    assert merged[["text", "corrected", "agreeing"]].to_numpy().tolist() == [
        ["The bat sat.", "True", "1"],
        ["'=1+1", "False", "2"],
    ]
    assert merged["confidence"][0] == "1.0000"


def test_excluded_workers_have_no_vote_and_are_still_listed(table, write):
    merged = table("merge", "answers.csv", "--exclude", write("ann\nbo\n", "out.txt"), "--workers", "w.xlsx")
    assert merged["text"].tolist() == ["The bat sat.", "no idea"]
    flags = READERS[".xlsx"]("w.xlsx").set_index("worker")["flag"]
    assert (flags != "").to_dict() == {"ann": True, "bo": True, "cy": False}


def toloka(gold):
    """Three workers share a wrong answer to every task, and two have it right. Ten tasks are controls."""
    rows = ["INPUT:audio\tOUTPUT:text\tGOLDEN:text\tASSIGNMENT:worker_id\tASSIGNMENT:assignment_id"]
    for task in range(12):
        right, wrong = f"the ship left on day {task}", f"buy {task + 50} cheap watches now"
        for worker in ("good1", "good2", "bad1", "bad2", "bad3"):
            text, truth = right if "good" in worker else wrong, right if gold and task < 10 else ""
            rows.append(f"{task:02}.wav\t{text}\t{truth}\t{worker}\tpage-{worker}")
    return "\n".join(rows)


@pytest.mark.parametrize("source", ["gold", "corrections"])
def test_true_texts_judge_the_workers_in_merge(table, write, source):
    write("task,text\n" + "".join(f"{n:02}.wav,the ship left on day {n}\n" for n in range(10)), "fixed.csv")
    review = ["--corrections", "fixed.csv"] * (source == "corrections")
    merged = table("merge", write(toloka(source == "gold"), "pool.tsv"), *review, "--workers", "w.csv")
    assert merged["text"].iloc[-1] == "the ship left on day 11"
    workers = READERS[".csv"]("w.csv")
    assert sorted(workers["assignments"][workers["flag"] != ""]) == ["page-bad1", "page-bad2", "page-bad3"]


@pytest.mark.parametrize("source", ["gold", "corrections"])
def test_a_report_never_scores_a_merge_that_saw_the_true_texts(cli, write, source):
    def scores(*arguments):
        page = cli("report", *arguments)[1]
        return re.findall(r"(?s)(?:AWAcc\)|rate of the merged texts).*?(\d+\.\d+)", page), page

    write("task,text\n" + "".join(f"{n:02}.wav,the ship left on day {n}\n" for n in range(10)), "true.csv")
    plain = [write(toloka(False), "plain.tsv"), "--gold", "true.csv"]
    taught = [write(toloka(True), "pool.tsv")] if source == "gold" else [*plain, "--corrections", "true.csv"]
    (blind, _), (shown, page) = scores(*plain), scores(*taught)
    assert (shown, float(blind[0]) < 50, "second merge" in page) == (blind, True, True)


def test_true_texts_that_expose_nobody_change_no_text():
    """The report relies on this when it spares the second merge."""
    answers, truths = read_answers(FOLDER / "answers.csv"), read_texts(FOLDER / "truths.csv")
    taught = Fast(as_typed=True).fit(answers, truths)
    assert not taught.workers_["colluding"].any()
    pd.testing.assert_frame_equal(taught.tasks_, Fast(as_typed=True).fit(answers).tasks_)


def test_fields_are_columns_in_merge_and_rows_in_aggregate(table, write):
    fixed = write("task,field,text\ns1,Name,Hall\n", "fixed.csv")
    merged = table("merge", write(FIELDS), "--corrections", fixed, "--workers", "w.csv")
    assert merged[["task", "Name", "Place"]].to_numpy().tolist() == [["s1", "Hall", "Mill Creek"]]
    plain = table("aggregate", write(FIELDS))
    assert (plain.shape[1], plain["text"].tolist()) == (3, ["hale", "mill creek"])


def test_recognisers_merge_from_folders_and_files(cli, table, systems):
    merged = table("merge", *systems, "--workers", "w.csv")
    assert merged[["task", "text"]].to_numpy().tolist() == [["call", "We sail at dawn from the harbour."]]
    assert list(merged) == STANDARD
    assert sorted(READERS[".csv"]("w.csv")["worker"]) == ["parakeet", "vendor", "whisper"]
    assert crowdtext.merge(systems)["text"].tolist() == merged["text"].tolist()
    for method in ("fast", "rover"):
        assert (
            table("aggregate", *systems, "--method", method)["text"][0] == "we sail at dawn from the harbour"
        )
    assert "parakeet" in cli("report", *systems)[1]


@pytest.mark.parametrize(
    ("ending", "start"),
    [
        (".ctm", "call 1 1.000 0.400 "),
        (".srt", "1\n00:00:01,000 --> "),
        (".vtt", "WEBVTT\n\n00:00:01.000 --> "),
    ],
)
def test_timed_files_have_the_merged_or_the_corrected_words(cli, write, systems, ending, start):
    output, fixed = Path(f"out{ending}"), write("task,text\ncall,We sail at noon from the harbour.\n")
    for review, word, other in (([], "dawn", "noon"), (["--corrections", fixed], "noon", "dawn")):
        assert cli("merge", *systems, *review, "-o", output)[0] == 0
        assert output.read_text().startswith(start)
        assert (word in output.read_text(), other in output.read_text()) == (True, False)


@pytest.mark.parametrize(
    "answers",
    [lambda: "answers.csv", lambda: [Path("answers.csv")], lambda: pd.read_csv("answers.csv", dtype=str)],
    ids=["path", "paths", "frame"],
)
def test_the_function_gives_the_commands_table(cli, write, answers):
    fixed, excluded = write("task,text\n7,Two\n", "fixed.csv"), write("cy\n", "out.txt")
    cli("merge", "answers.csv", "--corrections", fixed, "--exclude", excluded, "-o", "out.parquet")
    for corrections, exclude in (({"7": "Two"}, ["cy"]), (fixed, excluded)):
        merged = crowdtext.merge(answers(), corrections=corrections, exclude=exclude)
        pd.testing.assert_frame_equal(merged.round(4), pd.read_parquet("out.parquet"))


def test_the_function_takes_numbers_for_ids_and_any_cell_in_other_columns():
    answers = pd.DataFrame({"task": [1, 1, 2], "worker": [5, 6, 5], "text": ["a", "b", "c"], "field": "law"})
    merged = crowdtext.merge(answers.assign(tags=[["x"], ["x"], []]), corrections={2: "d"}, exclude=[6])
    assert merged[["task", "text", "field", "tags"]].to_numpy().tolist() == [
        [1, "a", "law", ["x"]],
        [2, "d", "law", []],
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"exclude": "cy"}, "give a list"),
        ({"corrections": pd.DataFrame({"task": ["7"], "text": ["a"]})}, "set_index"),
        ({"corrections": pd.Series(["a", "b"], ["7", "7"])}, "several corrections"),
    ],
)
def test_the_function_refuses_an_ambiguous_review(arguments, message):
    with pytest.raises(crowdtext.InputError, match=message):
        crowdtext.merge("answers.csv", **arguments)
