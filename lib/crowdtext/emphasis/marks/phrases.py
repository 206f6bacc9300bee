"""The default marks: a line's one or two best phrases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from crowdtext.emphasis.marks.units import Unit


@dataclass(frozen=True)
class PhraseRule:
    """A phrase gains what its units score above a cut, and loses what they score below it.

    Scores count as shares of the line's highest, so that the rule also suits a user's own model.
    `python -m tools.marks` chooses the defaults on annotators' spans.

    Args:
        cut: The share at which a unit neither adds to a phrase nor takes from it.
        longest: The most units in a phrase.
        second: The share that the best unit of a second phrase must reach.
        most: The greatest share of a line's units that is marked, unless that is less than one.
        open_ended: Whether a phrase of several units may end on one that leads on, as "Less is" does.
    """

    cut: float = 0.7
    longest: int = 4
    second: float = 0.4
    most: float = 0.67
    open_ended: bool = False

    def choose(self, units: Sequence[Unit]) -> list[int]:
        """Places in `units`, in order. Earlier and shorter phrases win ties."""
        if not units:
            return []
        top = max(unit.score for unit in units)
        room = max(1, min(int(self.most * len(units)), len(units) - 1))

        def gain(phrase: range) -> float:
            return sum(units[at].score - self.cut * top for at in phrase)

        phrases = list(self._phrases(units, room))
        first = max(phrases, key=gain)
        others = [
            phrase
            for phrase in phrases
            if len(first) + len(phrase) <= room
            and _are_apart(first, phrase, units)
            and max(units[at].score for at in phrase) >= self.second * top
        ]
        return sorted([*first, *max(others, key=gain, default=[])])

    def _phrases(self, units: Sequence[Unit], room: int) -> Iterator[range]:
        for start in range(len(units)):
            if units[start].is_negated:  # "Never **stop learning**" would stress the opposite of the line.
                continue
            for last in range(start, min(start + min(self.longest, room), len(units))):
                if last > start and not units[last].follows:
                    break
                if self.open_ended or last == start or not units[last].leads_on:
                    yield range(start, last + 1)


def _are_apart(one: range, other: range, units: Sequence[Unit]) -> bool:
    earlier, later = (one, other) if one.start < other.start else (other, one)
    return later.start > earlier.stop or (later.start == earlier.stop and not units[later.start].follows)
