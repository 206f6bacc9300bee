"""A real Dask scheduler and two worker processes, on loopback."""

import os
import pickle
import re
import socket
from pathlib import Path

import pandas as pd
import psutil
import pytest
from distributed import Client

from crowdtext import InputError
from crowdtext.aggregation import Best, Fast, read_answers
from crowdtext.emphasis.paper import sweeps
from crowdtext.emphasis.paper.network import Architecture
from crowdtext.emphasis.paper.training import Schedule
from crowdtext.merging.alignment import confusion_network as confusion_net
from crowdtext.merging.scoring.recording import hearing
from crowdtext.runtime import jobs
from crowdtext.runtime.jobs import cluster
from crowdtext.sample import FOLDER
from tools.bench.loopback import loopback_cluster

ANSWERS = read_answers(FOLDER / "answers.csv")


@pytest.fixture(autouse=True)
def _many_small_parts(monkeypatch):
    monkeypatch.setattr(confusion_net, "CHARACTERS_IN_A_CHUNK", 500)
    monkeypatch.setattr(jobs, "patches_in_keys", set)  # These tests' patches are for this process alone.


@pytest.fixture(scope="module")
def steady():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CROWDTEXT_DEVICE", "cpu")
        with loopback_cluster() as started:
            yield started


@pytest.fixture(params=["steady", "one worker killed"])
def address(request, monkeypatch):
    """The second kills a worker that has jobs, once the first result is back."""
    if request.param == "steady":
        yield request.getfixturevalue("steady").address
        return

    def with_a_kill(*arguments):
        results = cluster.on_cluster(*arguments)
        yield next(results)
        running, held = watcher.processing(), watcher.has_what()
        busy = max(pids, key=lambda worker: (len(running[worker]), len(held[worker])))
        assert running[busy] or len(held[busy]) > 1
        next(each for each in started.workers if each.pid == pids[busy]).kill()
        yield from results

    with loopback_cluster() as started, Client(started.address, set_as_default=False) as watcher:
        pids = watcher.run(os.getpid)
        monkeypatch.setattr(jobs, "on_cluster", with_a_kill)
        yield started.address
        assert sorted(worker.poll() or 0 for worker in started.workers) == [-9, 0]


def assert_same(one, other, **tolerance):
    pd.testing.assert_series_equal(one.texts_, other.texts_)
    pd.testing.assert_series_equal(
        one.confidences_, other.confidences_, check_exact=not tolerance, **tolerance
    )
    pd.testing.assert_frame_equal(one.words_, other.words_, check_exact=not tolerance, **tolerance)
    pd.testing.assert_frame_equal(one.workers_, other.workers_, check_exact=True)


def test_fast_gives_the_local_texts_confidences_and_skills(address, monkeypatch):
    local = Fast().fit(ANSWERS)
    monkeypatch.setattr(jobs, "in_threads", None)
    assert_same(Fast(scheduler=address).fit(ANSWERS), local)


def test_a_sweep_gives_the_local_runs_and_keeps_them(address, corpora, tmp_path):
    designs = {sigma: Architecture(gru_size=8, feed_forward_size=8, sigma=sigma) for sigma in (0.0, 0.5)}
    settings = designs, Schedule(learning_rate=0.03, batch_size=16, max_epochs=3), [0, 1, 2, 3], *corpora
    local = sweeps.train_networks(*settings, tmp_path / "local")
    remote = sweeps.train_networks(*settings, tmp_path, scheduler=address)
    assert list(remote) == list(local)
    for key, run in remote.items():
        assert run.step.finished
        pd.testing.assert_frame_equal(run.history, local[key].history, atol=1e-4)
        network = run.network()
        predictions = network.read_out(network.logits(corpora[1].vectors()))
        pd.testing.assert_frame_equal(predictions, local[key].dev_predictions, atol=1e-4)


def test_best_gives_the_local_results(steady):
    some = ANSWERS[ANSWERS["task"].isin(ANSWERS["task"].unique()[:2])]
    local, remote = (Best(large=False, scheduler=each).fit(some) for each in (None, steady.address))
    assert_same(remote, local, atol=1e-3)


