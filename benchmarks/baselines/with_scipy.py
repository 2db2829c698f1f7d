"""The three algorithms on a SciPy sparse matrix."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from benchmarks.baselines.edge_list import DAMPING, ROUNDS, EdgeList


def matrix(edges: EdgeList) -> sparse.csr_matrix:
    entries = (edges.weight.astype(np.float64), (edges.src, edges.dst))
    triples = sparse.coo_matrix(entries, shape=(edges.vertices, edges.vertices))
    # Without this flag SciPy sorts each row and adds up parallel edges. Kept apart, each is
    # relaxed on its own, so the lightest one counts; and the conversion is a plain counting sort.
    triples.has_canonical_format = True
    return triples.tocsr()


def wcc(graph: sparse.csr_matrix, edges: EdgeList) -> np.ndarray:
    return csgraph.connected_components(graph, connection="weak")[1]


def sssp(graph: sparse.csr_matrix, edges: EdgeList) -> np.ndarray:
    return csgraph.dijkstra(graph, directed=not edges.undirected_paths, indices=edges.source)


def pagerank(graph: sparse.csr_matrix, edges: EdgeList) -> np.ndarray:
    links = sparse.csc_matrix((np.ones(graph.nnz), graph.indices, graph.indptr), graph.shape)
    share = DAMPING / np.maximum(np.diff(graph.indptr), 1)
    score = np.full(edges.vertices, 1 / edges.vertices)
    for _ in range(ROUNDS):
        score = links @ (score * share) + (1 - DAMPING) / edges.vertices
    return score


ALGORITHMS = {"wcc": (matrix, wcc), "sssp": (matrix, sssp), "pagerank": (matrix, pagerank)}
