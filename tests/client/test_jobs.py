from datetime import datetime, timezone
from typing import get_type_hints

import pytest

from graphmill.client import Client, Conflict, Invalid, NotFound, NotReady, RunFailed, records
from graphmill.errors import Forbidden, Unauthorized


@pytest.fixture
def chain(handle):
    handle.table("knows").load(b"src,dst\na,b\nb,c\n")
    return handle


def test_a_job_runs_and_its_result_is_read(client, chain):
    job = chain.create_job("rank", "pagerank", "knows")
    with pytest.raises(NotReady):
        job.result().top()
    assert job.estimate()["edges"] == 2
    run = job.run()
    assert [row["score"] for row in job.result().top()] == pytest.approx([0.128625, 0.0925, 0.05])
    assert list(job.runs()) == list(client.runs(graph=chain.name, job="rank")) == [run]


def test_one_edge_set_needs_no_list(chain):
    job = chain.create_job("rank", "pagerank", {"label": "knows", "direction": "reverse"})
    job.run()
    assert job.result().top(1)[0]["id"] == "vertex#a"


def test_update_keeps_the_rest_and_replace_does_not(chain):
    job = chain.create_job("rank", "pagerank", "knows", schedule={"daily_at": "02:30"})
    assert job.update(parameters={"maxIteration": 5})["schedule"]["daily_at"] == "02:30"
    assert (job.pause()["paused"], job.resume()["paused"]) == (True, False)
    with pytest.raises(Conflict):
        chain.create_job("rank", "pagerank", "knows")
    assert chain.create_job("rank", "pagerank", "knows", replace=True).info()["schedule"] is None
    job.delete()
    assert chain.jobs() == []


def test_a_failed_run_raises_with_its_cause(chain):
    source = {"sourceIdLabel": "vertex", "sourceIdValue": "nobody"}
    with pytest.raises(RunFailed, match="vertex#nobody") as failure:
        chain.create_job("far", "sssp", "knows", parameters=source).run()
    assert failure.value.message == failure.value.run["error"]


def test_a_wait_can_time_out_and_a_cancelled_run_raises(chain):
    endless = {"maxIteration": 10**15, "tolerance": 0}
    job = chain.create_job("rank", "pagerank", "knows", parameters=endless, engine="native")
    run = job.start()
    try:
        with pytest.raises(TimeoutError):
            run.wait(timeout=0.05)
    finally:
        run.cancel()
    with pytest.raises(RunFailed, match="cancelled"):
        run.wait()


def test_errors_carry_the_servers_code_and_message(chain):
    with pytest.raises(NotFound) as failure:
        chain.table("knowz").info()
    assert (failure.value.status, failure.value.code) == (404, "not_found")
    assert "Did you mean 'knows'?" in failure.value.message
    job = chain.create_job("parts", "wcc", "knows")
    job.run()
    with pytest.raises(Conflict) as failure:
        job.result().entity(1)
    assert failure.value.code == "no_stable_ids"


def test_a_number_that_json_lacks_is_refused_rather_than_sent_as_null(handle):
    handle.configure(vertices=[{"label": "user", "properties": {"score": "double"}}])
    with pytest.raises(Invalid, match="JSON"):
        handle.write(vertices=[{"label": "user", "key": 1, "properties": {"score": float("inf")}}])


def test_a_key_has_its_role_until_it_is_revoked(client, chain):
    issued = client.create_key("reports", graphs=[chain.name])
    reader = Client(client.url, issued["key"])
    assert reader.create_graph(chain.name, exist_ok=True).config() == chain.config()
    with pytest.raises(Forbidden):
        reader.graph(chain.name).delete()
    client.revoke_key(issued["id"])
    assert next(key for key in client.keys() if key["id"] == issued["id"])["revoked_at"]
    with pytest.raises(Unauthorized):
        reader.graphs()


def test_a_schedule_is_previewed_as_times(client):
    schedule = {"daily_at": "02:30", "timezone": "Europe/Berlin"}
    after = datetime(2022, 3, 26, tzinfo=timezone.utc)
    times = client.preview_schedule(schedule, after=after, count=3)
    assert [f"{time:%d %H:%M %Z}" for time in times] == [
        "26 01:30 UTC",
        "27 01:30 UTC",
        "28 00:30 UTC",
    ]


@pytest.mark.parametrize(
    "record, schema",
    [
        (records.TableInfo, "Table"),
        (records.VersionInfo, "TableVersion"),
        (records.RunInfo, "Run"),
        (records.Written, "Written"),
        (records.Entity, "EntityAnswer"),
        (records.Explanation, "ResultExplanation"),
        (records.AlgorithmInfo, "Offer"),
        (records.IssuedKey, "IssuedKey"),
    ],
)
def test_every_typed_field_is_one_that_the_server_sends(record, schema, server):
    schemas = server.api.get(f"{server.url}/openapi.json").json()["components"]["schemas"]
    assert get_type_hints(record).keys() <= schemas[schema]["properties"].keys()
