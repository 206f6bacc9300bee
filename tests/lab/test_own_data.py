"""Notebook 08 in one kernel, where parameters change and every cell runs, even after an error."""

import base64
import html
import re
from pathlib import Path
from typing import NamedTuple

import nbformat
import pytest
from nbclient import NotebookClient
from papermill.translators import PythonTranslator

from crowdtext.sample import FOLDER

ROOT = Path(__file__).parents[2]
PRICES = "It costs $5 or $10, said the <b>old</b> clerk,\nwho counted every coin on the table twice over."
ANSWERS = "task,worker,text\n" + "".join(
    f'1,{worker},"{PRICES}"\n2,{worker},Rain on Monday\n' for worker in ("ann", "bo", "cy")
)


class Run(NamedTuple):
    errors: list[str]
    printed: str
    html: list[str]


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """Its checkout is a scratch one, so that a page can be written inside it."""
    checkout = tmp_path_factory.mktemp("checkout")
    for name in ("notebooks", "params"):
        (checkout / name).mkdir()
    client = NotebookClient(nbformat.v4.new_notebook(), allow_errors=True)
    with client.setup_kernel(cwd=checkout / "notebooks"):
        yield client, checkout


@pytest.fixture
def run(kernel, tmp_path, write):
    client, _ = kernel
    write(ANSWERS, "answers.csv")
    notebook = nbformat.read(ROOT / "notebooks/08_your_own_data.ipynb", 4)
    defaults, *cells = (cell.source for cell in notebook.cells if cell.cell_type == "code")

    def run(only="", **parameters):
        """The parameters, and the cells that hold `only`. Files are named from `tmp_path`."""
        parameters = {"file": "answers.csv", "output": "."} | parameters
        for name in parameters.keys() & {"file", "gold", "model", "corrections", "exclude", "output"}:
            parameters[name] = str(tmp_path / parameters[name])
        sources = [defaults, PythonTranslator.codify(parameters), *(each for each in cells if only in each)]
        client.nb.cells = list(map(nbformat.v4.new_code_cell, sources))
        outputs = [
            output
            for at, cell in enumerate(client.nb.cells)
            for output in client.execute_cell(cell, at).outputs
        ]
        errors = [each for each in outputs if each.output_type == "error"]
        assert {each.ename for each in errors} <= {"InputError", "NameError"}, errors[0].traceback
        return Run(
            [each.evalue for each in errors],
            "".join(each.text for each in outputs if each.get("name") == "stdout"),
            [each.data["text/html"] for each in outputs if "data" in each],
        )

    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["answers.csv", "emphasis_dev.tsv"])
def test_it_writes_the_page_that_the_command_does(run, cli, tmp_path, name):
    assert run(file=FOLDER / name).errors == []
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == cli("report", FOLDER / name)[1]


