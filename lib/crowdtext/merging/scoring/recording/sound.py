"""A recording as the windows that Whisper reads: mono, at 16 kHz, and of 30 seconds at most."""

import codecs
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import numpy.typing as npt
import soundfile
from scipy.signal import resample_poly

Samples = npt.NDArray[np.float32]
RATE = 16_000
WINDOW_SECONDS = 30
# A window ends in its quietest fifth of a second after this, so that a cut seldom parts a word.
LEAST_SECONDS, PAUSES_IN_A_SECOND = 20, 5


class UnreadableError(Exception):
    """The file is damaged, or in a format that libsndfile lacks."""


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """soundfile would seek after every read, which leaves a gap in an MP3's sound."""
        return False


def windows(path: Path) -> Iterator[Samples]:
    """End to end, they are the whole recording. Only one is in memory at a time."""
    try:
        with path.open("rb") as stream, _Stream(stream) as file:
            rate, waiting = file.samplerate, np.empty(0, dtype=np.float32)
            while len(second := file.read(rate, dtype="float32", always_2d=True)):
                if not np.isfinite(second).all():
                    raise UnreadableError
                waiting = np.concatenate([waiting, second.mean(axis=1)])
                if len(waiting) > WINDOW_SECONDS * rate:
                    cut = _quietest(waiting[: WINDOW_SECONDS * rate], rate)
                    yield _resampled(waiting[:cut], rate)
                    waiting = waiting[cut:]
    except (soundfile.SoundFileError, OSError) as error:
        raise UnreadableError from error
    if not len(waiting):
        raise UnreadableError
    yield _resampled(waiting, rate)


def is_readable(path: Path) -> bool:
    """To its end, and whatever its name."""
    try:
        return path.is_file() and not _is_utf16(path) and sum(map(len, windows(path))) > 0
    except (UnreadableError, OSError):
        return False


def _is_utf16(path: Path) -> bool:
    """libsndfile would take such a text for MPEG audio."""
    with path.open("rb") as file:
        return file.read(2) == codecs.BOM_UTF16_LE


def _quietest(samples: Samples, rate: int) -> int:
    start, pause = LEAST_SECONDS * rate, max(rate // PAUSES_IN_A_SECOND, 1)
    energy = np.cumsum(np.square(samples[start:], dtype=np.float64))
    return start + int((energy[pause:] - energy[:-pause]).argmin()) + pause // 2


def _resampled(samples: Samples, rate: int) -> Samples:
    return np.asarray(resample_poly(samples, RATE, rate), dtype=np.float32)
