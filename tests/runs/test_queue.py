"""Which run is next, on each kind of catalog."""

from datetime import timedelta

import pytest
from sqlmodel import select

from graphmill.catalog.models import JobRecord, Manifest, RunRecord, TableRecord, utc_now
from graphmill.errors import TooMany
from graphmill.runs import queue
from graphmill.runs.admission import Line
from graphmill.runs.history import forget_old_runs
from graphmill.runs.journal import MAX_LINES, add_lines, new_line
from graphmill.runs.workers import check_in, this_worker

MB = 2**20


@pytest.fixture
def transaction(store):
    with store.catalog.write() as transaction:
        yield transaction


@pytest.fixture
def worker(store):
    return this_worker(store.settings)


def add(transaction, lane, running_on=None, **fields):
    fields = {"graph_id": 1, "table": "t", "kind": "import", "definition": {}, **fields}
    run = queue.enqueue(transaction, "manual", lane=lane, **fields)
    if running_on:
        queue.claim(run, running_on, 30)
    return run


def next_run(transaction, worker):
    transaction.flush()
    number = Line(transaction, worker).next()
    return number and transaction.get(RunRecord, number)


def test_a_run_that_backs_off_holds_up_its_own_lane_only(transaction, worker):
    first, _ = add(transaction, "a", worker.name), add(transaction, "a")
    queue.retry(transaction, first, "It crashed.", 60)
    assert next_run(transaction, worker) is None
    assert add(transaction, "b") is next_run(transaction, worker)
    first.retry_at = utc_now()
    assert next_run(transaction, worker) is first


def test_orderly_stops_never_use_up_a_run_and_a_former_claim_no_longer_holds(transaction, worker):
    run = add(transaction, "a", worker.name)
    former = RunRecord(number=run.number, attempt=run.attempt)
    assert queue.still_held(transaction, former) is run
    for _ in range(2 * queue.MAX_SETBACKS):
        queue.retry(transaction, run, "It was stopped.", None)
        queue.claim(run, worker.name, 30)
    assert run.finished_at is None and queue.still_held(transaction, former) is None


def test_only_small_runs_pass_one_that_waits_for_memory(transaction, worker):
    holder = add(transaction, "a", f"{worker.host}:1", memory_bytes=600 * MB)
    add(transaction, "b", "elsewhere:1", memory_bytes=900 * MB)
    large = add(transaction, "c", memory_bytes=600 * MB)
    add(transaction, "d", memory_bytes=200 * MB)
    assert next_run(transaction, worker) is None
    assert add(transaction, "e", memory_bytes=10 * MB) is next_run(transaction, worker)
    queue.end(transaction, holder, "succeeded")
    assert next_run(transaction, worker) is large


def test_a_run_is_left_to_a_larger_worker_for_as_long_as_there_is_one(store, transaction, worker):
    larger = this_worker(store.settings.copy(update={"memory_gb": 8}))
    larger.name = "elsewhere:1"
    run = add(transaction, "a", memory_bytes=4000 * MB)
    check_in(transaction, larger, 60)
    assert (next_run(transaction, worker), next_run(transaction, larger)) == (None, run)
    check_in(transaction, larger, 0)
    assert next_run(transaction, worker) is run


def test_an_erasure_overlaps_no_run_of_its_graph(transaction, worker):
    earlier = add(transaction, "a", worker.name)
    erasure, later = add(transaction, "b", kind="erasure"), add(transaction, "c")
    assert next_run(transaction, worker) is None
    assert add(transaction, "d", graph_id=2) is next_run(transaction, worker)
    queue.end(transaction, earlier, "succeeded")
    assert next_run(transaction, worker) is erasure
    queue.end(transaction, erasure, "cancelled")
    assert next_run(transaction, worker) is later


def test_a_full_queue_refuses_more(transaction, monkeypatch):
    monkeypatch.setattr(queue, "MAX_QUEUED", 2)
    add(transaction, "a"), add(transaction, "b")
    with pytest.raises(TooMany, match="2 runs are waiting"):
        add(transaction, "c")


def test_old_runs_are_forgotten_unless_a_version_or_a_job_needs_them(store):
    with store.catalog.write() as transaction:
        transaction.add(JobRecord(graph_id=1, name="job", definition={}))
        transaction.add(TableRecord(graph_id=1, name="t", layout={}))
        transaction.flush()
        transaction.add(Manifest(table_id=1, version=1, cause="run", segments=[], run_id="kept"))
        transaction.add(Manifest(table_id=1, version=2, cause="writes", segments=[]))
        for id, job in (("old", None), ("kept", 1), ("earlier", 1), ("latest", 1), ("new", None)):
            queue.end(transaction, run := add(transaction, id, id=id, job_id=job), "succeeded")
            run.finished_at -= timedelta(days=89 if id == "new" else 91)
    forget_old_runs(store)
    with store.catalog.read() as session:
        assert set(session.exec(select(RunRecord.id))) == {"kept", "latest", "new"}


def test_a_long_log_keeps_its_start_and_its_end():
    run = RunRecord()
    for number in range(1000):
        add_lines(run, [new_line(str(number))])
    texts = [text for *_, text in run.log]
    assert (len(texts), texts[0], texts[-1]) == (MAX_LINES, "0", "999")
    assert texts[99:102] == ["99", "Lines are left out here.", "901"]
