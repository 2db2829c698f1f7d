"""The further algorithms on NetworKit, which lists neither triangles nor the paths of all pairs."""

import networkit as nk
import numpy as np

from benchmarks.baselines import catalogue
from benchmarks.baselines.catalogue import Table, finite_pairs, lowest_members, with_cycles
from benchmarks.baselines.edge_list import EdgeList
from benchmarks.baselines.with_networkit import _filled, weighted_graph


def multigraph(edges: EdgeList) -> nk.Graph:
    return _filled(nk.Graph(edges.vertices, directed=True), edges.src, edges.dst)


def turned(edges: EdgeList) -> nk.Graph:
    return _filled(nk.Graph(edges.vertices, directed=True), edges.dst, edges.src)


def undirected(edges: EdgeList) -> nk.Graph:
    return _filled(nk.Graph(edges.vertices), edges.src, edges.dst)


def simple(edges: EdgeList) -> nk.Graph:
    return _filled(nk.Graph(edges.vertices), *catalogue.distinct(edges, directed=False))


def simple_directed(edges: EdgeList) -> nk.Graph:
    return _filled(nk.Graph(edges.vertices, directed=True), *catalogue.distinct(edges, True))


def _scores(algorithm: nk.centrality.Centrality) -> Table:
    return {"score": np.array(algorithm.run().scores())}


def _hops(graph: nk.Graph, source: int) -> np.ndarray:
    return np.array(nk.distance.BFS(graph, source, storePaths=False).run().getDistances())


def bfs(graph: nk.Graph, edges: EdgeList) -> Table:
    hops = _hops(graph, edges.source)
    return {"distance": np.where(hops > 1e300, np.nan, hops)}


def scc(graph: nk.Graph, edges: EdgeList) -> Table:
    found = nk.components.StronglyConnectedComponents(graph).run()
    return {"component_id": lowest_members(found.getPartition().getVector())}


def label_propagation(graph: nk.Graph, edges: EdgeList) -> Table:
    found = nk.community.PLP(graph, maxIterations=10).run()
    return {"community_id": lowest_members(found.getPartition().getVector())}


def louvain(graph: nk.Graph, edges: EdgeList) -> Table:
    found = nk.community.PLM(graph, refine=True).run()
    return {"community_id": lowest_members(found.getPartition().getVector())}


def clustering_coefficient(graph: nk.Graph, edges: EdgeList) -> Table:
    return _scores(nk.centrality.LocalClusteringCoefficient(graph, turbo=True))


def triangle_count(graph: nk.Graph, edges: EdgeList) -> Table:
    degrees = _scores(nk.centrality.DegreeCentrality(graph))["score"]
    return catalogue.triangle_counts(clustering_coefficient(graph, edges), degrees)


def k_core(graph: nk.Graph, edges: EdgeList) -> Table:
    return {"core": _scores(nk.centrality.CoreDecomposition(graph))["score"].astype(int)}


def degree(graph: nk.Graph, edges: EdgeList) -> Table:
    ways = (nk.centrality.DegreeCentrality(graph, False, out, False) for out in (True, False))
    degrees = sum(_scores(way)["score"] for way in ways).astype(int)
    return {"degree": degrees, "score": degrees / (edges.vertices - 1)}


def betweenness(graph: nk.Graph, edges: EdgeList) -> Table:
    return _scores(nk.centrality.Betweenness(graph, normalized=True))


def closeness(graph: nk.Graph, edges: EdgeList) -> Table:
    return _scores(nk.centrality.Closeness(graph, True, nk.centrality.ClosenessVariant.Generalized))


def harmonic(graph: nk.Graph, edges: EdgeList) -> Table:
    return _scores(nk.centrality.HarmonicCloseness(graph, normalized=False))


def eigenvector(graph: nk.Graph, edges: EdgeList) -> Table:
    return _scores(nk.centrality.EigenvectorCentrality(graph, catalogue.TOLERANCE))


def katz(graph: nk.Graph, edges: EdgeList) -> Table:
    # NetworKit 10.0 adds 1 to each neighbour's score, which a large beta makes negligible.
    alpha, beta = catalogue.KATZ_ALPHA, 1e6
    return _scores(nk.centrality.KatzCentrality(graph, alpha, beta, beta * catalogue.TOLERANCE))


def landmark_distances(graph: nk.Graph, edges: EdgeList) -> Table:
    landmarks = np.array(catalogue.landmarks(edges))
    table = finite_pairs(np.array([_hops(graph, each) for each in landmarks]).T)
    return table | {"dst": landmarks[table["dst"]]}


def similar_vertices(graph: nk.Graph, edges: EdgeList) -> Table:
    pairs = nk.linkprediction.MissingLinksFinder(graph).findAtDistance(2)
    found = nk.linkprediction.JaccardIndex(graph).runOn(pairs)
    (low, high), scores = np.array([pair for pair, _ in found]).T, [score for _, score in found]
    return catalogue.best_pairs(np.append(low, high), np.append(high, low), np.tile(scores, 2))


def _all_pairs(graph: nk.Graph) -> np.ndarray:
    return np.array(nk.distance.APSP(graph).run().getDistances())


def transitive_closure(graph: nk.Graph, edges: EdgeList) -> Table:
    table = with_cycles(_all_pairs(graph), edges, 1)
    return {"src": table["src"], "dst": table["dst"]}


def all_shortest_paths(graph: nk.Graph, edges: EdgeList) -> Table:
    return with_cycles(_all_pairs(graph), edges, edges.weight)


_BY_GRAPH = {
    multigraph: (bfs, scc, degree, transitive_closure),
    turned: (landmark_distances, closeness, harmonic),
    undirected: (label_propagation, louvain),
    simple: (triangle_count, clustering_coefficient, k_core, eigenvector, similar_vertices),
    simple_directed: (betweenness, katz),
    weighted_graph: (all_shortest_paths,),
}
STEPS = {step.__name__: (build, step) for build, steps in _BY_GRAPH.items() for step in steps}
