"""Reads by id. These are the service's hottest calls, so each is a plain function of a snapshot."""

from bisect import bisect_right
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.datatypes import INT64_MAX
from graphmill.errors import Invalid, NotFound, quoted
from graphmill.parallel import Array
from graphmill.query.edges import blocks_by_degree, edges_at, names_vertices, read_sort_key
from graphmill.query.ids import full_id, id_array, labels_of
from graphmill.query.limits import MAX_ROWS, Deadline, OverLimit
from graphmill.query.ordering import SortKey, first_in_order
from graphmill.query.output import FAR, Row, blank_row, json_rows, json_values
from graphmill.query.splicing import json_items
from graphmill.storage.segment import Segment
from graphmill.tables.columns import read_field
from graphmill.tables.layout import Column
from graphmill.tables.snapshot import Snapshot

MAX_LOOKUP_EDGES = 1_000_000


class _RowReader:
    """Reads a table's rows one at a time, with no Arrow compute on the usual types."""

    def __init__(self, table: Snapshot) -> None:
        self._labels, self._blank = labels_of(table), blank_row(table)
        self._newest_first = [
            (
                segment.keys.position_of,
                hidden.data,
                [(column.name, _cell_reader(segment, column)) for column in table.layout.columns],
            )
            for segment, hidden in zip(table.segments, table.hidden)
        ][::-1]

    def row(self, key: str) -> Row | None:
        id = key if "#" in key else full_id(key, self._labels)
        for position_of, hidden, cells in self._newest_first:
            position = position_of(id)
            if position < 0:
                continue
            if hidden and hidden[bisect_right(hidden, position) - 1] == position:
                break
            row = self._blank.copy()
            row["id"] = id
            for name, read in cells:
                row[name] = read(position)
            return row
        return None


_readers: "WeakKeyDictionary[Snapshot, _RowReader]" = WeakKeyDictionary()


def find_row(table: Snapshot, key: str) -> Row | None:
    """The row of an id or bare key in a vertex-shaped table."""
    reader = _readers.get(table)
    if reader is None:
        reader = _readers[table] = _RowReader(table)
    return reader.row(key)


def no_row(table: Snapshot, key: str) -> NotFound:
    return NotFound(f"'{table.name}' has no row for {quoted(key)}. An id is written label#key.")


def lookup_json(table: Snapshot, keys: list[Any]) -> bytes:
    """The whole answer to a lookup in a vertex-shaped table. The keys need no checking first."""
    ids, rows = keys, _rows_as_given(table, keys)
    if rows is None:
        ids = _full_ids(keys, labels_of(table))
        rows = table.find(id_array(ids))
    if any(column.is_nested for column in table.layout.columns):
        found = iter(json_rows(table, rows[rows >= 0]))
        return _answer(table, data=[next(found) if row >= 0 else None for row in rows.tolist()])
    return b"".join([b'{"data":[', json_items(table, rows, ids), b"],", _answer(table)[1:]])


def best_first(table: Snapshot) -> bool:
    """Whether an edge table has a score, by which a vertex's edges are given."""
    return "score" in table.fields and table.fields["score"].type in ("int64", "double")


def lookup_edges_json(table: Snapshot, keys: list[Any], limit: int, deadline: Deadline) -> bytes:
    """The whole answer to a lookup in an edge table: up to `limit` out-edges of each vertex."""
    asked = pc.dictionary_encode(id_array(_full_ids(keys, labels_of(table, "src"))))
    ids, places = asked.dictionary, asked.indices.to_numpy()
    repeats, total = np.bincount(places, minlength=len(ids)), 0
    lists: list[list[Row] | None] = []
    truncated = []
    for start, block in blocks_by_degree([(table, "src")], ids, deadline):
        rows, which = edges_at(table, block, "src")
        degrees = np.bincount(which, minlength=len(block))
        sizes = np.minimum(degrees, limit)
        if (total := total + sizes @ repeats[start : start + len(block)]) > MAX_LOOKUP_EDGES:
            raise OverLimit(
                f"The lookup would give over {MAX_LOOKUP_EDGES:,} edges. Ask for fewer ids, or "
                "set a lower limit."
            )
        if best_first(table):
            rows = _by_score(table, rows, which)
        ranks = np.arange(len(rows)) - (np.cumsum(degrees) - degrees)[which]
        found, stops = json_rows(table, rows[ranks < limit]), np.cumsum(sizes).tolist()
        spans = zip([0, *stops], stops, names_vertices(table, block).tolist())
        lists += [found[first:stop] if named else None for first, stop, named in spans]
        truncated += json_values(block.take(np.flatnonzero(degrees > limit)))
    return _answer(table, data=[lists[place] for place in places.tolist()], truncated=truncated)


def _rows_as_given(table: Snapshot, keys: list[Any]) -> Array | None:
    """The rows, if the keys are all whole ids. Only those with no row need looking at for that."""
    if len(keys) > MAX_ROWS:
        return None
    try:
        rows = table.find(pa.array(keys, pa.large_string()))
    except (TypeError, ValueError):
        return None
    absent = (keys[place] for place in np.flatnonzero(rows < 0).tolist())
    return rows if all(key and "#" in key for key in absent) else None


def _by_score(table: Snapshot, rows: Array, groups: Array) -> Array:
    def read(field: str, places: Array) -> pa.Array:
        return read_sort_key(table, field, rows[places]) if field else pa.array(groups[places])

    order = [SortKey(""), SortKey("score", descending=True), SortKey("dst")]
    found: Array = rows[first_in_order(np.arange(len(rows)), order, read, None)]
    return found


def _answer(table: Snapshot, **fields: Any) -> bytes:
    seen = {"version": table.version.number, "published_at": table.version.published_at}
    return orjson.dumps(fields | seen, option=orjson.OPT_UTC_Z)


def _full_ids(keys: list[Any], labels: set[str]) -> list[str]:
    if len(keys) > MAX_ROWS:
        raise Invalid(f"The lookup has {len(keys):,} ids. Send up to {MAX_ROWS:,} at a time.")
    return [key if type(key) is str and "#" in key else full_id(key, labels) for key in keys]


def _cell_reader(segment: Segment, column: Column) -> Callable[[int], Any]:
    values = segment.columns.get(column.name)
    if values is not None and column.type == "id":
        id_at, position = segment.keys.id_at, values.to_numpy().item
        return lambda row: id_at(position(row))
    if values is not None and not (pa.types.is_temporal(values.type) or column.is_nested):
        narrowed = column.type == "int64" and pa.types.is_integer(values.type)
        if narrowed or values.type == column.arrow_type:
            read = _stored_reader(values)
            if column.unreachable:
                return lambda row: INT64_MAX if (value := read(row)) == FAR else value
            return read
    return lambda row: json_values(read_field(segment, column, np.array([row])))[0]


def _stored_reader(values: pa.Array) -> Callable[[int], Any]:
    if values.null_count or values.type in (pa.large_string(), pa.bool_()):
        return lambda row: values[row].as_py()
    item: Callable[[int], Any] = values.to_numpy().item
    return item