def test_it_delivers_what_the_command_does_with_the_same_warnings(run, cli, write, tmp_path, caplog):
    review = {
        "corrections": write("task,text\n2,Snow on Monday\n02,Lost\n", "fixed.csv"),
        "exclude": write("cy\nnobody\n", "rejected.txt"),
    }
    done = run(**review, gold=write("task,text\n1,It costs\n9,Absent\n", "true.csv"), delivery="out.csv")
    flags = [each for name, path in review.items() for each in (f"--{name}", path)]
    _, table, _ = cli("merge", tmp_path / "answers.csv", *flags, "--workers", tmp_path / "w.csv")
    assert (done.errors, (tmp_path / "out.csv").read_text()) == ([], table)
    assert (tmp_path / "workers.csv").read_text() == (tmp_path / "w.csv").read_text()
    assert all(words in done.printed for words in ("'02'", "'nobody'", "'9'", *caplog.messages))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"delivery": "answers.csv"}, "is the input file too. Move it, or choose another `output` or"),
        ({"delivery": "link.csv"}, "is the input file too"),
        ({"output": "new", "delivery": "../answers.csv"}, "is the input file too"),
        ({"corrections": "other.csv", "delivery": "other.csv"}, "is the input file too"),
        ({"gold": "other.csv", "delivery": "other.csv"}, "is the input file too"),
        ({"file": "workers.csv", "delivery": "out.csv"}, "workers.csv: is the input file too"),
        ({"exclude": "workers.csv", "delivery": "out.csv"}, "workers.csv: is the input file too"),
        ({"corrections": "report_results.csv"}, "report_results.csv: is the input file too"),
        ({"delivery": "workers.csv"}, "both the table of workers and `delivery`"),
        ({"delivery": "report_workers.csv"}, "Choose two names"),
        ({"delivery": "out.docx"}, "the ending chooses the format"),
        ({"delivery": "absent/out.csv"}, "folder that exists"),
        ({"output": "other.csv"}, "Choose another `output`"),
        ({"file": "other.csv", "delivery": "out.xlsx"}, "U+0007"),
        ({"file": "other.csv", "exclude": "workers.csv"}, "Give `worker_column`."),
        ({"corrections": "other.csv"}, "the same export and `task_column`"),
        ({"file": FOLDER / "emphasis_dev.tsv", "delivery": "out.csv"}, "are for transcriptions"),
        ({"file": "absent.csv", "delivery": "out.csv"}, "absent.csv: No such file"),
        ({"model": "absent", "delivery": "out.csv"}, "absent"),
        ({"method": "slow", "delivery": "out.csv"}, "`method` is 'slow': choose fast or"),
        ({"review_below": 2.0, "delivery": "out.csv"}, "must be from 0 to 1"),
    ],
    ids=str,
)
def test_after_a_refusal_no_cell_writes_or_shows_the_last_files_tasks(
    run, write, tmp_path, parameters, message
):
    assert run().errors == []
    write("task,text\n1\a2,a\n", "other.csv")
    write("worker\ncy\n", "workers.csv")
    (tmp_path / "link.csv").symlink_to("answers.csv")
    before = contents(tmp_path)
    done = run(**parameters)
    assert message in done.errors[0]
    assert all("run every cell again" in each.lower() for each in done.errors[1:])
    assert (contents(tmp_path), done.html) == (before, [])


def test_nor_after_a_failed_read_of_the_same_name_or_a_skipped_one(run, write, tmp_path):
    assert run(delivery="out.csv").errors == []
    (tmp_path / "out.csv").unlink()
    skipped = run("if delivery:\n        write", file=write(ANSWERS, "next.csv"), delivery="out.csv")
    assert skipped.errors == ["`file` has changed since the cells above ran. Run every cell again."]
    write(b"\xff\xff", "answers.csv")
    assert "The step 'read' above has failed" in run("with steps", delivery="out.csv").errors[-1]
    assert not (tmp_path / "out.csv").exists()


def test_texts_are_shown_whole_and_as_text(run):
    shown = run().html
    assert all(re.search(r'<div class="[^"]*mathjax_ignore', each) for each in shown)
    tables = [each for each in shown if "expected_errors" in each]
    assert [html.escape(PRICES) in each for each in tables] == [True, True]


def test_advice_names_parameters(run, write):
    wide = write("task,first,second,third\n1,a cat sat,a cat sat,a hat sat\n2,it rains,it rains,it reigns\n")
    for done in run(file=wide), run(file=write("task,text\n1,a\n1,a\n", "bare.csv")):
        said = "".join([*done.errors, done.printed, *done.html[:-1]])
        assert not re.search(r"--[a-z]", re.sub("(?s)<style.*?</style>", "", said))
        assert re.search("wide_columns|worker_column", said)


def test_the_link_leads_to_the_page_wherever_that_lies(run, kernel, tmp_path):
    def link(folder):
        shown = run(output=folder).html[-1]
        assert (folder / "report.html").as_uri() in shown
        return re.search('href="([^"]+)"', shown)[1]

    _, checkout = kernel
    assert link(checkout / "runs/my batch") == "../runs/my%20batch/report.html"
    for folder in (tmp_path, checkout / ".hidden"):
        carried = base64.b64decode(link(folder).removeprefix("data:text/html;base64,"))
        assert carried == (folder / "report.html").read_bytes()
