"""Which rows of a segment are worth testing, going by its keys, adjacency and column indexes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import numpy as np

from graphmill.expressions.syntax import Call, Comparison, Node, comparisons
from graphmill.parallel import Array
from graphmill.query.ordering import SortKey
from graphmill.storage.segment import NO_ROWS, Segment
from graphmill.tables.columns import column_index
from graphmill.tables.layout import Column
from graphmill.tables.snapshot import Snapshot

# Past this many alternatives, one scan is quicker than a search for each.
_MAX_ALTERNATIVES = 1000
_TYPICAL_PAGE = 1000
_PYTHON_TYPES = {"int64": int, "string": str, "id": str, "bool": bool, "date": date}


@dataclass(frozen=True)
class Candidates:
    """Some of a segment's rows, made a slice at a time. If `exact`, all of them pass."""

    size: int
    slice: Callable[[int, int], Array]
    exact: bool = False

    @classmethod
    def of(cls, rows: Array, exact: bool = False) -> "Candidates":
        return cls(len(rows), lambda start, stop: rows[start:stop], exact)


def is_sparse(count: int, size: int) -> bool:
    """Whether sorting `count` rows beats meeting a page of them in a walk through all `size`."""
    return count * count <= _TYPICAL_PAGE * size


def in_row_order(table: Snapshot, segment: Segment, condition: Node | None) -> Candidates:
    """The fewest rows that are known to include all that meet the condition."""
    rows = None if condition is None else _narrow(table, segment, condition)
    if condition is None or rows is None:
        return Candidates(len(segment), np.arange, exact=condition is None)
    return Candidates.of(rows, exact=isinstance(condition, Call) and condition.name == "=")


def in_rank_order(
    table: Snapshot, segment: Segment, condition: Node | None, key: SortKey
) -> Candidates | None:
    """Rows in the order of one field, if that is stored, within the condition's bounds on it."""
    if key.field in table.layout.id_fields[:1] and key.descending:
        last = len(segment) - 1
        return Candidates(len(segment), lambda start, stop: last - np.arange(start, stop))
    if key.field not in table.layout.ranked_columns:
        return None
    column = table.fields[key.field]
    index = column_index(segment, column)
    terms = [] if condition is None else comparisons(condition)
    low, high = index.span(_bounds(segment, column, terms), key.descending)
    return Candidates(high - low, lambda a, b: index.ranked(low + a, low + b, key.descending))


def _narrow(table: Snapshot, segment: Segment, node: Node) -> Array | None:
    if not isinstance(node, Call):
        return None
    if node.name in ("or", "in"):
        first, *rest = node.args
        terms = node.args if node.name == "or" else [Call("=", (first, item)) for item in rest]
        return _any_of(table, segment, terms)
    bounds = comparisons(node)
    options = [_within(table, segment, name, bounds) for name in sorted({b.column for b in bounds})]
    if node.name == "and":
        nested = [t for t in node.args if isinstance(t, Call) and t.name in ("and", "or", "in")]
        options += [_narrow(table, segment, term) for term in nested]
    found = [rows for rows in options if rows is not None]
    return min(found, key=len) if found else None


def _any_of(table: Snapshot, segment: Segment, terms: Sequence[Node]) -> Array | None:
    if len(terms) > _MAX_ALTERNATIVES:
        return None
    parts, count = [NO_ROWS], 0
    for term in terms:
        rows = _narrow(table, segment, term)
        if rows is None or not is_sparse(count := count + len(rows), len(segment)):
            return None
        parts.append(rows)
    return np.unique(np.concatenate(parts))


def _within(table: Snapshot, segment: Segment, name: str, terms: list[Comparison]) -> Array | None:
    column = table.fields[name]
    bounds = _bounds(segment, column, terms)
    equal = [value for operator, value in bounds if operator == "="]
    if name in table.layout.id_fields:
        return _at_vertex(segment, name, equal[0]) if equal else None
    if not bounds or name not in table.layout.ranked_columns:
        return None
    index = column_index(segment, column)
    if equal:
        return index.equal(equal[0])
    low, high = index.span(bounds)
    return np.sort(index.ranked(low, high, False)) if is_sparse(high - low, len(segment)) else None


def _at_vertex(segment: Segment, field: str, position: int) -> Array:
    vertex = np.array([position] if position >= 0 else [], np.int64)
    if segment.edges is None:
        return vertex
    find = segment.edges.outgoing.places_of if field == "src" else segment.edges.rows_into
    return find(vertex)[0]


def _bounds(segment: Segment, column: Column, terms: list[Comparison]) -> list[tuple[str, Any]]:
    """The terms on a column that its index judges just as the expression does."""
    bounds: list[tuple[str, Any]] = []
    for term in terms:
        value = _indexed_value(column, term.value) if term.column == column.name else None
        if value is None or term.operator == "!=":
            continue
        if column.type != "id":
            bounds.append((term.operator, value))
        elif term.operator == "=":
            bounds.append(("=", segment.keys.position_of(value)))
    return bounds


def _indexed_value(column: Column, value: Any) -> Any:
    if column.type == "double":
        return float(value) if type(value) in (int, float) and value == value else None
    if column.type == "timestamp":
        return value if isinstance(value, datetime) and value.tzinfo else None
    if column.type == "int64" and type(value) is float:
        return value if abs(value) < 2**53 else None
    return value if type(value) is _PYTHON_TYPES[column.type] else None
