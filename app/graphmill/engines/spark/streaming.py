"""A projection that holds its vertices, but only one segment's edges at a time.

Whether an edge passes the filters depends on that edge and its ends alone. So the projection of the
whole is the union of the projections of its segments, and each can be made again when it is needed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphmill.projection.building import project
from graphmill.projection.graph import Piece, Projection
from graphmill.projection.scope import EdgeScope, Scope
from graphmill.projection.weights import FaultyWeights
from graphmill.storage.keys import KeyIndex, union
from graphmill.tables.snapshot import Snapshot

_FIXED_BYTES = 32 << 20
# A vertex has its degree, its values in the result, and their indexes while these are sorted.
_VERTEX_BYTES = 56
# Adding a segment's keys holds the old index, the two joined, and the new one.
_KEY_COPIES = 3


@dataclass(frozen=True)
class _Part:
    """One edge set's share of one segment."""

    scope: Scope
    edge_set: EdgeScope
    tables: Mapping[str, Snapshot]
    number: int

    def project(self) -> Projection:
        table = self.tables[self.edge_set.chosen.label]
        alone = Snapshot(table.name, table.layout, table.version, [table.segments[self.number]])
        alone.hidden = [table.hidden[self.number]]
        scope = replace(self.scope, edge_sets=[self.edge_set], vertex_tables=[])
        return project(scope, {**self.tables, table.name: alone})


@dataclass(frozen=True)
class _Pieces(Sequence[Piece]):
    keys: KeyIndex
    parts: Sequence[_Part]

    def __len__(self) -> int:
        return len(self.parts)

    def __getitem__(self, place: Any) -> Any:
        own = self.parts[place].project()
        positions = np.append(self.keys.locate(own.keys), len(self.keys)).astype(np.uint32)
        return replace(own.pieces[0], moves=positions[own.pieces[0].moves])


def project_by_segment(scope: Scope, tables: Mapping[str, Snapshot]) -> Projection:
    """Each pass over its `pieces` filters them anew, and one with no weight has None."""
    keys, parts, filtered = project(replace(scope, edge_sets=[]), tables).keys, [], 0
    for edge_set in scope.edge_sets:
        for part, own in _projected(scope, edge_set, tables):
            keys, filtered = union([keys, own.keys])[0], filtered + own.filtered_edges
            parts += [part] * len(own.pieces)
    return Projection(keys, _Pieces(keys, parts), scope.weighted, scope.whole_weights, filtered)


def worker_bytes(scope: Scope, read: Sequence[Snapshot], vertices: int) -> int:
    """The memory of a run on Spark, outside Spark's own processes."""
    segments = [segment for table in read for segment in table.segments]
    labels = [keys for segment in segments for keys in segment.keys.parts.values()]
    key_bytes = sum(keys.array.nbytes for keys in labels) / max(sum(map(len, labels)), 1)
    filters = scope.vertex_filters or any(each.filter is not None for each in scope.edge_sets)
    copies = filters or any(table.row_count < table.size for table in read)
    # A pass holds the last piece while it makes the next.
    edge_bytes = 2 * (5 * bool(copies) + 8 * scope.weighted * (1 + bool(copies)))
    per_vertex = _VERTEX_BYTES + _KEY_COPIES * key_bytes
    largest = max(map(len, segments), default=0)
    return int(_FIXED_BYTES + per_vertex * vertices + edge_bytes * largest)


def _projected(
    scope: Scope, edge_set: EdgeScope, tables: Mapping[str, Snapshot]
) -> Iterator[tuple[_Part, Projection]]:
    """Bad weights are refused at the end, so that their count is that of the whole edge set."""
    faults = []
    for number in range(len(tables[edge_set.chosen.label].segments)):
        part = _Part(scope, edge_set, tables, number)
        try:
            yield part, part.project()
        except FaultyWeights as fault:
            faults.append(fault.with_traceback(None))
    if faults:
        raise FaultyWeights.together(faults)
