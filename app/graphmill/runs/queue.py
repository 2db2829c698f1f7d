"""The life of a run: queued, claimed under a lease, and ended, each within a transaction."""

import secrets
from datetime import timedelta
from typing import Any, Literal

from sqlalchemy.orm import aliased
from sqlmodel import Session, col, func, select

from graphmill.catalog.database import Transaction
from graphmill.catalog.models import ACTIVE_STATUSES, RunRecord, utc_now
from graphmill.errors import TooMany

Trigger = Literal["manual", "schedule", "upstream"]
Ending = Literal["succeeded", "failed", "cancelled", "skipped"]

MAX_ATTEMPTS = 3
MAX_QUEUED = 10_000

_ahead: Any = aliased(RunRecord)
_NEXT = (
    select(RunRecord)
    .where(RunRecord.status == "queued")
    .where(col(RunRecord.lane).not_in(select(_ahead.lane).where(_ahead.status == "running")))
    .order_by(RunRecord.number)
    .limit(1)
)
_QUEUED = select(func.count()).where(RunRecord.status == "queued")  # type: ignore[call-overload]


def new_run_id() -> str:
    return secrets.token_hex(8)


def enqueue(transaction: Transaction, trigger: Trigger, **fields: Any) -> RunRecord:
    """`fields` are those of the record: at least its graph, table, kind, lane and definition."""
    if trigger == "manual" and transaction.exec(_QUEUED).one() >= MAX_QUEUED:
        raise TooMany(f"{MAX_QUEUED:,} runs are waiting already. Try again when some have ended.")
    run = RunRecord(**{"id": new_run_id(), **fields}, trigger=trigger, status="queued")
    transaction.add(run)
    transaction.flush()
    transaction.runs_changed = True
    return run


def active_runs(session: Session, *conditions: Any) -> list[RunRecord]:
    active = col(RunRecord.status).in_(ACTIVE_STATUSES)
    return session.exec(select(RunRecord).where(active, *conditions)).all()


def next_in_line(session: Session) -> RunRecord | None:
    """The oldest queued run whose lane is free."""
    return session.exec(_NEXT).first()


def claim(transaction: Transaction, lease_seconds: float) -> RunRecord | None:
    run = next_in_line(transaction)
    if run is not None:
        run.status, run.attempt, run.started_at = "running", run.attempt + 1, utc_now()
        run.stage, run.progress = None, 0
        renew(run, lease_seconds)
    return run


def renew(run: RunRecord, lease_seconds: float) -> None:
    run.lease_expires_at = utc_now() + timedelta(seconds=lease_seconds)


def still_held(session: Session, claimed: RunRecord) -> RunRecord | None:
    """The run as it is now, unless it was cancelled, deleted or handed on since this claim."""
    run = session.get(RunRecord, claimed.number)
    held = run is not None and (run.status, run.attempt) == ("running", claimed.attempt)
    return run if held else None


def end(transaction: Transaction, run: RunRecord, status: Ending, **fields: Any) -> None:
    """A running run's worker notices, and stops its process."""
    run.status, run.finished_at, run.lease_expires_at = status, utc_now(), None
    if status in ("succeeded", "skipped"):
        run.stage, run.progress = None, 1
    for name, value in fields.items():
        setattr(run, name, value)
    transaction.runs_changed = True


def retry(transaction: Transaction, run: RunRecord, cause: str) -> None:
    """Queue a run again that was cut off through no fault of its own, a bounded number of times."""
    if run.attempt >= MAX_ATTEMPTS:
        end(transaction, run, "failed", error=f"{cause} That was attempt {run.attempt}, the last.")
        return
    same_job = RunRecord.job_id == run.job_id, RunRecord.status == "queued"
    waiting = active_runs(transaction, *same_job) if run.job_id else []
    if waiting:
        end(transaction, run, "failed", error=f"{cause} Run {waiting[0].id} takes its place.")
    else:
        run.status, run.lease_expires_at = "queued", None
        transaction.runs_changed = True


def abandoned(session: Session) -> list[RunRecord]:
    return active_runs(session, col(RunRecord.lease_expires_at) < utc_now())
