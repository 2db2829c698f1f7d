"""Ordering and searching of Arrow `large_string` arrays, by their UTF-8 bytes.

Strings are sorted as numbers. After the prefix that all of them share, as many characters as fit
are packed into a word, in the base of the alphabet that really occurs: 17 digits, say, and not 8.
Only strings that tie on one word are read again for the next.
"""

import numpy as np
import pyarrow as pa

from graphmill.parallel import Array, even_spans, kernel, parallel_map, part_count
from graphmill.storage.sorting import sort_groups, sort_words


def buffers(strings: pa.Array) -> tuple[Array, Array]:
    """The bytes of the strings, and the offset at which each starts, without a copy."""
    _, offsets, data = strings.buffers()
    if not len(strings):
        return np.empty(0, np.uint8), np.zeros(1, np.int64)
    return (
        np.frombuffer(data or b"", np.uint8),
        np.frombuffer(offsets, np.int64, len(strings) + 1, 8 * strings.offset),
    )


def from_buffers(data: Array, offsets: Array) -> pa.Array:
    parts = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, parts, null_count=0)


def gather_strings(strings: pa.Array, places: Array) -> pa.Array:
    """`strings.take(places)` on all cores, for strings without nulls."""
    data, offsets = buffers(strings)
    spans = [slice(*span) for span in even_spans(len(places))]
    starts, ends = np.empty(len(places), np.int64), np.zeros(len(places) + 1, np.int64)
    parallel_map(lambda s: _measure(offsets, places[s], starts[s], ends[1:][s]), spans)
    np.cumsum(ends, out=ends)
    result = np.empty(ends[-1], np.uint8)
    parallel_map(lambda s: _copy(data, starts[s], ends[s.start : s.stop + 1], result), spans)
    return from_buffers(result, ends)


def sort_strings(strings: pa.Array) -> tuple[Array, Array]:
    """The stable order of the strings, and a mask of the places in it where a new string starts."""
    size = len(strings)
    if not size:
        return np.empty(0, np.uint32), np.empty(0, np.bool_)
    data, offsets = buffers(strings)
    spans = even_spans(size)
    depth = min(parallel_map(lambda span: _shared_prefix(data, offsets, *span), spans))
    seen: list[Array] = parallel_map(lambda span: _alphabet(data, offsets, *span, depth), spans)
    used = np.any(seen, axis=0)
    # Digit 0 marks the end of a string, so that a prefix sorts before its extensions.
    digits, base = np.cumsum(used, dtype=np.uint64), max(2, int(used.sum()) + 1)
    width = max(count for count in range(1, 64) if base ** count < 2**64)
    powers = np.array([base**power for power in reversed(range(width))], np.uint64)

    def pack(starts: Array, stops: Array) -> None:
        _pack(data, offsets, order, starts, stops, depth, digits, powers, words)

    def refine(span: tuple[int, int]) -> None:
        pack(starts[slice(*span)], stops[slice(*span)])
        sort_groups(words, order, starts[slice(*span)], stops[slice(*span)])

    words, order = np.empty(size, np.uint64), np.arange(size, dtype=np.uint32)
    parallel_map(lambda span: pack(np.array(span[:1]), np.array(span[1:])), spans)
    words, order = sort_words(words)
    first = np.zeros(size, np.bool_)
    starts, stops = np.array([0]), np.array([size])
    while True:
        starts, stops = _split_groups(words, starts, stops, base, first)
        if not len(starts):
            return order, first
        depth += width
        parallel_map(refine, even_spans(len(starts), part_count(int((stops - starts).sum()))))


@kernel("i8[], u4[], i8[]!, i8[]!")
def _measure(offsets: Array, places: Array, starts: Array, lengths: Array) -> None:
    for i in range(len(places)):
        starts[i] = offsets[places[i]]
        lengths[i] = offsets[places[i] + 1] - starts[i]


@kernel("u1[], i8[], i8[], u1[]!")
def _copy(data: Array, starts: Array, ends: Array, result: Array) -> None:
    for i in range(len(starts)):
        source, target = np.uint64(starts[i]), np.uint64(ends[i])
        for j in range(np.uint64(ends[i + 1] - ends[i])):
            result[target + j] = data[source + j]


