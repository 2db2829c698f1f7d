"""Tables in memory. All the frames of a run number their vertices alike, so joins need no keys."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
import pyarrow as pa

from graphmill.expressions.grouping import Groups
from graphmill.parallel import Array, kernel
from graphmill.storage.adjacency import Adjacency, sort_edges, stack
from graphmill.storage.building import take_values
from graphmill.storage.keys import KeyIndex, union
from graphmill.storage.segment import Segment
from graphmill.storage.sorting import gather
from graphmill.tables.columns import read_field, read_positions
from graphmill.tables.layout import Column, Layout
from graphmill.tables.segments import merge_segments
from graphmill.tables.snapshot import Snapshot

Reader = Callable[[], pa.Array]


@dataclass(frozen=True, eq=False)
class Links:
    """Edges as sorted lists. `origin` is a segment that has just these edges, in this order."""

    outgoing: Adjacency
    known_incoming: Callable[[], Adjacency] | None = None
    origin: Segment | None = None

    @cached_property
    def incoming(self) -> Adjacency:
        return (self.known_incoming or self.outgoing.transposed)()

    @cached_property
    def rows_in(self) -> Array:
        """The rows in the order of the in-lists."""
        return self.outgoing.transposed_places()

    @cached_property
    def sources(self) -> Array:
        return self.outgoing.owners()

    def in_degrees(self) -> Array:
        if self.known_incoming is None:
            return Groups(self.outgoing.neighbors, self.outgoing.vertex_count).sizes
        return self.incoming.degrees()

    def ends(self) -> Array:
        """A mask of the vertices that have an edge."""
        used: Array = (self.outgoing.degrees() > 0) | (self.in_degrees() > 0)
        return used


class Frame:
    """Vertex rows in id order, edge rows in the order of `links.outgoing`, or plain rows.

    An id is a uint32 position in `keys`, and an integer may be narrower than `int64`. A column is
    made when it is first read.
    """

    def __init__(
        self,
        layout: Layout,
        keys: KeyIndex,
        rows: Array | Links | int,
        readers: Mapping[str, Reader],
    ) -> None:
        """`rows` is the vertices' positions, the edges, or the number of plain rows."""
        self.layout, self.keys, self.rows = layout, keys, rows
        self._readers = {column.name: cache(readers[column.name]) for column in layout.columns}
        self._rows_at: dict[tuple[str, Frame], Array] = {}

    @classmethod
    def of(cls, layout: Layout, keys: KeyIndex, fields: Mapping[str, pa.Array]) -> "Frame":
        """From rows in any order. The last row of a vertex wins."""
        readers = {name: partial(fields.__getitem__, name) for name in fields}
        if layout.shape == "rows":
            return cls(layout, keys, max(map(len, fields.values()), default=0), readers)
        return cls.sorting(layout, keys, readers)

    @classmethod
    def sorting(cls, layout: Layout, keys: KeyIndex, readers: Mapping[str, Reader]) -> "Frame":
        """As `of`, for vertices or edges whose columns are not read yet."""
        ends = [
            readers[name]().to_numpy().astype(np.uint32, copy=False) for name in layout.id_fields
        ]
        if layout.shape == "edges":
            outgoing, order = sort_edges(ends[0], ends[1], len(keys), unique=False)
            return cls(layout, keys, Links(outgoing), taking(readers, lambda: order))
        last = np.full(len(keys), -1, np.int64)
        last[ends[0]] = np.arange(len(ends[0]))
        ids = places(last >= 0)
        return cls(layout, keys, ids, taking(readers, lambda: last[ids].astype(np.uint32)))

    @classmethod
    def empty(cls, layout: Layout, keys: KeyIndex) -> "Frame":
        fields = {name: pa.array([], type_in_frame(each)) for name, each in layout.fields.items()}
        return cls.of(layout, keys, fields)

    def __len__(self) -> int:
        rows = self.rows
        return (
            rows
            if isinstance(rows, int)
            else len(rows.outgoing if isinstance(rows, Links) else rows)
        )

    @property
    def ids(self) -> Array:
        assert isinstance(self.rows, np.ndarray)
        return self.rows

    @property
    def links(self) -> Links:
        assert isinstance(self.rows, Links)
        return self.rows

    @property
    def readers(self) -> dict[str, Reader]:
        return dict(self._readers)

    @property
    def columns(self) -> dict[Column, Reader]:
        return {column: self._readers[column.name] for column in self.layout.columns}

    def column(self, name: str) -> pa.Array:
        if name not in self.layout.id_fields:
            return self._readers[name]()
        if name == "id":
            return pa.array(self.ids)
        return pa.array(self.links.sources if name == "src" else self.links.outgoing.neighbors)

    def members(self) -> Array:
        """A mask over `keys` of the vertices that have a row."""
        mask = np.zeros(len(self.keys), np.bool_)
        mask[self.ids] = True
        return mask

    def rows_of(self, positions: Array) -> Array:
        """The row of each of these vertices, all of which have one."""
        return positions if len(self) == len(self.keys) else gather(self._ranks, positions)

    def rows_at(self, end: str, vertices: "Frame") -> Array:
        """For each edge, the row among `vertices` of its `src` or `dst`."""
        if (end, vertices) not in self._rows_at:
            self._rows_at[end, vertices] = vertices.rows_of(self.column(end).to_numpy())
        return self._rows_at[end, vertices]

    def filtered(self, keep: Array) -> "Frame":
        if keep.all():
            return self
        is_edges = isinstance(self.rows, Links)
        rows = Links(self.links.outgoing.filtered(keep)) if is_edges else self.ids[keep]
        return Frame(self.layout, self.keys, rows, taking(self._readers, partial(places, keep)))

    def filtered_by_ends(self, keep: Callable[[Adjacency], Array]) -> "Frame":
        """For a test that judges in-lists as it does out-lists, which saves sorting them anew."""
        links, kept = self.links, self.filtered(keep(self.links.outgoing))
        if kept is self or links.known_incoming is None:
            return kept
        both = Links(kept.links.outgoing, lambda: links.incoming.filtered(keep(links.incoming)))
        return Frame(self.layout, self.keys, both, kept.readers)

    def with_columns(self, columns: Mapping[Column, Reader]) -> "Frame":
        """The same rows with other columns."""
        layout = self.layout.copy(update={"columns": tuple(columns)})
        readers = {column.name: read for column, read in columns.items()}
        return Frame(layout, self.keys, self.rows, readers)

    @cached_property
    def _ranks(self) -> Array:
        return ranks(self.members())


