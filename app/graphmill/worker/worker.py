"""A worker: its slots, and the scheduler that queues due jobs and tidies up."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from apscheduler.schedulers.background import BackgroundScheduler

from graphmill.graphs.compacting import COMPACTION
from graphmill.imports.loading import IMPORT
from graphmill.jobs.computing import ALGORITHM
from graphmill.jobs.triggers import fire_due_schedules
from graphmill.runs import queue
from graphmill.runs.handling import Handler
from graphmill.tables.store import Store
from graphmill.tables.sweep import sweep
from graphmill.worker import child
from graphmill.worker.slot import Slot

HANDLERS: dict[str, Handler[Any, Any]] = {
    "import": IMPORT,
    "algorithm": ALGORITHM,
    "compaction": COMPACTION,
}

_TICK_SECONDS = 1
_SWEEP_SECONDS_AFTER_RUN = 5
_SWEEP_SECONDS = 60


class _Housekeeping:
    def __init__(self, store: Store) -> None:
        self._store, self._sweep_at = store, time.monotonic()

    def sweep_soon(self) -> None:
        self._sweep_at = min(self._sweep_at, time.monotonic() + _SWEEP_SECONDS_AFTER_RUN)

    def sweep_if_due(self) -> None:
        if time.monotonic() >= self._sweep_at:
            self._sweep_at = time.monotonic() + _SWEEP_SECONDS
            sweep(self._store)

    def retry_abandoned(self) -> None:
        with self._store.catalog.read() as session:
            if not queue.abandoned(session):
                return
        with self._store.catalog.write() as transaction:
            for run in queue.abandoned(transaction):
                queue.retry(transaction, run, "Its worker stopped answering.")


@contextmanager
def working(store: Store) -> Iterator[None]:
    """Run a worker in background threads for the length of the block."""
    child.preload([handler.execute.__module__ for handler in HANDLERS.values()] + ["networkit"])
    housekeeping = _Housekeeping(store)
    slots = [
        Slot(store, HANDLERS, housekeeping.sweep_soon) for _ in range(store.settings.run_slots)
    ]
    # It would log every tick, and warn of each one that a long sweep makes it skip.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    scheduler = BackgroundScheduler(timezone="UTC")
    chores = housekeeping.retry_abandoned, housekeeping.sweep_if_due
    for chore in (lambda: fire_due_schedules(store), *chores):
        scheduler.add_job(
            chore, "cron", second=f"*/{_TICK_SECONDS}", coalesce=True, misfire_grace_time=None
        )
    scheduler.start()
    for slot in slots:
        slot.start()
    try:
        yield
    finally:
        for slot in slots:
            slot.ask_to_stop()
        scheduler.shutdown()
        for slot in slots:
            slot.join()
