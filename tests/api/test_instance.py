"""Usage, prices, metrics, run logs, the audit trail and webhooks."""

import hashlib
import hmac
import json

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.driving import Graph, Server, answer, connect, eventually, refusal
from tests.receiving import Receiver

EDGES = "src,dst\n1,2\n2,3\n"
PRICES = {"price_cpu_hour": 3600, "price_memory_gb_hour": 7200, "price_storage_gb_month": 2**20}


@pytest.fixture(scope="module")
def priced(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("priced"), retry_seconds=0.01, **PRICES) as server:
        yield server


def usage_of(graph):
    (used,) = answer(graph.api.get("/usage", params={"graph": graph.name}))["graphs"]
    return used


def test_usage_adds_up_what_the_runs_took_and_outlives_the_graph(server, graph):
    loaded = graph.load("knows", EDGES)
    graph.define("parts", "wcc", ["knows"])
    runs = [graph.run("parts")["usage"] for _ in range(3)]
    used = usage_of(graph)
    (job,) = used["jobs"]
    assert (job["job"], job["runs"], used["runs"], used["cost"]) == ("parts", 3, 4, None)
    for name in ("cpu_seconds", "seconds", "written_bytes"):
        assert job[name] == pytest.approx(sum(run[name] for run in runs)) and job[name] > 0
        assert used[name] == pytest.approx(job[name] + loaded["usage"][name])
    assert job["peak_memory_bytes"] == max(run["peak_memory_bytes"] for run in runs)
    files = (server.data_dir / "segments").glob(f"{loaded['id']}.*/*")
    assert used["stored_bytes"] - job["stored_bytes"] == sum(file.stat().st_size for file in files)
    assert job["stored_bytes"] == job["written_bytes"]
    answer(graph.delete(""))
    assert (usage_of(graph)["runs"], usage_of(graph)["stored_bytes"]) == (4, 0)
    assert answer(graph.api.get("/usage", params={"until": "2001-01-01"}))["runs"] == 0
    assert "later than" in refusal(graph.api.get("/usage", params={"since": "2999-01-01"}), 422)


def test_prices_feed_the_estimate_and_the_usage(priced):
    graph = Graph(priced.api, "priced")
    graph.load("knows", EDGES)
    graph.define("parts", "wcc", ["knows"])
    guess = answer(graph.get("/jobs/parts/estimate"))
    memory = guess["seconds"] * guess["memory_bytes"] / 2**30
    assert guess["basis"] == "typical"
    assert guess["cost"] == pytest.approx(guess["cpu_seconds"] + 2 * memory, rel=0.01)
    took, known = graph.run("parts")["usage"], answer(graph.get("/jobs/parts/estimate"))
    assert (known["basis"], known["cpu_seconds"]) == ("last_run", round(took["cpu_seconds"], 3))
    (job,) = usage_of(graph)["jobs"]
    memory = took["seconds"] * took["peak_memory_bytes"] / 2**30
    assert job["cost"] == pytest.approx(took["cpu_seconds"] + 2 * memory)
    assert job["storage_cost_per_month"] == job["stored_bytes"] / 1024


def test_metrics_give_runs_queues_requests_and_the_age_of_each_result(server, graph):
    def scrape():
        text = server.api.get(f"{server.url}/metrics").text
        samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
        return {
            (sample.name.removeprefix("graphmill_"), sample.labels.get("outcome")): sample.value
            for sample in samples
            if sample.labels.get("job_name") == "parts"
            and sample.labels["graph"] == graph.name
            or not sample.labels
        }

    graph.load("knows", EDGES)
    graph.define("parts", "wcc", ["knows"])
    graph.run("parts")
    before = scrape()
    for _ in range(5):
        graph.row("parts_result", "1")
    after = scrape()
    assert (after["runs_total", "succeeded"], after["workers", None]) == (1, 1)
    assert 0 < before["result_age_seconds", None] < after["result_age_seconds", None]
    assert after["requests_total", None] >= before["requests_total", None] + 6
    assert connect(server.url, None).get(f"{server.url}/metrics").status_code == 401


def test_a_skipped_run_keeps_a_result_from_going_stale(server, graph):
    graph.load("knows", EDGES)
    graph.load("other", EDGES)
    graph.define("parts", "wcc", ["knows"], after="other")
    graph.run("parts")
    graph.load("other", EDGES, mode="append")
    eventually(lambda: graph.runs("parts")[0]["status"] == "skipped")
    lines = server.api.get(f"{server.url}/metrics").text.splitlines()
    age, stale = (
        float(line.split()[-1])
        for line in lines
        if "_result_" in line and f'"{graph.name}"' in line
    )
    assert stale < age


