"""The processes that execute runs, as each tells the others of itself."""

import os
import socket
from datetime import timedelta

from sqlmodel import Session, col, select

from graphmill.catalog.database import Transaction, delete_where
from graphmill.catalog.models import WorkerRecord, utc_now
from graphmill.parallel import thread_count
from graphmill.runs.limits import memory_for_runs
from graphmill.settings import Settings


def this_worker(settings: Settings) -> WorkerRecord:
    host = socket.gethostname()
    return WorkerRecord(
        name=f"{host}:{os.getpid()}",
        host=host,
        slots=settings.run_slots,
        cores=thread_count(),
        memory_bytes=memory_for_runs(settings),
        expires_at=utc_now(),
    )


def check_in(transaction: Transaction, worker: WorkerRecord, seconds: float) -> None:
    """Count as there for so many seconds more."""
    delete_where(transaction, WorkerRecord, col(WorkerRecord.expires_at) < utc_now())
    transaction.merge(worker).expires_at = utc_now() + timedelta(seconds=seconds)


def live_workers(session: Session) -> list[WorkerRecord]:
    query = select(WorkerRecord).where(col(WorkerRecord.expires_at) > utc_now())
    return session.exec(query.order_by(WorkerRecord.name)).all()
