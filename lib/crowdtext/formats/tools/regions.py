"""Where a text is on a page, from the shapes that Label Studio and Zooniverse store. Angles are clockwise."""

import cmath
import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

LONG_SHAPE = 1.5  # Times as long as thick. A rounder one doesn't show which way its text runs.
LARGEST = 1e12
Shape = tuple[list[complex], float | None]


class Region(NamedTuple):
    """`corners` are x + yj, with y downwards, and a text that has no place has none.

    `angle` is the direction of the text in degrees, if the shape tells it. `part` is the page, or the time in
    a recording.
    """

    lines: list[str]
    corners: list[complex]
    angle: float | None
    part: float


def studio_region(lines: list[str], value: Mapping[str, Any]) -> Region:
    """Its numbers are percentages of the image's sides, but it turns about its first corner in pixels."""
    across, down = _number(value, "original_width") or 1, _number(value, "original_height") or 1

    def point(x: object, y: object) -> complex:
        return complex(_float(x) * across, _float(y) * down)

    corner, angle = point(value.get("x"), value.get("y")), _number(value, "rotation")
    shape: Shape = [], None
    if isinstance(points := value.get("points"), list):
        shape = _polygon([point(*each) for each in points if isinstance(each, list) and len(each) == 2])
    elif "radiusX" in value:
        shape = _centred(corner, 2 * point(value["radiusX"], value.get("radiusY")), angle)
    elif "height" in value:
        size = point(value.get("width"), value["height"])
        shape = _centred(corner + size / 2 * turn(angle), size, angle)
    elif "x" in value or "y" in value:
        shape = [corner], None
    return Region(lines, *shape, _number(value, "item_index") + _number(value, "start"))


def zooniverse_region(lines: list[str], mark: Mapping[str, Any]) -> Region:
    shape: Shape = [], None
    if isinstance(points := mark.get("points"), list):
        shape = _polygon([_point(each, "x", "y") for each in points if isinstance(each, dict)])
    elif "x2" in mark:
        # An underline, under letters that are about twice as high as wide.
        start, end = _point(mark, "x1", "y1"), _point(mark, "x2", "y2")
        length = abs(end - start)
        height = 2 * length / max(len(" ".join(lines)), 4)
        shape = _centred((start + end) / 2, complex(length, height), _slope(end - start))
    elif "rx" in mark:
        shape = _centred(_point(mark, "x", "y"), 2 * _point(mark, "rx", "ry"), 0)
    elif "height" in mark:
        size = _point(mark, "width", "height")
        centre = (
            _point(mark, "x_center", "y_center") if "x_center" in mark else _point(mark, "x", "y") + size / 2
        )
        shape = _centred(centre, size, _number(mark, "angle"))
    elif mark.keys() & {"x", "y", "x1", "y1"}:
        shape = [_point(mark, "x", "y") + _point(mark, "x1", "y1")], None
    return Region(lines, *shape, _number(mark, "frame"))


def turn(angle: float) -> complex:
    return cmath.rect(1, math.radians(angle)) if angle else 1


def _centred(centre: complex, size: complex, angle: float) -> Shape:
    falling, rising = size / 2, size.conjugate() / 2
    if angle:
        falling, rising = falling * turn(angle), rising * turn(angle)
    return [centre + falling, centre - falling, centre + rising, centre - rising], angle


def _polygon(corners: list[complex]) -> Shape:
    """Its text runs along the edge across which it is thinnest."""
    edges = [end - start for start, end in pairwise([*corners, *corners[:1]]) if end != start]
    extents = {}
    for angle in map(_slope, sorted(edges, key=abs)[-8:]):
        level = [corner / turn(angle) for corner in corners]
        extents[angle] = [
            max(side) - min(side) for side in ([z.imag for z in level], [z.real for z in level])
        ]
    angles = [
        angle for angle, (thick, long) in extents.items() if long >= LONG_SHAPE * thick and abs(angle) < 45
    ]
    return corners, min(angles, key=extents.__getitem__, default=None)


def _slope(edge: complex) -> float:
    """From -90 to 90, since a line may be drawn from either end."""
    return (math.degrees(cmath.phase(edge)) + 90) % 180 - 90


def _point(mark: Mapping[str, Any], x: str, y: str) -> complex:
    try:
        if abs(point := complex(float(mark[x]), float(mark[y]))) < LARGEST:  # As usual, in half the time.
            return point
    except (KeyError, TypeError, ValueError, OverflowError):
        pass
    return complex(_number(mark, x), _number(mark, y))


def _number(shape: Mapping[str, Any], key: str) -> float:
    return _float(shape[key]) if key in shape else 0


def _float(value: Any) -> float:
    try:
        return number if abs(number := float(value)) < LARGEST else 0
    except (TypeError, ValueError, OverflowError):
        return 0
