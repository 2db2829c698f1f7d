"""Graphs large enough for the real thresholds of threads and renumbering, judged by SciPy."""

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.sparse import csgraph

from graphmill.tables.segments import segment_from_rows
from tests.algorithms.graphs import UNREACHABLE, layout, run, snapshot, source, table

COUNT, EDGES = 60_000, 600_000


@pytest.fixture(scope="module", params=["skewed", "sparse"])
def graph(request):
    """Tables of two segments, and the edges as a matrix that keeps parallel ones apart."""
    random = np.random.default_rng(5)
    power, size = (6, EDGES) if request.param == "skewed" else (1, COUNT)
    src, dst = (COUNT * random.random((2, size)) ** power).astype(np.int64)
    columns = {"src": src, "dst": dst, "w": random.integers(1, 256, size)}
    shape = layout("user", "user", w="int64")
    parts = [
        segment_from_rows(shape, {name: pa.chunked_array([v[rows]]) for name, v in columns.items()})
        for rows in (slice(1000, None), slice(1000))
    ]
    users = table("user", layout("user"), [(key,) for key in range(COUNT)])
    matrix = sparse.coo_matrix((columns["w"] * 1.0, (src, dst)), (COUNT, COUNT))
    matrix.has_canonical_format = True
    return {"e": snapshot("e", shape, *parts)} | users, matrix.tocsr()


def column(result, name):
    return result.table.segments[0].columns[name].to_numpy()


def test_distances(graph):
    tables, matrix = graph
    start = int(matrix.indices[0])
    edge_sets = [{"label": "e", "weight": "w", "direction": "undirected"}]
    found = column(run(tables, "sssp", edge_sets, parameters=source(f"user#{start}")), "distance")
    expected = csgraph.dijkstra(matrix, directed=False, indices=start)
    assert np.array_equal(np.where(found == UNREACHABLE, np.inf, found), expected)


def test_components(graph):
    tables, matrix = graph
    labels = csgraph.connected_components(matrix, connection="weak")[1]
    lowest = np.unique(labels, return_index=True)[1]
    assert np.array_equal(column(run(tables, "wcc"), "component_id"), lowest[labels])


@pytest.mark.parametrize("engine", ["networkit", "native"])
def test_pagerank_is_right_and_the_same_on_any_number_of_threads(graph, engine, monkeypatch):
    tables, matrix = graph
    links = sparse.csc_matrix((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)
    expected = np.full(COUNT, 1 / COUNT)
    for _ in range(5):
        expected = 0.15 / COUNT + 0.85 * (links @ (expected / np.diff(matrix.indptr).clip(1)))
    for threads in "12":
        monkeypatch.setenv("GRAPHMILL_THREADS", threads)
        result = run(tables, "pagerank", engine=engine, parameters={"maxIteration": 5})
        np.testing.assert_allclose(column(result, "score"), expected, rtol=1e-9)


@pytest.mark.parametrize(
    "name, parameters",
    [
        ("scc", {}),
        ("label_propagation", {}),
        ("louvain", {}),
        ("clustering_coefficient", {}),
        ("k_core", {}),
        ("betweenness", {"sample": 20}),
        ("katz", {"alpha": 1e-4}),
        ("landmark_distances", {"landmarks": ["user#0", "user#1", "user#2"]}),
        ("similar_vertices", {"topK": 2, "maxDegree": 50}),
        ("paths", {"maxDepth": 1}),
        ("triangles", {}),
    ],
)
def test_threads_do_not_change_a_result(graph, name, parameters, monkeypatch):
    results = []
    for threads in "12":
        monkeypatch.setenv("GRAPHMILL_THREADS", threads)
        results.append(run(graph[0], name, parameters=parameters).table)
    for field in results[0].fields:
        one, two = (result.column(field, np.arange(result.size)) for result in results)
        assert one.equals(two) or np.allclose(one, two, rtol=1e-9, atol=0)
