"""The default marks: a line's one or two best phrases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from crowdtext.emphasis.marks.units import Unit, with_needs


@dataclass(frozen=True)
class PhraseRule:
    """A phrase gains what its units score above a cut, and loses what they score below it.

    Scores count as shares of the line's highest, so that the rule also suits a user's own model.
    It brings what its units need. Negations cost nothing, and count towards neither `longest` nor `most`.
    `python -m tools.marks` chooses the defaults on annotators' spans.

    Args:
        cut: The share at which a unit neither adds to a phrase nor takes from it.
        longest: The most units in a phrase.
        second: The share that the best unit of a second phrase must reach.
        most: The greatest share of a line's units that is marked, unless that is less than one.
        open_ended: Whether a phrase of several units may end on one that leads on, as "Less is" does.
    """

    cut: float = 0.9
    longest: int = 4
    second: float = 0.6
    most: float = 0.67
    open_ended: bool = False

    def choose(self, units: Sequence[Unit]) -> list[int]:
        """Places in `units`, in order. Earlier and shorter phrases win ties."""
        if not units:
            return []
        top = max(unit.score for unit in units)
        room = max(1, min(int(self.most * len(units)), len(units) - 1))

        gains = [unit.score - self.cut * top for unit in units]
        gains = [max(gain, 0) if unit.is_negation else gain for gain, unit in zip(gains, units, strict=True)]

        def gain(marks: set[int]) -> float:
            return sum(gains[at] for at in sorted(marks))

        def fits(marks: set[int]) -> bool:
            sizes = _sizes(marks, units)
            leaves_a_word = len(marks) < len(units) or len(units) == 1
            return leaves_a_word and len(sizes) <= 2 and sum(sizes) <= room and max(sizes) <= self.longest

        choices = list(filter(fits, self._phrases(units, room)))
        if not choices:
            return _first_negation(units)
        first = max(choices, key=gain)
        seconds = [
            marks - first
            for marks in choices
            if any(units[at].score >= self.second * top for at in marks - first)
            and len(_sizes(first | marks, units)) > len(_sizes(first, units))
            and fits(first | marks)
        ]
        return sorted(first.union(max(seconds, key=gain, default=())))

    def _phrases(self, units: Sequence[Unit], room: int) -> Iterator[set[int]]:
        for start in range(len(units)):
            for last in range(start, min(start + min(self.longest, room), len(units))):
                if last > start and not units[last].follows:
                    break
                if any(len(needed) > 2 * self.longest + 2 for needed in units[last].needs):
                    break  # It can't fit, and would make a long clause take quadratic time.
                is_alone = last == start and not units[last].needs
                if self.open_ended or is_alone or not units[last].leads_on:
                    yield with_needs(range(start, last + 1), units)


def _sizes(marks: set[int], units: Sequence[Unit]) -> list[int]:
    """Of each phrase, without its negations."""
    sizes: list[int] = []
    for at in sorted(marks):
        if at - 1 not in marks or not units[at].follows:
            sizes.append(0)
        sizes[-1] += not units[at].is_negation
    return sizes


def _first_negation(units: Sequence[Unit]) -> list[int]:
    """For a line with no room for what it denies: "**No** parking"."""
    places = [at for at, unit in enumerate(units) if unit.is_negation][: len(units) - 1]
    return list(takewhile(lambda at: at == places[0] or (at - 1 in places and units[at].follows), places))
