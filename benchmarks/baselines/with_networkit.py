"""The three algorithms on NetworKit, whose graphs a script can only build edge by edge."""

from collections import deque

import networkit as nk
import numpy as np

from benchmarks.baselines.edge_list import DAMPING, ROUNDS, EdgeList


def _filled(graph: nk.Graph, *columns: np.ndarray) -> nk.Graph:
    # Draining a `map` keeps the loop out of the interpreter.
    deque(map(graph.addEdge, *map(memoryview, columns)), maxlen=0)
    return graph


def plain_graph(edges: EdgeList) -> nk.Graph:
    """With one more, isolated vertex, which `pagerank` needs."""
    return _filled(nk.Graph(edges.vertices + 1, directed=True), edges.src, edges.dst)


def weighted_graph(edges: EdgeList) -> nk.Graph:
    graph = nk.Graph(edges.vertices, weighted=True, directed=not edges.undirected_paths)
    return _filled(graph, edges.src, edges.dst, edges.weight)


def wcc(graph: nk.Graph, edges: EdgeList) -> np.ndarray:
    components = nk.components.WeaklyConnectedComponents(graph)
    components.run()
    return np.array(components.getPartition().getVector()[:-1])


def sssp(graph: nk.Graph, edges: EdgeList) -> np.ndarray:
    search = nk.distance.Dijkstra(graph, edges.source, storePaths=False)
    search.run()
    distances = np.array(search.getDistances())
    return np.where(distances == np.finfo(np.float64).max, np.inf, distances)


def pagerank(graph: nk.Graph, edges: EdgeList) -> np.ndarray:
    ranking = nk.centrality.PageRank(graph, damp=DAMPING, tol=0)
    ranking.maxIterations = ROUNDS
    ranking.run()
    scores = np.array(ranking.scores())
    # NetworKit 10.0 rescales the scores to sum to 1. The isolated vertex's is known, and undoes it.
    return scores[:-1] / scores[-1] * (1 - DAMPING) / edges.vertices


ALGORITHMS = {
    "wcc": (plain_graph, wcc),
    "sssp": (weighted_graph, sssp),
    "pagerank": (plain_graph, pagerank),
}
