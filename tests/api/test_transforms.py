"""Transform jobs over HTTP: several results at once, and columns that hold lists."""

import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.driving import answer, eventually, refusal

STRONG = {"op": "filter_edges", "edges": "knows", "filter": "w > 1", "result": "strong"}
DEGREES = {"op": "degrees", "edges": "strong", "result": "ties", "indexes": ["degree"]}
LISTS = {"op": "collect_neighbors", "edges": "knows", "direction": "out", "result": "near"}


@pytest.fixture
def loaded(graph):
    graph.load("user", "id,born\n1,2001-02-03\n2,\n3,1999-12-31\n", kind="vertices")
    graph.load("knows", "src,dst,w\n1,2,5\n1,3,1\n2,3,2\n3,4,9\n", source="user", target="user")
    return graph


def job(*steps, name="shape", **fields):
    return {"name": name, "kind": "transform", "steps": list(steps), **fields}


def versions(graph):
    tables = answer(graph.get("/tables"))["data"]
    return {table["name"]: table["version"] for table in tables if table["job"]}


def add_edge(graph, w):
    graph.write(edges=[{"label": "knows", "src": 4, "dst": 1, "properties": {"w": w}}])


def test_results_are_published_together_and_read_like_any_table(loaded):
    saved = answer(loaded.post("/jobs", job(STRONG, DEGREES)))
    assert (saved["result"], saved["results"]) == ("ties", ["strong", "ties"])
    assert answer(loaded.put("/jobs/shape", saved)) == saved
    assert answer(loaded.get("/jobs/shape/estimate"))["edges"] == 4
    run = loaded.run("shape")
    assert (run["kind"], run["summary"]["rows"]) == ("transform", {"strong": 3, "ties": 4})
    assert versions(loaded) == {"strong": run["version"], "ties": run["version"]}
    assert list(loaded.column("ties", "degree", match="degree:2")) == ["user#2", "user#3"]
    assert [row["w"] for row in loaded.rows("strong", order="-w")] == [9, 5, 2]
    loaded.define(
        "hops", "bfs", ["strong"], parameters={"sourceIdLabel": "user", "sourceIdValue": 1}
    )
    loaded.run("hops")
    assert loaded.row("hops_result", "user#4")["distance"] == 3
    assert "hops" in refusal(loaded.delete("/jobs/shape"), 409)
    assert "algorithm job" in refusal(
        loaded.get("/tables/ties/explanation", source=1, target=2), 422
    )


def test_a_failure_publishes_nothing_and_leaves_no_files(loaded, server):
    big = {"op": "map_edges", "edges": "knows", "columns": ["w * w AS big"], "result": "big"}
    answer(loaded.post("/jobs", job(STRONG, big)))
    loaded.run("shape")
    before = versions(loaded)
    add_edge(loaded, 2**40)
    run = loaded.attempt("shape")
    assert run["status"] == "failed" and "step 2 (map_edges)" in run["error"]
    assert versions(loaded) == before
    assert not list((server.data_dir / "segments").glob(f"{run['id']}*"))


def test_held_back_results_are_released_together_and_followers_run(loaded):
    condition = "rows.strong <= previous.rows.strong"
    answer(loaded.post("/jobs", job(STRONG, DEGREES, publish_if=condition)))
    loaded.define("parts", "wcc", ["strong"], after="strong")
    first = loaded.run("shape")
    eventually(lambda: [run["status"] for run in loaded.runs("parts")] == ["succeeded"])
    add_edge(loaded, 7)
    held = loaded.run("shape")
    assert "rows.strong = 4" in held["blocked"]
    assert versions(loaded)["strong"] == versions(loaded)["ties"] == first["version"]
    answer(loaded.post(f"/tables/ties/versions/{held['version']}/restore"))
    assert len(loaded.rows("strong")) == 4 and loaded.row("ties", "user#4")["degree"] == 2
    eventually(lambda: len(loaded.runs("parts")) == 2)


