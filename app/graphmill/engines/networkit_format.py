"""Writes adjacency lists in NetworKit's binary graph format, `nkbg003`.

NetworKit 10.0 has no call that adds many edges, but it reads this format on all cores. A file is a
header, a flag per vertex, two sets of lists (out and in) and then the weights of each. Every
section starts with a table of where each chunk of vertices begins, and one thread reads one chunk.

Numbers are varints whose trailing zeros give their length. The reader accepts one that is longer
than it need be, so all have one width here, and every place in the file is known beforehand.
"""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from graphmill.parallel import Array, kernel, parallel_map, part_count, weighted_spans
from graphmill.storage.adjacency import Adjacency

_MAGIC = int.from_bytes(b"nkbg003\0", "little")
_HEADER_BYTES = 12 * 8
_WEIGHT_FORMATS = {np.dtype(np.float64): 3, np.dtype(np.float32): 4}
# A word of four bytes holds a varint of 28 bits.
_NARROW_LIMIT = 2**28
# Small enough to be encoded and written while it is in the processor's cache.
_BLOCK_ITEMS = 2**18


class _File:
    """Lays out a file's parts one after another, to be made and written later on all cores."""

    def __init__(self) -> None:
        self.size = _HEADER_BYTES
        self.parts: list[tuple[int, Callable[[], Array]]] = []

    def add(self, size: int, make: Callable[[], Array]) -> None:
        self.parts.append((self.size, make))
        self.size += size

    def add_array(self, values: Array) -> None:
        self.add(values.nbytes, lambda: values)

    def write(self, path: Path, header: Array) -> None:
        with path.open("wb", buffering=0) as file:

            def write_part(part: tuple[int, Callable[[], Array]]) -> None:
                place, data = part[0], part[1]().view(np.uint8)
                while len(data):
                    written = os.pwrite(file.fileno(), data.data, place)
                    place, data = place + written, data[written:]

            parts = [(0, lambda: header), *self.parts]
            if part_count(self.size // 64) == 1:
                for part in parts:
                    write_part(part)
            else:
                parallel_map(write_part, parts)


def write_graph(
    path: Path, outgoing: Adjacency, incoming: Adjacency | None, directed: bool, chunks: int
) -> None:
    """An undirected graph's neighbours are those of both sets of lists. None is empty lists."""
    count, sets = outgoing.vertex_count, (outgoing, incoming)
    firsts = _chunk_starts([lists for lists in sets if lists is not None], chunks)
    weight_type = None
    if outgoing.weights is not None:
        weight_type = np.promote_types(outgoing.weights.dtype, np.float32)

    file = _File()
    # The flag of a vertex that exists is 1, and so is the varint of an empty list's length.
    ones = np.ones(count, np.uint8)
    sections = [file.size]
    file.add_array(ones)
    file.add_array(firsts)
    for lists in sets:
        sections.append(file.size)
        if lists is None:
            file.add_array(np.append(firsts, 0))
            file.add_array(ones)
        else:
            _add_lists(file, lists, firsts)
    for lists in sets:
        sections.append(file.size)
        if lists is None or weight_type is None:
            file.add_array(np.zeros_like(firsts))
        else:
            _add_weights(file, lists, firsts, weight_type)
    features = directed | (0 if weight_type is None else _WEIGHT_FORMATS[weight_type] << 1)
    file.write(path, np.array([_MAGIC, 0, features, count, len(firsts) + 1, *sections, 0, 0]))


def _chunk_starts(sets: Sequence[Adjacency], chunks: int) -> Array:
    """The first vertex of every chunk but the first, so that each takes about as long to read."""
    count = sets[0].vertex_count
    marks = np.linspace(0, count, 64 * chunks).astype(np.int64)
    # Allocating a vertex's list costs about as much as filling ten places in it.
    work = sum(lists.offsets[marks] + 10 * marks for lists in sets)
    starts: Array = marks[[start for start, _ in weighted_spans(np.asarray(work), chunks)[1:]]]
    return starts


def _add_lists(file: _File, lists: Adjacency, firsts: Array) -> None:
    offsets = lists.offsets
    narrow = lists.vertex_count < _NARROW_LIMIT and (
        len(lists) < _NARROW_LIMIT or lists.degrees().max() < _NARROW_LIMIT
    )
    word = np.dtype(np.uint32 if narrow else np.uint64)

    def encode(start: int, stop: int, size: int) -> Array:
        words = np.empty(size, word)
        _encode(offsets[start : stop + 1], lists.neighbors, words)
        return words

    file.add_array(np.append((offsets[firsts] + firsts) * word.itemsize, len(lists)))
    for start, stop in weighted_spans(offsets, 1 + len(lists) // _BLOCK_ITEMS):
        size = int(offsets[stop] - offsets[start]) + stop - start
        file.add(size * word.itemsize, partial(encode, start, stop, size))


def _add_weights(file: _File, lists: Adjacency, firsts: Array, type: "np.dtype[Any]") -> None:
    assert lists.weights is not None
    file.add_array(lists.offsets[firsts] * type.itemsize)
    for start in range(0, len(lists), _BLOCK_ITEMS):
        block = lists.weights[start : start + _BLOCK_ITEMS]
        file.add(len(block) * type.itemsize, partial(np.asarray, block, type))


@kernel("i8[], u4[], u4[]!", "i8[], u4[], u8[]!")
def _encode(offsets: Array, neighbors: Array, words: Array) -> None:
    """Each list's length and then its items, as varints that fill one word each."""
    width = words.itemsize
    marker, at = 1 << width - 1, np.uint64(0)
    for vertex in range(len(offsets) - 1):
        words[at] = (offsets[vertex + 1] - offsets[vertex]) << width | marker
        at += np.uint64(1)
        for place in range(np.uint64(offsets[vertex]), np.uint64(offsets[vertex + 1])):
            words[at] = np.int64(neighbors[place]) << width | marker
            at += np.uint64(1)
