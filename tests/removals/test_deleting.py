import random
from datetime import date, timedelta

import pytest

from graphmill.catalog.lookup import get_table
from graphmill.catalog.models import RunRecord
from graphmill.graphs.config import GraphConfig
from graphmill.graphs.graphs import create_graph
from graphmill.graphs.writes import Writes, apply_writes
from graphmill.removals.deleting import DELETION, Deletion, request_deletion
from graphmill.runs import queue
from graphmill.runs.handling import Attempt
from graphmill.settings import Settings
from graphmill.tables.opening import open_store
from graphmill.tables.publishing import publish
from tests.driving import answer, eventually, refusal


def config(**edges):
    return {
        "vertices": [{"label": "user", "key_type": "int64", "properties": {"age": "int64"}}],
        "edges": [
            {
                "label": "knows",
                "source": "user",
                "target": "user",
                "properties": {"w": {"type": "int64", "indexed": True}},
                **edges,
            }
        ],
    }


def delete(graph, table, filter):
    run = answer(graph.post(f"/tables/{table}/deletions", {"filter": filter}, wait=60), 200)
    assert run["status"] == "succeeded", run["error"]
    return run


def triples(graph, **params):
    return sorted((row["src"], row["dst"], row["w"] or 0) for row in graph.rows("knows", **params))


@pytest.mark.parametrize("unique", [False, True])
def test_exactly_the_edges_that_pass_go_whatever_lies_under_them(graph, unique):
    draws = random.Random(1)
    graph.configure(**config(unique=unique))
    for limit in (3, 5, 8):
        for _ in range(2):
            rows = [
                (draws.randrange(6), draws.randrange(6), draws.randrange(10) or "")
                for _ in range(30)
            ]
            graph.load(
                "knows", "src,dst,w\n" + "".join("%s,%s,%s\n" % row for row in rows), mode="append"
            )
        edge = {"label": "knows", "src": 1, "dst": 2}
        graph.write(delete_edges=[edge | {"dst": 3}], edges=[edge | {"properties": {"w": 1}}])
        before, version = triples(graph), answer(graph.get("/tables/knows"))["version"]
        left = [row for row in before if not 0 < row[2] < limit]
        assert delete(graph, "knows", f"w < {limit}")["summary"] == {
            "rows_deleted": len(before) - len(left)
        }
        assert triples(graph) == left and triples(graph, version=version) == before
        assert triples(graph, match="w:9") == [row for row in left if row[2] == 9]
    delete(graph, "knows", "true")
    assert triples(graph) == []


def test_old_edges_expire_and_the_jobs_that_follow_them_run(graph):
    days = [date.today() - timedelta(days=age) for age in (1, 100)]
    graph.load("knows", f"src,dst,seen\n1,2,{days[0]}\n2,3,{days[1]}\n")
    graph.define("parts", "wcc", ["knows"], after="knows")
    old = "seen < now() - INTERVAL 90 DAY"
    version = delete(graph, "knows", old)["version"]
    eventually(lambda: graph.get("/tables/parts_result/rows").is_success)
    assert graph.column("parts_result", "component_size") == {"vertex#1": 2, "vertex#2": 2}
    assert delete(graph, "knows", old)["version"] is None
    assert answer(graph.get("/tables/knows/versions"))["data"][0]["version"] == version


def test_a_vertex_goes_with_its_edges(graph):
    graph.configure(**config())
    graph.load("user", "id,age\n1,17\n2,40\n3,\n")
    graph.load("knows", "src,dst\n1,2\n2,1\n2,3\n")
    assert delete(graph, "user", "age < 18")["summary"] == {"rows_deleted": 1}
    assert list(graph.column("user", "age")) == ["user#2", "user#3"]
    assert graph.pairs("knows") == [("user#2", "user#3")]


@pytest.mark.parametrize(
    "filter, gone, rowless",
    [("id = 'user#3'", {3}, 1), ("age IS NULL", {2, 3, 4}, 2), ("age != 5", {1}, 0)],
)
def test_a_vertex_that_only_edges_name_has_null_properties(graph, filter, gone, rowless):
    graph.configure(**config())
    graph.load("user", "id,age\n1,17\n2,\n5,5\n")
    edges = [(1, 2), (2, 3), (3, 4), (4, 5), (1, 5)]
    graph.load("knows", "src,dst\n6,5\n" + "".join("%d,%d\n" % edge for edge in edges))
    graph.write(delete_edges=[{"label": "knows", "src": 6, "dst": 5}])
    summary = delete(graph, "user", filter)["summary"]
    assert (summary["rows_deleted"], summary.get("named_only_by_edges", 0)) == (len(gone), rowless)
    left = [(f"user#{src}", f"user#{dst}") for src, dst in edges if not gone & {src, dst}]
    assert graph.pairs("knows") == sorted(left)


def test_a_bad_filter_or_a_result_is_refused_at_once(graph):
    graph.configure(**config())
    graph.define("parts", "wcc", ["knows"])
    assert "'ww'" in refusal(graph.post("/tables/knows/deletions", {"filter": "ww < 1"}), 422)
    assert "required" in refusal(graph.post("/tables/knows/deletions", {}), 422)
    assert "result" in refusal(
        graph.post("/tables/parts_result/deletions", {"filter": "true"}), 409
    )


@pytest.mark.parametrize("meanwhile", ["write", "replace"])
def test_what_is_written_during_a_deletion_stays(tmp_path, meanwhile):
    def write(dst):
        apply_writes(store, "g", Writes(edges=[{"label": "knows", "src": 1, "dst": dst}]))

    store = open_store(Settings(data_dir=tmp_path))
    create_graph(store, GraphConfig(name="g", **config()))
    write(2)
    id = request_deletion(store, "g", "knows", Deletion(filter="true"))
    with store.catalog.write() as transaction:
        queue.claim(run := transaction.get(RunRecord, 1), "here:1", 30)
        order = DELETION.prepare(store, transaction, run)
    product = DELETION.execute(order, Attempt(id, store.folders, tmp_path, lambda *_: None))
    if meanwhile == "replace":
        with store.catalog.write() as transaction:
            publish(store, transaction, get_table(transaction, 1, "knows"), "import", [])
    write(3)
    with store.catalog.write() as transaction:
        DELETION.commit(store, transaction, run := transaction.get(RunRecord, 1), product)
    table = store.snapshot("g", "knows")
    assert table.column("dst", table.scan(0, table.size)).to_pylist() == ["user#3"]
    assert run.status == ("queued" if meanwhile == "replace" else "running")
