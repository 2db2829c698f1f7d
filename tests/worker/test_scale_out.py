"""Several servers and workers on one PostgreSQL catalog, as docker-compose.yml has them."""

import json
import re
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
import yaml

from graphmill.settings import Settings
from tests.driving import ADMIN_KEY, Graph, Server, answer, connect, eventually, refusal
from tests.processes import Worker, command
from tests.worker.ranking import start_endless, wait_for

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def settings_of(service):
    given = SERVICES[service]["environment"].items()
    return {name.removeprefix("GRAPHMILL_").lower(): value for name, value in given}


def test_the_compose_file_has_no_root_no_default_password_and_no_unchecked_service():
    image = (ROOT / "Dockerfile").read_text()
    assert re.search(r"^USER [1-9]", image, re.MULTILINE) and "\nHEALTHCHECK" in image
    for service in SERVICES.values():
        assert "build" in service or (service["user"] != "root" and service["healthcheck"])
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
    assert SERVICES["postgres"]["environment"]["POSTGRES_PASSWORD"].startswith(
        "${POSTGRES_PASSWORD:?"
    )
    for name in ("api", "worker"):
        assert settings_of(name).keys() <= Settings.__fields__.keys()
        assert "graphmill:${POSTGRES_PASSWORD:?" in settings_of(name)["database_url"]
        assert SERVICES[name]["volumes"] == ["data:/data"]


@pytest.fixture(scope="module")
def cluster(postgresql, tmp_path_factory):
    """Two servers and two workers, with the compose file's settings."""
    folder = tmp_path_factory.mktemp("cluster")
    here = {"database_url": postgresql.new_database(), "admin_key": ADMIN_KEY}
    with Server(folder, **settings_of("api") | here) as one, Server(
        folder, **one.settings | {"port": 0}
    ) as other:
        assert command(one, *SERVICES["worker"]["healthcheck"]["test"][2:]).returncode == 1
        with Worker(one, "first") as first, Worker(one, "second") as second:
            yield one, other, [first, second]


def test_workers_are_listed_and_pass_their_health_check(cluster):
    one, _, workers = cluster
    instance = answer(one.api.get("/instance"))
    assert (instance["catalog"], instance["slots"]) == ("postgresql", 2)
    assert instance["memory_bytes"] == instance["workers"][0]["memory_bytes"]
    listed = {int(worker["name"].rpartition(":")[2]) for worker in instance["workers"]}
    assert listed == {worker.process.pid for worker in workers}
    assert command(one, *SERVICES["worker"]["healthcheck"]["test"][2:]).returncode == 0


def test_each_server_sees_at_once_what_the_other_has_written_or_revoked(cluster):
    one, other, _ = cluster
    graph = Graph(one.api, "shared", vertices=[{"label": "user", "properties": {"n": "int64"}}])
    issued = answer(one.api.post("/keys", json={"name": "reader"}))
    reader = connect(other.url, issued["key"])
    for n in range(20):
        graph.write(vertices=[{"label": "user", "key": "a", "properties": {"n": n}}])
        assert answer(reader.get("/graphs/shared/tables/user/rows/a"))["n"] == n
    answer(one.api.delete(f"/keys/{issued['id']}"))
    assert "revoked" in refusal(reader.get("/graphs/shared/tables/user/rows/a"), 401)


def test_each_slot_fires_once_however_many_workers_there_are(cluster):
    graph = Graph(cluster[0].api, "scheduled")
    graph.load("knows", "src,dst\n1,2\n")
    names = [f"job_{number}" for number in range(10)]
    for name in names:
        slot = datetime.now(timezone.utc) + timedelta(seconds=4)
        graph.define(name, "wcc", ["knows"], schedule={"daily_at": slot.strftime("%H:%M:%S")})
    for name in names:
        eventually(lambda name=name: graph.get(f"/tables/{name}_result/rows").is_success)
    runs = [graph.runs(name) for name in names]
    assert [[(run["trigger"], run["attempt"]) for run in each] for each in runs] == [
        [("schedule", 1)]
    ] * 10


def test_a_run_outlives_a_restart_of_postgresql_and_logs_hold_no_password(cluster, postgresql):
    one, other, workers = cluster
    graph = Graph(one.api, "steady")
    graph.load("knows", "src,dst\n1,2\n2,1\n2,3\n")
    graph.define("ranks", "pagerank", ["knows"])
    path = start_endless(graph)
    postgresql.stop()
    try:
        assert "PostgreSQL cannot be used" in refusal(one.api.get(f"{one.url}/healthz"), 503)
        eventually(lambda: "PostgreSQL cannot be used" in workers[0].log.read_text())
    finally:
        postgresql.start()
    before = wait_for(graph, path, status="running", attempt=1)["usage"]["seconds"]
    eventually(lambda: wait_for(graph, path, attempt=1)["usage"]["seconds"] > before)
    run = answer(other.api.post(f"{path}/cancel"))
    logs = "".join(process.log.read_text() for process in (one, *workers))
    assert postgresql.password not in logs and ADMIN_KEY not in logs
    records = [json.loads(line) for line in logs.splitlines() if line.startswith("{")]
    told = [record for record in records if record.get("run_id") == run["id"]]
    assert {"Run cancelled.", f"Attempt 1 started on {run['worker']}."} <= {
        r["message"] for r in told
    }
    assert {record["job"] for record in told} == {"ranks"}
