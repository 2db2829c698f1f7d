"""Prometheus metrics. All but those of requests come from the catalog, so processes agree."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from fastapi import Depends, Request, Response
from prometheus_client import REGISTRY, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from sqlmodel import Session, col, func, select
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphmill.access.keys import Principal
from graphmill.api.routing import get_store, new_router, reader
from graphmill.catalog.models import (
    DeliveryRecord,
    GraphRecord,
    JobRecord,
    RunRecord,
    TableRecord,
    utc_now,
)
from graphmill.runs.capacity import describe_instance
from graphmill.runs.metering import totals
from graphmill.tables.sizes import stored_bytes
from graphmill.tables.store import Store, find_served

router = new_router("Instance")

_SECONDS = Histogram(
    "graphmill_request_seconds",
    "Time to the start of the answer, for requests off the fast path.",
    ["operation", "status"],
    buckets=(0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60),
)
_INSTANCE = {
    "slots": "How many runs the workers can execute at once.",
    "queued_runs": "Runs that wait.",
    "running_runs": "Runs under way.",
    "memory_bytes": "The memory for runs, on all hosts.",
    "reserved_memory_bytes": "The estimates of the runs under way.",
    "free_disk_bytes": "Free space in the data directory.",
}
# `job` and `instance` are labels that Prometheus sets itself.
_JOB = ["graph", "job_name"]


class RequestTimer:
    """ASGI middleware. Reads that the fast path answers never reach it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        def observe(status: int) -> None:
            operation = getattr(scope.get("endpoint"), "__name__", "other")
            _SECONDS.labels(operation, status).observe(time.perf_counter() - started)

        async def timed_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                observe(message["status"])
            await send(message)

        try:
            await self._app(scope, receive, timed_send)
        except Exception:
            observe(500)
            raise


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(
    request: Request, principal: Principal = Depends(reader), store: Store = Depends(get_store)
) -> Response:
    """In Prometheus's text format. It needs a key that is not limited to some graphs."""
    principal.require_instance("reader")
    count = request.app.state.request_count()
    families = [*REGISTRY.collect(), *_of_instance(store)]
    answered = "Requests that this process has answered, on the fast path too."
    families.append(CounterMetricFamily("graphmill_requests", answered, count))
    with store.catalog.read() as session:
        families += [*_of_queues(session), *_of_runs(session), *_of_tables(store, session)]
    text = generate_latest(_Collected(families))  # type: ignore[arg-type]
    return Response(text, media_type="text/plain; version=0.0.4")


@dataclass(frozen=True)
class _Collected:
    families: list[Any]

    def collect(self) -> list[Any]:
        return self.families


def _family(kind: Any, name: str, help: str, labels: list[str], rows: Iterable[Any]) -> Any:
    """Each row has the values of the labels, and then the figure."""
    family = kind(f"graphmill_{name}", help, labels=labels)
    for *values, figure in rows:
        family.add_metric(values, figure)
    return family


def _gauge(name: str, help: str, figure: float) -> Any:
    return _family(GaugeMetricFamily, name, help, [], [[figure]])


def _of_instance(store: Store) -> Iterator[Any]:
    instance = describe_instance(store)
    yield _gauge("workers", "Processes that execute runs.", len(instance.workers))
    for name, help in _INSTANCE.items():
        yield _gauge(name, help, getattr(instance, name))


def _of_queues(session: Session) -> Iterator[Any]:
    queued = select(RunRecord.created_at).where(RunRecord.status == "queued")
    oldest = session.exec(queued.order_by(RunRecord.number).limit(1)).first()
    waited = (utc_now() - oldest).total_seconds() if oldest else 0
    yield _gauge("queue_wait_seconds", "How long the oldest queued run has waited.", waited)
    due = select(func.count()).where(col(DeliveryRecord.due_at).is_not(None))  # type: ignore
    yield _gauge("pending_deliveries", "Webhook events still to send.", session.exec(due).one())


def _of_runs(session: Session) -> Iterator[Any]:
    by = ["graph", "job", "kind", "outcome"]
    rows = totals(session, by)
    for name, figure, help in (
        ("runs", "runs", "Attempts that have ended."),
        ("run_seconds", "seconds", "How long they took."),
        ("run_cpu_seconds", "cpu_seconds", "Their CPU time."),
    ):
        figures = [[row[column] for column in (*by, figure)] for row in rows]
        yield _family(CounterMetricFamily, name, help, [*_JOB, *by[2:]], figures)


def _of_tables(store: Store, session: Session) -> Iterator[Any]:
    graphs = dict(session.exec(select(GraphRecord.id, GraphRecord.name)).all())
    tables, sizes = session.exec(select(TableRecord)).all(), stored_bytes(store, session)
    stored = [(graphs[table.graph_id], table.name, sizes.get(table.id, 0)) for table in tables]
    help = "The disk that a table takes, with every kept version."
    yield _family(GaugeMetricFamily, "stored_bytes", help, ["graph", "table"], stored)

    jobs = {job.id: job for job in session.exec(select(JobRecord))}
    ages, unconfirmed, now = [], [], utc_now()
    for table in tables:
        if job := jobs.get(table.job_id or 0):
            served = find_served(session, table)
            since = served.published_at if served else job.created_at
            labels = graphs[table.graph_id], job.name, table.name
            ages.append((*labels, (now - since).total_seconds()))
            checked = max(since, _last_confirmed(session, job) or since)
            unconfirmed.append((*labels, (now - checked).total_seconds()))
    help = "Since the served result was published, or with none, since its job was created."
    yield _family(GaugeMetricFamily, "result_age_seconds", help, [*_JOB, "table"], ages)
    help = "The same, but a run that is skipped because nothing has changed starts it again."
    yield _family(GaugeMetricFamily, "result_stale_seconds", help, [*_JOB, "table"], unconfirmed)


def _last_confirmed(session: Session, job: JobRecord) -> Any:
    def latest(status: str) -> RunRecord | None:
        query = select(RunRecord).where(RunRecord.job_id == job.id, RunRecord.status == status)
        return session.exec(query.order_by(col(RunRecord.number).desc()).limit(1)).first()

    computed = latest("succeeded")
    skipped = latest("skipped") if computed and not computed.blocked else None
    return skipped and skipped.finished_at
