import numpy as np
import pytest

from graphmill import olap


def test_atomics_tell_what_they_did_and_refuse_a_cell_that_is_not_there():
    cells = np.array([5.0, 5.0])
    assert [olap.cas(cells, 0, 4.0, 9.0), olap.cas(cells, 0, 5.0, 7.0)] == [False, True]
    assert [olap.write_min(cells, 0, value) for value in (7.0, np.nan, 6.5)] == [False, False, True]
    assert [olap.write_max(cells, 1, value) for value in (5.0, 8.0)] == [False, True]
    assert [olap.write_add(cells, 1, 2.0), olap.write_sub(cells, 1, 0.5)] == [8, 10]
    assert cells.tolist() == [6.5, 9.5]
    for index in (-1, 2):
        with pytest.raises(IndexError):
            olap.write_add(cells, index, 1.0)


@pytest.mark.parametrize("size", [0, 1, 63, 64, 65, 200])
def test_a_full_bitset_has_just_the_numbers_below_its_size(size):
    bits = olap.ParallelBitset(size)
    bits.fill()
    assert (bits.size(), bits.count(), bits.members().tolist()) == (size, size, list(range(size)))
    with pytest.raises(IndexError):
        bits.has(size)
    bits.clear()
    assert bits.count() == 0


def test_bitsets_add_and_swap():
    ours, theirs = olap.ParallelBitset(100), olap.ParallelBitset(7)
    assert [ours.add(number) for number in (63, 64, 63)] == [True, True, False]
    assert [ours.has(number) for number in (62, 63, 64)] == [False, True, True]
    ours.swap(theirs)
    assert (ours.size(), ours.count(), theirs.members().tolist()) == (7, 0, [63, 64])


def test_a_vector_grows_to_its_capacity_and_no_further():
    vector = olap.ParallelVector(3, np.float64)
    vector.append(1.5)
    vector.resize(3)
    vector[2] = 4
    assert (list(vector), vector.back(), len(vector)) == ([1.5, 0, 4], 4, 3)
    with pytest.raises(OverflowError, match="full"):
        vector.append(1)
    with pytest.raises(IndexError):
        vector[3]
    for change, size in ((vector.resize, 2), (vector.resize, 4), (vector.realloc, 2)):
        with pytest.raises(ValueError):
            change(size)
    vector.realloc(4)
    vector.append(9)
    assert vector.data().tolist() == [1.5, 0, 4, 9]


def test_vectors_copy_swap_and_empty():
    first, second = olap.ParallelVector(4, np.int8), olap.ParallelVector(1, bool)
    first.resize(2)
    twin = first.copy()
    first.fill(-7)
    first.swap(second)
    assert (list(first), list(second), list(twin)) == ([], [-7, -7], [0, 0])
    second.clear()
    twin.destroy()
    assert [(len(each), each.capacity()) for each in (second, twin)] == [(0, 4), (0, 0)]
