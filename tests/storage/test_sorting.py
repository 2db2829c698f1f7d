import numpy as np
import pytest

from graphmill.storage.sorting import as_words, gather, sort_groups, sort_words
from tests.storage.samples import INT64_EDGES, SIZES


def uniform(random, size):
    return random.integers(0, 2**64, size, np.uint64)


WORDS = {
    "uniform": uniform,
    "equal": lambda random, size: np.full(size, 2**64 - 1, np.uint64),
    "few": lambda random, size: random.choice(uniform(random, 5), size),
    "narrow": lambda random, size: uniform(random, size) >> np.uint64(54) | np.uint64(2**63),
    "every magnitude": lambda random, size: uniform(random, size)
    >> random.integers(0, 64, size, np.uint64),
    "rare outliers": lambda random, size: uniform(random, size)
    >> np.where(random.random(size) < 0.001, 0, 45).astype(np.uint64),
    "falling": lambda random, size: np.arange(size, dtype=np.uint64)[::-1].copy(),
}


@pytest.mark.parametrize("kind", WORDS)
def test_words_sort_stably_and_the_input_is_left_alone(kind, random, threads):
    for size in SIZES:
        words = WORDS[kind](random, size)
        before, expected = words.copy(), np.argsort(words, kind="stable")
        ordered, order = sort_words(words)
        assert np.array_equal(order, expected)
        assert np.array_equal(ordered, before[expected])
        assert np.array_equal(words, before)


def test_groups_sort_apart_and_the_gaps_between_them_stay(random):
    words, order = uniform(random, 9000) >> np.uint64(56), np.arange(9000, dtype=np.uint32)
    starts, stops = np.array([0, 10, 10, 50, 4000]), np.array([5, 10, 35, 3000, 8990])
    before, expected = words.copy(), order.copy()
    for start, stop in zip(starts, stops):
        expected[start:stop] = start + np.argsort(words[start:stop], kind="stable")
    sort_groups(words, order, starts, stops)
    assert np.array_equal(order, expected)
    assert np.array_equal(words, before[expected])


@pytest.mark.parametrize(
    "values",
    [
        np.array(INT64_EDGES),
        np.array([-(2**15), -1, 0, 2**15 - 1], np.int16),
        np.array([0, 127, 128, 255], np.uint8),
        np.array([False, True]),
        np.array([-np.inf, -1e308, -5e-324, -0.0, 0.0, 5e-324, 1.5, np.inf, np.nan, -np.nan]),
    ],
    ids=lambda values: str(values.dtype),
)
def test_numbers_as_words_sort_as_the_numbers_do(values, random):
    values = random.choice(values, 500)
    assert np.array_equal(sort_words(as_words(values))[1], np.argsort(values, kind="stable"))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.int64, np.float64])
def test_gather_is_indexing(dtype, random, threads):
    values = random.integers(0, 200, 1000).astype(dtype)
    for size in SIZES:
        places = random.integers(0, 1000, size, np.uint32)
        gathered = gather(values, places)
        assert gathered.dtype == dtype and np.array_equal(gathered, values[places])
