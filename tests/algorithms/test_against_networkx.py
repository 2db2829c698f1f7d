import random
from collections import Counter

import networkx as nx
import pytest

from graphmill.algorithms.explanations import Explainer
from graphmill.algorithms.tasks import Task
from tests.algorithms.graphs import NOW, UNREACHABLE, id_order, random_case, source

pytestmark = [pytest.mark.usefixtures("threads"), pytest.mark.parametrize("seed", range(24))]


def some_vertices(case, seed, count):
    return random.Random(seed).choices(sorted(case.graph), k=count) if case.graph else []


def linked(case, limit):
    """The undirected graph without the edges at hubs, and those hubs."""
    graph = nx.Graph(case.graph)
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    hubs = {id for id in graph if limit and graph.degree(id) > limit}
    graph.remove_edges_from(list(graph.edges(hubs)))
    return graph, hubs


def by_formula(graph, rounds, damping, redistribute, sources):
    start = {id: (id in sources) / len(sources) for id in graph}
    totals, scores = dict(graph.out_degree(weight="weight")), start
    for _ in range(rounds):
        held = sum(scores[id] for id in graph if not totals[id]) if redistribute else 0
        new = {id: (1 - damping + damping * held) * start[id] for id in graph}
        for src, dst, weight in graph.edges(data="weight"):
            new[dst] += weight and damping * scores[src] * weight / totals[src]
        scores = new
    return scores


@pytest.mark.parametrize("algorithm", ["sssp", "bfs"])
def test_distances_match(seed, algorithm):
    case = random_case(seed, weighted=algorithm == "sssp")
    for start in some_vertices(case, seed, 2):
        expected = nx.single_source_dijkstra_path_length(case.graph, start)
        result = case.run(algorithm, parameters=source(start))
        far = UNREACHABLE if result.table.fields["distance"].type == "int64" else 2.0**63
        assert result["distance"] == {id: expected.get(id, far) for id in case.graph}
        assert result["reachable"] == {id: id in expected for id in case.graph}
        assert result.summary["reachable"] == len(expected)
        assert result.summary["max_distance"] == max(expected.values())


@pytest.mark.parametrize("member_label, limit", [(None, None), ("user", None), (None, 2)])
def test_components_match(seed, member_label, limit):
    case = random_case(seed, weighted=False)
    graph, hubs = linked(case, limit)
    groups = [
        [id for id in group if id.startswith(member_label or "")]
        for group in nx.connected_components(graph)
    ]
    result = case.run("wcc", parameters={"memberLabel": member_label, "maxDegree": limit})
    assert result["component_id"] == {id: min(g, key=id_order) for g in groups for id in g}
    assert result["component_size"] == {id: len(group) for group in groups for id in group}
    assert result.summary["components"] == sum(map(bool, groups))
    assert result.summary["largest_component"] == max(map(len, groups), default=0)
    assert result.summary["ignored_hubs"] == len(hubs)


@pytest.mark.parametrize("engine", ["networkit", "native"])
@pytest.mark.parametrize("dangling", ["drop", "redistribute"])
def test_pagerank_follows_its_formula_round_by_round(seed, engine, dangling):
    case, rounds = random_case(seed, weighted=seed % 2), 1 + seed % 7
    parameters = dict(maxIteration=rounds, tolerance=0, dampingFactor=0.7, dangling=dangling)
    expected = by_formula(case.graph, rounds, 0.7, dangling != "drop", case.graph)
    result = case.run("pagerank", engine=engine, parameters=parameters)
    assert result["score"] == pytest.approx(expected, rel=1e-9)
    assert result.summary["rounds"] == (rounds if case.graph else 0)


def test_both_engines_converge_on_networkx_in_the_same_round(seed):
    case = random_case(seed, weighted=seed % 2)
    expected = nx.pagerank(case.graph, tol=1e-13, max_iter=1000)
    for dangling in ("drop", "redistribute"):
        parameters = {"dangling": dangling, "maxIteration": 1000}
        results = [
            case.run("pagerank", engine=engine, parameters=parameters)
            for engine in ("networkit", "native")
        ]
        assert results[0].summary["rounds"] == results[1].summary["rounds"]
    for result in results:
        assert result["score"] == pytest.approx(expected, abs=1e-8)
        assert result.summary["converged"]


def test_personalised_pagerank_matches(seed):
    case = random_case(seed, weighted=seed % 2)
    ids = some_vertices(case, seed, 3) or ["user#1"]
    chosen = dict.fromkeys(ids, 1)
    parameters = {"sourceIds": ids, "dangling": "redistribute", "maxIteration": 1000}
    expected = nx.pagerank(case.graph, personalization=chosen, tol=1e-13, max_iter=1000)
    assert case.run("pagerank", parameters=parameters)["score"] == pytest.approx(expected, abs=1e-8)
    dropped = case.run("pagerank", parameters={"sourceIds": ids, "maxIteration": 4, "tolerance": 0})
    assert dropped["score"] == pytest.approx(by_formula(case.graph, 4, 0.85, False, chosen))


def test_the_summary_accounts_for_the_input(seed):
    case = random_case(seed, weighted=False)
    degrees = Counter(id for _, src, dst, _ in case.edges for id in (src, dst))
    busiest = sorted(degrees, key=lambda id: (-degrees[id], id_order(id)))[:5]
    expected = {
        "vertices": len(case.graph),
        "edges": len(case.edges),
        "isolated_vertices": len(case.graph) - len(degrees),
        "self_loops": sum(src == dst for _, src, dst, _ in case.edges),
        "filtered_edges": case.filtered_edges,
        "hubs": [{"id": id, "degree": degrees[id]} for id in busiest],
    }
    summary = case.run("wcc").summary
    assert {name: summary[name] for name in expected} == expected


@pytest.mark.parametrize("algorithm", ["sssp", "bfs", "wcc"])
def test_explanations_are_shortest_paths_over_the_edges_that_the_run_saw(seed, algorithm):
    case = random_case(seed, weighted=algorithm == "sssp")
    graph, parameters = case.graph, source("user#1")
    if algorithm == "wcc":
        parameters = {"maxDegree": [None, 3][seed % 2]}
        graph = linked(case, parameters["maxDegree"])[0]
    task = Task(algorithm=algorithm, parameters=parameters, **case.selection)
    explainer, ends = Explainer(task, case.tables, NOW), some_vertices(case, seed, 16)
    for start, stop in zip(ends, ends[1:]):
        answer = explainer.explain(start, stop)
        assert answer.found == nx.has_path(graph, start, stop)
        if answer.found:
            assert answer.distance == nx.dijkstra_path_length(graph, start, stop)
            assert (answer.vertices[0], answer.vertices[-1]) == (start, stop)
            assert nx.is_path(graph, answer.vertices)
            assert len(answer.edges) == answer.hops == len(answer.vertices) - 1
        for edge, *hop in zip(answer.edges, answer.vertices, answer.vertices[1:]):
            weight = 1 if edge.weight is None else edge.weight
            assert (edge.label, edge.src, edge.dst, weight) in case.edges
            assert {edge.src, edge.dst} == set(hop)
