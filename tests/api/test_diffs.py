import csv
import io

import orjson
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.driving import answer, connect, refusal

READERS = {
    "csv": lambda body: list(csv.DictReader(io.StringIO(body.decode()))),
    "jsonl": lambda body: [orjson.loads(line) for line in body.splitlines()],
    "parquet": lambda body: pq.read_table(io.BytesIO(body)).to_pylist(),
    "arrow": lambda body: pa.ipc.open_stream(body).read_all().to_pylist(),
}
DIFF = "/tables/cc_result/diff"


def run_on(graph, edges, job="cc"):
    graph.load("link", "src,dst\n" + "\n".join(edges.split()) + "\n", mode="replace")
    return graph.run(job)["version"]


@pytest.fixture
def linked(graph):
    link = {"label": "link", "source": "user", "target": "user"}
    user = {"label": "user", "key_type": "int64", "properties": {"age": "int64"}}
    graph.configure(vertices=[user], edges=[link])
    graph.define("cc", "wcc", ["link"])
    return graph


@pytest.fixture
def versions(linked):
    return run_on(linked, "1,1 2,3 4,4"), run_on(linked, "1,2 2,3 5,5")


def test_the_summary_compares_the_served_version_with_the_one_before(linked, versions):
    diff = answer(linked.get(DIFF, examples=1))
    assert (diff["from"]["version"], diff["to"]["version"]) == versions
    assert [diff[kind] for kind in ("added", "removed", "changed", "unchanged")] == [1, 1, 3, 0]
    assert diff["columns"]["component_id"] == {"old_type": "id", "new_type": "id", "changed": 2}
    parts = [{"id": "user#2", "members": 2}, {"id": "user#1", "members": 1}]
    merged = {"count": 1, "largest": [{"id": "user#1", "size": 3, "part_count": 2, "parts": parts}]}
    none = {"count": 0, "largest": []}
    assert diff["groups"] == {"component_id": {"merges": merged, "splits": none}}
    mover = {"id": "user#1", "old": 1, "new": 3, "delta": 2, "relative": 2.0}
    assert diff["movers"] == {"component_size": {"rose": 3, "fell": 0, "largest": [mover]}}

    backwards = answer(linked.get(DIFF, **{"from": versions[1], "to": versions[0]}))
    assert backwards["groups"] == {"component_id": {"merges": none, "splits": merged}}
    assert answer(linked.get(DIFF, tolerance=0.5, columns="component_size"))["changed"] == 1


def test_a_restored_version_is_no_different_from_its_original(linked, versions):
    answer(linked.post(f"/tables/cc_result/versions/{versions[0]}/restore"))
    assert answer(linked.get(DIFF))["changed"] == 3
    same = {"from": versions[0]}
    assert answer(linked.get(DIFF, **same))["unchanged"] == 4
    assert answer(linked.get(f"{DIFF}/rows", **same))["data"] == []
    for format, read in READERS.items():
        assert read(linked.get(f"{DIFF}/export", format=format, **same).content) == []


@pytest.mark.parametrize("format", READERS)
def test_an_exported_diff_turns_the_old_export_into_the_new(linked, versions, format):
    def exported(version):
        response = linked.get("/tables/cc_result/export", format=format, version=version)
        return {row.pop("id"): row for row in READERS[format](response.content)}

    copy, response = exported(versions[0]), linked.get(f"{DIFF}/export", format=format)
    for change in READERS[format](response.content):
        copy[change["id"]] = {n[4:]: value for n, value in change.items() if n.startswith("new_")}
        if change["change"] == "removed":
            del copy[change["id"]]
    assert copy == exported(versions[1])
    named = response.headers["Graphmill-From-Version"], response.headers["Graphmill-Version"]
    assert tuple(map(int, named)) == versions


