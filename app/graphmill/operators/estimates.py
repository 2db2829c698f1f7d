"""The memory that a transform takes at its peak, from its tables' counts alone.

Every table that a step makes is held to the end, and a step's working space only while it runs.
Filters cannot be foreseen, so they are taken to keep every row.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graphmill.algorithms.catalogue import find_algorithm
from graphmill.algorithms.declaration import SPARK, Size
from graphmill.algorithms.tasks import Estimate
from graphmill.operators.catalogue import RunAlgorithm
from graphmill.operators.pregel import Pregel
from graphmill.operators.steps import Made, Step
from graphmill.storage.keys import LabelKeys
from graphmill.tables.labels import edge_tables_of
from graphmill.tables.layout import Column
from graphmill.tables.snapshot import Snapshot

_FIXED_BYTES = 6 << 20
_WORD = 8
# For each row: to hold an edge in both orders, to sort, and to make one segment of several.
_LISTED, _SORTING, _MERGING = 8, 24, 40
_PER_MESSAGE = 14


@dataclass(frozen=True)
class _Cost:
    """Working bytes for each `edge` and `vertex`, and those of new `lists` for each edge.

    A step that `moves` rows copies their columns, where others share the stored ones.
    """

    edge: int
    vertex: int
    lists: int = 0
    moves: bool = False
    both_ways: bool = False


_COSTS = {
    **dict.fromkeys(["subgraph", "filter_vertices", "mask"], _Cost(8, 48, _LISTED, moves=True)),
    "filter_edges": _Cost(9, 44, _LISTED, moves=True),
    "reverse_edges": _Cost(3, 24, moves=True),
    "group_edges": _Cost(16, 8, _LISTED, moves=True),
    "map_edges": _Cost(8, 8),
    **dict.fromkeys(["map_triplets", "triplets"], _Cost(10, 8, both_ways=True)),
    **dict.fromkeys(["in_degrees", "out_degrees"], _Cost(0, 10, both_ways=True)),
    **dict.fromkeys(["degrees", "from_edges", "map_vertices"], _Cost(0, 16)),
    **dict.fromkeys(["inner_join_vertices", "outer_join_vertices"], _Cost(0, 22)),
    "join_vertices": _Cost(0, 32),
    **dict.fromkeys(
        ["collect_neighbors", "collect_edges"], _Cost(6, 16, moves=True, both_ways=True)
    ),
    "pregel": _Cost(12, 68, both_ways=True),
    "algorithm": _Cost(0, 8),
}


class Tally:
    """Is given each step in turn, with the empty tables that it makes from empty ones."""

    def __init__(self, tables: Mapping[str, Snapshot]) -> None:
        self._layouts = {name: table.layout for name, table in tables.items()}
        self._rows = {name: table.row_count for name, table in tables.items()}
        self._edges = sum(t.row_count for t in tables.values() if t.layout.shape == "edges")
        segments = [segment for table in tables.values() for segment in table.segments]
        parts = sorted((part for each in segments for part in each.keys.parts.values()), key=len)
        labels = {part.label: part for part in parts}.values()
        self._vertices = sum(map(len, labels))
        self._id_width = sum(map(_id_bytes, labels)) / max(1, self._vertices)
        self._widths: dict[str, float] = {
            name: values.nbytes / len(values)
            for segment in sorted(segments, key=len)
            for name, values in segment.columns.items()
            if len(values)
        }
        self._held = self._peak = 0.0
        for table in tables.values():
            self._read(table)

    @property
    def estimate(self) -> Estimate:
        memory = _FIXED_BYTES + round(self._peak)
        return Estimate(vertices=self._vertices, edges=self._edges, memory_bytes=memory)

    def add(self, step: Step, results: Sequence[Made]) -> None:
        cost, names = _COSTS[step.op], self._edge_tables(step)
        edges = sum(self._rows[name] for name in names)
        undirected = sum(self._rows[name] for name in names if not self._layouts[name].directed)
        doubled = undirected * cost.both_ways
        if getattr(step, "direction", None) == "both":
            doubled = edges
        edges += doubled
        working = cost.edge * edges + cost.vertex * self._vertices + self._own(step, edges)
        if sorts := doubled or len(names) > 1:
            working += _SORTING * edges
        for made in results:
            layout = self._layouts[made.name] = made.frame.layout
            rows = self._rows[made.name] = edges if layout.shape == "edges" else self._vertices
            if layout.shape == "edges":
                self._held += rows * (_LISTED if sorts else cost.lists)
            for column in layout.columns:
                if column.name not in self._widths or (cost.moves and not step.view):
                    self._held += self._width(column) * (edges if column.type == "list" else rows)
            if made.indexes:
                self._held += 4 * rows * len(made.indexes)
                working += (_SORTING - _WORD) * rows
            if not made.as_stored and any(c.type in ("id", "list") for c in layout.columns):
                # Every vertex's id is spelled first, from its key.
                working += 2 * self._id_width * self._vertices
        self._peak = max(self._peak, self._held + working)

    def _read(self, table: Snapshot) -> None:
        """One segment is mapped, and costs nothing unless its vertices get other numbers."""
        layout, rows = table.layout, table.row_count
        lists = _LISTED * rows * (layout.shape == "edges")
        if rows < table.size or sum(len(segment) > 0 for segment in table.segments) > 1:
            columns = rows * sum(map(self._width, layout.columns))
            self._peak = max(self._peak, self._held + _MERGING * rows + lists + 2 * columns)
            self._held += lists + columns
        elif any(len(segment.keys) < self._vertices for segment in table.segments):
            self._held += lists / 2

    def _edge_tables(self, step: Step) -> list[str]:
        given = getattr(step, "edges", [])
        names = [given] if isinstance(given, str) else given
        return [table for name in names for table in edge_tables_of(name, self._layouts)]

    def _own(self, step: Step, edges: int) -> float:
        """Working space that depends on what the step asks for."""
        if isinstance(step, Pregel):
            sends = step.send_to_source, step.send_to_destination
            return _PER_MESSAGE * edges * sum(send is not None for send in sends)
        if not isinstance(step, RunAlgorithm) or step.engine == SPARK:
            return 0
        algorithm = find_algorithm(step.algorithm)
        parameters = algorithm.parameters.parse_obj(step.parameters)
        arcs = edges * (2 if step.direction == "undirected" else 1)
        engine = step.engine or parameters.engines(algorithm.engines)[0]
        size = Size(self._vertices, arcs, step.weight is not None, arcs - edges)
        return algorithm.memory(parameters, size, engine)

    def _width(self, column: Column) -> float:
        """New text is taken to be as long as an id."""
        name = column.name.removeprefix("src_").removeprefix("dest_")
        if column.is_nested:
            return sum(map(self._width, column.parts))
        if column.type != "id" and name in self._widths:
            return self._widths[name]
        return self._id_width if column.value_type == "string" else _WORD


def _id_bytes(keys: LabelKeys) -> int:
    """About what all of a label's ids take as text."""
    if keys.is_text:
        return int(keys.array.nbytes) + len(keys) * len(f"{keys.label}#")
    return len(keys) * (_WORD + max(len(keys.id_at(at)) for at in (0, len(keys) - 1)))
