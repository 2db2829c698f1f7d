"""Distributions and neighbourhoods, judged by plain Python and NetworkX."""

import random
import statistics
from collections import Counter

import networkx as nx
import pytest

from tests.driving import answer, refusal

_random = random.Random(5)


def distribution(graph, table, column):
    return answer(graph.get(f"/tables/{table}/distribution", column=column))


@pytest.mark.parametrize(
    "values, scale",
    [
        ([7], "linear"),
        ([0.5, 0.5], "linear"),
        ([_random.randrange(-500, 9000) for _ in range(300)], "linear"),
        ([-(2**63), -1, 2**63 - 2, 2**63 - 1], "linear"),
        ([2**60 + step for step in range(5)], "linear"),
        ([-1.7e308, 0.5, 1.7e308], "linear"),
        ([0, 0, 1, 1, 2, 2**63 - 1], "log"),
        ([_random.paretovariate(0.7) for _ in range(300)], "log"),
    ],
)
def test_each_value_is_counted_in_the_bin_that_holds_it(graph, values, scale):
    whole = type(values[0]) is int
    graph.configure(vertices=[{"label": "v", "properties": {"n": "int64" if whole else "double"}}])
    graph.load("v", "id,n\nnull,\ngone,3\n" + "".join(f"{i},{n}\n" for i, n in enumerate(values)))
    graph.write(delete_vertices=[{"label": "v", "key": "gone"}])
    found = distribution(graph, "v", "n")
    assert (found["min"], found["max"], found["scale"]) == (min(values), max(values), scale)
    assert (found["median"], found["missing"]) == (statistics.median_low(values), 1)
    assert sum(each["count"] for each in found["bins"]) == found["count"] == len(values)
    for each in found["bins"]:
        closed = whole or each is found["bins"][-1]
        inside = [
            n for n in values if each["low"] <= n < each["high"] or closed and n == each["high"]
        ]
        assert each["count"] == len(inside)


def test_groups_are_counted_by_size_and_unreachable_vertices_apart(graph):
    graph.load("e", "src,dst,note\n1,2,a\n2,3,b\n5,6,c\n7,8,d\n")
    graph.define("cc", "wcc", ["e"])
    graph.define("hops", "bfs", ["e"], parameters={"sourceIdLabel": "vertex", "sourceIdValue": 1})
    graph.run("cc")
    graph.run("hops")
    groups = distribution(graph, "cc_result", "component_id")
    assert [(each["low"], each["count"]) for each in groups["bins"]] == [(2, 2), (3, 1)]
    assert groups["largest"][:2] == [{"id": "vertex#1", "size": 3}, {"id": "vertex#5", "size": 2}]
    hops = distribution(graph, "hops_result", "distance")
    assert (hops["count"], hops["unreachable"], hops["max"], hops["mean"]) == (3, 4, 2, 1)
    assert "neither numbers" in refusal(graph.get("/tables/e/distribution", column="note"), 422)


def test_a_neighbourhood_has_every_live_edge_among_its_vertices(graph):
    draw = random.Random(1)
    pairs = [(draw.randrange(120), draw.randrange(120)) for _ in range(400)]
    for part in (pairs[:300], pairs[300:] + pairs[:50]):
        graph.load("e", "src,dst\n" + "".join(f"{a},{b}\n" for a, b in part), mode="append")
    gone = set(pairs[::4])
    graph.write(delete_edges=[{"label": "e", "src": a, "dst": b} for a, b in gone])
    live = [(f"vertex#{a}", f"vertex#{b}") for a, b in pairs + pairs[:50] if (a, b) not in gone]
    whole = nx.MultiDiGraph(live)
    for start in list(whole)[:5]:
        found = answer(graph.post("/neighbourhood", {"around": [start], "hops": 2, "limit": 400}))
        near = nx.ego_graph(whole, start, 2, undirected=True)
        assert {each["id"]: each["degree"] for each in found["vertices"]} == dict(
            whole.degree(near)
        )
        edges = {(each["src"], each["dst"]): each["count"] for each in found["edges"]}
        assert edges == Counter(near.edges())


def test_a_hub_gives_a_few_new_neighbours_at_a_time_and_crowds_nobody_out(graph):
    graph.load("e", "src,dst\n" + "".join(f"0,{n}\n" for n in range(1, 100_001)) + "-1,-2\n")
    first = answer(graph.post("/neighbourhood", {"around": ["0", "-1"], "limit": 5}))["vertices"]
    ids = [each["id"] for each in first]
    assert (first[0]["degree"], len(ids), "vertex#-2" in ids) == (100_000, 7, True)
    more = answer(graph.post("/neighbourhood", {"ids": ids, "around": ["0"], "limit": 500}))
    assert len({each["id"] for each in more["vertices"]}) == 500


def test_a_vertex_with_no_edge_is_found_and_an_unknown_one_is_named(graph):
    graph.load("v", "id\nalone\n", kind="vertices")
    found = answer(graph.post("/neighbourhood", {"around": ["alone"]}))
    assert found == {"vertices": [{"id": "v#alone", "degree": 0}], "edges": []}
    assert "v#nobody" in refusal(graph.post("/neighbourhood", {"around": ["nobody"]}), 404)
    assert "holds no edges" in refusal(graph.post("/neighbourhood", {"edge_sets": ["v"]}), 422)
