"""Queues a job's runs: by hand, and when its schedule is due."""

from collections.abc import Callable
from typing import Any

from sqlmodel import col, select

from graphmill.catalog.database import Transaction
from graphmill.catalog.lookup import get_graph, get_job
from graphmill.catalog.models import JobRecord, RunRecord, utc_now
from graphmill.jobs.schedules import Schedule
from graphmill.runs import queue
from graphmill.tables.store import Store


def trigger(
    transaction: Transaction, job: JobRecord, cause: queue.Trigger, **fields: Any
) -> RunRecord:
    """A job has at most one run waiting. It has read nothing yet, so later triggers join it."""
    run = queue.waiting_run(transaction, job.id)
    if run is None:
        place = {
            "graph_id": job.graph_id,
            "job_id": job.id,
            "job": job.name,
            "lane": f"job:{job.id}",
        }
        what = {"kind": job.definition["kind"], "table": job.definition["result"]}
        return queue.enqueue(
            transaction, cause, definition=job.definition, **place, **what, **fields
        )
    if cause == "manual":
        # It must now compute whatever has changed, and from the latest data.
        run.trigger, run.upstream = cause, {}
    elif run.trigger == "upstream":
        run.upstream = fields.get("upstream", {})
    return run


def run_now(store: Store, graph: str, job: str) -> str:
    """The id of the run."""
    with store.catalog.write() as transaction:
        record = get_job(transaction, get_graph(transaction, graph).id, job)
        return trigger(transaction, record, "manual").id


def fire_due_schedules(
    store: Store, model: Any = JobRecord, start: Callable[..., object] = trigger
) -> None:
    """Moving a job's next time on, under the write lock, is what lets each slot fire only once.

    It moves past every slot that was missed, so those give a single run. `model` is any record
    with a schedule in its definition.
    """
    now = utc_now()
    due = select(model).where(col(model.next_fire_at) <= now)
    with store.catalog.read() as session:
        if session.exec(due.limit(1)).first() is None:
            return
    with store.catalog.write() as transaction:
        for job in transaction.exec(due.order_by(model.next_fire_at, model.id)).all():
            start(transaction, job, "schedule", scheduled_for=job.next_fire_at)
            job.next_fire_at = Schedule(**job.definition["schedule"]).next_after(now)
