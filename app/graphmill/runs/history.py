"""Runs as users see them: one, a list, and cancelling."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import bindparam
from sqlmodel import Session, col, func, select

from graphmill.catalog.database import delete_where
from graphmill.catalog.lookup import get_graph
from graphmill.catalog.models import ACTIVE_STATUSES, GraphRecord, Manifest, RunRecord, utc_now
from graphmill.catalog.paging import Page, Paging, read_page
from graphmill.errors import Conflict, NotFound, quoted
from graphmill.inputs import Name
from graphmill.runs import queue
from graphmill.runs.journal import LogLine
from graphmill.tables.store import Store

Status = Literal["queued", "running", "succeeded", "failed", "cancelled", "skipped"]

_BATCH = 1000
_WITH_GRAPH = select(RunRecord, GraphRecord.name).where(
    RunRecord.id == bindparam("id"), RunRecord.graph_id == GraphRecord.id
)


class Run(BaseModel):
    id: str = Field(..., example="9f1c2b7d4e5a6f80")
    kind: str = Field(
        ..., description="A job's kind, `import`, `refresh`, `deletion`, `erasure` or `compaction`."
    )
    graph: str
    job: str | None
    table: str = Field(..., description="The table that it writes; empty for an erasure.")
    trigger: queue.Trigger
    scheduled_for: datetime | None
    engine: str | None = Field(None, example="networkit")
    status: Status
    attempt: int
    retry_at: datetime | None = Field(
        None, description="When it is tried again, after a crash or while it waits for input."
    )
    worker: str | None = Field(None, description="The host and process of its last attempt.")
    stage: str | None = Field(None, description="What it is doing now, or failed at.")
    progress: float = Field(..., description="From 0 to 1.")
    error: str | None
    reason: str | None = Field(None, description="Why it was skipped or cancelled.")
    blocked: str | None = Field(None, description="Why its version is kept but not served.")
    version: int | None = Field(None, description="The version that it made.")
    timings: dict[str, float] = Field(..., description="Seconds per stage.")
    summary: dict[str, Any]
    usage: dict[str, float] = Field(
        ..., description="`seconds`, `cpu_seconds`, `peak_memory_bytes` and `written_bytes`."
    )
    definition: dict[str, Any] = Field(..., description="The job or the import options it used.")
    inputs: dict[str, int] = Field(..., description="The version of each table that it read.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE_STATUSES


class RunSearch(Paging):
    graph: Name | None = Field(None, description="Only this graph's runs.")
    job: Name | None = Field(None, description="Only the runs of jobs with this name.")
    kind: Name | None = Field(None, description="Only this kind, such as `import`.")
    status: Status | None = Field(None, description="Only runs with this status.")


def describe_run(run: RunRecord, graph: str) -> Run:
    fields = {name: getattr(run, name) for name in Run.__fields__ if name != "graph"}
    fields["inputs"] = {table["name"]: table["version"] for table in run.inputs}
    return Run.construct(**fields, graph=graph)


def get_run(store: Store, id: str, graphs: Collection[str] | None = None) -> Run:
    """With `graphs`, a run of any other graph is as good as absent."""
    with store.catalog.read() as session:
        return describe_run(*find_run(session, id, graphs))


def read_log(store: Store, id: str, graphs: Collection[str] | None = None) -> list[LogLine]:
    with store.catalog.read() as session:
        run, _ = find_run(session, id, graphs)
    return [LogLine(time=time, level=level, message=text) for time, level, text in run.log]


def list_runs(store: Store, search: RunSearch, graphs: Collection[str] | None = None) -> Page[Run]:
    with store.catalog.read() as session:
        conditions = [
            getattr(RunRecord, name) == value
            for name, value in search.dict(include={"job", "kind", "status"}).items()
            if value is not None
        ]
        if search.graph is not None:
            conditions.append(RunRecord.graph_id == get_graph(session, search.graph).id)
        if graphs is not None:
            reached = select(GraphRecord.id).where(col(GraphRecord.name).in_(graphs))
            conditions.append(col(RunRecord.graph_id).in_(reached))
        return page_of_runs(session, search, *conditions)


def page_of_runs(session: Session, paging: Paging, *conditions: Any) -> Page[Run]:
    names = dict(session.exec(select(GraphRecord.id, GraphRecord.name)).all())
    return read_page(
        session,
        select(RunRecord).where(*conditions),
        RunRecord.number,
        paging,
        lambda run: describe_run(run, names[run.graph_id]),
        newest_first=True,
    )


def cancel_run(store: Store, id: str, graphs: Collection[str] | None = None) -> Run:
    with store.catalog.write() as transaction:
        run, graph = find_run(transaction, id, graphs)
        if run.status in ACTIVE_STATUSES:
            queue.end(transaction, run, "cancelled", reason="It was cancelled by hand.")
        elif run.status != "cancelled":
            raise Conflict(f"Run {id} has ended already ({run.status}), so it cannot be cancelled.")
    return describe_run(run, graph)


def forget_old_runs(store: Store) -> None:
    """Runs behind kept versions stay, and so does each job's latest of each status."""
    cutoff = utc_now() - timedelta(days=store.settings.keep_runs_days)
    highest: Any = func.max(RunRecord.number)
    latest = select(highest).where(col(RunRecord.job_id).is_not(None))
    old = select(RunRecord.number).where(
        col(RunRecord.finished_at) < cutoff,
        col(RunRecord.id).not_in(select(Manifest.run_id).where(col(Manifest.run_id).is_not(None))),
        col(RunRecord.number).not_in(latest.group_by(RunRecord.job_id, RunRecord.status)),
    )
    with store.catalog.read() as session:
        numbers = session.exec(old).all()
    for start in range(0, len(numbers), _BATCH):
        with store.catalog.write() as transaction:
            batch = numbers[start : start + _BATCH]
            delete_where(transaction, RunRecord, col(RunRecord.number).in_(batch))


def find_run(
    session: Session, id: str, graphs: Collection[str] | None = None
) -> tuple[RunRecord, str]:
    found = session.exec(_WITH_GRAPH, params={"id": id}).first()
    if found is None or (graphs is not None and found[1] not in graphs):
        raise NotFound(f"There is no run {quoted(id)}. GET /runs lists them.")
    return found[0], found[1]
