import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from graphmill.storage.encoding import encode_keys
from tests.storage.samples import INT64_EDGES, SIZES


def in_chunks(array, random):
    """Uneven slices, with empty ones first, last and in between."""
    cuts = sorted([0, 0, *random.integers(0, len(array) + 1, 3).tolist() * 2, *[len(array)] * 2])
    return pa.chunked_array([array[start:stop] for start, stop in zip(cuts, cuts[1:])])


@pytest.mark.parametrize("distinct", [1, 900, 10**6])
@pytest.mark.parametrize("type", [pa.int64(), pa.large_string()], ids=str)
def test_codes_are_ranks_among_the_distinct_keys(type, distinct, random, threads):
    pool = np.append(INT64_EDGES, random.integers(-(2**63), 2**63, distinct))[:distinct]
    for size in SIZES:
        keys = pa.array(random.choice(pool, size)).cast(type)
        found, codes = encode_keys(in_chunks(keys, random))
        expected = keys.unique()
        assert found.equals(expected.take(pc.sort_indices(expected)))
        assert codes.dtype == np.uint32 and found.take(codes).equals(keys)


def test_keys_that_differ_only_in_their_high_bits_stay_apart(threads):
    keys = np.arange(300_000)[::-1] << 44
    found, codes = encode_keys(pa.chunked_array([keys]))
    assert np.array_equal(found, keys[::-1]) and np.array_equal(codes, keys >> 44)


@pytest.mark.parametrize("type", [pa.int64(), pa.large_string()], ids=str)
def test_no_chunks_give_no_keys(type):
    found, codes = encode_keys(pa.chunked_array([], type))
    assert (found.type, len(found), len(codes)) == (type, 0, 0)


@pytest.mark.parametrize("lowest", [-(2**63), -7, 2**63 - 1000])
@pytest.mark.parametrize("stray", [False, True])
def test_serial_keys_with_gaps_get_their_ranks(lowest, stray, random, threads):
    keys = random.choice(np.append(random.integers(0, 999, 600), 999), 120_000) + lowest
    keys[-1] = 2**40 if stray else keys[0]
    found, codes = encode_keys(in_chunks(pa.array(keys), random))
    distinct, ranks = np.unique(keys, return_inverse=True)
    assert np.array_equal(found, distinct) and np.array_equal(codes, ranks)
