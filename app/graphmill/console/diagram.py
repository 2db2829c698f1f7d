"""Lays a graph's schema out: its labels on an ellipse, and its edge tables as arrows between."""

import cmath
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from graphmill.graphs.tables import Table

RADIUS = 40
_LOOP_REACH, _LOOP_STEP, _BEND = 130, 56, 84


@dataclass(frozen=True)
class Node:
    table: Table
    at: complex


@dataclass(frozen=True)
class Arrow:
    table: Table
    path: str
    label_at: complex


@dataclass(frozen=True)
class Diagram:
    """Points are complex numbers. `box` is the left, top, width and height that hold them."""

    nodes: list[Node]
    arrows: list[Arrow]
    box: tuple[int, int, int, int]
    radius: int = RADIUS


def draw_schema(vertices: Sequence[Table], edges: Sequence[Table]) -> Diagram:
    count = len(vertices)
    reach = 0 if count == 1 else max(80, 28 * count)
    turns = (-cmath.exp(2j * math.pi * at / count) for at in range(count))
    places = {
        table.name: complex(2 * reach * turn.real, reach * turn.imag)
        for table, turn in zip(vertices, turns)
    }
    pairs: dict[frozenset[str | None], list[Table]] = defaultdict(list)
    for table in edges:
        pairs[frozenset((table.source, table.target))].append(table)
    arrows = [
        _arrow(table, places[table.source or ""], places[table.target or ""], at, len(tables))
        for tables in pairs.values()
        for at, table in enumerate(tables)
    ]
    margins = [(point, 80 + 52j) for point in places.values()]
    margins += [(arrow.label_at, 80 + 30j) for arrow in arrows]
    corners = [point + side * margin for point, margin in margins for side in (-1, 1)] or [0j]
    xs, ys = [round(corner.real) for corner in corners], [round(corner.imag) for corner in corners]
    box = min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)
    return Diagram([Node(table, places[table.name]) for table in vertices], arrows, box)


def _arrow(table: Table, start: complex, end: complex, place: int, among: int) -> Arrow:
    """The arrows between one pair of labels bend by different amounts, to keep apart."""
    if start == end:
        out = (-1j if start.imag < 1 else 1j) * (_LOOP_REACH + _LOOP_STEP * place)
        spread = cmath.exp(1j * (0.55 + 0.06 * place))
        first, second = start + out / spread, start + out * spread
    else:
        # The side does not depend on the direction, or two opposite arrows would coincide.
        along = end - start if (start.real, start.imag) < (end.real, end.imag) else start - end
        bend = 1j * along / abs(along) * _BEND * (place - (among - 1) / 2)
        first, second = (2 * start + end) / 3 + bend, (start + 2 * end) / 3 + bend
    start, end = _on_rim(start, first), _on_rim(end, second)
    points = [f"{point.real:.1f} {point.imag:.1f}" for point in (start, first, second, end)]
    middle = (start + 3 * first + 3 * second + end) / 8
    return Arrow(table, f"M{points[0]} C{' '.join(points[1:])}", middle)


def _on_rim(centre: complex, towards: complex) -> complex:
    return centre + (towards - centre) / abs(towards - centre) * (RADIUS + 3)
