"""A segment: an immutable, self-contained set of rows, with the deletions made before them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from graphmill.parallel import Array
from graphmill.storage.adjacency import Adjacency
from graphmill.storage.keys import KeyIndex

NO_IDS = pa.array([], pa.large_string())
NO_ROWS = np.empty(0, np.int64)


@dataclass(frozen=True)
class Edges:
    """Both adjacency orders, with sorted lists. A place in `outgoing` is a row number.

    `file` names a stored copy that can be linked to.
    """

    outgoing: Adjacency
    incoming: Adjacency
    file: Path | None = None

    def rows_into(self, vertices: Array) -> tuple[Array, Array]:
        """The rows of these vertices' in-edges, each with the index of its vertex."""
        places, which = self.incoming.places_of(vertices)
        sources = self.incoming.neighbors[places]
        # One search finds all of a pair's parallel edges.
        first = np.ones(len(places), np.bool_)
        first[1:] = (sources[1:] != sources[:-1]) | (which[1:] != which[:-1])
        rows, pair = self.outgoing.places_between(sources[first], vertices[which[first]])
        return rows, which[first][pair]


@dataclass(frozen=True)
class Tombstones:
    """Ids of deleted vertices, and the ends of deleted edges. They hide rows of older segments."""

    vertices: pa.Array = NO_IDS
    sources: pa.Array = NO_IDS
    targets: pa.Array = NO_IDS

    def __len__(self) -> int:
        return len(self.vertices) + len(self.sources)


@dataclass(frozen=True, eq=False)
class Segment:
    """Vertex rows in the order of `keys`, edge rows in that of `edges.outgoing`, or `plain_rows`.

    A column may be stored narrower than its declared type. An id column holds positions in
    `keys`. `orders` has the sort permutation of each indexed column. `annex` has arrays of any
    length that belong to a result as a whole, and are kept and restored with it.
    """

    keys: KeyIndex
    columns: Mapping[str, pa.Array]
    edges: Edges | None = None
    orders: Mapping[str, Array] = field(default_factory=dict)
    deleted: Tombstones = Tombstones()
    annex: Mapping[str, pa.Array] = field(default_factory=dict)
    plain_rows: int | None = None
    _hidden: "WeakKeyDictionary[Segment, Array]" = field(
        default_factory=WeakKeyDictionary, init=False
    )

    def __len__(self) -> int:
        if self.edges is not None:
            return len(self.edges.outgoing)
        return len(self.keys) if self.plain_rows is None else self.plain_rows

    def hidden_by(self, newer: "Segment", unique: bool) -> Array:
        """The rows that a newer segment deletes or replaces. The cost follows the newer's size."""
        rows = self._hidden.get(newer)
        if rows is None:
            rows = self._hidden[newer] = np.unique(np.concatenate(self._overlap(newer, unique)))
        return rows

    def _overlap(self, newer: "Segment", unique: bool) -> list[Array]:
        deleted = _found(self.keys.find(newer.deleted.vertices))
        if self.edges is None:
            return [deleted, _found(self.keys.locate(newer.keys))]
        outgoing = self.edges.outgoing
        pairs = [(self.keys.find(newer.deleted.sources), self.keys.find(newer.deleted.targets))]
        if unique and newer.edges is not None:
            positions, theirs = self.keys.locate(newer.keys), newer.edges.outgoing
            pairs.append((positions[theirs.owners()], positions[theirs.neighbors]))
        rows = [outgoing.places_of(deleted)[0], self.edges.rows_into(deleted)[0]]
        for sources, targets in pairs:
            known = (sources >= 0) & (targets >= 0)
            rows.append(outgoing.places_between(sources[known], targets[known])[0])
        return rows


def _found(positions: Array) -> Array:
    found: Array = positions[positions >= 0]
    return found
