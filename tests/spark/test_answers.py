"""Spark's answers, judged by NetworkX, by formula, and by the published cases."""

from collections import Counter

import networkx as nx
import pytest

from graphmill.algorithms.spark import triangles
from graphmill.engines.spark.cluster import Cluster
from graphmill.errors import Invalid
from tests.algorithms.awkward import awkward_case
from tests.algorithms.graphs import (
    UNREACHABLE,
    id_order,
    layout,
    links,
    random_case,
    run,
    source,
    table,
)
from tests.algorithms.test_against_networkx import by_formula, linked

pytestmark = pytest.mark.usefixtures("shared_driver")

SEEDS = pytest.mark.parametrize("seed", [5, 9])
WEIGHED = [{"label": "e", "weight": "w"}]


def lowest_ids(groups):
    return {id: min(group, key=id_order) for group in groups for id in group}


def busiest(case):
    return max(sorted(case.graph), key=case.graph.out_degree)


@pytest.mark.parametrize(
    "seed, weighted, dangling, personalised",
    [(5, True, "redistribute", True), (9, False, "drop", False), (9, True, "drop", True)],
)
def test_pagerank_follows_its_formula(seed, weighted, dangling, personalised):
    case = random_case(seed, weighted)
    sources = sorted(case.graph)[::7] if personalised else None
    parameters = dict(
        maxIteration=3, tolerance=0, dampingFactor=0.7, dangling=dangling, sourceIds=sources
    )
    result = case.run("pagerank", engine="spark", parameters=parameters)
    expected = by_formula(case.graph, 3, 0.7, dangling != "drop", sources or case.graph)
    assert result["score"] == pytest.approx(expected, rel=1e-9)
    totals = dict(case.graph.out_degree(weight="weight"))
    assert result.summary["dangling_vertices"] == Counter(totals.values())[0]
    assert (result.summary["rounds"], result.summary["converged"]) == (3, False)


def test_pagerank_stops_in_the_round_that_changes_nothing():
    result = run(links(["ab", "bc"]), "pagerank", engine="spark")
    assert list(result["score"].values()) == pytest.approx([0.05, 0.0925, 0.128625], rel=1e-12)
    assert (result.summary["rounds"], result.summary["converged"]) == (4, True)


def test_pagerank_splits_evenly_between_equal_weights_of_any_size():
    rows = [("a", "b", 5e-324), ("a", "c", 5e-324), ("d", "e", 1.7e308), ("d", "f", 1.7e308)]
    scores = run(links(rows, w="double"), "pagerank", WEIGHED, engine="spark")["score"]
    assert list(scores.values()) == pytest.approx([0.025, 0.035625, 0.035625] * 2)


@SEEDS
def test_distances_match(seed):
    case = random_case(seed, weighted=True)
    expected = nx.single_source_dijkstra_path_length(case.graph, busiest(case))
    result = case.run("sssp", engine="spark", parameters=source(busiest(case)))
    far = UNREACHABLE if result.table.fields["distance"].type == "int64" else 2.0**63
    assert result["distance"] == {id: expected.get(id, far) for id in case.graph}
    assert result.summary["max_distance"] == max(expected.values())


def test_an_undirected_edge_set_may_hold_only_loops():
    edge_sets = [{"label": "loops", "direction": "undirected"}, "e"]
    tables = links(["aa"], "loops") | links(["ab"])
    found = run(tables, "bfs", edge_sets, engine="spark", parameters=source("v#a"))["distance"]
    assert found == {"v#a": 0, "v#b": 1}


def test_whole_distances_are_exact():
    tables = links([("a", "b", 2**52), ("b", "c", 2**52 - 1), ("d", "a", 2**62)], w="int64")
    found = run(tables, "sssp", WEIGHED, engine="spark", parameters=source("v#a"))["distance"]
    assert found == {"v#a": 0, "v#b": 2**52, "v#c": 2**53 - 1, "v#d": UNREACHABLE}


def test_a_distance_that_cannot_be_held_fails_the_run():
    tables = links([("a", "b", 1.7e308), ("b", "c", 1.7e308)], w="double")
    with pytest.raises(Invalid, match=r"distance of v#c reaches 2\^63"):
        run(tables, "sssp", WEIGHED, engine="spark", parameters=source("v#a"))


