import os
import random
from pathlib import Path

import networkx as nx
import pyarrow as pa
import pytest

from graphmill.removals.mentions import Mentions
from tests.driving import Graph, answer, eventually, refusal

GONE = "amy.forget-me@example.com"
ID = f"user#{GONE}"
CONFIG = {
    "vertices": [{"label": "user", "properties": {"city": "string"}}],
    "edges": [{"label": "knows", "source": "user", "target": "user", "properties": {"w": "int64"}}],
}


def erase(graph, *ids):
    run = answer(graph.post("/erasures", {"ids": ids}, wait=60), 200)
    assert run["status"] == "succeeded", run["error"]
    return run


def versions(graph, table):
    return [each["version"] for each in answer(graph.get(f"/tables/{table}/versions"))["data"]]


def files_naming(server, *words):
    """What the sweep moves during the search has not been read, so it counts as found."""
    found = []
    for folder, _, names in os.walk(server.data_dir, onerror=found.append):
        for path in (Path(folder, name) for name in names):
            try:
                content = path.read_bytes()
            except FileNotFoundError as error:
                found.append(error)
            else:
                found += [path] * any(word.encode() in content for word in words)
    return found


def test_no_table_version_cache_record_or_file_names_an_erased_vertex(own_server, database_url):
    graph = Graph(own_server.start(database_url=database_url).api, "g", **CONFIG)
    graph.load("user", f"id,city\n{GONE},Ravenglass\nbob,Oslo\n")
    edges = f"src,dst,w\n{GONE},bob,1\ncat,{GONE},1\ncat,dan,1\neve,fay,1\n"
    loaded = graph.load("knows", f"{edges}{GONE},eve,x\nbob,eve,y\n", on_error="skip")
    answer(graph.upload("user", f"id,city\n{GONE},Ravenglass,extra\n", header="true"))
    graph.define("parts", "wcc", ["knows"], parameters={"stableIds": True})
    graph.define(
        "reach", "bfs", ["knows"], parameters={"sourceIdLabel": "user", "sourceIdValue": GONE}
    )
    graph.run("parts"), graph.run("reach")
    graph.load("knows", edges + "fay,gus,1\n", mode="replace")
    graph.write(
        vertices=[{"label": "user", "key": GONE, "properties": {"city": "Ravenglass Bay"}}],
        delete_edges=[{"label": "knows", "src": GONE, "dst": "nobody"}],
    )
    graph.run("parts")
    entities = graph.column("parts_result", "entity_id")
    cursor = answer(graph.get("/tables/knows/rows", limit=1))["next_cursor"]
    explain = {"source": "user#cat", "target": "user#bob"}
    assert GONE in graph.get("/tables/parts_result/explanation", **explain).text
    assert graph.row("parts_result", "user#bob")["component_id"] == ID
    answer(graph.get("/tables/knows/diff"))

    run = erase(graph, ID, "user#never-seen")
    assert run["summary"] == {
        "vertices": 2,
        "vertices_found": 1,
        "tables_changed": ["user", "knows", "parts_result", "reach_result"],
        "tables_emptied": [],
        "jobs_queued": [],
        "jobs_to_run": [],
        "rejected_rows_removed": 1,
        "files_to_clear": [],
        "columns_to_check": [],
        "sources_to_clear": [],
        "jobs_to_edit": ["reach"],
    }
    assert graph.get("/tables/knows/rows", cursor=cursor).status_code == 410
    assert GONE not in graph.get("/tables/parts_result/explanation", **explain).text
    assert graph.get(f"/tables/user/rows/{GONE}").status_code == 404
    assert graph.column("parts_result", "entity_id") == {
        k: v for k, v in entities.items() if k != ID
    }
    members = graph.rows("parts_result", match="component_id:user#bob")
    assert [row["id"] for row in members] == ["user#bob", "user#cat", "user#dan"]
    rejected = graph.api.get(f"/runs/{loaded['id']}/rejected").text
    assert "bob,eve,y" in rejected and GONE not in rejected
    for table in run["summary"]["tables_changed"]:
        for version in versions(graph, table):
            answer(graph.post(f"/tables/{table}/versions/{version}/restore"))
            assert graph.rows(table) and GONE not in graph.get(f"/tables/{table}/export").text
    assert graph.pairs("knows") == [("user#cat", "user#dan"), ("user#eve", "user#fay")]
    assert GONE not in graph.api.get("/runs").text + graph.api.get("/audit").text
    assert GONE not in own_server.log.read_text()

    graph.run("parts")
    answer(graph.delete("/jobs/reach"))
    erase(graph, ID)
    eventually(lambda: not files_naming(own_server, GONE, "Ravenglass"), 10)


