"""Setting up a process that is the command's own: its standard streams, its memory, and how it is stopped."""

import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

SECONDS_TO_TIDY_UP = 5
_first_process = os.getpid()

_stopping_signals: list[signal.Signals] = []


class _Unfailing(io.FileIO):
    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except OSError:
            return len(content)


def tolerate_lost_messages() -> None:
    """The work goes on if standard error is closed or full, or its reader has gone."""
    if sys.stderr is None:
        _lead_nowhere(2)
    elif sys.stderr.isatty():
        return
    stream, encoding = _Unfailing(2, "w", closefd=False), getattr(sys.stderr, "encoding", None)
    sys.stderr = io.TextIOWrapper(stream, encoding, "backslashreplace", write_through=True)


def fill_closed_streams() -> None:
    """Else the next file to be opened would take the stream's number, and get what a library prints."""
    if sys.stdin is None:  # It stays None, so that a reader of `-` can name the cause.
        _lead_nowhere(0)
    if sys.stdout is None:
        _lead_nowhere(1)
        sys.stdout = io.TextIOWrapper(io.FileIO(1, "w", closefd=False), "utf-8")


def _lead_nowhere(number: int) -> None:
    if (nowhere := os.open(os.devnull, os.O_RDWR)) != number:
        os.dup2(nowhere, number)
        os.close(nowhere)
    os.set_inheritable(number, True)


def tune_memory() -> None:
    """Words make many objects and few cycles, and a sweep visits them all."""
    gc.set_threshold(50_000)
    bytes(30 * 2**20)  # glibc returns big blocks, and faults them in again, until it has freed a bigger one.


def tidy_up_when_stopped() -> None:
    """Let `tidying_up` answer SIGTERM, and a terminal that closes."""
    _stopping_signals[:] = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def tidying_up() -> Iterator[None]:
    """Within this block, those signals unwind the stack as Ctrl-C does.

    Elsewhere they end the process at once, since a handler would have to wait for any long call into C.
    """
    signals = _stopping_signals if threading.current_thread() is threading.main_thread() else []
    unanswered = [each for each in signals if signal.getsignal(each) == signal.SIG_DFL]  # nohup ignores one.
    try:
        for each in unanswered:
            signal.signal(each, _stop)
        yield
    finally:
        for each in unanswered:
            if signal.getsignal(each) is _stop:
                signal.signal(each, signal.SIG_DFL)


def _stop(number: int, _: object) -> NoReturn:
    if os.getpid() != _first_process:  # A fork inherits the handler, and has nothing of its own to tidy.
        os._exit(128 + number)
    signal.signal(number, signal.SIG_IGN)  # `timeout` sends it twice.
    deadline = threading.Timer(SECONDS_TO_TIDY_UP, os._exit, [128 + number])
    deadline.daemon = True
    deadline.start()
    raise SystemExit(128 + number)
