"""Every algorithm on every graph of the common catalogue, judged by NetworkX or its definition."""

import itertools
import math
from collections import Counter

import networkx as nx
import pytest

from graphmill.algorithms.catalogue import BUILT_IN
from graphmill.errors import Invalid
from tests.algorithms.awkward import NAMES, awkward_case, is_undirected, simple
from tests.algorithms.graphs import UNREACHABLE, id_order, source

pytestmark = pytest.mark.usefixtures("threads")
both_engines = pytest.mark.parametrize("engine", ["native", "networkit"])


@pytest.fixture(params=NAMES)
def case(request):
    return awkward_case(request.param)


@pytest.fixture(params=NAMES)
def cases(request):
    """A graph without its weights, and with them."""
    return [awkward_case(request.param, weighted) for weighted in (False, True)]


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-14)


def in_id_order(rows):
    return sorted(rows, key=lambda row: [id_order(id) for id in row if isinstance(id, str)])


def lowest_ids(groups):
    return {id: min(group, key=id_order) for group in groups for id in group}


def test_no_algorithm_is_left_out():
    for algorithm in BUILT_IN:
        assert any(name.startswith(f"test_{algorithm.name}") for name in globals())


def test_sssp(cases):
    for start, case in itertools.product(sorted(cases[1].graph)[:1], cases[1:]):
        expected = nx.single_source_dijkstra_path_length(case.graph, start)
        found = case.run("sssp", parameters=source(start))["distance"]
        assert {id: far for id, far in found.items() if far < UNREACHABLE} == expected


def test_bfs(case):
    for start in sorted(case.graph)[-1:]:
        hops = nx.single_source_shortest_path_length(case.graph, start)
        expected = {id: hops.get(id, UNREACHABLE) for id in case.graph}
        assert case.run("bfs", parameters=source(start))["distance"] == expected


def test_wcc(case):
    assert case.run("wcc")["component_id"] == lowest_ids(nx.weakly_connected_components(case.graph))


@both_engines
def test_pagerank(cases, engine):
    for case in cases:
        parameters = {"dangling": "redistribute", "maxIteration": 1000}
        found = case.run("pagerank", engine=engine, parameters=parameters)["score"]
        assert found == pytest.approx(nx.pagerank(case.graph, tol=1e-12, max_iter=999), abs=1e-8)


def test_scc(case):
    groups, result = list(nx.strongly_connected_components(case.graph)), case.run("scc")
    assert result["component_id"] == lowest_ids(groups)
    assert result["component_size"] == {id: len(group) for group in groups for id in group}
    assert result.summary["components"] == len(groups)


def test_label_propagation(case):
    labels = {id: id for id in case.graph}
    for _ in range(5):
        votes = {id: Counter() for id in labels}
        for src, dst in case.graph.edges():
            votes[src][labels[dst]] += 1
            votes[dst][labels[src]] += 1
        labels = {
            id: min(own, key=lambda label: (-own[label], id_order(label)), default=labels[id])
            for id, own in votes.items()
        }
    result = case.run("label_propagation", parameters={"maxIteration": 5})
    assert result["community_id"] == labels
    assert result.summary["communities"] == len(set(labels.values()))


def test_louvain(cases):
    for case, resolution in zip(cases, (1, 1.5)):
        graph, result = nx.MultiGraph(), case.run("louvain", parameters={"resolution": resolution})
        graph.add_nodes_from(case.graph)
        graph.add_weighted_edges_from(edge[1:] for edge in case.edges)
        groups = nx.utils.groups(result["community_id"]).values()
        assert result["community_id"] == lowest_ids(groups) and result.table.size == len(graph)
        if graph.size("weight"):
            theirs = nx.algorithms.community.louvain_communities(
                graph, "weight", resolution, seed=1
            )
            ours, theirs = (
                nx.algorithms.community.modularity(graph, each, resolution=resolution)
                for each in (groups, theirs)
            )
            assert result.summary["modularity"] == pytest.approx(ours, abs=1e-9)
            assert ours > theirs - 0.04
        assert all(nx.is_connected(graph.subgraph(group)) for group in groups)


@both_engines
def test_triangle_count(case, engine):
    expected, result = nx.triangles(nx.Graph(simple(case))), case.run(
        "triangle_count", engine=engine
    )
    assert result["triangle_count"] == expected
    assert result.summary["triangles"] == sum(expected.values()) // 3


def test_clustering_coefficient(case):
    graph, expected = simple(case), {}
    for id in graph:
        around = set(nx.all_neighbors(graph, id))
        expected[id] = graph.subgraph(around).size() / max(1, len(around) * (len(around) - 1))
    assert case.run("clustering_coefficient")["score"] == close(expected)


def test_k_core(case):
    assert case.run("k_core")["core"] == nx.core_number(nx.Graph(simple(case)))


def test_degree(case):
    ends = Counter(id for _, *pair, _ in case.edges for id in pair)
    for type, degrees in {
        "total": ends,
        "in": case.graph.in_degree,
        "out": case.graph.out_degree,
    }.items():
        result, others = case.run("degree", parameters={"type": type}), max(1, len(case.graph) - 1)
        assert result["degree"] == {id: degrees[id] for id in case.graph}
        assert result["score"] == close({id: degrees[id] / others for id in case.graph})


@both_engines
def test_betweenness(cases, engine):
    for case, normalized in itertools.product(cases, (True, False)):
        graph, fields = simple(case), {"engine": engine, "parameters": {"normalized": normalized}}
        if any(not weight for *_, weight in graph.edges(data="weight")):
            with pytest.raises(Invalid, match="weighs 0"):
                case.run("betweenness", **fields)
            continue
        graph = nx.Graph(graph) if is_undirected(case) else graph
        expected = nx.betweenness_centrality(graph, normalized=normalized, weight="weight")
        assert case.run("betweenness", **fields)["score"] == close(expected)


