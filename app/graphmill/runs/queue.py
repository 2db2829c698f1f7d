"""The life of a run: queued, claimed under a lease, and ended, each within a transaction."""

import logging
import secrets
from datetime import timedelta
from typing import Any, Literal

from sqlalchemy import bindparam
from sqlmodel import Session, col, func, select

from graphmill.catalog.database import Transaction
from graphmill.catalog.models import ACTIVE_STATUSES, RunRecord, utc_now
from graphmill.errors import TooMany
from graphmill.runs.admission import ALONE_IN_GRAPH
from graphmill.runs.journal import note
from graphmill.runs.metering import INTERRUPTED, meter
from graphmill.runs.webhooks import announce

Trigger = Literal["manual", "schedule", "upstream"]
Ending = Literal["succeeded", "failed", "cancelled", "skipped"]

MAX_SETBACKS = 4
MAX_QUEUED = 10_000
_BACK_OFF = 4
_LONGEST_PAUSE_SECONDS = 3600

_QUEUED = select(func.count()).where(RunRecord.status == "queued")  # type: ignore[call-overload]
_NUMBERED = select(RunRecord).where(RunRecord.number == bindparam("number"))
_WAITING = select(RunRecord).where(
    RunRecord.job_id == bindparam("job"), RunRecord.status == "queued"
)


def new_run_id() -> str:
    return secrets.token_hex(8)


def require_place(session: Session) -> None:
    if session.exec(_QUEUED).one() >= MAX_QUEUED:
        raise TooMany(f"{MAX_QUEUED:,} runs are waiting already. Try again when some have ended.")


def enqueue(transaction: Transaction, trigger: Trigger, **fields: Any) -> RunRecord:
    """`fields` are those of the record: at least its graph, table, kind, lane and definition."""
    if trigger == "manual":
        require_place(transaction)
    run = RunRecord(**{"id": new_run_id(), **fields}, trigger=trigger, status="queued")
    transaction.add(run)
    transaction.flush()
    transaction.runs_changed = True
    return run


def active_runs(session: Session, *conditions: Any) -> list[RunRecord]:
    active = col(RunRecord.status).in_(ACTIVE_STATUSES)
    return session.exec(select(RunRecord).where(active, *conditions)).all()


def numbered(session: Session, number: int) -> RunRecord | None:
    return session.exec(_NUMBERED, params={"number": number}).first()


def waiting_run(session: Session, job_id: int) -> RunRecord | None:
    """A job has at most one."""
    return session.exec(_WAITING, params={"job": job_id}).first()


def claim(run: RunRecord, worker: str, lease_seconds: float) -> None:
    run.status, run.attempt, run.started_at = "running", run.attempt + 1, utc_now()
    run.worker, run.retry_at, run.stage, run.progress = worker, None, None, 0
    renew(run, lease_seconds)


def put_back(run: RunRecord) -> None:
    """Take back a claim in the transaction that made it."""
    _requeue(run)
    run.attempt -= 1


def renew(run: RunRecord, lease_seconds: float) -> None:
    run.lease_expires_at = utc_now() + timedelta(seconds=lease_seconds)


def still_held(session: Session, claimed: RunRecord) -> RunRecord | None:
    """The run as it is now, unless it was cancelled, deleted or handed on since this claim."""
    run = numbered(session, claimed.number)
    held = run is not None and (run.status, run.attempt) == ("running", claimed.attempt)
    return run if held else None


def end(transaction: Transaction, run: RunRecord, status: Ending, **fields: Any) -> None:
    """A running run's worker notices, and stops its process."""
    run.status, run.finished_at = status, utc_now()
    run.lease_expires_at = run.retry_at = None
    if status in ("succeeded", "skipped"):
        run.stage, run.progress = None, 1
    if run.kind == ALONE_IN_GRAPH:
        # Whom it was to erase is the last trace of them.
        run.definition = {}
    for name, value in fields.items():
        setattr(run, name, value)
    outcome = "blocked" if status == "succeeded" and run.blocked else status
    level = {"failed": logging.ERROR, "blocked": logging.WARNING}.get(outcome, logging.INFO)
    note(run, f"Run {outcome}.", level, run.error or run.blocked or run.reason or "")
    meter(transaction, run, outcome)
    announce(transaction, run, outcome)
    transaction.runs_changed = True


def retry(transaction: Transaction, run: RunRecord, cause: str, pause: float | None) -> None:
    """Queue a run again that was cut off. With no `pause` that was orderly, and is no setback."""
    run.setbacks += pause is not None
    waiting = waiting_run(transaction, run.job_id) if run.job_id else None
    if run.setbacks >= MAX_SETBACKS:
        end(transaction, run, "failed", error=f"{cause} That was attempt {run.attempt}, the last.")
    elif waiting:
        if run.trigger == "manual":
            waiting.trigger, waiting.upstream = "manual", {}
        end(transaction, run, "failed", error=f"{cause} Run {waiting.id} takes its place.")
    else:
        delay = back_off(pause, run.setbacks) if pause else timedelta()
        note(run, f"{cause} It is tried again in {delay.total_seconds():g} s.", logging.WARNING)
        meter(transaction, run, INTERRUPTED)
        _requeue(run)
        run.retry_at, transaction.runs_changed = utc_now() + delay, True


def back_off(first_seconds: float, failures: int) -> timedelta:
    seconds = first_seconds * _BACK_OFF ** (failures - 1)
    return timedelta(seconds=min(seconds, _LONGEST_PAUSE_SECONDS))


def abandoned(session: Session) -> list[RunRecord]:
    return active_runs(session, col(RunRecord.lease_expires_at) < utc_now())


def _requeue(run: RunRecord) -> None:
    run.status, run.stage, run.progress, run.inputs, run.usage = "queued", None, 0, [], {}
    run.worker = run.lease_expires_at = run.started_at = None
