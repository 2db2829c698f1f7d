"""A worker: its slots, and the chores that it shares with other workers."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from graphmill.catalog.models import RunRecord
from graphmill.errors import DiskFull, Unavailable
from graphmill.graphs.compacting import COMPACTION
from graphmill.imports.loading import IMPORT
from graphmill.jobs.computing import JOB
from graphmill.jobs.kinds import KINDS
from graphmill.jobs.triggers import fire_due_schedules
from graphmill.removals.deleting import DELETION
from graphmill.removals.erasing import ERASURE
from graphmill.runs.handling import Handler
from graphmill.runs.history import forget_old_runs
from graphmill.runs.workers import check_in, this_worker
from graphmill.sources.refreshing import REFRESH
from graphmill.sources.starting import after_refreshes, fire_due_sources
from graphmill.tables.checksums import take_checksums
from graphmill.tables.store import Store
from graphmill.tables.sweep import sweep
from graphmill.worker import child
from graphmill.worker.deliveries import deliver_due
from graphmill.worker.housekeeping import Chore, doing, retry_abandoned
from graphmill.worker.slot import Slot

HANDLERS: dict[str, Handler[Any, Any]] = {
    "import": IMPORT,
    "refresh": REFRESH,
    **dict.fromkeys(KINDS, JOB),
    "compaction": COMPACTION,
    "deletion": DELETION,
    "erasure": ERASURE,
}

_SWEEP_SECONDS_AFTER_RUN = 5
_SWEEP_SECONDS = 60
_RELEASE_SECONDS = 10
_FORGET_SECONDS = 3600
_SHORTEST_PRESENCE_SECONDS = 5


@contextmanager
def working(store: Store) -> Iterator[None]:
    """Run a worker in background threads for the length of the block, if it has any slot."""
    releasing = Chore(store.release_swept, _RELEASE_SECONDS)
    if not store.settings.run_slots:
        with doing([releasing]):
            yield
        return

    child.preload([handler.execute.__module__ for handler in HANDLERS.values()] + ["networkit"])
    worker, sweeping = this_worker(store.settings), Chore(partial(sweep, store), _SWEEP_SECONDS)
    presence = max(store.settings.lease_seconds, _SHORTEST_PRESENCE_SECONDS)

    def stay(seconds: float = presence) -> None:
        with store.catalog.write() as transaction:
            check_in(transaction, worker, seconds)

    def after_run(run: RunRecord) -> None:
        sweeping.do_within(_SWEEP_SECONDS_AFTER_RUN)
        if run.kind == "erasure":
            sweep(store)
            store.catalog.purge()

    chores = [
        Chore(partial(fire_due_schedules, store)),
        Chore(partial(fire_due_sources, store)),
        Chore(partial(retry_abandoned, store)),
        Chore(partial(deliver_due, store)),
        Chore(partial(forget_old_runs, store), _FORGET_SECONDS),
        Chore(partial(take_checksums, store), _SWEEP_SECONDS),
        Chore(stay, presence / 3),
        sweeping,
        releasing,
    ]
    handlers = {kind: after_refreshes(handler) for kind, handler in HANDLERS.items()}
    slots = [Slot(store, worker, handlers, after_run) for _ in range(worker.slots)]
    with suppress(DiskFull):
        stay()
    with doing(chores):
        for slot in slots:
            slot.start()
        try:
            yield
        finally:
            for slot in slots:
                slot.ask_to_stop()
            for slot in slots:
                slot.await_stop()
    with suppress(Unavailable, DiskFull):
        stay(0)
