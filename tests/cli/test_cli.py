import subprocess
import sys
from pathlib import Path

import pytest

ANSWERS = "task,worker,text\n7,a,The Colour red\n7,b,The colour read.\n7,c,a colour red\n007,a,None\n=x,a,\n"
GOLD = "S_0_0\ta\tB|B\nS_0_1\tb\tB|O\nS_0_2\tc\tO|O\n"


def test_aggregate_writes_task_text_and_confidence(cli, write):
    expected = "task,text,confidence\n007,none,0.5000\n7,the colour red,0.5833\n'=x,,0.0000\n"
    assert cli("aggregate", write(ANSWERS), "--method", "rover") == (0, expected, "")


def test_aggregate_can_keep_case_and_respell(cli, write):
    assert "7,The color red," in cli("aggregate", write(ANSWERS), "--keep-case", "--spelling", "american")[1]


def test_aggregate_writes_the_skills(cli, write, tmp_path):
    assert cli("aggregate", write(ANSWERS), "--skills", tmp_path / "skills.csv")[0] == 0
    expected = "worker,answers,skill\na,2,1.0000\nb,1,0.6667\nc,1,0.6667\n"
    assert (tmp_path / "skills.csv").read_text() == expected


def test_the_default_method_loads_no_torch(write):
    script = "import sys; from crowdtext.cli import main; sys.exit(main() or 'torch' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, "aggregate", write(ANSWERS)], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"7,the colour red," in done.stdout


def test_score_reads_what_aggregate_wrote(cli, write, tmp_path):
    cli("aggregate", write(ANSWERS), "-o", tmp_path / "out.csv")
    gold = write("task,output\n7,the colour is red\n007,none\n=x,\n", "gold.csv")
    assert cli("score", "awacc", gold, tmp_path / "out.csv") == (0, "AWAcc 91.67\n", "")
    assert cli("score", "wer", gold, tmp_path / "out.csv") == (0, "WER 8.33\n", "")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["pooled-wer"], "Substitutions 1\nDeletions 2\nInsertions 0\nTrue words 5\nPooled WER 60.00\n"),
        (["cer"], "Substitutions 1\nDeletions 5\nInsertions 0\nTrue characters 17\nCER 35.29\n"),
        (
            ["pooled-wer", "--as-typed"],
            "Substitutions 2\nDeletions 2\nInsertions 0\nTrue words 5\nPooled WER 80.00\n",
        ),
        (["awacc", "--as-typed"], "AWAcc 12.50\n"),
        (["wer", "--as-typed"], "WER 87.50\n"),
    ],
)
def test_score_counts_errors_normalised_or_as_typed(cli, write, caplog, arguments, expected):
    gold = write("task,text\n1,We sail at dawn\n2,go\n", "gold.csv")
    assert cli("score", *arguments, gold, write("task,text\n1,we sail down\n"))[:2] == (0, expected)
    assert "1 task(s) have no prediction" in caplog.text