def test_pages_keep_to_their_versions_and_their_request(linked, versions):
    kinds = {"change": ["added", "changed"]}
    first = answer(linked.get(f"{DIFF}/rows", limit=3, **kinds))
    run_on(linked, "7,8")
    cursor = first["next_cursor"]
    rest = answer(linked.get(f"{DIFF}/rows", cursor=cursor, **kinds))
    assert [row["id"] for row in first["data"] + rest["data"]] == [f"user#{k}" for k in "1235"]
    assert (rest["next_cursor"], rest["to"]["version"]) == (None, versions[1])
    for other in ({}, kinds | {"tolerance": 1}, kinds | {"to": versions[0]}):
        assert "another request" in refusal(linked.get(f"{DIFF}/rows", cursor=cursor, **other), 422)
    of_rows = answer(linked.get("/tables/cc_result/rows", limit=1))["next_cursor"]
    assert "another request" in refusal(linked.get(f"{DIFF}/rows", cursor=of_rows), 422)


def test_small_writes_show_as_changes_since_the_last_import(linked):
    linked.load("user", "key,age\n1,30\n2,40\n3,50\n")
    linked.write(vertices=[{"label": "user", "key": 1, "properties": {"age": 31}}])
    linked.run("cc")
    linked.write(delete_vertices=[{"label": "user", "key": 2}])
    assert answer(linked.get("/tables/user/diff/rows"))["data"] == [
        {"change": "changed", "id": "user#1", "old_age": 30, "new_age": 31},
        {"change": "removed", "id": "user#2", "old_age": 40, "new_age": None},
    ]


def test_an_appended_parallel_edge_is_one_addition(linked):
    linked.load("link", "src,dst\n1,2\n2,3\n")
    linked.load("link", "src,dst\n1,2\n", mode="append")
    added = {"change": "added", "src": "user#1", "dst": "user#2"}
    assert answer(linked.get("/tables/link/diff/rows"))["data"] == [added]


def test_bad_requests_name_their_cause(linked):
    assert "Run its job" in refusal(linked.get(DIFF), 409)
    version = run_on(linked, "1,2")
    assert f"before {version}" in refusal(linked.get(DIFF), 404)
    run_on(linked, "1,3")
    assert "no version" in refusal(linked.get(DIFF, to=2**62), 404)
    assert "not kept" in refusal(linked.get(DIFF, **{"from": version - 1}), 410)
    assert "'component_id'?" in refusal(linked.get(f"{DIFF}/export", columns="component"), 422)
    assert "not a cursor" in refusal(linked.get(f"{DIFF}/rows", cursor="x"), 422)
    for route, name, values in [
        ("", "tolerance", ["nan", "inf", "-1", "x"]),
        ("", "from", [0, 2**63, "x"]),
        ("", "examples", [101]),
        ("/rows", "change", ["moved"]),
        ("/export", "format", ["xml"]),
    ]:
        for value in values:
            assert name in refusal(linked.get(DIFF + route, **{name: value}), 422)


def test_history_needs_a_reader_of_that_graph(server, linked, versions):
    def statuses(key):
        with connect(server.url, key) as api:
            paths = DIFF, f"{DIFF}/rows", f"{DIFF}/export", "/tables/cc_result/entities/1"
            return [api.get(linked.path + path).status_code for path in paths]

    def reader_of(graph):
        key = {"name": f"{linked.name}-{graph}", "role": "reader", "graphs": [graph]}
        return answer(server.api.post("/keys", json=key))["key"]

    other = answer(server.api.post("/graphs", json={"name": f"{linked.name}_other"}))["name"]
    assert statuses(None) == [401] * 4
    assert statuses(reader_of(other)) == [403] * 4
    assert statuses(reader_of(linked.name)) == [200, 200, 200, 409]


def test_a_job_that_changes_algorithm_is_compared_column_by_column(linked):
    run_on(linked, "1,2 3,1")
    source = {"sourceIdLabel": "user", "sourceIdValue": "1"}
    job = {"name": "cc", "algorithm": "sssp", "edge_sets": ["link"], "parameters": source}
    answer(linked.put("/jobs/cc", job))
    linked.run("cc")
    diff = answer(linked.get(DIFF))
    assert (diff["changed"], diff["groups"], diff["movers"]) == (3, {}, {})
    assert diff["columns"]["distance"] == {"old_type": None, "new_type": "int64", "changed": 3}
    changes = answer(linked.get(f"{DIFF}/rows", columns="distance,component_size"))["data"]
    pairs = [(change["old_component_size"], change["new_distance"]) for change in changes]
    assert pairs == [(3, 0), (3, 1), (3, 2**63 - 1)]
