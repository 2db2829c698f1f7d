"""What runs have used, what is stored, and what both cost at the operator's prices."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import date, timedelta
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field, root_validator
from sqlmodel import Session, col, select

from graphmill.catalog.database import Transaction
from graphmill.catalog.models import (
    GraphRecord,
    JobRecord,
    RunRecord,
    TableRecord,
    UsageRecord,
    utc_now,
)
from graphmill.inputs import Input, Name
from graphmill.settings import Settings
from graphmill.tables.sizes import stored_bytes
from graphmill.tables.store import Store

_SUMS = ("runs", "seconds", "cpu_seconds", "memory_gb_seconds", "written_bytes")
# Both databases read this form, for which SQLAlchemy has a different construct each.
_ADD = sa.text(
    f"""INSERT INTO usage (day, graph, job, kind, outcome, peak_memory_bytes, {", ".join(_SUMS)})
    VALUES (:day, (SELECT name FROM graphs WHERE id = :graph_id), :job, :kind, :outcome,
        :peak_memory_bytes, {", ".join(f":{name}" for name in _SUMS)})
    ON CONFLICT (day, graph, job, kind, outcome) DO UPDATE SET
        {", ".join(f"{name} = usage.{name} + excluded.{name}" for name in _SUMS)},
        peak_memory_bytes = CASE WHEN usage.peak_memory_bytes > excluded.peak_memory_bytes
            THEN usage.peak_memory_bytes ELSE excluded.peak_memory_bytes END"""
)
INTERRUPTED = "interrupted"


class Figures(BaseModel):
    runs: int = Field(0, description="How many ended in the period.")
    seconds: float = 0
    cpu_seconds: float = 0
    memory_gb_seconds: float = Field(0, description="Each run's peak memory times its length.")
    peak_memory_bytes: int = Field(0, description="The most that any one run took.")
    written_bytes: int = 0
    stored_bytes: int = Field(0, description="Now, with every kept version.")
    cost: float | None = Field(None, description="Of the runs. Null unless prices are set.")
    storage_cost_per_month: float | None = None


class JobUsage(Figures):
    job: str


class GraphUsage(Figures):
    graph: str
    jobs: list[JobUsage] = Field(..., description="The rest is imports and housekeeping.")


class Usage(Figures):
    since: date
    until: date
    graphs: list[GraphUsage]


class Period(Input):
    graph: Name | None = Field(None, description="Only this graph.")
    since: date | None = Field(None, description="The first day, in UTC. By default, 30 days.")
    until: date | None = Field(None, description="The last day. By default, today.")

    @root_validator(skip_on_failure=True)
    def _filled(cls, fields: dict[str, Any]) -> dict[str, Any]:  # noqa: B902
        until = fields["until"] or utc_now().date()
        since = fields["since"] or until - min(timedelta(days=29), until - date.min)
        if since > until:
            raise ValueError(f"since ({since}) is later than until ({until})")
        return fields | {"since": since, "until": until}


def meter(transaction: Transaction, run: RunRecord, outcome: str) -> None:
    """Add an attempt to the day's totals."""
    used = {name: run.usage.get(name, 0) for name in (*_SUMS, "peak_memory_bytes")}
    used["runs"] = 1
    used["memory_gb_seconds"] = used["peak_memory_bytes"] / 2**30 * used["seconds"]
    place = {"day": utc_now().date().isoformat(), "graph_id": run.graph_id, "job": run.job or ""}
    transaction.connection().execute(_ADD, {**used, **place, "kind": run.kind, "outcome": outcome})


def cost_of(settings: Settings, cpu_seconds: float, memory_gb_seconds: float) -> float | None:
    cpu, memory = settings.price_cpu_hour, settings.price_memory_gb_hour
    if cpu is None and memory is None:
        return None
    return ((cpu or 0) * cpu_seconds + (memory or 0) * memory_gb_seconds) / 3600


def totals(session: Session, by: Iterable[str], *conditions: Any) -> list[dict[str, Any]]:
    """The metered figures, added up for each distinct value of some columns."""
    columns: Any = UsageRecord.__table__.c  # type: ignore[attr-defined]
    groups = [columns[name] for name in by]
    sums = [sa.cast(sa.func.sum(columns[name]), columns[name].type).label(name) for name in _SUMS]
    peak = sa.func.max(columns.peak_memory_bytes).label("peak_memory_bytes")
    query = sa.select(*groups, *sums, peak).where(*conditions).group_by(*groups)
    return [dict(row) for row in session.connection().execute(query).mappings()]


def read_usage(store: Store, period: Period, graphs: Collection[str] | None) -> Usage:
    """With `graphs`, only theirs. Deleted graphs and jobs are listed for what they had used."""
    graphs = graphs if period.graph is None else [period.graph]
    parts: dict[str, dict[str, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    with store.catalog.read() as session:
        in_period = col(UsageRecord.day).between(period.since, period.until)
        for row in totals(session, ("graph", "job", "outcome"), in_period):
            row["runs"] *= row["outcome"] != INTERRUPTED
            parts[row["graph"]][row["job"]].append(row)
        owners = (
            select(TableRecord.id, GraphRecord.name, JobRecord.name)
            .join(GraphRecord, GraphRecord.id == TableRecord.graph_id)
            .outerjoin(JobRecord, JobRecord.id == TableRecord.job_id)
        )
        sizes = stored_bytes(store, session)
        for table, graph, job in session.exec(owners):
            parts[graph][job or ""].append({"stored_bytes": sizes.get(table, 0)})

    def describe(graph: str) -> GraphUsage:
        jobs = {job: _add_up(store.settings, rows) for job, rows in sorted(parts[graph].items())}
        named = [JobUsage(job=job, **figures) for job, figures in jobs.items() if job]
        return GraphUsage(graph=graph, jobs=named, **_add_up(store.settings, jobs.values()))

    listed = [describe(graph) for graph in sorted(parts) if graphs is None or graph in graphs]
    whole = _add_up(store.settings, [dict(graph) for graph in listed])
    return Usage(since=period.since, until=period.until, graphs=listed, **whole)


def _add_up(settings: Settings, rows: Collection[Mapping[str, Any]]) -> dict[str, Any]:
    sums = {name: sum(row.get(name, 0) for row in rows) for name in (*_SUMS, "stored_bytes")}
    price = settings.price_storage_gb_month
    return sums | {
        "peak_memory_bytes": max((row.get("peak_memory_bytes", 0) for row in rows), default=0),
        "cost": cost_of(settings, sums["cpu_seconds"], sums["memory_gb_seconds"]),
        "storage_cost_per_month": price and price * sums["stored_bytes"] / 2**30,
    }
