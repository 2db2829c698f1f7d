"""What the worker sends to Spark, and what it holds meanwhile. None of this starts Spark."""

import tracemalloc
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from graphmill.engines.spark.cluster import edge_batches
from graphmill.engines.spark.streaming import project_by_segment, worker_bytes
from graphmill.errors import Invalid
from graphmill.projection.census import take_census
from graphmill.projection.scope import resolve
from graphmill.projection.selection import Selection
from graphmill.tables.segments import segment_from_rows
from tests.algorithms.graphs import NOW, id_order, layout, random_case, segment, snapshot


def scope_of(tables, **selection):
    layouts = {name: table.layout for name, table in tables.items()}
    return resolve(Selection(**selection), layouts, NOW)


@pytest.mark.parametrize("seed", range(40))
def test_spark_is_sent_the_graph_that_the_job_selects(seed, monkeypatch):
    monkeypatch.setattr("graphmill.engines.spark.cluster._BATCH_ROWS", 7)
    case = random_case(seed, weighted=seed % 2)
    graph = project_by_segment(scope_of(case.tables, **case.selection), case.tables)
    ids = sorted(case.graph, key=id_order)
    assert graph.keys.ids(np.arange(graph.vertex_count)).to_pylist() == ids

    def sent(directed):
        return Counter(
            (ids[src], ids[dst], *(weight or [1]))
            for piece in graph.pieces
            for columns in edge_batches(piece, graph.weighted, directed)
            for src, dst, *weight in zip(*columns)
        )

    assert sent(directed=True) == Counter(case.graph.edges(data="weight"))
    assert sent(directed=False) == Counter(edge[1:] for edge in case.edges)
    census, degrees = take_census(graph), Counter(id for edge in case.edges for id in edge[1:3])
    assert (census.edges, census.filtered_edges) == (len(case.edges), case.filtered_edges)
    assert census.isolated_vertices == len(ids) - len(degrees)
    assert all(hub.degree == degrees[hub.id] for hub in census.hubs)


def test_bad_weights_are_counted_over_all_segments():
    shape = layout("v", "v", w="double")
    weights = [[np.inf], [-1, -2], [1], [-3, np.inf]]
    segments = [segment(shape, [("a", "b", weight) for weight in each]) for each in weights]
    tables = {"e": snapshot("e", shape, *segments)}
    with pytest.raises(Invalid, match="3 negative values in 'w', such as -1.0 on v#a → v#b"):
        project_by_segment(scope_of(tables, edge_sets=[{"label": "e", "weight": "w"}]), tables)


def test_the_worker_s_memory_does_not_grow_with_the_edges():
    shape, rng = layout("user", "user", w="int64"), np.random.default_rng(1)
    rows = {name: pa.chunked_array([rng.integers(0, 70_000, 200_000)]) for name in shape.fields}
    stored = segment_from_rows(shape, rows)

    def peak_and_estimate(segments):
        tables = {"e": snapshot("e", shape, *[stored] * segments)}
        scope = scope_of(tables, edge_sets=[{"label": "e", "weight": "w", "filter": "w > 9"}])
        tracemalloc.start()
        graph = project_by_segment(scope, tables)
        assert take_census(graph).edges > 199_000 * segments
        for piece in graph.pieces:
            assert sum(len(src) for src, *_ in edge_batches(piece, True, True)) == len(piece.edges)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak, worker_bytes(scope, [tables["e"]], graph.vertex_count)

    (few, _), (many, estimate) = peak_and_estimate(2), peak_and_estimate(20)
    assert many < min(1.2 * few, estimate)
