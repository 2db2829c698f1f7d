"""What NetworKit reads back is what was written."""

import numpy as np
import pytest

from graphmill.engines import networkit, networkit_format
from graphmill.storage.adjacency import Adjacency, sort_edges

COUNT = 300


def random_lists(size, type):
    random = np.random.default_rng(size)
    ends = random.integers(0, COUNT, (2, size), np.uint32)
    lists, _ = sort_edges(*ends, COUNT, unique=False)
    weights = None if type is None else (random.random(size) * 200).astype(type)
    return Adjacency(lists.offsets, lists.neighbors, weights)


def triples(lists):
    weights = np.ones(len(lists)) if lists.weights is None else lists.weights
    return list(zip(lists.owners().tolist(), lists.neighbors.tolist(), weights.tolist()))


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("chunks", [1, 3, 500])
@pytest.mark.parametrize("type", [None, np.uint8, np.float32, np.float64])
@pytest.mark.parametrize("size", [0, 2000])
def test_a_written_graph_reads_back_whole(size, type, chunks, wide, tmp_path, monkeypatch):
    monkeypatch.setattr(networkit_format, "_BLOCK_ITEMS", 100)
    if wide:
        monkeypatch.setattr(networkit_format, "_NARROW_LIMIT", 10)
    outgoing, path = random_lists(size, type), tmp_path / "graph"
    incoming = outgoing.transposed()
    networkit_format.write_graph(path, outgoing, incoming, True, chunks)
    graph = networkit.library().graphio.NetworkitBinaryReader().read(str(path))
    assert (graph.numberOfNodes(), graph.numberOfEdges()) == (COUNT, size)
    assert list(graph.iterEdgesWeights()) == triples(outgoing)
    inward = [(vertex, other) for vertex in range(COUNT) for other in graph.iterInNeighbors(vertex)]
    assert inward == [triple[:2] for triple in triples(incoming)]


def test_a_graph_for_searches_has_only_the_given_neighbours(tmp_path):
    lists = random_lists(2000, None)
    graph = networkit.load_neighbors(lists, tmp_path)
    found = [(vertex, other) for vertex in range(COUNT) for other in graph.iterNeighbors(vertex)]
    assert found == [triple[:2] for triple in triples(lists)]
