"""A stable, parallel radix sort of 64-bit words. Keys, edges and indexes are all ordered by it.

The first pass scatters the words into buckets by their leading bits, one span of the input per
thread. Each bucket then fits in cache and is finished by one thread. Every pass looks only at the
range of the values in front of it, so narrow, skewed or repeated words cost fewer passes. NumPy's
stable sort of 64-bit values is a serial merge sort, about ten times slower.
"""

import numpy as np

from graphmill.parallel import Array, even_spans, kernel, parallel_map, part_count, weighted_spans

_RADIX_BITS = 11
_INSERTION_SIZE = 24
_SIGN = np.uint64(1 << 63)


def sort_words(words: Array) -> tuple[Array, Array]:
    """The uint64 words in rising order, and the uint32 place that each came from."""
    size = len(words)
    spans = even_spans(size)
    if len(spans) == 1:
        ordered, order = words.copy(), np.arange(size, dtype=np.uint32)
        sort_groups(ordered, order, np.array([0]), np.array([size]))
        return ordered, order

    bounds = parallel_map(lambda span: _bounds(words, *span), spans)
    low = min(bound[0] for bound in bounds)
    shift = max(0, (max(bound[1] for bound in bounds) - low).bit_length() - _RADIX_BITS)
    histograms: list[Array] = parallel_map(lambda span: _histogram(words, *span, low, shift), spans)
    counts = np.array(histograms)
    offsets = np.concatenate([[0], counts.sum(axis=0).cumsum()])
    cursors = offsets[:-1] + counts.cumsum(axis=0) - counts
    ordered, order = np.empty(size, np.uint64), np.empty(size, np.uint32)
    parallel_map(
        lambda part: _scatter(words, *spans[part], low, shift, cursors[part], ordered, order),
        range(len(spans)),
    )
    if shift:
        _finish_buckets(ordered, order, offsets)
    return ordered, order


def as_words(values: Array) -> Array:
    """Numbers as uint64 words that sort the same way. NaN sorts last, and -0.0 equals 0.0."""
    if values.dtype.kind == "f":
        words = np.empty(len(values), np.uint64)
        _float_words(values, words.view(np.float64), words)
        return words
    if values.dtype.kind == "i":
        return values.astype(np.int64, copy=False).view(np.uint64) ^ _SIGN
    return values.astype(np.uint64)


def gather(values: Array, places: Array) -> Array:
    """`values[places]` on all cores."""
    result = np.empty(len(places), values.dtype)
    source, target = values.view(f"u{values.itemsize}"), result.view(f"u{values.itemsize}")
    parallel_map(
        lambda span: _gather(source, places[slice(*span)], target[slice(*span)]),
        even_spans(len(places)),
    )
    return result


def _finish_buckets(words: Array, order: Array, offsets: Array) -> None:
    starts, stops = offsets[:-1], offsets[1:].copy()
    # A bucket that holds most of the words would leave the other threads idle.
    for bucket in np.flatnonzero(stops - starts > len(words) * 0.7):
        inside = slice(starts[bucket], stops[bucket])
        words[inside], inner = sort_words(words[inside])
        order[inside] = gather(order[inside], inner)
        stops[bucket] = starts[bucket]
    parallel_map(
        lambda span: sort_groups(words, order, starts[slice(*span)], stops[slice(*span)]),
        weighted_spans(offsets, 4 * part_count(len(words))),
    )


@kernel("u1[], u4[], u1[]!", "u2[], u4[], u2[]!", "u4[], u4[], u4[]!", "u8[], u4[], u8[]!")
def _gather(values: Array, places: Array, result: Array) -> None:
    for i in range(len(places)):
        result[i] = values[places[i]]


@kernel("f8[], f8[]!, u8[]!")
def _float_words(values: Array, floats: Array, words: Array) -> None:
    """`floats` and `words` are two views of the output."""
    for i in range(len(values)):
        floats[i] = np.nan if np.isnan(values[i]) else values[i] + 0.0
    for i in range(len(values)):
        words[i] = ~words[i] if words[i] & _SIGN else words[i] | _SIGN