def test_score_match_pairs_words_by_id(cli, write):
    predictions = write("S_0_2\tc\t0.1\nS_0_0\ta\t0.5\nS_0_1\tb\t0.9\n", "predictions.tsv")
    assert (
        cli("score", "match", write(GOLD), predictions)[1] == "Match_1 0.0000\nMatch_2 1.0000\nMatch 0.5000\n"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["merge", "absent.csv", "--model", "."], "has no crowdtext.json"),
        (["merge", "answers.csv", "-o", "answers.csv"], "is the input file too"),
        (["aggregate", "absent.csv"], "absent.csv: No such file"),
        (["aggregate", "answers.csv", "--method", "bart"], "needs --model"),
        (["aggregate", "answers.csv", "--method", "rover", "--model", "."], "takes no model"),
        (["aggregate", "answers.csv", "--model", "."], "has no crowdtext.json"),
        (["aggregate", "answers.csv", "-o", "answers.csv"], "is the input file too"),
        (["aggregate", "answers.csv", "-o", "absent/out.csv"], "folder that exists"),
        (["aggregate", "gold.tsv", "-o", "answers.csv"], "needs a header row"),
        (["aggregate", "answers.csv", "--skills", "answers.csv"], "is the input file too"),
        (["aggregate", "answers.csv", "--skills", "out.csv", "-o", "out.csv"], "Choose two names"),
        (["aggregate", "answers.csv", "--skills", "out.csv", "--method", "rover"], "no table of skills"),
        (["aggregate", "one.csv", "--skills", "out.csv"], "names no workers"),
        (["aggregate", "answers.csv", "--method", "rover", "--scheduler", "x"], "runs on one machine"),
        (["emphasize", " "], "is empty"),
        (["emphasize", "caf\udce9"], "is not UTF-8"),
        (["emphasize", "Go", "--model", "."], "has no crowdtext.json"),
        (["emphasize", "Go", "--model", ".", "--top", "0"], "--top is 0"),
        (["emphasize", "Go", "--model", ".", "--threshold", "50"], "from 0 to 1"),
        (["emphasize", "Go", "--model", ".", "--top", "1", "--format", "semeval"], "marks nothing"),
        (["score", "wer", "one.csv", "other.csv"], "has none of the tasks"),
        (
            ["score", "cer", "one.csv", "padded.csv"],
            "like '1', and the predictions like '01'. They differ in",
        ),
        (["score", "match", "gold.tsv", "gold.tsv", "--as-typed"], "is for transcriptions"),
        (["score", "match", "gold.tsv", "short.tsv"], "no score for 'b', id S_0_1"),
    ],
)
def test_bad_input_exits_2_with_one_line_and_loses_nothing(
    cli, write, monkeypatch, tmp_path, arguments, message
):
    files = {"answers.csv": ANSWERS, "gold.tsv": GOLD, "short.tsv": "S_0_0\ta\t0.5\n"}
    files["padded.csv"] = "task,text\n01,a\n"
    for name, content in (files | {"one.csv": "task,text\n1,a\n", "other.csv": "task,text\n2,a\n"}).items():
        write(content, name)
    monkeypatch.chdir(tmp_path)
    status, output, error = cli(*arguments)
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert message in error
    assert (tmp_path / "answers.csv").read_text() == ANSWERS


@pytest.mark.parametrize(
    "arguments",
    [["--help"], ["aggregate", "answers.csv", "--method", "majority"], ["score", "match", "g", "g"]],
)
def test_light_commands_do_not_import_torch(write, tmp_path, arguments):
    write(ANSWERS, "answers.csv")
    write(GOLD, "g")
    command = [sys.executable, "-X", "importtime", "-m", "crowdtext", *arguments]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "crowdtext.cli" in imported
    assert "torch" not in imported


def test_standard_output_is_utf8_in_any_locale(write, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    command = [Path(sys.executable).with_name("crowdtext"), "aggregate", "--method", "majority"]
    assert "1,café," in subprocess.check_output([*command, write("task,text\n1,Café\n")]).decode()


def test_the_output_goes_through_a_link_and_keeps_its_permissions(cli, write, tmp_path):
    target, link = write("old", "private.csv"), tmp_path / "link.csv"
    target.chmod(0o600)
    link.symlink_to(target)
    cli("aggregate", write(ANSWERS), "--method", "majority", "-o", link)
    assert link.is_symlink()
    assert (target.read_text()[:4], target.stat().st_mode & 0o777) == ("task", 0o600)


def test_match_refuses_its_files_the_wrong_way_round(cli, write):
    status, _, error = cli(
        "score",
        "match",
        write(GOLD.replace("B|B", "1").replace("B|O", ".5").replace("O|O", "0"), "scores"),
        write(GOLD),
    )
    assert status == 2
    assert "Give the gold file first" in error