def test_the_command_takes_an_address(steady, cli, monkeypatch):
    local = cli("aggregate", FOLDER / "answers.csv")[:2]
    monkeypatch.setattr(jobs, "in_threads", None)
    assert cli("aggregate", FOLDER / "answers.csv", "--scheduler", steady.address)[:2] == local


def test_a_worker_with_another_release_is_named(steady, monkeypatch):
    monkeypatch.setattr(cluster, "RELEASE", "0.0.1")
    with pytest.raises(InputError, match=r"tcp://127\.0\.0\.1:\d+ lacks crowdtext 0\.0\.1"):
        Fast(scheduler=steady.address).fit(ANSWERS)


def test_the_cluster_listens_on_loopback_alone(steady):
    processes = [psutil.Process(each.pid) for each in (steady.scheduler, *steady.workers)]
    listening = {
        own.laddr.ip for each in processes for own in each.net_connections() if own.status == "LISTEN"
    }
    assert listening == {"127.0.0.1"}


def test_the_manuals_commands_name_their_interface():
    manual = (Path(__file__).parents[2] / "docs/scale.md").read_text()
    commands = re.findall(r"dask (?:scheduler|worker) .*", manual)
    is_bound = [
        " --host 127.0.0.1 " in each and " --dashboard-address 127.0.0.1:" in each for each in commands
    ]
    assert is_bound == [True, True]


def test_an_address_where_no_scheduler_listens_is_named(cli, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        status, _, error = cli(
            "aggregate", "absent.csv", "--scheduler", f"127.0.0.1:{unused.getsockname()[1]}"
        )
    assert (status, "No Dask scheduler answers" in error) == (2, True)


def test_losing_the_scheduler_is_an_error_not_a_wait(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with loopback_cluster(workers=1) as started:
        results = cluster.on_cluster(started.address, abs, range(50))
        next(results)
        started.scheduler.kill()
        with pytest.raises(InputError, match="Check that it is running"):
            list(results)


def test_a_run_that_loses_every_worker_says_so_and_waits(monkeypatch, caplog):
    with loopback_cluster(workers=1) as started:
        results = cluster.on_cluster(started.address, abs, range(50))
        next(results)
        started.workers[0].kill()
        monkeypatch.setattr(Client, "wait_for_workers", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            list(results)
    assert re.search("has no workers.* --host 127.0.0.1 --dashboard-address 127.0.0.1:0", caplog.text)


def test_best_travels_without_its_language_models():
    best = Best().fit(pd.DataFrame({"task": 1, "text": ["we saw the cat there", "we saw the hat there"]}))
    assert len(pickle.dumps(best.merger)) < 500_000


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_processes_and_small_chunks_change_no_result(ending, tmp_path, monkeypatch):
    whole, file = Fast().fit(ANSWERS), tmp_path / f"answers.{ending}"
    getattr(ANSWERS, f"to_{ending}")(file, index=False)
    monkeypatch.setattr(jobs, "SECONDS_FOR_PROCESSES", 0)
    monkeypatch.setattr(jobs, "in_threads", None)
    for name in ("ROWS_IN_A_CHUNK", "TASKS_IN_A_CHUNK"):
        monkeypatch.setattr(f"crowdtext.runtime.chunks.{name}", 7)
    assert_same(Fast().fit(read_answers(file)), whole)


def test_a_cluster_hears_what_this_machine_does(steady, tmp_path, monkeypatch):
    answers = ANSWERS[ANSWERS["task"].isin(["5", "6"])]
    settings = {"audio": FOLDER / "audio", "recogniser": "openai/whisper-tiny"}
    expected = Fast(**settings).fit(answers).tasks_
    monkeypatch.setenv("CROWDTEXT_CACHE", str(tmp_path))
    monkeypatch.setattr(hearing.Whisper, "__init__", None)  # So only the workers can load it.
    found = Fast(**settings, scheduler=steady.address).fit(answers).tasks_
    pd.testing.assert_frame_equal(found, expected, atol=0.03)
    assert found["text"].tolist() != Fast().fit_predict(answers).tolist()
