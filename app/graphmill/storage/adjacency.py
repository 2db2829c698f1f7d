"""Edges as compressed sparse rows, and the ways to build, turn, filter and join them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphmill.parallel import Array, even_spans, kernel, parallel_map, part_count, weighted_spans
from graphmill.storage.encoding import run_starts
from graphmill.storage.sorting import gather, sort_words

WEIGHT_TYPES = ("u1", "f4", "f8")
_NO_PLACES = np.empty(0, np.uint32)


@dataclass(frozen=True)
class Adjacency:
    """Vertex v's neighbours are `neighbors[offsets[v]:offsets[v + 1]]`: uint32 under int64."""

    offsets: Array
    neighbors: Array
    weights: Array | None = None

    @property
    def vertex_count(self) -> int:
        return len(self.offsets) - 1

    def __len__(self) -> int:
        return len(self.neighbors)

    def degrees(self) -> Array:
        return np.diff(self.offsets)

    def owners(self, places: Array | None = None) -> Array:
        """The vertex whose list holds each of these places, or every place."""
        if places is None:
            return np.repeat(np.arange(self.vertex_count, dtype=np.uint32), self.degrees())
        return np.searchsorted(self.offsets, places, "right") - 1

    def places_of(self, vertices: Array) -> tuple[Array, Array]:
        """Every place in these vertices' lists, each with the index of its vertex."""
        return expand(self.offsets[vertices], self.offsets[vertices + 1])

    def places_between(self, sources: Array, targets: Array) -> tuple[Array, Array]:
        """Every place that joins one of these pairs, with the pair's index. Needs sorted lists."""
        pairs = sources.astype(np.int64, copy=False), targets.astype(np.int64, copy=False)
        return expand(*_equal_ranges(self.offsets, self.neighbors, *pairs))

    def loop_count(self) -> int:
        spans = weighted_spans(self.offsets)
        return sum(parallel_map(lambda s: _count_loops(self.offsets, self.neighbors, *s), spans))

    def filtered(self, keep: Array) -> "Adjacency":
        offsets = np.zeros(len(self.offsets), np.int64)
        spans = weighted_spans(self.offsets)
        parallel_map(lambda span: _count_kept(self.offsets, keep, *span, offsets[1:]), spans)
        np.cumsum(offsets, out=offsets)

        def kept(values: Array) -> Array:
            result, word = np.empty(offsets[-1], values.dtype), f"u{values.itemsize}"

            def compress(span: tuple[int, int]) -> None:
                old, new = (slice(*bounds[list(span)]) for bounds in (self.offsets, offsets))
                _compress(values[old].view(word), keep[old], result[new].view(word))

            parallel_map(compress, spans)
            return result

        weights = None if self.weights is None else kept(self.weights)
        return Adjacency(offsets, kept(self.neighbors), weights)

    def transposed(self) -> "Adjacency":
        """The same edges turned round, with sorted lists. A counting sort on all cores."""
        sources = np.empty(len(self), np.uint32)
        places = _NO_PLACES if self.weights is None else np.empty(len(self), np.uint32)
        offsets = self._sort_by_neighbor(sources, places)
        weights = None if self.weights is None else gather(self.weights, places)
        return Adjacency(offsets, sources, weights)

    def transposed_places(self) -> Array:
        """For each place in the transposed lists, that edge's place in these."""
        places = np.empty(len(self), np.uint32)
        self._sort_by_neighbor(_NO_PLACES, places)
        return places

    def _sort_by_neighbor(self, sources: Array, places: Array) -> Array:
        """Fill those of the two arrays that are not empty, and give the offsets."""
        count = self.vertex_count
        # Each thread counts into an array as long as the vertices; the edges must pay for that.
        spans = weighted_spans(
            self.offsets, min(part_count(len(self)), 2 + len(self) // (count + 1))
        )
        cursors = np.zeros((len(spans), count), np.int64)
        parallel_map(
            lambda i: _count(self.neighbors[slice(*self.offsets[list(spans[i])])], cursors[i]),
            range(len(spans)),
        )
        offsets = _start_cursors(cursors.reshape(-1), len(spans))
        parallel_map(
            lambda i: _turn(self.offsets, self.neighbors, *spans[i], cursors[i], sources, places),
            range(len(spans)),
        )
        return offsets


def sort_edges(sources: Array, targets: Array, count: int, unique: bool) -> tuple[Adjacency, Array]:
    """Sorted lists for `count` vertices, and the given edge that each place holds.

    Parallel edges keep their order; with `unique`, only the last of them is kept.
    """
    shift = count.bit_length()
    words = np.empty(len(sources), np.uint64)
    spans = [slice(*span) for span in even_spans(len(words))]
    parallel_map(lambda s: _pack_edges(sources[s], targets[s], shift, words[s]), spans)
    words, order = sort_words(words)
    if unique:
        last = np.roll(run_starts(words), -1)
        words, order = words[last], order[last]
    offsets, neighbors = np.full(count + 1, len(words), np.int64), np.empty(len(words), np.uint32)
    parallel_map(
        lambda span: _unpack_edges(words, *span, shift, offsets, neighbors), even_spans(len(words))
    )
    return Adjacency(offsets, neighbors), order


def stack(parts: Sequence[tuple[Adjacency, Array]], count: int) -> Adjacency:
    """Join the lists of several parts, each with its vertices' positions among all `count`.

    If any part has weights, all must have them, and of one type. A lone part that keeps its
    numbers is not copied.
    """
    if len(parts) == 1 and np.array_equal(parts[0][1], np.arange(count, dtype=np.uint32)):
        return parts[0][0]
    offsets = np.zeros(count + 1, np.int64)
    for part, moves in parts:
        add_degrees(part, moves, offsets[1:])
    np.cumsum(offsets, out=offsets)
    cursors, neighbors = offsets[:-1].copy(), np.empty(offsets[-1], np.uint32)
    sample = parts[0][0].weights if parts else None
    weights = None if sample is None else np.empty(len(neighbors), sample.dtype)

    def append(part: Adjacency, moves: Array) -> None:
        def copy(span: tuple[int, int]) -> None:
            if weights is not None and part.weights is not None:
                _append_weights(part.offsets, part.weights, *span, moves, cursors, weights)
            _append_lists(part.offsets, part.neighbors, *span, moves, cursors, neighbors)

        parallel_map(copy, weighted_spans(part.offsets))

    for part, moves in parts:
        append(part, moves)
    return Adjacency(offsets, neighbors, weights)


def add_degrees(part: Adjacency, moves: Array, degrees: Array) -> None:
    """Add the length of each of a part's lists to the count at its vertex's position."""
    parallel_map(
        lambda span: _add_degrees(part.offsets[span[0] :], moves[slice(*span)], degrees),
        even_spans(len(moves)),
    )


def expand(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Every number in these ranges, in order, each with the index of its range."""
    sizes = stops - starts
    which = np.repeat(np.arange(len(sizes)), sizes)
    return np.arange(len(which)) + (stops - sizes.cumsum())[which], which


@kernel("u4[], u4[], u8, u8[]!")
def _pack_edges(sources: Array, targets: Array, shift: int, words: Array) -> None:
    for i in range(len(words)):
        words[i] = np.uint64(sources[i]) << shift | targets[i]


@kernel("u8[], i8, i8, u8, i8[]!, u4[]!")
def _unpack_edges(
    words: Array, start: int, stop: int, shift: int, offsets: Array, neighbors: Array
) -> None:
    vertex = np.int64(words[start - 1] >> shift) if start else np.int64(-1)
    for i in range(start, stop):
        source = words[i] >> shift
        while vertex < np.int64(source):
            vertex += 1
            offsets[vertex] = i
        neighbors[i] = words[i] - (source << shift)


@kernel("i8[], u4[], i8[], i8[]")
def _equal_ranges(
    offsets: Array, neighbors: Array, sources: Array, targets: Array
) -> tuple[Array, Array]:
    starts, stops = np.empty(len(sources), np.int64), np.empty(len(sources), np.int64)
    for i in range(len(sources)):
        low, high = offsets[sources[i]], offsets[sources[i] + 1]
        stop = high
        while low < high:
            middle = (low + high) >> 1
            if neighbors[middle] < targets[i]:
                low = middle + 1
            else:
                high = middle
        while high < stop and neighbors[high] == targets[i]:
            high += 1
        starts[i], stops[i] = low, high
    return starts, stops


@kernel("i8[], u4[], i8, i8")
def _count_loops(offsets: Array, neighbors: Array, start: int, stop: int) -> int:
    loops = 0
    for vertex in range(start, stop):
        for place in range(offsets[vertex], offsets[vertex + 1]):
            loops += neighbors[np.uint64(place)] == vertex
    return loops


@kernel("i8[], b1[], i8, i8, i8[]!")
def _count_kept(offsets: Array, keep: Array, start: int, stop: int, counts: Array) -> None:
    for vertex in range(start, stop):
        count = 0
        for place in range(offsets[vertex], offsets[vertex + 1]):
            count += keep[np.uint64(place)]
        counts[vertex] = count


@kernel(*(f"u{size}[], b1[], u{size}[]!" for size in (1, 4, 8)))
def _compress(values: Array, keep: Array, result: Array) -> None:
    """Every value is written, and a dropped one overwritten, so that no branch is mispredicted."""
    place = count = np.uint64(0)
    while count < len(result):
        result[count] = values[place]
        count += np.uint64(keep[place])
        place += np.uint64(1)


@kernel("u4[], i8[]!")
def _count(neighbors: Array, counts: Array) -> None:
    for neighbor in neighbors:
        counts[neighbor] += 1


@kernel("i8[]!, i8")
def _start_cursors(counts: Array, parts: int) -> Array:
    """Turn each thread's counts into the places where it starts writing; return the offsets."""
    count, total = len(counts) // parts, 0
    offsets = np.zeros(count + 1, np.int64)
    for vertex in range(count):
        for cell in range(vertex, len(counts), count):
            counts[cell], total = total, total + counts[cell]
        offsets[vertex + 1] = total
    return offsets


@kernel("i8[], u4[], i8, i8, i8[]!, u4[]!, u4[]!")
def _turn(
    offsets: Array,
    neighbors: Array,
    start: int,
    stop: int,
    cursors: Array,
    sources: Array,
    places: Array,
) -> None:
    for vertex in range(start, stop):
        for place in range(offsets[vertex], offsets[vertex + 1]):
            neighbor = neighbors[np.uint64(place)]
            target = np.uint64(cursors[neighbor])
            cursors[neighbor] += 1
            if len(sources):
                sources[target] = vertex
            if len(places):
                places[target] = place


@kernel("i8[], u4[], i8[]!")
def _add_degrees(offsets: Array, moves: Array, degrees: Array) -> None:
    # A vertex with no edges here may have been left out of the whole, so its move means nothing.
    for vertex in range(len(moves)):
        if offsets[vertex + 1] > offsets[vertex]:
            degrees[moves[vertex]] += offsets[vertex + 1] - offsets[vertex]


@kernel("i8[], u4[], i8, i8, u4[], i8[]!, u4[]!")
def _append_lists(
    offsets: Array, lists: Array, start: int, stop: int, moves: Array, cursors: Array, out: Array
) -> None:
    for vertex in range(start, stop):
        first, last = offsets[vertex], offsets[vertex + 1]
        if last > first:
            shift = cursors[moves[vertex]] - first
            for place in range(first, last):
                out[np.uint64(place + shift)] = moves[lists[np.uint64(place)]]
            cursors[moves[vertex]] = last + shift


@kernel(*(f"i8[], {type}[], i8, i8, u4[], i8[], {type}[]!" for type in WEIGHT_TYPES))
def _append_weights(
    offsets: Array, weights: Array, start: int, stop: int, moves: Array, cursors: Array, out: Array
) -> None:
    for vertex in range(start, stop):
        for place in range(offsets[vertex], offsets[vertex + 1]):
            out[cursors[moves[vertex]] + place - offsets[vertex]] = weights[np.uint64(place)]
