"""Sorts rows that are held as columns of words."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from graphmill.parallel import Array, even_spans, parallel_map
from graphmill.storage.encoding import encode_keys
from graphmill.storage.sorting import as_words, gather, sort_groups, sort_words


def sort_rows(columns: Iterable[Array], size: int) -> tuple[Array | None, Array]:
    """The order of the rows, or None if they are in order, and where in it a new row starts.

    A column is sorted only where earlier ones tie, and not at all if it is in order already, as
    the ends of a stored table are.
    """
    order, first = None, np.arange(size) == 0
    for column in columns:
        if first.all():
            break
        words = column if order is None else gather(column, order)
        if not (first[1:] | (words[1:] >= words[:-1])).all():
            if first[1:].any():
                order = np.arange(size, dtype=np.uint32) if order is None else order
                _sort_ties(words := as_words(words), order, first)
            else:
                words, order = sort_words(as_words(words))
        first[1:] |= words[1:] != words[:-1]
    return order, first


def reordered(column: Array, order: Array | None) -> Array:
    return column if order is None else gather(column, order)


def distinct_rows(columns: Sequence[Array]) -> list[Array]:
    order, first = sort_rows(columns, len(columns[0]))
    if not first.all():
        order = np.flatnonzero(first).astype(np.uint32) if order is None else order[first]
    return [reordered(column, order) for column in columns]


def row_ranks(columns: Sequence[Array], size: int) -> tuple[Array, Array]:
    """Each row's place among the distinct rows in order, and one row that has each place."""
    order, first = sort_rows(columns, size)
    rows = np.arange(size) if order is None else order
    ranks = np.empty(size, np.int64)
    ranks[rows] = np.cumsum(first) - 1
    return ranks, rows[first]


def distinct_words(words: Array) -> tuple[Array, Array]:
    """The distinct words in rising order, and each word's uint32 place among them."""
    if not len(words):
        return words, np.empty(0, np.uint32)
    distinct, places = encode_keys(pa.chunked_array([words]))
    return distinct.to_numpy(), places


def _sort_ties(words: Array, order: Array, first: Array) -> None:
    last = np.append(first[1:], True)
    starts, stops = np.flatnonzero(first & ~last), np.flatnonzero(last & ~first) + 1
    parallel_map(
        lambda span: sort_groups(words, order, starts[slice(*span)], stops[slice(*span)]),
        even_spans(len(starts), len(even_spans(len(words)))),
    )