def test_the_rest_of_a_random_graph_is_untouched_and_is_computed_anew(graph):
    draws = random.Random(2)
    edges = [(draws.randrange(60), draws.randrange(60)) for _ in range(60)]
    for part in (edges[:40], edges[40:]):
        graph.load("knows", "src,dst\n" + "".join("%d,%d\n" % edge for edge in part), mode="append")
    graph.load("signal", "src,dst\n100,101\n")
    graph.define("parts", "wcc", ["knows"], after="signal")
    graph.define("ranks", "pagerank", ["knows"])
    graph.run("parts"), graph.run("ranks")
    ranked, gone = graph.rows("ranks_result", order="-score"), [f"vertex#{n}" for n in range(8)]
    erase(graph, *gone)
    left = [(f"vertex#{src}", f"vertex#{dst}") for src, dst in edges if min(src, dst) >= 8]
    assert graph.pairs("knows") == sorted(left)
    assert graph.rows("ranks_result", order="-score") == [r for r in ranked if r["id"] not in gone]
    graph.load("signal", "src,dst\n100,101\n", mode="append")
    eventually(
        lambda: graph.runs("parts")[0]["trigger"] == "upstream"
        and graph.runs("parts")[0]["finished_at"]
    )
    sizes = {id: len(part) for part in nx.connected_components(nx.Graph(left)) for id in part}
    assert graph.column("parts_result", "component_size") == sizes


def test_a_filter_keeps_its_values_and_one_that_named_the_vertex_explains_nothing(graph):
    graph.load("knows", "src,dst,tier\n2,3,1\n3,4,1\n1,9,x\n")
    graph.define("tiers", "wcc", [{"label": "knows", "filter": "tier = '1'"}])
    graph.define("others", "wcc", [{"label": "knows", "filter": "src != 'vertex#1'"}])
    graph.run("tiers"), graph.run("others")
    ends = {"source": "vertex#2", "target": "vertex#4"}
    before = answer(graph.get("/tables/tiers_result/explanation", **ends))
    assert erase(graph, "vertex#1")["summary"]["jobs_to_edit"] == ["others"]
    assert answer(graph.get("/tables/tiers_result/explanation", **ends)) == before
    assert graph.runs("tiers")[0]["definition"]["edge_sets"][0]["filter"] == "tier = '1'"
    assert "erasure" in refusal(graph.get("/tables/others_result/explanation", **ends), 410)


def test_erasing_every_vertex_leaves_empty_tables(graph):
    graph.load("knows", "src,dst\n1,2\n")
    graph.define("parts", "wcc", ["knows"])
    graph.run("parts")
    erase(graph, "vertex#1", "vertex#2")
    assert graph.rows("knows") == graph.rows("parts_result") == []
    assert graph.run("parts")["summary"]["vertices"] == 0


@pytest.mark.parametrize(
    "id, cause",
    [
        ("7", "vertex label"),
        ("vertx#7", "'vertex'"),
        ("vertex#", "no id"),
        ("vertex#07", "integers"),
    ],
)
def test_an_id_that_could_match_nothing_is_refused(graph, id, cause):
    graph.load("knows", "src,dst\n1,2\n")
    assert cause in refusal(graph.post("/erasures", {"ids": [id]}), 422)


def test_a_short_key_is_blanked_only_where_it_stands_for_the_vertex():
    mentions = Mentions(["user#7", 'user#é "x" (1)'])
    assert mentions.blanked("Line 7: user#7 → user#70, key '7'.") == (
        "Line 7: [erased] → user#70, key '[erased]'."
    )
    assert mentions.blanked({"label": "7", "keys": ["7", 7]}) == {
        "label": "7",
        "keys": ["[erased]", 7],
    }
    texts = pa.array(["user#70", "a,user#7", None, 'user#é "x" (1)'], pa.large_string())
    assert mentions.named_by(texts).tolist() == [False, False, False, True]
    filters = {"vertex_filter": {"name": "a = '7' OR id IN ('user#7', 'user#7-b', 'user#7.c')"}}
    assert mentions.blanked(filters) == {
        "vertex_filter": {"name": "a = '7' OR id IN ('[erased]', 'user#7-b', 'user#7.c')"}
    }
    assert mentions.may_be_in(['"\\u00e9 \\"x\\" (1)"', "8"]).tolist() == [True, False]
