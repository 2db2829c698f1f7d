"""Aggregates. Each reduces the values of a column to one for each group of its rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.datatypes import INT64_MAX, INT64_MIN
from graphmill.expressions.arrays import pack, truths, unpack
from graphmill.expressions.conversions import DOUBLE, INT, STRING
from graphmill.parallel import Array, kernel


@dataclass(frozen=True)
class Groups:
    """`codes` has each row's group, as a uint32 below `count`. A group may have no rows."""

    codes: Array
    count: int

    def of(self, rows: Array) -> "Groups":
        return Groups(self.codes[rows], self.count)

    @cached_property
    def sizes(self) -> Array:
        return _sizes(self.codes, self.count)


def without_nulls(values: pa.Array, groups: Groups) -> tuple[pa.Array, Groups]:
    """The other functions here take what this gives."""
    if not values.null_count:
        return values, groups
    return values.drop_null(), groups.of(truths(values.is_valid()))


def distinct(values: pa.Array, groups: Groups) -> tuple[pa.Array, Groups]:
    # Adding zero turns -0.0 into 0.0, which Arrow would count apart.
    numbered = pc.dictionary_encode(pc.add(values, 0.0) if values.type == DOUBLE else values)
    pairs = groups.codes.astype(np.int64) << 32 | numbered.indices.to_numpy()
    rows = np.unique(pairs, return_index=True)[1]
    return values.take(rows), groups.of(rows)


def count(values: pa.Array, groups: Groups) -> pa.Array:
    return pa.array(groups.sizes)


def sum_ints(values: pa.Array, groups: Groups) -> pa.Array:
    totals, carries = _add_ints(groups.codes, values.to_numpy(), groups.count)
    for group in np.flatnonzero(carries)[:1]:
        total = int(carries[group]) * 2**64 + int(totals[group])
        raise ValueError(f"the total {total} overflows int64, so CAST the values AS double")
    return pack(totals, groups.sizes > 0, INT)


def sum_doubles(values: pa.Array, groups: Groups) -> pa.Array:
    return pack(_totals(values.to_numpy(), groups), groups.sizes > 0, DOUBLE)


def mean(values: pa.Array, groups: Groups) -> pa.Array:
    sizes = groups.sizes
    if values.type == INT:
        totals, carries = _add_ints(groups.codes, values.to_numpy(), groups.count)
        sums = carries * 2.0**64 + totals
    else:
        sums = _totals(values.to_numpy(), groups)
    return pack(sums / np.maximum(sizes, 1), sizes > 0, DOUBLE)


def variance(values: pa.Array, groups: Groups) -> pa.Array:
    sizes, means = groups.sizes, unpack(mean(values, groups))[0]
    with np.errstate(invalid="ignore", over="ignore"):
        squares = _totals((values.to_numpy() - means[groups.codes]) ** 2, groups)
    return pack(squares / np.maximum(sizes - 1, 1), sizes > 1, DOUBLE)


def median(values: pa.Array, groups: Groups) -> pa.Array:
    """NaN is left out."""
    numbers = values.to_numpy()
    rows = np.flatnonzero(~np.isnan(numbers))
    numbers, groups = numbers[rows], groups.of(rows)
    ordered, sizes = np.append(numbers[np.lexsort((numbers, groups.codes))], 0), groups.sizes
    starts = np.cumsum(sizes) - sizes
    low, high = ordered[starts + (sizes - 1) // 2], ordered[starts + sizes // 2]
    with np.errstate(invalid="ignore"):
        return pack(np.where(low == high, low, low / 2 + high / 2), sizes > 0, DOUBLE)


def extreme(highest: bool, values: pa.Array, groups: Groups) -> pa.Array:
    """MIN or MAX. NaN counts only in a group that has nothing else."""
    if values.type == pa.null():
        return pa.nulls(groups.count)
    if values.type == STRING:
        numbered = pc.dictionary_encode(values)
        order = pc.sort_indices(numbered.dictionary)
        ranks = pa.array(np.argsort(order.to_numpy())).take(numbered.indices)
        return numbered.dictionary.take(order).take(extreme(highest, ranks, groups))
    numbers = unpack(values)[0]
    if values.type == DOUBLE:
        best = np.full(groups.count, np.nan)
    else:
        best = np.full(groups.count, INT64_MIN if highest else INT64_MAX)
    _improve(groups.codes, numbers.astype(best.dtype, copy=False), highest, best)
    return pack(best, groups.sizes > 0, values.type)


def _totals(numbers: Array, groups: Groups) -> Array:
    totals = _add_doubles(groups.codes, numbers, groups.count)
    if not np.isfinite(totals).all():
        excused = groups.of(~np.isfinite(numbers)).sizes > 0
        if not (np.isfinite(totals) | excused).all():
            raise ValueError("the total overflows a double")
    return totals


@kernel("u4[], i8")
def _sizes(codes: Array, count: int) -> Array:
    sizes = np.zeros(count, np.int64)
    for code in codes:
        sizes[code] += 1
    return sizes


@kernel("u4[], i8[], i8")
def _add_ints(codes: Array, values: Array, count: int) -> tuple[Array, Array]:
    """Sums that wrap, and how often each has: the true sum is `total + carry * 2^64`."""
    totals, carries = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for i in range(len(codes)):
        before, value = totals[codes[i]], values[i]
        after = np.int64(np.uint64(before) + np.uint64(value))
        if (before ^ after) & (value ^ after) < 0:
            carries[codes[i]] += 1 if value > 0 else -1
        totals[codes[i]] = after
    return totals, carries


@kernel("u4[], f8[], i8")
def _add_doubles(codes: Array, values: Array, count: int) -> Array:
    totals = np.zeros(count)
    for i in range(len(codes)):
        totals[codes[i]] += values[i]
    return totals


@kernel("u4[], i8[], b1, i8[]!", "u4[], f8[], b1, f8[]!")
def _improve(codes: Array, values: Array, highest: bool, best: Array) -> None:
    for i in range(len(codes)):
        old, value = best[codes[i]], values[i]
        if old != old or (value > old if highest else value < old):
            best[codes[i]] = value