def places(mask: Array) -> Array:
    """`np.flatnonzero` as uint32, in a fraction of its time on a mixed mask."""
    return _places(mask, np.count_nonzero(mask))


def ranks(mask: Array) -> Array:
    """For each place, how many before it are in the mask."""
    before: Array = np.cumsum(mask, dtype=np.uint32) - mask
    return before


def taking(readers: Mapping[str, Reader], rows: Callable[[], Array]) -> dict[str, Reader]:
    """Readers of some rows, which are worked out only if a column is read."""
    chosen = cache(rows)

    def take(read: Reader) -> pa.Array:
        return take_values(read(), chosen())

    return {name: partial(take, read) for name, read in readers.items()}


def type_in_frame(column: Column) -> pa.DataType:
    return pa.uint32() if column.type == "id" else column.arrow_type


def read_frames(tables: Mapping[str, Snapshot]) -> dict[str, Frame]:
    """The live rows of each table, over the vertices of them all."""
    segments = {name: _one_segment(table) for name, table in tables.items()}
    held = {name: segment for name, segment in segments.items() if segment is not None}
    keys, moves = union([segment.keys for segment in held.values()])
    frames = {
        name: frame_over(segment, tables[name].layout, keys, move)
        for (name, segment), move in zip(held.items(), moves)
    }
    return {
        name: frames[name] if name in frames else Frame.empty(table.layout, keys)
        for name, table in tables.items()
    }


def frame_over(segment: Segment, layout: Layout, keys: KeyIndex, moves: Array) -> Frame:
    """`moves` has the position in `keys` of each of the segment's vertices."""

    def read(column: Column) -> pa.Array:
        if column.type == "id":
            return pa.array(gather(moves, read_positions(segment, column.name)))
        values = segment.columns.get(column.name)
        if column.type == "int64" and values is not None and pa.types.is_integer(values.type):
            return values
        return read_field(segment, column)

    rows: Array | Links | int = moves if layout.shape == "vertices" else len(segment)
    if (edges := segment.edges) is not None:
        incoming = partial(stack, [(edges.incoming, moves)], len(keys))
        only_ends = all(column.type != "id" for column in layout.columns)
        origin = segment if only_ends else None
        rows = Links(stack([(edges.outgoing, moves)], len(keys)), incoming, origin)
    return Frame(layout, keys, rows, {each.name: partial(read, each) for each in layout.columns})


@kernel("b1[], i8")
def _places(mask: Array, count: int) -> Array:
    found, size = np.empty(count + 1, np.uint32), np.uint64(0)
    for place in range(len(mask)):
        found[size] = place
        size += np.uint64(mask[place])
    return found[:count]


def _one_segment(table: Snapshot) -> Segment | None:
    if not table.row_count:
        return None
    filled = [segment for segment in table.segments if len(segment)]
    if len(filled) == 1 and table.row_count == table.size:
        return filled[0]
    unindexed = tuple(column.copy(update={"indexed": False}) for column in table.layout.columns)
    layout = table.layout.copy(update={"columns": unindexed})
    return merge_segments(Snapshot(table.name, layout, table.version, table.segments), False)