def test_a_job_writes_only_its_own_tables(loaded):
    taken = DEGREES | {"result": "user"}
    assert "never overwrites" in refusal(loaded.post("/jobs", job(STRONG, taken)), 409)
    assert versions(loaded) == {}
    answer(loaded.post("/jobs", job(STRONG, DEGREES)))
    assert "never overwrites" in refusal(loaded.post("/jobs", job(STRONG, name="other")), 409)
    assert "shape" in refusal(loaded.delete("/tables/knows/properties/w"), 409)
    answer(loaded.put("/jobs/shape", job(STRONG | {"view": True}, DEGREES, LISTS)))
    assert list(versions(loaded)) == ["ties", "near"]
    answer(loaded.delete("/jobs/shape"))
    assert versions(loaded) == {}


@pytest.mark.parametrize(
    "body, message",
    [
        (job(STRONG) | {"kind": "transfrom"}, "Did you mean 'transform'"),
        (
            job(STRONG, {"op": "filterEdges"}),
            "steps[1]: there is no op 'filterEdges'. Did you mean",
        ),
        (job(STRONG | {"filtr": "1"}), "steps[0].filtr: there is no such field"),
        (job(7), "steps[0]: this must be a JSON object"),
        (job(STRONG | {"filter": "x > 1"}), "In step 1 (filter_edges): In filter: Unknown column"),
        (job(STRONG, publish_if="rows.weak > 0"), "publish_if: Unknown column"),
    ],
)
def test_a_bad_definition_is_refused(loaded, body, message):
    assert message in refusal(loaded.post("/jobs", body), 422)


def test_lists_are_served_exported_compared_and_erased(loaded):
    answer(loaded.post("/jobs", job(LISTS)))
    loaded.run("shape")
    first = [{"id": "user#2", "born": None}, {"id": "user#3", "born": "1999-12-31"}]
    expected = [first, first[1:], [{"id": "user#4", "born": None}], []]
    assert list(loaded.column("near", "neighbors").values()) == expected
    assert loaded.row("near", "user#1")["neighbors"] == first
    found = answer(loaded.post("/tables/near/lookup", {"ids": [9, "user#1"]}))["data"]
    assert found == [None, {"id": "user#1", "label": "near", "neighbors": first}]
    assert loaded.query('V("user#1").hasLabel("near").values("neighbors")') == [first]

    def export(format):
        return loaded.get("/tables/near/export", format=format).content

    assert [json.loads(line)["neighbors"] for line in export("jsonl").splitlines()] == expected
    lines = csv.DictReader(io.StringIO(export("csv").decode()))
    assert [json.loads(line["neighbors"]) for line in lines] == expected
    table = pq.read_table(pa.BufferReader(export("parquet")))
    assert [len(each) for each in table["neighbors"].to_pylist()] == [2, 1, 1, 0]
    for criteria in ({"order": "neighbors"}, {"match": "neighbors:1"}, {"filter": "neighbors = 1"}):
        assert "list" in refusal(loaded.get("/tables/near/rows", **criteria), 422)
    query = f'g("{loaded.name}").V().hasLabel("near").dedup().by("neighbors")'
    assert "is a list" in refusal(loaded.api.post("/query", json={"query": query}), 422)

    add_edge(loaded, 1)
    loaded.run("shape")
    (change,) = answer(loaded.get("/tables/near/diff/rows"))["data"]
    assert (change["id"], change["old_neighbors"]) == ("user#4", [])
    erased = answer(loaded.post("/erasures", {"ids": ["user#3"]}, wait=60))
    assert erased["status"] == "succeeded", erased["error"]
    left = loaded.column("near", "neighbors")
    assert (left["user#1"], left["user#2"], "user#3" in left) == (first[:1], [], False)


def test_every_operator_is_described(api):
    operators = {each["op"]: each for each in answer(api.get("/operators"))["data"]}
    assert "send_to_source" in operators["pregel"]["schema"]["properties"]
    assert all(each["description"] for each in operators.values())
