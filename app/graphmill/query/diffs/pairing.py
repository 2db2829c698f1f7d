"""Pairs each row of one version with its counterpart in the other."""

from collections.abc import Sequence

import numpy as np

from graphmill.parallel import Array, kernel, parallel_map
from graphmill.query.diffs.sides import Side
from graphmill.query.diffs.values import ColumnPair
from graphmill.storage.encoding import run_starts
from graphmill.storage.sorting import sort_words

# Sorted words, and the row that each stands for.
_Keyed = tuple[Array, Array]


def pair_rows(old: Side, new: Side, columns: Sequence[ColumnPair]) -> tuple[Array, Array]:
    """The old row and the new row of each id, in id order, with -1 where a version has none.

    Parallel edges are a multiset: those with equal values cancel out and are not given, and the
    rest of a pair's edges are matched in the order of their values. So are plain rows, but of
    those the rest are only removed or added.
    """
    layouts = old.table.layout, new.table.layout
    undirected = not any(layout.directed for layout in layouts)
    before, after = parallel_map(lambda side: side.keyed_rows(undirected), (old, new))
    shapes = {layout.shape for layout in layouts}
    if shapes in ({"edges"}, {"rows"}) and columns:
        before, after = _cancel_parallel(before, after, columns, shapes == {"rows"})
    if len(shapes) > 1 or shapes == {"rows"}:
        before, after = (np.zeros_like(before[0]), before[1]), (np.ones_like(after[0]), after[1])
    return _merge(*before, *after)


def _cancel_parallel(
    old: _Keyed, new: _Keyed, columns: Sequence[ColumnPair], every_row: bool
) -> tuple[_Keyed, _Keyed]:
    if every_row:
        old_places, new_places = np.arange(len(old[0])), np.arange(len(new[0]))
    else:
        old_places, new_places = _parallel_places(old[0], new[0])
    if not (len(old_places) and len(new_places)):
        return old, new
    old_rows, new_rows = old[1][old_places], new[1][new_places]
    words = np.concatenate([old[0][old_places], new[0][new_places]])
    for column in columns:
        words = _ranks(words) << np.uint64(32) | column.codes(old_rows, new_rows)
    (old_words, old_order), (new_words, new_order) = map(
        sort_words, np.split(words, [len(old_rows)])
    )
    left, right = _merge(old_words, np.arange(len(old_words)), new_words, np.arange(len(new_words)))
    equal = (left >= 0) & (right >= 0)

    def rest(side: _Keyed, places: Array, ordered_rows: Array, cancelled: Array) -> _Keyed:
        # Sorting by value moved rows only among those of their own pair of ends.
        rows, keep = side[1].copy(), np.ones(len(side[1]), np.bool_)
        rows[places], keep[places[cancelled]] = ordered_rows, False
        return side[0][keep], rows[keep]

    return (
        rest(old, old_places, old_rows[old_order], left[equal]),
        rest(new, new_places, new_rows[new_order], right[equal]),
    )


def _ranks(words: Array) -> Array:
    ordered, order = sort_words(words)
    ranks = np.empty(len(words), np.uint64)
    ranks[order] = np.cumsum(run_starts(ordered), dtype=np.uint64)
    return ranks


@kernel("u8[], u8[]")
def _parallel_places(old: Array, new: Array) -> tuple[Array, Array]:
    """On each side, the places of the words that both have and that either has more than once."""
    in_old, in_new = np.zeros(len(old), np.bool_), np.zeros(len(new), np.bool_)
    i = j = 0
    while i < len(old) and j < len(new):
        word, old_start, new_start = min(old[i], new[j]), i, j
        while i < len(old) and old[i] == word:
            i += 1
        while j < len(new) and new[j] == word:
            j += 1
        if (i - old_start) * (j - new_start) > 1:
            in_old[old_start:i] = True
            in_new[new_start:j] = True
    return np.flatnonzero(in_old), np.flatnonzero(in_new)


@kernel("u8[], i8[], u8[], i8[]")
def _merge(old: Array, old_rows: Array, new: Array, new_rows: Array) -> tuple[Array, Array]:
    """A full outer join of sorted words, in which each is used once."""
    left, right = np.empty(len(old) + len(new), np.int64), np.empty(len(old) + len(new), np.int64)
    i = j = count = 0
    while i < len(old) or j < len(new):
        from_old = j == len(new) or (i < len(old) and old[i] <= new[j])
        from_new = i == len(old) or (j < len(new) and new[j] <= old[i])
        left[count] = old_rows[i] if from_old else -1
        right[count] = new_rows[j] if from_new else -1
        i, j, count = i + from_old, j + from_new, count + 1
    return left[:count], right[:count]
