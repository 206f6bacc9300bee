"""A command that is killed, runs out of memory or has closed streams leaves no mess and no traceback."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pytest
import torch
from joblib import cpu_count

from crowdtext import InputError
from crowdtext.cli import main
from crowdtext.runtime.files import prepare_to_replace, replacing
from crowdtext.runtime.jobs.local import MOST_PROCESSES
from crowdtext.runtime.models.int8 import Graph
from crowdtext.runtime.models.saved_model import MANIFEST, saving

ANSWERS = "task,worker,text\n1,ann,the harvest is in\n1,bo,the harvest is in\n"
# The real command, around a job that says when it is under way and takes minutes.
COMMAND = """
import os, sys, time, types
from pathlib import Path
from crowdtext.cli import main
from crowdtext.runtime import files, jobs, scratch
from crowdtext.runtime.models.saved_model import saving

parent = os.getpid()

def job(_):
    if os.getpid() == parent:  # It takes jobs beside its forks.
        return time.sleep(0.1)
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(600)

def run(options):
    model = saving(Path("model"), "kind", {})
    with files.replacing(options.output) as half, model, scratch.temporary_folder():
        half.write_text("task,te")
        list(jobs.map_jobs(job, range(6000), seconds=getattr(jobs, "SECONDS_FOR_" + os.environ["POOL"])))

sys.modules["crowdtext.cli.merge"] = types.SimpleNamespace(run=run)
sys.exit(main())
"""
POOLS = [
    pytest.param(
        "FORKS", marks=pytest.mark.skipif(sys.platform != "linux" or cpu_count() < 2, reason="Nothing forks")
    ),
    pytest.param("PROCESSES", marks=pytest.mark.skipif(cpu_count() < 2, reason="There is one core")),
]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("answers.csv").write_text(ANSWERS)
    Path("out.csv").write_text("old")


def left():
    return {each.name for each in Path().iterdir()} - {"answers.csv", "out.csv"}


@pytest.fixture(params=POOLS)
def busy(request, tmp_path):
    """The command, and the id of one worker. Every worker is inside a job, so nothing else is under way."""
    workers = min(cpu_count(), MOST_PROCESSES)
    if request.param == "FORKS":
        workers = min(len(os.sched_getaffinity(0)), MOST_PROCESSES) - 1
    command = [sys.executable, "-c", COMMAND, "merge", "answers.csv", "-o", "out.csv"]
    environment = os.environ | {"POOL": request.param, "TMPDIR": str(tmp_path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with psutil.Popen(command, env=environment, text=True, **pipes) as process:
        *_, worker = (int(process.stdout.readline()) for _ in range(workers))
        children = process.children(recursive=True)
        yield process, worker
        for each in (process, *children):
            with suppress(psutil.NoSuchProcess):
                each.kill()


def ended(process):
    """Its status and messages. The pipes close only once every worker and helper has gone too."""
    error = process.communicate(timeout=60)[1]
    return process.returncode, error


def test_sigterm_leaves_nothing(busy):
    busy[0].terminate()
    assert ended(busy[0]) == (143, "")
    assert (left(), Path("out.csv").read_text()) == (set(), "old")


def test_after_sigkill_the_workers_end_and_the_next_run_sweeps(busy):
    busy[0].kill()
    assert "Traceback" not in ended(busy[0])[1]
    assert [Path(each).stat().st_mode & 0o777 for each in left()] == [0o700] * 3
    assert Path("out.csv").read_text() == "old"
    prepare_to_replace(Path("other.csv"))
    assert left() == set()


def test_sigterm_ends_a_long_call_into_c_when_there_is_nothing_to_tidy():
    script = COMMAND.replace(
        "def run(options):", "def run(options):\n    print(flush=True); sum(range(10**18))"
    )
    command = [sys.executable, "-c", script, "merge", "answers.csv", "-o", "out.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.terminate()
            assert process.wait(60) == -signal.SIGTERM
        finally:
            process.kill()


def test_a_killed_worker_gives_one_message(busy):
    os.kill(busy[1], signal.SIGKILL)
    status, error = ended(busy[0])
    assert (status, error.count("\n"), left()) == (2, 1, set())
    assert "ran out of memory" in error


def test_the_sweep_spares_live_runs_here_and_elsewhere_and_the_users_folders():
    kept = {".notes.99999999.part", ".crowdtext-00000000-99999999-00000000.part"}
    for name in (*kept, stale := ".crowdtext-00000000-99999999-11111111.part"):
        Path(name).mkdir()
    os.utime(stale, (0, 0))
    with replacing(Path("out.csv")) as scratch:
        scratch.write_text("new")
        prepare_to_replace(Path("other.csv"))
    assert (left(), Path("out.csv").read_text()) == (kept, "new")


def test_a_model_that_is_being_replaced_is_never_where_a_sweep_would_take_it(monkeypatch):
    def save():
        with saving(Path("model"), "kind", {}):
            pass

    def watched(path, target):
        rename(path, target)
        models.append(len([each for each in Path().glob(f"*/{MANIFEST}") if ".part" not in str(each)]))

    save()
    rename, models = Path.rename, []
    monkeypatch.setattr(Path, "rename", watched)
    save()
    assert (min(models), left()) == (1, {"model"})


def in_onnx_runtime():
    graph = Graph()
    huge = graph.add("Expand", "value", graph.add("Constant<value_ints=[1048576, 1048576, 32768]>"))
    graph.session("float[?, ?, ?] value", huge).run(None, {"value": np.ones((1, 1, 1), np.float32)})


def in_a_reader():
    try:
        pa.allocate_buffer(2**60)
    except pa.ArrowException as error:
        raise InputError("answers.parquet: is damaged.") from error


@pytest.mark.parametrize(
    "fail",
    [
        lambda: bytearray(2**60),
        lambda: np.empty(2**60, np.uint8),
        lambda: torch.empty(2**60, dtype=torch.uint8),
        in_onnx_runtime,
        in_a_reader,
    ],
)
def test_a_lack_of_memory_gives_one_message(fail, monkeypatch, capfd):
    monkeypatch.setattr("crowdtext.cli.merge.run", lambda _: fail())
    assert main(["merge", "answers.csv"]) == 2
    error = capfd.readouterr().err
    assert (error.startswith("crowdtext: ran out of memory."), error.count("\n")) == (True, 1)


def test_a_users_words_are_not_taken_for_a_lack_of_memory(cli):
    assert "No such file" in cli("merge", "out of memory.csv")[2]


def in_a_shell(arguments):
    command = ["sh", "-c", f'exec "$0" -m crowdtext {arguments}', sys.executable]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("merge absent.csv >&-", "standard output is closed"),
        ("merge absent.csv -o /dev/stdout >&-", "/dev/stdout: can't write"),
        ("merge - <&-", "standard input is closed"),
    ],
)
def test_a_closed_stream_that_is_needed_is_refused_before_the_work(arguments, message):
    done = in_a_shell(arguments)
    assert (done.returncode, done.stderr.count("\n"), message in done.stderr) == (2, 1, True)


def test_closed_streams_that_are_not_needed_do_no_harm():
    assert in_a_shell("merge answers.csv -o out.csv <&- >&- 2>&-").returncode == 0
    assert "1,the harvest is in," in Path("out.csv").read_text()


@pytest.mark.parametrize("errors", ["2>&-", "2</dev/null"])
def test_a_message_that_cant_be_shown_stays_out_of_the_result(errors):
    done = in_a_shell(f"merge answers.csv -o absent/out.csv {errors}")
    assert (done.returncode, done.stdout) == (2, "")
