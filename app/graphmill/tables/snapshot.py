"""One version of a table, and the one way to read it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from graphmill.parallel import Array
from graphmill.storage.keys import KeyIndex, interleave, union
from graphmill.storage.segment import NO_ROWS, Segment
from graphmill.tables.columns import column_index, read_field, read_positions
from graphmill.tables.layout import Layout


@dataclass(frozen=True)
class Version:
    """`manifest` tells apart the ways in which one version has been laid out in segments."""

    number: int
    published_at: datetime
    manifest: int


class Snapshot:
    """A table's segments, oldest first, less the rows that newer ones hide.

    A row number counts through all the segments, hidden rows too. Within a segment, rows are in
    id order. Methods give only live rows, as NumPy arrays of row numbers.
    """

    def __init__(
        self, name: str, layout: Layout, version: Version, segments: Sequence[Segment]
    ) -> None:
        self.name, self.layout, self.version, self.segments = name, layout, version, segments
        self.fields = layout.fields
        self.starts: list[int] = np.cumsum([0, *map(len, segments)]).tolist()
        self.size = self.starts[-1]

    @cached_property
    def hidden(self) -> list[Array]:
        """For each segment, its hidden rows, sorted and counted from the segment's own start."""
        found = []
        for i, segment in enumerate(self.segments):
            parts = [segment.hidden_by(new, self.layout.unique) for new in self.segments[i + 1 :]]
            parts = [part for part in parts if len(part)] or [NO_ROWS]
            found.append(parts[0] if len(parts) == 1 else np.unique(np.concatenate(parts)))
        return found

    @cached_property
    def row_count(self) -> int:
        return self.size - sum(map(len, self.hidden))

    def live_mask(self, segment: int) -> Array | None:
        """Which of a segment's rows are live, or None if all are."""
        if not len(self.hidden[segment]):
            return None
        mask = np.ones(len(self.segments[segment]), np.bool_)
        mask[self.hidden[segment]] = False
        return mask

    def is_live(self, segment: int, rows: Array) -> Array:
        """Which of these rows, counted from the segment's own start, are not hidden."""
        hidden = self.hidden[segment]
        if not len(hidden):
            return np.ones(len(rows), np.bool_)
        live: Array = hidden.take(np.searchsorted(hidden, rows), mode="clip") != rows
        return live

    def scan(self, start: int, stop: int) -> Array:
        """The rows whose numbers are in a range."""
        found = [NO_ROWS]
        for i, first in enumerate(self.starts[:-1]):
            rows = np.arange(max(start, first), min(stop, self.starts[i + 1])) - first
            found.append(rows[self.is_live(i, rows)] + first)
        return np.concatenate(found)

    def find(self, ids: pa.Array) -> Array:
        """The row of each vertex id (`large_string`), or -1."""
        return self._vertex_rows(len(ids), lambda keys: keys.find(ids))

    def locate(self, vertices: KeyIndex) -> Array:
        """The row of each vertex of an index, or -1."""
        return self._vertex_rows(len(vertices), lambda keys: keys.locate(vertices))

    def edges_at(self, ids: pa.Array, end: Literal["src", "dst"]) -> tuple[Array, Array]:
        """The edge rows stored with one of the ids at this end, each with the id's index.

        They are grouped by id, in the order given.
        """
        found_rows, found_ids = [NO_ROWS], [NO_ROWS]
        for i, segment in enumerate(self.segments):
            assert segment.edges is not None
            positions = segment.keys.find(ids)
            known = np.flatnonzero(positions >= 0)
            find = segment.edges.outgoing.places_of if end == "src" else segment.edges.rows_into
            rows, which = find(positions[known])
            live = self.is_live(i, rows)
            found_rows.append(rows[live] + self.starts[i])
            found_ids.append(known[which[live]])
        rows, which = np.concatenate(found_rows), np.concatenate(found_ids)
        order = np.argsort(which, kind="stable")
        return rows[order], which[order]

    def matching(self, name: str, value: Any) -> Array:
        """The rows whose column equals a Python value of its type, from the column's index."""
        column, found = self.fields[name], []
        for i, segment in enumerate(self.segments):
            wanted = segment.keys.position_of(value) if column.type == "id" else value
            rows = column_index(segment, column).equal(wanted)
            if len(self.segments) == 1:
                return rows
            found.append(rows[self.is_live(i, rows)].astype(np.int64) + self.starts[i])
        return np.concatenate([NO_ROWS, *found])

    def column(self, name: str, rows: Array) -> pa.Array:
        """A field's values in these rows, with ids as text. Row -1 gives null."""
        column = self.fields[name]
        pieces = [
            (where, read_field(segment, column, local))
            for segment, where, local in self._split(rows)
        ]
        absent = np.flatnonzero(rows < 0)
        if len(absent) or not pieces:
            pieces.append((absent, pa.nulls(len(absent), column.arrow_type)))
        return pieces[0][1] if len(pieces) == 1 else interleave(pieces)

    def id_ranks(self, name: str, rows: Array) -> Array:
        """Numbers that sort and compare as an id field does in these rows, as its text does not."""
        if len(self.segments) == 1:
            return read_positions(self.segments[0], name, rows)
        ranks, parts = np.empty(len(rows), np.uint32), []
        for segment, where, local in self._split(rows):
            used, codes = np.unique(read_positions(segment, name, local), return_inverse=True)
            parts.append((where, codes, segment.keys.take(used)))
        for (where, codes, _), moves in zip(parts, union([keys for *_, keys in parts])[1]):
            ranks[where] = moves[codes]
        return ranks

    def _split(self, rows: Array) -> Iterator[tuple[Segment, Array, Array]]:
        """Each segment that has some of the rows, with their indexes and its numbers for them."""
        for segment, first, stop in zip(self.segments, self.starts, self.starts[1:]):
            where = np.flatnonzero((rows >= first) & (rows < stop))
            if len(where):
                yield segment, where, rows[where] - first

    def _vertex_rows(self, count: int, search: Callable[[KeyIndex], Array]) -> Array:
        if len(self.segments) == 1:
            return search(self.segments[0].keys)
        found = np.full(count, -1, np.int64)
        for i, segment in enumerate(self.segments):
            rows = search(segment.keys)
            live = (rows >= 0) & self.is_live(i, rows)
            found[live] = rows[live] + self.starts[i]
        return found
