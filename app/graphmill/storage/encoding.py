"""Numbers keys by their rank, so that the order of the codes is the order of the keys."""

import secrets
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.parallel import Array, even_spans, kernel, parallel_map
from graphmill.storage.sorting import as_words, gather, sort_words
from graphmill.storage.strings import gather_strings, sort_strings

# Odd, and secret, so that no file can be made whose keys all collide.
_MULTIPLIER = secrets.randbits(64) | 1
_HASH_STEP = 1 << 17
_SAMPLE_SIZE = 20_000


def encode_keys(keys: pa.ChunkedArray) -> tuple[pa.Array, Array]:
    """The distinct keys in rising order, and each given key's uint32 place among them.

    Each thread first hashes its share down to the distinct keys, so that only those are sorted.
    """
    if keys.type != pa.int64() and not _repeats_often(keys):
        return _rank(_joined(keys.chunks, keys.type))
    if keys.type == pa.int64() and (dense := _dense_range(keys)):
        return _rank_dense(keys, dense)
    codes = np.empty(len(keys), np.uint32)
    spans = [slice(*span) for span in even_spans(len(keys))]
    hash_keys = _hash_integers if keys.type == pa.int64() else _hash_strings
    shares: list[pa.Array] = parallel_map(lambda span: hash_keys(keys[span], codes[span]), spans)
    distinct, ranks = _rank(_joined(shares, keys.type))
    starts = np.cumsum([0, *map(len, shares)])
    parallel_map(lambda i: recode(codes[spans[i]], ranks[starts[i] :]), range(len(spans)))
    return distinct, codes


def gather_keys(keys: pa.Array, places: Array) -> pa.Array:
    if keys.type == pa.int64():
        return pa.array(gather(keys.to_numpy(), places))
    return gather_strings(keys, places)


def run_starts(ordered: Array) -> Array:
    """A mask of the places where a sorted array takes a new value."""
    first = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=first[1:])
    return first


def _joined(chunks: Sequence[pa.Array], type: pa.DataType) -> pa.Array:
    return chunks[0] if len(chunks) == 1 else pa.concat_arrays([pa.array([], type), *chunks])


def _rank(keys: pa.Array) -> tuple[pa.Array, Array]:
    if keys.type == pa.int64():
        words, order = sort_words(as_words(keys.to_numpy()))
        first = run_starts(words)
    else:
        order, first = sort_strings(keys)
    spans = [slice(*span) for span in even_spans(len(keys))]
    before = np.cumsum([0, *(np.count_nonzero(first[span]) for span in spans)])
    ranks, examples = np.empty(len(keys), np.uint32), np.empty(before[-1], np.uint32)
    parallel_map(
        lambda i: _number_runs(order[spans[i]], first[spans[i]], before[i], ranks, examples),
        range(len(spans)),
    )
    return gather_keys(keys, examples), ranks


def _dense_range(keys: pa.ChunkedArray) -> range | None:
    """The range of the keys, if it has no more numbers than there are keys, as with serial ids."""
    for part in (keys[:_SAMPLE_SIZE], keys):
        low, high = pc.min_max(part).as_py().values()
        if low is None or high - low >= len(keys):
            return None
    return range(low, high + 1)


def _rank_dense(keys: pa.ChunkedArray, numbers: range) -> tuple[pa.Array, Array]:
    """A table with a cell for each number takes the place of both hashing and sorting."""
    codes, used = np.empty(len(keys), np.uint32), np.zeros(len(numbers), np.bool_)
    starts = np.cumsum([0, *map(len, keys.chunks)])
    parallel_map(
        lambda i: _mark(keys.chunk(i).to_numpy(), numbers.start, used, codes[starts[i] :]),
        range(keys.num_chunks),
    )
    ranks = np.cumsum(used, dtype=np.uint32) - np.uint32(1)
    parallel_map(lambda span: recode(codes[slice(*span)], ranks), even_spans(len(codes)))
    return pa.array(np.flatnonzero(used) + numbers.start), codes


def _repeats_often(keys: pa.ChunkedArray) -> bool:
    """Whether the keys look few and repeated, which is when hashing beats sorting them all."""
    if len(keys) < 10 * _SAMPLE_SIZE:
        return False
    random = np.random.default_rng(0)
    share = _SAMPLE_SIZE / len(keys)
    picks = [
        chunk.take(random.choice(len(chunk), round(len(chunk) * share), replace=False))
        for chunk in keys.chunks
    ]
    return bool(len(pc.unique(pa.chunked_array(picks, keys.type))) < 0.9 * _SAMPLE_SIZE)


def _hash_strings(keys: pa.ChunkedArray, codes: Array) -> pa.Array:
    chunks = pc.dictionary_encode(keys).chunks
    np.concatenate([chunk.indices.to_numpy() for chunk in chunks], out=codes.view(np.int32))
    return chunks[-1].dictionary


def _hash_integers(keys: pa.ChunkedArray, codes: Array) -> pa.Array:
    """Arrow's `dictionary_encode` does the same, at a third of the speed."""
    slots, distinct = np.empty(0, np.uint32), np.empty(0, np.int64)
    count = done = 0
    for chunk in keys.chunks:
        values = chunk.to_numpy()
        for start in range(0, len(values), _HASH_STEP):
            step = values[start : start + _HASH_STEP]
            if count + len(step) > len(distinct):
                known, bits = distinct[:count], (3 * (count + len(step))).bit_length()
                slots, distinct = np.zeros(1 << bits, np.uint32), np.empty(1 << bits - 1, np.int64)
                _insert(known, slots, distinct, 0, np.empty(count, np.uint32), _MULTIPLIER)
            count = _insert(step, slots, distinct, count, codes[done:], _MULTIPLIER)
            done += len(step)
    return pa.array(distinct[:count])


@kernel("i8[], u4[]!, i8[]!, i8, u4[]!, u8")
def _insert(
    keys: Array, slots: Array, distinct: Array, count: int, codes: Array, multiplier: int
) -> int:
    """Open addressing; a slot holds one more than its key's place in `distinct`, or 0."""
    mask, half = np.uint64(len(slots) - 1), np.uint64(32)
    for i in range(len(keys)):
        mixed = np.uint64(keys[i]) * multiplier
        slot = ((mixed ^ mixed >> half) * multiplier >> half) & mask
        while slots[slot] and distinct[np.uint32(slots[slot] - 1)] != keys[i]:
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot]:
            distinct[count] = keys[i]
            count += 1
            slots[slot] = count
        codes[i] = slots[slot] - 1
    return count


@kernel("i8[], i8, b1[]!, u4[]!")
def _mark(keys: Array, lowest: int, used: Array, codes: Array) -> None:
    for i in range(len(keys)):
        codes[i] = keys[i] - lowest
        if not used[codes[i]]:
            used[codes[i]] = True


@kernel("u4[], b1[], i8, u4[]!, u4[]!")
def _number_runs(order: Array, first: Array, count: int, ranks: Array, examples: Array) -> None:
    for i in range(len(order)):
        if first[i]:
            examples[count] = order[i]
            count += 1
        ranks[order[i]] = count - 1


@kernel("u4[]!, u4[]")
def recode(codes: Array, new_codes: Array) -> None:
    for i in range(len(codes)):
        codes[i] = new_codes[codes[i]]
