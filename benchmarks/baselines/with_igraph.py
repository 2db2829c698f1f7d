"""Components and shortest paths on igraph, whose PageRank cannot stop after a given round."""

import igraph
import numpy as np

from benchmarks.baselines.edge_list import EdgeList


def multigraph(edges: EdgeList) -> igraph.Graph:
    return igraph.Graph(edges.vertices, np.column_stack((edges.src, edges.dst)), directed=True)


def wcc(graph: igraph.Graph, edges: EdgeList) -> np.ndarray:
    return np.array(graph.clusters(mode="weak").membership)


def sssp(graph: igraph.Graph, edges: EdgeList) -> np.ndarray:
    mode = "all" if edges.undirected_paths else "out"
    return np.array(graph.shortest_paths(edges.source, weights=edges.weight.tolist(), mode=mode)[0])


ALGORITHMS = {"wcc": (multigraph, wcc), "sssp": (multigraph, sssp)}
