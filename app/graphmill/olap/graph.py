"""The graph that vertex programs work on, and the two ways to run one over its vertices."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba import types

from graphmill.olap.atomics import cas
from graphmill.olap.containers import ParallelBitset, ParallelVector
from graphmill.olap.programs import Progress, Reducer, VertexProgram, function, plus
from graphmill.olap.structs import Struct, method
from graphmill.parallel import Array, even_spans, weighted_spans
from graphmill.storage.adjacency import Adjacency

_EVERY_VERTEX = np.empty(0, np.uint64)
# A chunk has at least this many steps where they are known, and else this many vertices.
_CHUNK_STEPS = 200_000
_CHUNK_VERTICES = 64
_MAX_CHUNKS = 128
_yield_core = types.ExternalFunction("sched_yield", types.int32())


class Graph(
    Struct,
    out_offsets="i8[]",
    out_neighbors="u4[]",
    out_values="f8[]",
    in_offsets="i8[]",
    in_neighbors="u4[]",
    in_values="f8[]",
    weighted="b1",
    locks="u1[]!",
):
    """Vertices are the numbers from 0. Without `incoming`, the in-edges are the out-edges."""

    def __init__(self, outgoing: Adjacency, incoming: Adjacency | None = None) -> None:
        out = _fields(outgoing)
        into = out if incoming is None or incoming is outgoing else _fields(incoming)
        self.out_offsets, self.out_neighbors, self.out_values = out
        self.in_offsets, self.in_neighbors, self.in_values = into
        self.weighted = outgoing.weights is not None
        self.locks = np.zeros(outgoing.vertex_count, np.uint8)
        self._cuts: dict[int, list[tuple[int, int]]] = {}

    @method
    def num_vertices(self) -> int:
        return len(self.locks)

    @method
    def num_edges(self) -> int:
        """In a symmetric graph, each way of an edge counts."""
        return len(self.out_neighbors)

    @method
    def out_degree(self, vertex: int) -> int:
        return len(self.out_edges(vertex))

    @method
    def in_degree(self, vertex: int) -> int:
        return len(self.in_edges(vertex))

    @method
    def out_edges(self, vertex: int) -> Array:
        """The far end of each out-edge."""
        start, stop = _bounds(self.out_offsets, vertex)
        return self.out_neighbors[start:stop]

    @method
    def in_edges(self, vertex: int) -> Array:
        """The far end of each in-edge."""
        start, stop = _bounds(self.in_offsets, vertex)
        return self.in_neighbors[start:stop]

    @method
    def out_weights(self, vertex: int) -> Array:
        """The weight of each of `out_edges`; ones in a graph that has none."""
        return _weights(self.out_offsets, self.out_values, vertex)

    @method
    def in_weights(self, vertex: int) -> Array:
        """The weight of each of `in_edges`; ones in a graph that has none."""
        return _weights(self.in_offsets, self.in_values, vertex)

    @method
    def acquire_vertex_lock(self, vertex: int) -> None:
        """Wait until no one holds the vertex's lock, and take it. It is not re-entrant."""
        _take_lock(self.locks, vertex)

    @method
    def release_vertex_lock(self, vertex: int) -> None:
        if not cas(self.locks, vertex, 1, 0):
            raise RuntimeError("the vertex's lock was not held")

    @contextmanager
    def guard_vertex_lock(self, vertex: int) -> Iterator[None]:
        """Hold the lock for a `with` block. For Python only: numba compiles no such block."""
        self.acquire_vertex_lock(vertex)
        try:
            yield
        finally:
            self.release_vertex_lock(vertex)

    def transpose(self) -> None:
        """Turn every edge round, at no cost."""
        self.out_offsets, self.in_offsets = self.in_offsets, self.out_offsets
        self.out_neighbors, self.in_neighbors = self.in_neighbors, self.out_neighbors
        self.out_values, self.in_values = self.in_values, self.out_values

    def alloc_vertex_array(self, dtype: Any = np.float64, value: Any = 0) -> Array:
        """A NumPy array with this value for each vertex."""
        return np.full(self.num_vertices(), value, dtype)

    def alloc_vertex_subset(self) -> ParallelBitset:
        return ParallelBitset(self.num_vertices())

    def alloc_vertex_list(self) -> ParallelVector:
        """An empty vector with room for each vertex once."""
        return ParallelVector(self.num_vertices())

    def process_vertex_in_range(
        self,
        work: VertexProgram,
        lower: int,
        upper: int,
        *arguments: Any,
        zero: Any = None,
        reduce: Reducer = plus,
        steps: int | None = None,
        progress: Progress | None = None,
    ) -> Any:
        """Call `work(graph, i, *arguments)` for `lower <= i < upper`, and reduce what it returns.

        `steps` is about how many edges the calls visit in all, so that little work stays on one
        thread and much is shared even among few calls. `progress` is told the share that is done.
        """
        size = max(0, upper - lower)
        chunks = _chunk_count(size, steps)
        if (lower, upper) == (0, self.num_vertices()):
            spans = self._spans(chunks)
        else:
            spans = [(lower + start, lower + stop) for start, stop in even_spans(size, chunks)]
        return self._run(work, spans, _EVERY_VERTEX, arguments, zero, reduce, progress)

    def process_vertex_active(
        self,
        work: VertexProgram,
        active: ParallelBitset,
        *arguments: Any,
        zero: Any = None,
        reduce: Reducer = plus,
        steps: int | None = None,
    ) -> Any:
        """The same, for the vertices that are in `active` when it is called."""
        if active.size() != self.num_vertices():
            raise ValueError(
                f"The bitset is for {active.size():,} vertices, and the graph has "
                f"{self.num_vertices():,}. Make it with alloc_vertex_subset()."
            )
        spans = self._spans(_chunk_count(active.count(), steps))
        return self._run(work, spans, active.words.copy(), arguments, zero, reduce, None)

    def _run(
        self,
        work: VertexProgram,
        spans: list[tuple[int, int]],
        members: Array,
        arguments: tuple[Any, ...],
        zero: Any,
        reduce: Reducer,
        progress: Progress | None,
    ) -> Any:
        if not isinstance(work, VertexProgram):
            raise TypeError(f"{work!r} is not a vertex program. Mark it with @vertex_program().")
        zero = work.zero if zero is None else zero
        # A thread that fails may hold a lock, for which the others would wait for ever.
        unlock = lambda: self.locks.fill(0)  # noqa: E731
        return work.run(spans, members, (self, *arguments), zero, reduce, progress, unlock)

    def _spans(self, chunks: int) -> list[tuple[int, int]]:
        """Spans of vertices that have about as many edges each."""
        if chunks not in self._cuts:
            count = self.num_vertices()
            marks = np.linspace(0, count, 1 + min(count, 256 * chunks)).round().astype(np.int64)
            work = self.out_offsets[marks] + self.in_offsets[marks] + 4 * marks
            cuts = marks[np.array(weighted_spans(work, chunks))].tolist()
            self._cuts[chunks] = [(start, stop) for start, stop in cuts]
        return self._cuts[chunks]


