from dataclasses import replace

import numpy as np
import pytest

from graphmill.storage.adjacency import sort_edges, stack
from graphmill.storage.segment import Edges

# Vertices and edges: empty, a power of two, mostly isolated, and large enough for several threads.
SHAPES = [(0, 0), (3, 0), (1, 4), (16, 200), (5000, 30), (700, 260_000), (300_000, 110_000)]


def random_edges(random, count, size):
    """Skewed, so that there are hubs, loops and parallel edges."""
    return [(count * random.random(size) ** 3).astype(np.uint32) for _ in range(2)]


def weighted(random, count, size):
    lists, _ = sort_edges(*random_edges(random, count, size), count, False)
    return replace(lists, weights=random.random(size))


def as_rows(lists):
    return np.column_stack([lists.owners(), lists.neighbors, lists.weights])


@pytest.mark.parametrize("unique", [False, True])
@pytest.mark.parametrize("count, size", SHAPES)
def test_edges_sort_by_both_ends_and_the_last_parallel_one_wins(
    count, size, unique, random, threads
):
    sources, targets = random_edges(random, count, size)
    expected = np.lexsort((targets, sources))
    if unique:
        pairs = sources.astype(np.int64) * count + targets
        expected = size - 1 - np.unique(pairs[::-1], return_index=True)[1]
    lists, order = sort_edges(sources, targets, count, unique)
    assert np.array_equal(order, expected)
    assert np.array_equal(lists.neighbors, targets[expected])
    assert np.array_equal(lists.offsets, np.searchsorted(sources[expected], np.arange(count + 1)))
    assert np.array_equal(lists.owners(np.arange(len(lists))), sources[expected])
    assert lists.loop_count() == np.sum(sources[expected] == targets[expected])


@pytest.mark.parametrize("count, size", SHAPES)
def test_turning_and_filtering_carry_the_weights(count, size, random, threads):
    lists, keep = weighted(random, count, size), random.random(size) < 0.3
    rows = as_rows(lists)
    turned = rows[np.argsort(lists.neighbors, kind="stable")][:, [1, 0, 2]]
    assert np.array_equal(as_rows(lists.transposed()), turned)
    assert np.array_equal(as_rows(lists.filtered(keep)), rows[keep])


def test_stacking_renumbers_and_joins_each_vertex_s_lists(random, threads):
    count, parts, rows = 310_000, [], []
    for shape in SHAPES:
        part = weighted(random, *shape)
        moves = np.sort(random.choice(count, shape[0], replace=False)).astype(np.uint32)
        parts.append((part, moves))
        rows.append(np.column_stack([moves[part.owners()], moves[part.neighbors], part.weights]))
    rows = np.concatenate(rows)
    assert np.array_equal(as_rows(stack(parts, count)), rows[np.argsort(rows[:, 0], kind="stable")])


def test_edges_are_found_by_either_end_and_by_pair(random):
    lists = weighted(random, 20, 150)
    sources, targets = lists.owners(), lists.neighbors
    first, second = random.integers(0, 20, (2, 300))
    searches = [
        (lists.places_of(first), first[:, None] == sources),
        (Edges(lists, lists.transposed()).rows_into(first), first[:, None] == targets),
        (
            lists.places_between(first, second),
            (first[:, None] == sources) & (second[:, None] == targets),
        ),
    ]
    for (rows, which), matches in searches:
        assert np.array_equal([which, rows], np.nonzero(matches))
