"""Two threads hammer the same few cells. Each call waits for the other, so they truly overlap."""

import numpy as np
import pytest

from graphmill import olap

ROUNDS = 200_000
GRAPH = olap.load_from_array([0], [1])


@olap.function
def meet(arrived, turn):
    """Wait until the other thread has come as far. This cannot end unless both run at once."""
    olap.write_add(arrived, 0, 1)
    while olap.write_add(arrived, 0, 0) < 2 * turn:
        pass


def race(program, *arguments):
    return GRAPH.process_vertex_in_range(
        program, 1, 3, np.zeros(1, np.int64), *arguments, steps=10**9
    )


@olap.vertex_program()
def count(graph, thread, arrived, cells):
    meet(arrived, 1)
    for _ in range(ROUNDS):
        olap.write_add(cells, 0, 3)
        olap.write_sub(cells, 0, 1)
        seen = cells[1]
        while not olap.cas(cells, 1, seen, seen + 1):
            seen = cells[1]


@pytest.mark.parametrize("dtype", [np.uint32, np.int64, np.float32, np.float64])
def test_no_addition_subtraction_or_swap_is_lost(dtype):
    cells = np.zeros(2, dtype)
    race(count, cells)
    assert cells.tolist() == [4 * ROUNDS, 2 * ROUNDS]


@olap.vertex_program()
def push_bounds(graph, thread, arrived, cells, winners):
    meet(arrived, 1)
    for value in range(1, ROUNDS):
        if olap.write_min(cells, 0, -value):
            olap.write_add(winners, value, 1)
        if olap.write_max(cells, 1, value):
            olap.write_add(winners, ROUNDS + value, 1)


@pytest.mark.parametrize("dtype", [np.int32, np.float64])
def test_each_new_minimum_and_maximum_has_exactly_one_writer(dtype):
    cells, winners = np.zeros(2, dtype), np.zeros(2 * ROUNDS, np.int64)
    race(push_bounds, cells, winners)
    assert cells.tolist() == [1 - ROUNDS, ROUNDS - 1]
    assert winners.tolist() == 2 * ([0] + [1] * (ROUNDS - 1))


@olap.vertex_program()
def collect(graph, thread, arrived, seen, firsts, everything):
    meet(arrived, 1)
    for number in range(seen.size()):
        everything.append(number)
        if seen.add(number):
            firsts.append(number)


def test_a_bitset_admits_each_number_once_and_a_vector_loses_no_append():
    seen, firsts = olap.ParallelBitset(ROUNDS), olap.ParallelVector(ROUNDS)
    everything = olap.ParallelVector(2 * ROUNDS, np.int64)
    race(collect, seen, firsts, everything)
    assert seen.count() == ROUNDS
    assert sorted(firsts) == list(range(ROUNDS))
    assert (np.bincount(everything) == 2).all() and len(everything) == 2 * ROUNDS


@olap.vertex_program()
def transfer(graph, thread, arrived, accounts):
    meet(arrived, 1)
    for _ in range(ROUNDS):
        graph.acquire_vertex_lock(0)
        accounts[0] -= thread
        accounts[1] += thread
        graph.release_vertex_lock(0)


def test_a_vertex_lock_makes_plain_writes_safe():
    accounts = np.zeros(2, np.int64)
    race(transfer, accounts)
    assert accounts.tolist() == [-3 * ROUNDS, 3 * ROUNDS]


@olap.vertex_program()
def fail_while_locked(graph, thread, arrived):
    meet(arrived, 1)
    graph.acquire_vertex_lock(1)
    raise ValueError("given up")


def test_a_program_that_fails_with_a_lock_held_leaves_no_thread_waiting():
    with pytest.raises(ValueError, match="given up"):
        race(fail_while_locked)
    with GRAPH.guard_vertex_lock(1):
        assert GRAPH.locks[1]