@pytest.mark.parametrize(
    "engine, scaled", [("native", True), ("native", False), ("networkit", True)]
)
def test_closeness(cases, engine, scaled):
    for case in cases:
        expected = nx.closeness_centrality(simple(case), distance="weight", wf_improved=scaled)
        found = case.run("closeness", engine=engine, parameters={"wfImproved": scaled})
        assert found["score"] == close(expected)


@both_engines
def test_harmonic(cases, engine):
    for case in cases:
        expected = nx.harmonic_centrality(simple(case), distance="weight")
        assert case.run("harmonic", engine=engine)["score"] == close(expected)


def test_eigenvector(cases):
    for case in filter(lambda case: case.graph, cases):
        try:
            expected = nx.eigenvector_centrality(simple(case), 300, 1e-4, weight="weight")
        except nx.PowerIterationFailedConvergence:
            with pytest.raises(Invalid, match="did not settle in 300 rounds"):
                case.run("eigenvector", parameters={"maxIter": 300, "tol": 1e-4})
        else:
            found = case.run("eigenvector", parameters={"maxIter": 300, "tol": 1e-4})
            assert found["score"] == close(expected)


def test_katz(cases):
    for case, normalized in zip(cases, (True, False)):
        graph = simple(case)
        alpha = 0.9 / max([1, *dict(graph.in_degree(weight="weight")).values()])
        options = {"alpha": alpha, "beta": 2, "normalized": normalized}
        expected = nx.katz_centrality(graph, weight="weight", **options)
        assert case.run("katz", parameters=options)["score"] == close(expected)


@pytest.mark.parametrize("hops", [None, 2])
def test_landmark_distances(cases, hops):
    for case in cases:
        landmarks, expected = sorted(case.graph)[::4], []
        for landmark in landmarks:
            known = {landmark: 0}
            for _ in range(hops or len(case.graph)):
                before = dict(known)
                for src, dst, weight in case.graph.edges(data="weight"):
                    if dst in before:
                        known[src] = min(known.get(src, math.inf), before[dst] + weight)
            expected += [(id, landmark, distance) for id, distance in known.items()]
        parameters = {"landmarks": 2 * landmarks or ["user#1"], "maxIteration": hops}
        assert case.run("landmark_distances", parameters=parameters).rows() == in_id_order(expected)


@pytest.mark.parametrize(
    "metric, strangers, limit",
    [
        ("jaccard", True, 1000),
        ("jaccard", False, 3),
        ("adamic_adar", True, 3),
        ("common_neighbors", False, 4),
    ],
)
def test_similar_vertices(case, metric, strangers, limit):
    graph, expected = nx.Graph(simple(case)), []
    score = {
        "jaccard": lambda *pair: next(nx.jaccard_coefficient(graph, [pair]))[2],
        "adamic_adar": lambda *pair: next(nx.adamic_adar_index(graph, [pair]))[2],
        "common_neighbors": lambda *pair: len(list(nx.common_neighbors(graph, *pair))),
    }[metric]
    for id in graph:
        others = {far for near in graph[id] if graph.degree[near] <= limit for far in graph[near]}
        others -= {id, *(graph[id] if strangers else ())}
        best = sorted(others, key=lambda other: (-round(score(id, other), 9), id_order(other)))
        expected += [(id, other, pytest.approx(score(id, other), rel=1e-9)) for other in best[:3]]
    parameters = {"metric": metric, "topK": 3, "excludeNeighbors": strangers, "maxDegree": limit}
    result = case.run("similar_vertices", parameters=parameters)
    assert result.rows() == in_id_order(expected)
    assert result.summary["ignored_hubs"] == sum(degree > limit for _, degree in graph.degree)


def test_transitive_closure(case):
    expected = nx.transitive_closure(simple(case, loops=True), reflexive=False).edges
    assert case.run("transitive_closure").rows() == in_id_order(expected)


def test_all_shortest_paths(cases):
    for case in cases:
        graph, expected = simple(case, loops=True), []
        for id, lengths in nx.all_pairs_dijkstra_path_length(graph):
            expected += [(id, other, far) for other, far in lengths.items() if other != id]
            back = [lengths[u] + w for u, _, w in graph.in_edges(id, "weight") if u in lengths]
            expected += [(id, id, min(back))] if back else []
        assert case.run("all_shortest_paths").rows() == in_id_order(expected)


@pytest.mark.parametrize("cycles", [False, True])
def test_paths(case, cycles):
    graph, every = simple(case, loops=True), []
    paths = [[id] for id in graph]
    for _ in range(3):
        longer = [[*path, id] for path in paths for id in graph[path[-1]]]
        paths = [path for path in longer if path[-1] not in path[:-1]]
        every += paths + [path for path in longer if cycles and path[-1] == path[0]]
    shortest = {}
    for path in sorted(in_id_order(every), key=len):
        shortest.setdefault((path[0], path[-1]), path)

    def found(**parameters):
        return case.run(
            "paths", parameters={"maxDepth": 3, "selfLoops": cycles, **parameters}
        ).rows()

    for all_paths, expected in ((True, every), (False, shortest.values())):
        rows = found(visited=True, allPaths=all_paths)
        assert sorted(rows) == sorted((path[0], path[-1], path) for path in expected)
    assert not cycles or found() == in_id_order(shortest)


def test_triangles(case):
    cliques = nx.enumerate_all_cliques(nx.Graph(simple(case)))
    expected = [tuple(sorted(clique, key=id_order)) for clique in cliques if len(clique) == 3]
    assert case.run("triangles").rows() == in_id_order(expected)