def _chunk_count(size: int, steps: int | None) -> int:
    """A power of two, so that a graph has few ways of being cut."""
    wanted = size // _CHUNK_VERTICES if steps is None else min(size, steps // _CHUNK_STEPS)
    return 1 << max(1, min(wanted, _MAX_CHUNKS)).bit_length() - 1


def _fields(lists: Adjacency) -> tuple[Array, Array, Array]:
    """Without weights, one run of ones as long as the longest list serves for all of them."""
    values = np.ones(lists.degrees().max(initial=0)) if lists.weights is None else lists.weights
    return (
        np.ascontiguousarray(lists.offsets, np.int64),
        np.ascontiguousarray(lists.neighbors, np.uint32),
        np.ascontiguousarray(values, np.float64),
    )


@function
def _bounds(offsets: Array, vertex: int) -> tuple[int, int]:
    if not 0 <= vertex < len(offsets) - 1:
        raise IndexError("the graph has no such vertex")
    return offsets[np.uint64(vertex)], offsets[np.uint64(vertex) + np.uint64(1)]


@function
def _weights(offsets: Array, values: Array, vertex: int) -> Array:
    start, stop = _bounds(offsets, vertex)
    first = start if len(values) == offsets[-1] else 0
    return values[first : first + stop - start]


@function
def _take_lock(locks: Array, vertex: int) -> None:
    while not cas(locks, vertex, 0, 1):
        _yield_core()