@kernel("u8[], i8, i8")
def _bounds(words: Array, start: int, stop: int) -> tuple[int, int]:
    low = high = words[start]
    for word in words[start:stop]:
        low = min(low, word)
        high = max(high, word)
    return low, high


@kernel("u8[], i8, i8, u8, u8")
def _histogram(words: Array, start: int, stop: int, low: int, shift: int) -> Array:
    counts = np.zeros(1 << _RADIX_BITS, np.int64)
    for word in words[start:stop]:
        counts[(word - low) >> shift] += 1
    return counts


@kernel("u8[], i8, i8, u8, u8, i8[]!, u8[]!, u4[]!")
def _scatter(
    words: Array,
    start: int,
    stop: int,
    low: int,
    shift: int,
    cursors: Array,
    ordered: Array,
    order: Array,
) -> None:
    for i in range(start, stop):
        word = words[np.uint64(i)]
        bucket = (word - low) >> shift
        place = np.uint64(cursors[bucket])
        cursors[bucket] += 1
        ordered[place] = word
        order[place] = i


@kernel()
def _insertion_sort(words: Array, order: Array) -> None:
    for i in range(1, len(words)):
        word = words[i]
        if word < words[i - 1]:
            item, j = order[i], i
            while j > 0 and words[np.uint64(j - 1)] > word:
                words[np.uint64(j)] = words[np.uint64(j - 1)]
                order[np.uint64(j)] = order[np.uint64(j - 1)]
                j -= 1
            words[j], order[j] = word, item


@kernel()
def _partition(
    words: Array, order: Array, spare_words: Array, spare_order: Array, ends: Array
) -> int:
    """One radix pass. Leaves each bucket's end in `ends`; returns how many may be unsorted."""
    low, high = _bounds(words, 0, len(words))
    if low == high:
        return 0
    limit = np.uint64(min(len(words), len(ends)))
    shift = np.uint64(0)
    while (high - low) >> shift >= limit:
        shift += np.uint64(1)
    buckets = np.int64((high - low) >> shift) + 1
    ends[:buckets] = 0
    for i in range(len(words)):
        spare_words[i], spare_order[i] = words[i], order[i]
        ends[(words[i] - low) >> shift] += 1
    total = 0
    for bucket in range(buckets):
        ends[bucket], total = total, total + ends[bucket]
    for i in range(len(words)):
        bucket_of_word = (spare_words[i] - low) >> shift
        place = ends[bucket_of_word]
        ends[bucket_of_word] += 1
        words[place], order[place] = spare_words[i], spare_order[i]
    return int(buckets) if shift else 0


@kernel("u8[]!, u4[]!, i8[], i8[]")
def sort_groups(words: Array, order: Array, starts: Array, stops: Array) -> None:
    """Sort each `words[start:stop]` in place, stably, moving `order` along with it."""
    largest = 0
    for group in range(len(starts)):
        largest = max(largest, stops[group] - starts[group])
    spare_words, spare_order = np.empty(largest, np.uint64), np.empty(largest, np.uint32)
    ends = np.empty(2 << _RADIX_BITS, np.uint32)
    # Waiting spans are disjoint and longer than the insertion size, which bounds their number.
    waiting = np.empty((largest // _INSERTION_SIZE + 1, 2), np.int64)
    for group in range(len(starts)):
        first, last = starts[group], stops[group]
        waiting[0, 0], waiting[0, 1] = first, last
        depth = int(last - first > _INSERTION_SIZE)
        while depth:
            depth -= 1
            base, stop = waiting[depth, 0], waiting[depth, 1]
            buckets = _partition(words[base:stop], order[base:stop], spare_words, spare_order, ends)
            start = base
            for bucket in range(buckets):
                stop = base + ends[bucket]
                if stop - start > _INSERTION_SIZE:
                    waiting[depth, 0], waiting[depth, 1] = start, stop
                    depth += 1
                start = stop
        # Every word is now within its own short bucket.
        _insertion_sort(words[first:last], order[first:last])
