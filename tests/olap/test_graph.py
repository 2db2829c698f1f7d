import networkx as nx
import numpy as np
import pytest

from graphmill import olap

POLICY = olap.EdgeDirectionPolicy


def edges_of(graph, side):
    ends, weights = getattr(graph, f"{side}_edges"), getattr(graph, f"{side}_weights")
    return [
        (vertex, *edge)
        for vertex in range(graph.num_vertices())
        for edge in zip(ends(vertex).tolist(), weights(vertex).tolist())
    ]


@pytest.fixture(scope="module")
def model():
    return nx.gnm_random_graph(3000, 7000, seed=1, directed=True)


@pytest.fixture(scope="module")
def graph(model):
    return olap.load_from_array(*np.array(model.edges).T, num_vertices=len(model))


def test_a_directed_graph_has_each_edge_at_both_ends_and_can_be_turned():
    graph = olap.load_from_array([2, 0, 0], [1, 2, 1], [7, 8, 9], num_vertices=4)
    outgoing, incoming = [(0, 1, 9), (0, 2, 8), (2, 1, 7)], [(1, 0, 9), (1, 2, 7), (2, 0, 8)]
    assert (edges_of(graph, "out"), edges_of(graph, "in")) == (outgoing, incoming)
    assert (graph.num_vertices(), graph.num_edges()) == (4, 3)
    assert (graph.out_degree(0), graph.in_degree(0), graph.out_degree(3)) == (2, 0, 0)
    graph.transpose()
    assert (edges_of(graph, "out"), edges_of(graph, "in")) == (incoming, outgoing)
    with pytest.raises(IndexError):
        graph.out_edges(-1)


def test_both_symmetric_policies_give_the_same_graph():
    made = olap.load_from_array([0, 1], [1, 1], policy=POLICY.MAKE_SYMMETRIC)
    given = olap.load_from_array([1, 1, 0], [1, 0, 1], policy=POLICY.INPUT_SYMMETRIC)
    for graph in (made, given):
        assert edges_of(graph, "out") == edges_of(graph, "in") == [(0, 1, 1), (1, 0, 1), (1, 1, 1)]


@pytest.mark.parametrize(
    "arrays, options, message",
    [
        (([0, 1], [1]), {}, "2 sources, but 1 targets"),
        (([0], [1], [1, 2]), {}, "1 sources, but 2 weights"),
        (([0.5], [1]), {}, "one row of integers"),
        (([0], [-1]), {}, "Number the vertices from 0"),
        (([0], [2**40]), {}, "Number the vertices from 0"),
        (([0], [5]), {"num_vertices": 5}, "must be from 6"),
        (([0, 1, 2], [1, 0, 1]), {"policy": "input_symmetric"}, "between 1 and 2"),
        (([0, 1], [1, 0], [3, 4]), {"policy": "input_symmetric"}, "between 0 and 1"),
    ],
)
def test_wrong_arrays_are_refused_with_the_cause(arrays, options, message):
    with pytest.raises(ValueError, match=message):
        olap.load_from_array(*arrays, **options)


@olap.vertex_program()
def degree_if_any(graph, vertex):
    if graph.out_degree(vertex) > 0:
        return graph.out_degree(vertex)


def test_a_range_is_reduced_from_a_zero_that_counts_once(graph, model):
    degrees = [degree for _, degree in model.out_degree]
    run = graph.process_vertex_in_range
    assert run(degree_if_any, 0, len(model)) == 7000
    assert run(degree_if_any, 10, 2000, zero=5) == 5 + sum(degrees[10:2000])
    assert run(degree_if_any, 0, len(model), reduce=max) == max(degrees)
    assert run(degree_if_any, 0, 3000, zero=99, reduce=lambda a, b: a if a < b else b) == 1
    assert run(degree_if_any, 7, 7, zero=3) == 3
    assert olap.load_from_array([], []).process_vertex_in_range(degree_if_any, 0, 0) == 0


@olap.vertex_program(zero=(0, 0.0))
def tally(graph, index, values):
    return 1, values[index]


def test_a_float_total_is_the_same_to_the_last_bit_at_any_thread_count(graph, monkeypatch):
    values, totals = olap.ParallelVector(100_000, np.float64), set()
    values.resize(100_000)
    values.data()[:] = np.random.default_rng(1).lognormal(0, 9, len(values))
    for threads in "122":
        monkeypatch.setenv("GRAPHMILL_THREADS", threads)
        totals.add(graph.process_vertex_in_range(tally, 0, len(values), values))
    assert list(totals) == [(len(values), pytest.approx(values.data().sum()))]


@olap.vertex_program()
def spread(graph, vertex, hops, reached):
    found = 0
    for neighbor in graph.out_edges(vertex):
        if olap.cas(hops, neighbor, -1, hops[vertex] + 1):
            found += reached.add(neighbor)
    return found


def test_a_search_over_active_vertices_agrees_with_networkx(graph, model):
    hops = graph.alloc_vertex_array(np.int32, -1)
    active, reached = graph.alloc_vertex_subset(), graph.alloc_vertex_subset()
    hops[1] = 0
    active.add(1)
    while graph.process_vertex_active(spread, active, hops, reached):
        active.swap(reached)
        reached.clear()
    expected = nx.single_source_shortest_path_length(model, 1)
    assert len(expected) > 2000
    assert hops.tolist() == [expected.get(vertex, -1) for vertex in model]


def test_an_index_out_of_bounds_is_an_error_and_not_a_crash(graph):
    with pytest.raises(IndexError):
        graph.process_vertex_in_range(tally, 0, 3000, np.zeros(5))
    with pytest.raises(IndexError, match="no such vertex"):
        graph.process_vertex_in_range(degree_if_any, 0, 3001)
    with pytest.raises(ValueError, match="alloc_vertex_subset"):
        graph.process_vertex_active(degree_if_any, olap.ParallelBitset(5))
    with pytest.raises(TypeError, match="@vertex_program"):
        graph.process_vertex_in_range(lambda graph, vertex: 1, 0, 1)


@olap.vertex_program("i8[]!")
def count_in_edges(graph, vertex, counts):
    for neighbor in graph.out_edges(vertex):
        counts[neighbor] += 1


def test_each_thread_has_its_own_scratch_and_a_signature_is_enforced(graph, model):
    counts, shares = olap.PerThread(lambda: graph.alloc_vertex_array(np.int64)), []
    graph.process_vertex_in_range(count_in_edges, 0, 3000, counts, progress=shares.append)
    assert len(counts.values) == 2 and shares == sorted(shares)
    assert sum(counts.values).tolist() == [degree for _, degree in model.in_degree]
    with pytest.raises(TypeError, match="count_in_edges is declared for"):
        graph.process_vertex_in_range(count_in_edges, 0, 3000, np.zeros(3000))
