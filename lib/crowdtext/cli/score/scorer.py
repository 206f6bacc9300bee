"""Counting a prediction's errors as jiwer does or, against NIST's references, as sclite does."""

import logging
import math
import re
from collections.abc import Mapping, Sequence

from crowdtext.cli.score.sides import Answers
from crowdtext.evaluation.comparison import Task
from crowdtext.evaluation.normalisers import Normaliser
from crowdtext.evaluation.sclite import OptionalWord, Reading, align, share_out
from crowdtext.evaluation.word_errors import ErrorCounts, Errors, errors_between
from crowdtext.formats.transcripts.research.alternations import NO_WORD, Alternations, parse_alternations
from crowdtext.formats.transcripts.transcript import Cue, Transcript

_OPTIONAL = re.compile(r"(?<!\S)\(([^\s()]+)\)(?!\S)")
_IGNORED = "ignore_time_segment_in_scoring"

logger = logging.getLogger(__name__)


class Scorer:
    """Scores all `systems` alike, so by their words' times only if all of them have those."""

    def __init__(
        self,
        truths: Mapping[str, Transcript],
        systems: Mapping[str, Answers],
        normaliser: Normaliser,
        *,
        characters: bool,
        sclite: bool,
    ) -> None:
        self.truths, self.normaliser, self.characters = truths, normaliser, characters
        self.split = normaliser.characters if characters else normaliser.words
        self.by_time = any(map(_is_stm, truths.values())) and _are_all_timed(systems)
        self.readings: dict[str, list[Reading]] = {}
        if sclite or any(truth.segments for truth in truths.values()):
            for task, truth in truths.items():
                self.readings[task] = [self._reading(each.text) for each in truth.segments or [truth]]
        parts = (part for own in self.readings.values() for reading in own for part in reading)
        # sclite itself needs times for STM, and plain words are quicker to align as jiwer does.
        self.as_sclite = sclite or self.by_time or not all(isinstance(part, str) for part in parts)
        self.true = {} if self.as_sclite else {task: self.split(each.text) for task, each in truths.items()}

    def errors(self, answers: Answers) -> list[Task]:
        nothing = [Transcript("", "")]
        return [
            Task([self._errors(task, each) for each in answers.get(task, nothing)], task not in answers)
            for task in self.truths
        ]

    def _errors(self, task: str, answer: Transcript) -> Errors:
        if not self.as_sclite:
            return errors_between(self.true[task], self.split(answer.text))
        readings, truth = self.readings[task], self.truths[task]
        if self.by_time and _is_stm(truth):
            middles = [(cue.start + cue.end) / 2 for cue in answer.times]
            shares = share_out(middles, [segment.end for segment in truth.segments])
            texts = [" ".join(cue.text for cue in answer.times[share]) for share in shares]
        else:
            readings, texts = [[part for reading in readings for part in reading]], [answer.text]
        found = _joined(list(map(align, readings, map(self.normaliser.words, texts))))
        if self.characters:  # The alignment of the words chooses among the alternatives.
            return errors_between(*(self.normaliser.join(list(each)) for each in (found.truth, found.text)))
        return found

    def _reading(self, text: str) -> Reading:
        return [None] if _IGNORED in text.lower() else self._words(parse_alternations(text))

    def _words(self, sequence: Alternations) -> Reading:
        reading: Reading = []
        for part in sequence:
            if isinstance(part, list):
                reading.append([self._words(each) for each in part])
                continue
            for at, piece in enumerate(_OPTIONAL.split(part)):
                words = [word for word in self.normaliser.words(piece) if word != NO_WORD]
                reading += map(OptionalWord, words) if at % 2 else words
        return reading


def _is_stm(truth: Transcript) -> bool:
    return bool(truth.segments) and not math.isnan(truth.segments[0].end)


def _are_all_timed(systems: Mapping[str, Answers]) -> bool:
    for name, answers in systems.items():
        texts = (each for own in answers.values() for each in own if each.text)
        if not all(each.times and all(map(_is_timed_word, each.times)) for each in texts):
            logger.warning(
                f"{name}: lacks times for its words, so each recording is aligned whole"
                f"{', for all systems' * (len(systems) > 1)}. To score by segment, as sclite does, give CTM."
            )
            return False
    return True


def _is_timed_word(cue: Cue) -> bool:
    return not math.isnan(cue.start + cue.end) and len(cue.text.split()) < 2


def _joined(segments: Sequence[Errors]) -> Errors:
    places: list[int] = []
    truth: list[str] = []
    for each in segments:
        places += [len(truth) + place for place in each.places]
        truth += each.truth
    counts = ErrorCounts.total(each.counts for each in segments)
    return Errors(counts, places, truth, [word for each in segments for word in each.text])
