"""The walk-through of Graph Compute's manual, with its three queries as it prints them."""

from datetime import datetime, timedelta, timezone

import networkx as nx
import pytest

from tests.driving import Graph, answer, eventually

SOURCE, MEMBER, LOWEST = -9222864281912809073, -1328036738095129493, -1000713713241257875
EDGES = [(SOURCE, MEMBER, 2), (MEMBER, 5, 3), (SOURCE, 5, 9), (LOWEST, 7, 1), (8, 7, 4)]
QUERIES = [
    r'g("user_relation_graph").V("user#-9222864281912809073").hasLabel("sssp_1017_result")',
    r'g("user_relation_graph").V("user#-1328036738095129493").hasLabel("cc_1017_result")',
    r'g("user_relation_graph").V().hasLabel("cc_1017_result").indexQuery('
    r'"{\"match\":{\"component_id\":\"user#-1000713713241257875\"}}")',
    r'g("user_relation_graph").V("user#-9222864281912809073").hasLabel("pagerank_1017_result")',
]


def set_up(api):
    relation = {"source": "user", "target": "user", "properties": {"score": "int64"}}
    graph = Graph(
        api,
        "user_relation_graph",
        vertices=[{"label": "user", "key_type": "int64"}],
        edges=[{"label": "relation", **relation}],
    )
    graph.load("relation", "src,dst,score\n" + "".join("%d,%d,%d\n" % edge for edge in EDGES))
    source = {"sourceIdLabel": "user", "sourceIdValue": str(SOURCE)}
    graph.define("sssp_1017", "sssp", [{"label": "relation", "weight": "score"}], parameters=source)
    graph.define("cc_1017", "wcc", ["relation"])
    graph.define("pagerank_1017", "pagerank", ["relation"], parameters={"maxIteration": 30})
    return graph


def test_the_manuals_queries_answer_as_it_says_and_again_after_a_restart(own_server):
    api = own_server.start().api
    graph = set_up(api)
    assert answer(graph.get("/tables/cc_1017_result/rows"), 409)["error"]["code"] == "not_ready"
    for job in ("sssp_1017", "cc_1017", "pagerank_1017"):
        assert graph.run(job)["engine"] == "networkit"

    def ask():
        return [answer(api.post("/query", json={"query": query}))["data"] for query in QUERIES]

    (distance,), (component,), members, (rank,) = answers = ask()
    assert (distance["id"], distance["distance"]) == (f"user#{SOURCE}", 0)
    assert component["component_id"] == component["componentId"] == f"user#{SOURCE}"
    assert [row["id"] for row in members] == [f"user#{key}" for key in (LOWEST, 7, 8)]
    assert rank["score"] == pytest.approx(0.15 / 6)
    reference = nx.DiGraph()
    reference.add_weighted_edges_from(EDGES)
    reached = nx.single_source_dijkstra_path_length(reference, SOURCE)
    expected = {f"user#{key}": reached.get(key, 2**63 - 1) for key in reference}
    assert graph.column("sssp_1017_result", "distance") == expected
    kinds = {table["name"]: table["index_type"] for table in answer(graph.get("/tables"))["data"]}
    assert (kinds["sssp_1017_result"], kinds["cc_1017_result"]) == ("kv", "inverted")

    own_server.restart()
    assert ask() == answers


def test_a_daily_job_fires_by_itself_and_publishes(graph):
    graph.load("knows", "src,dst\n1,2\n")
    slot = datetime.now(timezone.utc).replace(microsecond=0) + timedelta(seconds=4)
    in_shanghai = (slot + timedelta(hours=8)).strftime("%H:%M:%S")
    schedule = {"daily_at": in_shanghai, "timezone": "Asia/Shanghai"}
    graph.define("daily", "wcc", ["knows"], schedule=schedule)
    (run,) = eventually(lambda: [run for run in graph.runs("daily") if run["finished_at"]])
    assert (run["status"], run["trigger"]) == ("succeeded", "schedule")
    assert run["scheduled_for"] == slot.strftime("%Y-%m-%dT%H:%M:%SZ")
    assert graph.row("daily_result", "vertex#2")["component_id"] == "vertex#1"
    tomorrow = (slot + timedelta(days=1)).strftime("%Y-%m-%dT%H:%M:%SZ")
    assert answer(graph.get("/jobs/daily"))["next_run_at"] == tomorrow