@pytest.mark.parametrize("seed, member, limit", [(5, None, None), (9, "user", 3)])
def test_components_match(seed, member, limit):
    case = random_case(seed, weighted=False)
    graph, hubs = linked(case, limit)
    groups = nx.connected_components(graph)
    members = [[id for id in group if id.startswith(member or "")] for group in groups]
    parameters = {"memberLabel": member, "maxDegree": limit, "stableIds": True}
    result = case.run("wcc", engine="spark", parameters=parameters)
    assert result["component_id"] == lowest_ids(members)
    assert result["component_size"] == {id: len(group) for group in members for id in group}
    assert result.summary["ignored_hubs"] == len(hubs)
    assert len(set(result["entity_id"].values())) == sum(map(bool, members))


def test_a_hub_counts_distinct_neighbours_against_its_own_label_s_limit():
    rows = [(user, "dummy") for user in (1, 2, 3)] + [(1, "home"), (2, "home")] * 3 + [(1, "x")]
    parameters = {"memberLabel": "user", "maxDegree": {"phone": 2}}
    tables = table("e", layout("user", "phone"), rows)
    found = run(tables, "wcc", engine="spark", parameters=parameters)["component_id"]
    assert found == {"user#1": "user#1", "user#2": "user#1", "user#3": "user#3"}


@SEEDS
def test_strong_components_match(seed):
    case = random_case(seed, weighted=False)
    expected = lowest_ids(nx.strongly_connected_components(case.graph))
    assert case.run("scc", engine="spark")["component_id"] == expected


def test_strong_components_outlast_graphx_s_checkpoints():
    ring = [(key, (key + 1) % 28) for key in range(28)]
    tables = table("e", layout("user", "user"), ring + [(5, 30), (30, 31), (31, 30)])
    found = run(tables, "scc", engine="spark")["component_id"]
    assert Counter(found.values()) == {"user#0": 28, "user#30": 2}


def test_graphx_starts_again_if_its_cache_is_lost_after_its_checkpoints(session, monkeypatch):
    def lose_cache_once(cluster, name, frame):
        stores.append(name)
        if len(stores) == 1:
            kept = session.jvm.JavaSparkContext(session.spark.sparkContext()).getPersistentRDDs()
            for rdd in list(kept.values()):
                rdd.unpersist(True)
        store(cluster, name, frame)

    store, stores = Cluster.store, []
    monkeypatch.setattr(Cluster, "store", lose_cache_once)
    chain = table("e", layout("user", "user"), [(key, key + 1) for key in range(27)])
    assert set(run(chain, "wcc", engine="spark")["component_id"].values()) == {"user#0"}
    assert len(stores) == 2


@pytest.mark.parametrize("name", ["parallel edges, directed", "loops, undirected"])
def test_triangles_match(name):
    case = awkward_case(name)
    found = case.run("triangle_count", engine="spark")["triangle_count"]
    assert found == nx.triangles(linked(case, None)[0])


def test_vertices_that_could_overflow_graphx_s_count_are_counted_again(monkeypatch):
    def overflowing(cluster, *arguments, **options):
        counting(cluster, *arguments, **options)
        cluster.store("found", cluster.frame("SELECT vertex, value % 4 AS value FROM found"))

    counting = triangles.run_graphx
    monkeypatch.setattr(triangles, "run_graphx", overflowing)
    monkeypatch.setattr(triangles, "_OVERFLOW", 4)
    case = awkward_case("two cliques, directed")
    found = case.run("triangle_count", engine="spark")["triangle_count"]
    assert found == nx.triangles(nx.Graph(case.graph))


@pytest.mark.parametrize(
    "name, column, values",
    [
        ("pagerank", "score", [0.075, 0.075]),
        ("wcc", "component_id", ["v#a", "v#b"]),
        ("scc", "component_id", ["v#a", "v#b"]),
        ("bfs", "distance", [0, UNREACHABLE]),
        ("triangle_count", "triangle_count", [0, 0]),
    ],
)
def test_vertices_without_any_edge_get_a_row(name, column, values):
    tables = links([]) | table("v", layout("v"), [("a",), ("b",)])
    result = run(tables, name, engine="spark", parameters=source("v#a") if name == "bfs" else {})
    assert list(result[column].values()) == pytest.approx(values)
