import multiprocessing

import numpy as np
import pytest

from graphmill.parallel import parallel_map, thread_count, weighted_spans


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setenv("GRAPHMILL_THREADS", "2")


def test_nested_maps_keep_their_order_and_do_not_wait_on_each_other():
    found = parallel_map(lambda a: parallel_map(lambda b: (a, b), range(3)), range(40))
    assert found == [[(a, b) for b in range(3)] for a in range(40)]


def test_a_part_s_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda number: 1 / number, [1, 0, 2])


def test_a_forked_child_has_threads_of_its_own():
    assert parallel_map(abs, [-1, -2]) == [1, 2]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(parallel_map, (abs, [-3, -4])).get(30) == [3, 4]


def test_weighted_spans_balance_items_rather_than_groups():
    assert weighted_spans(np.cumsum([0, 6, 2, 2, 2, 0]), 2) == [(0, 1), (1, 5)]


@pytest.mark.parametrize("text", ["0", "-1", "many"])
def test_a_bad_thread_count_is_named(text, monkeypatch):
    monkeypatch.setenv("GRAPHMILL_THREADS", text)
    with pytest.raises(ValueError, match=f"GRAPHMILL_THREADS is '{text}'"):
        thread_count()