@kernel("u1[], i8[], i8, i8")
def _shared_prefix(data: Array, offsets: Array, start: int, stop: int) -> int:
    """How many leading bytes these strings share with the array's first."""
    shared: int = offsets[1] - offsets[0]
    for i in range(start, stop):
        shared = min(shared, offsets[i + 1] - offsets[i])
        for j in range(shared):
            if data[offsets[i] + j] != data[offsets[0] + j]:
                shared = j
                break
        if not shared:
            break
    return shared


@kernel("u1[], i8[], i8, i8, i8")
def _alphabet(data: Array, offsets: Array, start: int, stop: int, depth: int) -> Array:
    used = np.zeros(256, np.bool_)
    for i in range(start, stop):
        for j in range(offsets[i] + depth, offsets[i + 1]):
            used[data[np.uint64(j)]] = True
    return used


@kernel("u1[], i8[], u4[], i8[], i8[], i8, u8[], u8[], u8[]!")
def _pack(
    data: Array,
    offsets: Array,
    order: Array,
    starts: Array,
    stops: Array,
    depth: int,
    digits: Array,
    powers: Array,
    words: Array,
) -> None:
    for group in range(len(starts)):
        for i in range(starts[group], stops[group]):
            start = offsets[order[i]] + depth
            word = np.uint64(0)
            for j in range(min(len(powers), offsets[order[i] + 1] - start)):
                word += digits[data[np.uint64(start + j)]] * powers[j]
            words[i] = word


@kernel("u8[], i8[], i8[], u8, b1[]!")
def _split_groups(
    words: Array, starts: Array, stops: Array, base: int, first: Array
) -> tuple[Array, Array]:
    """Mark where the sorted words change, and return the ties whose strings go on."""
    room = 0
    for group in range(len(starts)):
        room += (stops[group] - starts[group]) // 2
    tie_starts, tie_stops, ties = np.empty(room, np.int64), np.empty(room, np.int64), 0
    for group in range(len(starts)):
        start = starts[group]
        for i in range(start + 1, stops[group] + 1):
            if i == stops[group] or words[i] != words[start]:
                first[start] = True
                if i - start > 1 and words[start] % base:
                    tie_starts[ties], tie_stops[ties] = start, i
                    ties += 1
                start = i
    return tie_starts[:ties], tie_stops[:ties]


@kernel()
def compare(left: Array, start: int, stop: int, right: Array, begin: int, end: int) -> int:
    """Negative, zero or positive as `left[start:stop]` sorts before, with or after the other."""
    for i in range(min(stop - start, end - begin)):
        ours, theirs = left[np.uint64(start + i)], right[np.uint64(begin + i)]
        if ours != theirs:
            return -1 if ours < theirs else 1
    return (stop - start) - (end - begin)


@kernel("u1[], i8[], i8, i8, u1[], i8, i8")
def search(
    data: Array, offsets: Array, low: int, high: int, text: Array, start: int, stop: int
) -> int:
    """The place of `text[start:stop]` among the sorted strings `low` to `high`.

    Where it is absent, the complement (`~`) of the place where it would go.
    """
    while low < high:
        middle = (low + high) >> 1
        sign = compare(data, offsets[middle], offsets[middle + 1], text, start, stop)
        if sign == 0:
            return middle
        if sign < 0:
            low = middle + 1
        else:
            high = middle
    return ~low


@kernel("u1[], i8[], u1[], i8[], i8[]!")
def search_sorted(data: Array, offsets: Array, text: Array, bounds: Array, places: Array) -> None:
    """`search` for each of many sorted strings, galloping on from the place of the last."""
    size, low = len(offsets) - 1, 0
    for i in range(len(places)):
        high, step, sign = low, 1, 1
        while high < size:
            sign = compare(data, offsets[high], offsets[high + 1], text, bounds[i], bounds[i + 1])
            if sign >= 0:
                break
            low, high, step = high + 1, high + step, 2 * step
        if sign == 0:
            places[i] = high
        else:
            places[i] = search(data, offsets, low, min(high, size), text, bounds[i], bounds[i + 1])
        low = places[i] + 1 if places[i] >= 0 else ~places[i]
