"""Transforms through the command line and the client, as the manual has them."""

import json
import shlex
from pathlib import Path

import networkx as nx
import pytest

from graphmill.client import Client
from graphmill.operators.catalogue import OPERATORS
from tests.driving import ADMIN_KEY, answer
from tests.manual import blocks

PAYS = [(1, 2, 40), (1, 2, 30), (2, 3, 5), (3, 1, 60), (3, 4, 1)]


@pytest.fixture
def shop(graph):
    graph.load("user", "id,city,age\n1,Oslo,30\n2,Oslo,41\n3,Rome,50\n", kind="vertices")
    lines = "".join(f"{a},{b},{amount}\n" for a, b, amount in PAYS)
    graph.load("pays", f"src,dst,amount\n{lines}", source="user", target="user")
    return graph


def test_the_manuals_examples_run(cli, shop, monkeypatch, capsys):
    ties, by_hand = map(json.loads, blocks("transforms.md", "json"))
    Path("steps.json").write_text(json.dumps(ties["steps"]))
    lines = "".join(blocks("transforms.md", "sh")).splitlines()
    saved, ran = (cli(*shlex.split(line)[1:]) for line in lines)
    assert "tables strong, circles" in saved and "component_id" in ran
    assert shop.column("circles", "component_size")["user#2"] == 3
    assert "(transform)" in cli("job", "list")
    assert "takes no option" in cli.error("job", "update", "strong_ties", "--weight", "total")
    changed = cli.json("job", "update", "strong_ties", "degree", "--edges", "pays")
    assert (changed["kind"], changed["schedule"]["daily_at"]) == ("algorithm", "02:30")

    answer(shop.post("/jobs", by_hand))
    shop.run("by_hand")
    assert list(shop.column("distances", "result").values()) == [0, 30, 35, 36]
    assert set(shop.column("components", "result").values()) == {"user#1"}

    for name, value in cli.environment.items():
        monkeypatch.setenv(name, value)
    exec(blocks("transforms.md", "python")[0].replace('"shop"', repr(shop.name)), {})
    assert capsys.readouterr().out.count("{'id': 'user#2', 'city': 'Oslo', 'age': 41}") == 2


def test_the_client_has_a_method_for_every_operation(server, shop):
    with Client(server.url, ADMIN_KEY) as client:
        steps = client.graph(shop.name).transform("everything")
        steps.subgraph("pays", "v1", "e1", "age > 35", "b.amount > 1", edge_indexes="amount")
        steps.filter_vertices("pays", "v2", "e2", "city = 'Oslo'")
        steps.filter_edges("pays", "e3", "amount > 35").mask("pays", "e3", "v4", "e4")
        steps.map_vertices("user", "v5", "age + 1 AS next").map_edges("pays", "e5")
        steps.map_triplets("pays", "e6", ["a.age"]).reverse_edges("pays", "e7")
        steps.group_edges("pays", "e8", "count(*) AS n").create_triplets_table("pays", "e9")
        steps.create_triplets_view("pays", "seen").in_degrees("seen", "v6")
        steps.out_degrees("pays", "v7").degrees("pays", "v8").from_edges("e3", "v9")
        steps.join_vertices("user", "v2", "j1", "0 AS age")
        steps.inner_join_vertices("user", "v2", "j2", "a.age")
        steps.outer_join_vertices("v8", "v2", "j3", ["*", "city"])
        steps.collect_neighbors("pays", "c1", "in").collect_edges("pays", "c2", "both")
        sums = {"aggregate": "sum(msg)", "update": "aggregated_message", "max_iterations": 1}
        steps.pregel("pays", "paid", initial="0", send_to_source="amount", **sums)
        steps.label_propagation("pays", "a1", 3).connected_components("pays", "a2")
        steps.strongly_connected_components("pays", "a3").triangle_count("pays", "a4")
        steps.shortest_paths("pays", "paths", ["user#1"], weight="amount")
        steps.static_page_rank("pays", "a5", 5, source="user#1")
        steps.dynamic_page_rank("pays", "rank", 1e-12, damping_factor=0.5)
        counts = steps.run()["summary"]["rows"]
    assert {step["op"] for step in steps.steps} == OPERATORS.keys()
    assert [counts[f"e{n}"] for n in range(1, 10)] == [1, 2, 2, 3, 5, 5, 5, 4, 5]
    assert [counts[f"j{n}"] for n in range(1, 4)] == [3, 2, 4]
    assert list(shop.column("paid", "result").values()) == [70, 5, 61, None]
    assert [row["distance"] for row in shop.rows("paths")] == [0, 65, 60]
    expected = nx.pagerank(nx.MultiDiGraph([edge[:2] for edge in PAYS]), 0.5, tol=1e-12)
    found = shop.rows("rank")
    assert [row["score"] for row in found] == pytest.approx(list(expected.values()))
    assert [row["city"] for row in found] == ["Oslo", "Oslo", "Rome", None]
