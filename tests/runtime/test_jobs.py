"""`map_jobs` on this machine. Each case has a new process, since one with torch or threads never forks."""

import os
import subprocess
import sys

import pytest

FORKS = sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1
SCRIPT = """
import os, time
from crowdtext import InputError
from crowdtext.runtime import chunks
from crowdtext.runtime.jobs import map_jobs

parent = os.getpid()

def square(number):
    time.sleep(0.05 * (number == 0))  # So that later jobs finish first.
    if number < 0:
        raise InputError("negative")
    return number**2, os.getpid() != parent, bytes(10**6)

def rows(_):
    from crowdtext.runtime.chunks import ROWS_IN_A_CHUNK
    return ROWS_IN_A_CHUNK

squares, elsewhere, _ = zip(*map_jobs(square, iter(range(20)), {how}))
assert squares == tuple(number**2 for number in range(20))
assert list(map_jobs(square, [], {how})) == []
try:
    list(map_jobs(square, [1, -1, 2], {how}))
except InputError as error:
    print(any(elsewhere), error)
chunks.ROWS_IN_A_CHUNK = 7
print(list(map_jobs(rows, range(3), {how})))
"""


@pytest.mark.parametrize(
    ("how", "elsewhere"),
    [("jobs=1", False), ("jobs=2", True), ("seconds=0", False), ("seconds=10", FORKS)],
)
def test_the_order_an_error_and_a_patch_are_kept_wherever_jobs_run(how, elsewhere):
    done = subprocess.run([sys.executable, "-c", SCRIPT.format(how=how)], capture_output=True, text=True)
    assert (done.stderr, done.stdout) == ("", f"{elsewhere} negative\n[7, 7, 7]\n")


MERGES = """
import pytest
from crowdtext import InputError
from crowdtext.runtime import chunks, code_key, jobs

jobs.in_processes = lambda *_: "new processes"
jobs.on_cluster = lambda *_: "cluster"
jobs.in_forks = jobs.in_threads = lambda *_: "here"
chunks.ROWS_IN_A_CHUNK = 7

with pytest.MonkeyPatch.context() as patch:
    patch.setattr(code_key, "patches", None)
    print(jobs.map_jobs(str, [], seconds=99), jobs.map_jobs(str, [], seconds=1, scheduler="address"))
code_key.code_behind(within=(chunks.__name__,))
print(jobs.map_jobs(str, [], seconds=99))
with pytest.raises(InputError, match="chunks has been changed here"):
    jobs.map_jobs(str, [], seconds=1, scheduler="address")
chunks.ROWS_IN_A_CHUNK = 20_000
print(jobs.map_jobs(str, [], seconds=99))
"""


def test_a_merge_looks_for_patches_only_once_a_cached_step_has_one_in_its_key():
    done = subprocess.run([sys.executable, "-c", MERGES], capture_output=True, text=True)
    assert (done.stderr, done.stdout) == ("", "new processes cluster\nhere\nnew processes\n")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks")
def test_a_fork_is_not_taken_for_a_patch():
    script = (
        "from crowdtext.runtime import code_key, jobs; "
        "print(list(jobs.in_forks(lambda _: code_key.patches(), [0])))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[{}]\n"
