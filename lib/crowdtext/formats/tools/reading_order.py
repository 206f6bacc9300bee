"""The texts of a page's regions as a person reads them: along each line, down each column."""

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from operator import attrgetter
from statistics import median, median_low
from typing import NamedTuple

import regex

from crowdtext.formats.tools.regions import Region, turn
from crowdtext.text.writing_systems import count_unspaced

LINE_LENGTH = 6  # In heights. A box as long as this holds more than a word.
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_ACROSS, _DOWN, _PART, _TOP = map(attrgetter, ("real", "imag", "part", "top"))
_LETTER = regex.compile(r"\p{L}")


class Box(NamedTuple):
    """A region on a page that is turned, or mirrored, until its text runs to the right."""

    left: float
    right: float
    top: float
    bottom: float
    lines: list[str]

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def is_phrase(self) -> bool:
        return len(" ".join(self.lines).split()) > 1 or self.width >= LINE_LENGTH * self.height


Row = list[Box]
Stretch = tuple[float, float]


def in_reading_order(regions: Iterable[Region]) -> list[str]:
    """Regions that stand side by side, such as words, make one line. Texts without a place come first."""
    lines: list[str] = []
    for _, same in groupby(sorted(regions, key=_PART), key=_PART):
        page = list(same)
        lines += [line for each in page if not each.corners for line in each.lines]
        if placed := [each for each in page if each.corners and "".join(each.lines).strip()]:
            lines += _placed_lines(placed)
    return lines


def _placed_lines(regions: list[Region]) -> list[str]:
    if len(regions) == 1:
        return regions[0].lines
    boxes = _levelled(regions)
    stack = sorted(boxes, key=_TOP)
    if all(above.bottom < below.top for above, below in pairwise(stack)):  # As on most pages.
        return [line for box in stack for line in box.lines]
    return [line for row in _by_column(_rows(boxes)) for line in _lines(row)]


def _levelled(regions: list[Region]) -> list[Box]:
    angles = [each.angle for each in regions if each.angle is not None] or [0]
    # Their median, on a circle that is cut opposite the first.
    angle = (
        angles[0] + median_low((each - angles[0] + 180) % 360 - 180 for each in angles) if any(angles) else 0
    )
    boxes = [_box(each, angle) for each in regions]
    text = "".join(line for each in regions for line in each.lines)
    if text.isascii():
        return boxes
    half = len(_LETTER.findall(text)) / 2
    if count_unspaced(text) > half and median(box.height - 2 * box.width for box in boxes) > 0:
        return [_box(each, angle + 90) for each in regions]  # Written downwards, from the right.
    if len(_RIGHT_TO_LEFT.findall(text)) > half:
        return [box._replace(left=-box.right, right=-box.left) for box in boxes]
    return boxes


def _box(region: Region, angle: float) -> Box:
    corners = [corner / turn(angle) for corner in region.corners] if angle else region.corners
    across, down = sorted(map(_ACROSS, corners)), sorted(map(_DOWN, corners))
    return Box(across[0], across[-1], down[0], down[-1], region.lines)


def _rows(boxes: Iterable[Box]) -> list[Row]:
    """From the top. Each box joins its neighbour's row, so that a row may climb or sink across the page."""
    rows: list[Row] = []
    for box in sorted(boxes):
        fits = [_abreast(row[-1], box) for row in rows]
        if fits and max(fits) > 0.25:
            rows[fits.index(max(fits))].append(box)
        else:
            rows.append([box])
    return sorted(rows, key=lambda row: row[0].top + row[0].bottom)


def _abreast(last: Box, box: Box) -> float:
    """The share of their joint height that both cover, or 0 if one is above the other."""
    shared = min(last.bottom, box.bottom) - max(last.top, box.top)
    if shared <= 0 or last.right - box.left >= min(last.width, box.width) / 2:
        return 0
    return shared / (last.height + box.height - shared)


def _by_column(rows: list[Row]) -> Iterator[Row]:
    """A row that crosses the gutter, such as a heading, ends the columns above it."""
    gaps = [
        box.left - last.right
        for row in rows
        for last, box in pairwise(row)
        if not (last.is_phrase or box.is_phrase)
    ]
    height = median(box.height for row in rows for box in row)
    least_gutter = max(2 * median_low(gaps), height / 2) if gaps else 0
    start = 0
    while start < len(rows):
        end, stretches = _parted_run(rows, start, least_gutter)
        boxes = [box for row in rows[start:end] for box in row]
        parts = [
            _rows(box for box in boxes if left <= (box.left + box.right) / 2 <= right)
            for left, right in stretches
        ]
        if columns := _as_columns(parts, height):
            yield from (row for column in columns for row in _by_column(column))
        else:
            yield from rows[start:end]
        start = end


def _parted_run(rows: list[Row], start: int, least_gutter: float) -> tuple[int, list[Stretch]]:
    """Where the rows end that leave a gutter open from `start` on, and what they cover on either side."""
    covered: list[Stretch] = []
    for end in range(start, len(rows)):
        # Boxes are drawn by hand, and may reach a little into the next column.
        own = [(box.left + (slack := 0.03 * box.width), box.right - slack) for box in rows[end]]
        joined: list[Stretch] = []
        for left, right in sorted(covered + own):
            if joined and left - joined[-1][1] <= least_gutter:
                joined[-1] = joined[-1][0], max(joined[-1][1], right)
            else:
                joined.append((left, right))
        if len(joined) == 1 < len(covered):
            return end, covered
        covered = joined
    return (len(rows), covered) if len(covered) > 1 else (start + 1, [])


def _as_columns(parts: list[list[Row]], height: float) -> list[list[Row]]:
    """In reading order. There are none in a table's cells, pieces of a line, or lines that take turns."""
    tall = [part for part in parts if len(part) > 1]
    if not tall or not all(map(_is_running_text, tall)):
        return []
    lines = sorted((_hull(row) for part in parts for row in part), key=lambda line: line.top)
    if not height or all(above.bottom <= below.top for above, below in pairwise(lines)):
        return []
    hulls = [_hull([box for row in part for box in row]) for part in parts]
    if len(tall) == 1 and any(other.left - one.right < height for one, other in pairwise(hulls)):
        return []

    def parts_above(at: int) -> int:
        return sum(other.bottom <= hulls[at].top for other in hulls)

    # What is wholly above the rest, such as a letter's date, comes first wherever it stands.
    return [parts[at] for at in sorted(range(len(parts)), key=parts_above)]


def _is_running_text(rows: list[Row]) -> bool:
    return 2 * sum(len(row) > 1 or row[0].is_phrase for row in rows) >= len(rows)


def _hull(boxes: list[Box]) -> Box:
    lefts, rights, tops, bottoms, _ = zip(*boxes, strict=True)
    return Box(min(lefts), max(rights), min(tops), max(bottoms), [])


def _lines(row: Row) -> list[str]:
    if len(row) == 1 or any(len(box.lines) > 1 or "\n" in box.lines[0] for box in row):
        return [line for box in row for line in box.lines]
    line, *rest = (box.lines[0].strip() for box in row)
    for text in rest:
        line += text if count_unspaced(line[-1] + text[0]) == 2 else f" {text}"
    return [line]