def test_a_run_logs_its_stages_and_its_end(server, graph):
    run = answer(graph.upload("knows", "src,dst\n1,2\n3\n", on_error="fail", header="true"))
    lines = answer(graph.api.get(f"/runs/{run['id']}/log"))["data"]
    assert [line["message"] for line in lines][1:] == [
        "Stage: read.",
        f"Run failed. {run['error']}",
    ]
    assert lines[-1]["level"] == "error"
    assert f"ERROR Run failed. run_id={run['id']}" in server.log.read_text()


def test_the_audit_trail_says_who_changed_what_and_holds_no_secret(server, graph):
    key = {"name": "deployer", "role": "admin", "graphs": [graph.name]}
    issued = answer(server.api.post("/keys", json=key))
    version = graph.load("knows", "src,dst,w\n1,2,3\n")["version"]
    graph.api = connect(server.url, issued["key"])
    job = graph.define("parts", "wcc", ["knows"])
    answer(graph.put("/jobs/parts", job | {"publish_if": "edges > 0"}))
    assert graph.delete("/tables/knows").status_code == 409
    for path in ("/jobs/parts/pause", f"/tables/knows/versions/{version}/restore"):
        answer(graph.post(path))
    for path in ("/jobs/parts", "/tables/knows/properties/w", "/tables/knows"):
        answer(graph.delete(path))
    graph.configure()
    answer(graph.delete(""))
    created, *changes = answer(graph.api.get("/audit"))["data"][::-1]
    assert (created["action"], created["actor"], created["key_id"]) == (
        "graph.created",
        "admin",
        None,
    )
    assert {(entry["actor"], entry["key_id"]) for entry in changes} == {("deployer", issued["id"])}
    assert " ".join(entry["action"] for entry in changes) == (
        "job.created job.updated job.paused version.restored job.deleted property.deleted "
        "table.deleted graph.updated graph.deleted"
    )
    assert changes[1]["details"]["definition"]["publish_if"] == "edges > 0"
    assert [each["graph"] for each in answer(graph.api.get("/usage"))["graphs"]] == [graph.name]
    whole = server.api.get("/audit")
    assert "key.created" in whole.text and issued["key"] not in whole.text


def test_webhooks_are_signed_filtered_and_sent_again_until_they_are_taken(priced):
    graph, other = Graph(priced.api, "watched"), Graph(priced.api, "unwatched")
    with Receiver(statuses=[500, 302]) as receiver:
        request = {"url": f"{receiver.url}?token=hush", "graphs": [graph.name]}
        hook = answer(priced.api.post("/webhooks", json=request))
        path = f"/webhooks/{hook['id']}"
        other.load("knows", EDGES)
        loaded = graph.load("knows", EDGES)
        graph.define("gated", "wcc", ["knows"], publish_if="edges > 5")
        graph.define(
            "lost", "bfs", ["knows"], parameters={"sourceIdLabel": "vertex", "sourceIdValue": "9"}
        )
        expected = {
            loaded["id"]: "run.succeeded",
            graph.attempt("gated")["id"]: "run.blocked",
            graph.attempt("lost")["id"]: "run.failed",
        }

        def deliveries():
            listed = answer(priced.api.get(f"{path}/deliveries"))["data"]
            return all(each["delivered_at"] for each in listed) and listed

        assert sum(each["attempts"] for each in eventually(deliveries)) == len(receiver.posts) == 5
        shown = priced.api.get("/webhooks").text + priced.api.get("/audit").text
        answer(priced.api.delete(path))
    for headers, body in receiver.posts:
        time, signature = (part.split("=")[1] for part in headers["Graphmill-Signature"].split(","))
        signed = hmac.new(hook["secret"].encode(), f"{time}.".encode() + body, hashlib.sha256)
        assert signature == signed.hexdigest()
    bodies = [json.loads(body) for _, body in receiver.posts]
    assert {body["run"]["id"]: body["event"] for body in bodies} == expected
    shown += priced.log.read_text()
    assert "It answered 500" in shown and "hush" not in shown and hook["secret"] not in shown


@pytest.mark.parametrize("url", ["", "hooks", "ftp:///x", "http://", "http://[", "http://:0"])
def test_a_webhook_needs_a_web_address(api, url):
    assert "such as https://" in refusal(api.post("/webhooks", json={"url": url}), 422)
