"""The further algorithms on igraph, which has no Katz centrality."""

import json

import numpy as np
from igraph import Graph

from benchmarks.baselines import catalogue
from benchmarks.baselines.catalogue import Table, finite_pairs, lowest_members, with_cycles
from benchmarks.baselines.edge_list import EdgeList
from benchmarks.baselines.with_igraph import multigraph


def undirected(edges: EdgeList) -> Graph:
    return Graph(edges.vertices, np.column_stack((edges.src, edges.dst)))


def simple(edges: EdgeList) -> Graph:
    return Graph(edges.vertices, np.column_stack(catalogue.distinct(edges, directed=False)))


def simple_directed(edges: EdgeList) -> Graph:
    pairs = np.column_stack(catalogue.distinct(edges, directed=True))
    return Graph(edges.vertices, pairs, directed=True)


def bfs(graph: Graph, edges: EdgeList) -> Table:
    hops = np.array(graph.shortest_paths(edges.source)[0])
    return {"distance": np.where(np.isinf(hops), np.nan, hops)}


def scc(graph: Graph, edges: EdgeList) -> Table:
    return {"component_id": lowest_members(graph.clusters().membership)}


def label_propagation(graph: Graph, edges: EdgeList) -> Table:
    return {"community_id": lowest_members(graph.community_label_propagation().membership)}


def louvain(graph: Graph, edges: EdgeList) -> Table:
    return {"community_id": lowest_members(graph.community_multilevel().membership)}


def clustering_coefficient(graph: Graph, edges: EdgeList) -> Table:
    return {"score": np.array(graph.transitivity_local_undirected(mode="zero"))}


def triangle_count(graph: Graph, edges: EdgeList) -> Table:
    return catalogue.triangle_counts(clustering_coefficient(graph, edges), np.array(graph.degree()))


def k_core(graph: Graph, edges: EdgeList) -> Table:
    return {"core": np.array(graph.coreness())}


def degree(graph: Graph, edges: EdgeList) -> Table:
    degrees = np.array(graph.degree())
    return {"degree": degrees, "score": degrees / (edges.vertices - 1)}


def betweenness(graph: Graph, edges: EdgeList) -> Table:
    return {"score": np.array(graph.betweenness()) / (edges.vertices - 1) / (edges.vertices - 2)}


def closeness(graph: Graph, edges: EdgeList) -> Table:
    others = np.array(graph.neighborhood_size(order=edges.vertices, mode="in")) - 1
    return {"score": np.nan_to_num(graph.closeness(mode="in")) * others / (edges.vertices - 1)}


def harmonic(graph: Graph, edges: EdgeList) -> Table:
    return {"score": np.array(graph.harmonic_centrality(mode="in", normalized=False))}


def eigenvector(graph: Graph, edges: EdgeList) -> Table:
    return {"score": np.array(graph.eigenvector_centrality(scale=False))}


def landmark_distances(graph: Graph, edges: EdgeList) -> Table:
    landmarks = np.array(catalogue.landmarks(edges))
    table = finite_pairs(np.array(graph.shortest_paths(landmarks.tolist(), mode="in")).T)
    return table | {"dst": landmarks[table["dst"]]}


def similar_vertices(graph: Graph, edges: EdgeList) -> Table:
    scores, pairs = np.array(graph.similarity_jaccard(loops=False)), np.array(graph.get_edgelist())
    scores[pairs[:, 0], pairs[:, 1]] = scores[pairs[:, 1], pairs[:, 0]] = 0
    np.fill_diagonal(scores, 0)
    src, dst = np.nonzero(scores)
    return catalogue.best_pairs(src, dst, scores[src, dst])


def transitive_closure(graph: Graph, edges: EdgeList) -> Table:
    table = with_cycles(np.array(graph.shortest_paths(), float), edges, 1)
    return {"src": table["src"], "dst": table["dst"]}


def all_shortest_paths(graph: Graph, edges: EdgeList) -> Table:
    distances = np.array(graph.shortest_paths(weights=edges.weight.tolist()))
    return with_cycles(distances, edges, edges.weight)


def paths(graph: Graph, edges: EdgeList) -> Table:
    sources = range(edges.vertices)
    found = [path for each in sources for path in graph.get_shortest_paths(each) if len(path) > 1]
    src, dst = (np.array([path[end] for path in found]) for end in (0, -1))
    return {"src": src, "dst": dst, "visited": np.array(list(map(json.dumps, found)), object)}


def triangles(graph: Graph, edges: EdgeList) -> Table:
    return dict(zip(("src", "dst", "third"), np.sort(graph.cliques(3, 3)).T))


_BY_GRAPH = {
    multigraph: (bfs, scc, degree, landmark_distances, all_shortest_paths),
    undirected: (label_propagation, louvain),
    simple: (
        triangle_count,
        clustering_coefficient,
        k_core,
        eigenvector,
        similar_vertices,
        triangles,
    ),
    simple_directed: (betweenness, closeness, harmonic, transitive_closure, paths),
}
STEPS = {step.__name__: (build, step) for build, steps in _BY_GRAPH.items() for step in steps}
