"""A projection: the selected vertices in id order, and the selected edges between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphmill.errors import Invalid, quoted
from graphmill.parallel import Array, kernel
from graphmill.projection.selection import Direction
from graphmill.storage.adjacency import Adjacency, add_degrees, stack
from graphmill.storage.keys import KeyIndex

# Sorted lists in a segment's own numbering, and each of its vertices' position in the projection.
Side = tuple[Adjacency, Array]


@dataclass(frozen=True, eq=False)
class Piece:
    """The edges that one edge set takes from one segment, the way round that they are stored.

    `moves` never falls. A vertex that the projection leaves out has no edges here, and shares its
    move with the next vertex that stays. `incoming` is the segment's own, if every edge is taken.
    """

    label: str
    direction: Direction
    edges: Adjacency
    incoming: Adjacency | None
    moves: Array

    @cached_property
    def turned(self) -> Adjacency:
        """The edges turned round. Stored in-lists have no weights, so those take a sort."""
        if self.incoming is None or self.edges.weights is not None:
            return self.edges.transposed()
        return self.incoming

    @cached_property
    def loops(self) -> int:
        return self.edges.loop_count()

    @cached_property
    def _turned_without_loops(self) -> Adjacency:
        turned = self.turned
        return turned.filtered(turned.owners() != turned.neighbors) if self.loops else turned

    def ways(self, forward: bool) -> list[bool]:
        """For each way that edges lead out of a vertex, or into it, whether they are turned."""
        if self.direction == "undirected":
            return [False, True]
        return [forward != (self.direction == "natural")]

    def lists(self, turned: bool) -> Adjacency:
        return self.turned if turned else self.edges

    def arcs(self, forward: bool) -> list[Adjacency]:
        """The lists of each of the `ways`, in which an undirected loop is one arc."""
        if self.direction == "undirected":
            return [self.edges, self._turned_without_loops]
        return [self.lists(turned) for turned in self.ways(forward)]

    def local(self, positions: Array) -> Array:
        """The segment's number for each vertex of the projection, or -1."""
        found = np.searchsorted(self.moves, positions.astype(np.uint32), "right") - 1
        return np.where(self.moves[found] == positions, found, -1)


@dataclass(frozen=True, eq=False)
class Projection:
    """Each view is made when first asked for; of one whole segment, it is the stored arrays.

    The lists of a view are sorted within each piece, but not across pieces.
    """

    keys: KeyIndex
    pieces: Sequence[Piece]
    weighted: bool = False
    whole_weights: bool = True
    filtered_edges: int = 0

    @property
    def vertex_count(self) -> int:
        return len(self.keys)

    @property
    def edge_count(self) -> int:
        """An undirected edge counts once."""
        return sum(len(piece.edges) for piece in self.pieces)

    @cached_property
    def outgoing(self) -> Adjacency:
        return self._joined(self.sides(forward=True))

    @cached_property
    def incoming(self) -> Adjacency:
        if all(piece.direction == "undirected" for piece in self.pieces):
            return self.outgoing
        return self._joined(self.sides(forward=False))

    @cached_property
    def degrees(self) -> Array:
        """How many edges each vertex has, whatever their direction. A loop counts twice."""
        degrees = np.zeros(self.vertex_count, np.int64)
        for piece in self.pieces:
            add_degrees(piece.edges, piece.moves, degrees)
            if piece.incoming is None:
                _count_ends(piece.edges.neighbors, piece.moves, degrees)
            else:
                add_degrees(piece.incoming, piece.moves, degrees)
        return degrees

    def sides(self, forward: bool) -> list[Side]:
        """The parts of `outgoing` or of `incoming`, for those who need not have them joined."""
        return [(lists, piece.moves) for piece in self.pieces for lists in piece.arcs(forward)]

    def links(self) -> list[Side]:
        """Every edge from both of its ends, whatever its direction."""
        return [(side, each.moves) for each in self.pieces for side in (each.edges, each.turned)]

    def position_of(self, id: str, role: str) -> int:
        """The position of a vertex that a parameter names."""
        position = self.keys.position_of(id)
        if position < 0:
            raise Invalid(
                f"The {role} {quoted(id)} is not in the graph that this job sees. Check its key, "
                "and the job's edge sets and filters."
            )
        return position

    def _joined(self, sides: Sequence[Side]) -> Adjacency:
        lists = stack(sides, self.vertex_count)
        return replace(lists, weights=np.empty(0)) if self.weighted and not sides else lists


@kernel("u4[], u4[], i8[]!")
def _count_ends(neighbors: Array, moves: Array, degrees: Array) -> None:
    counts = np.zeros(len(moves), np.uint32)
    for neighbor in neighbors:
        counts[neighbor] += 1
    for vertex, count in enumerate(counts):
        if count:
            degrees[moves[vertex]] += count
