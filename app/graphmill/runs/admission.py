"""Which queued run a worker may start: by lane, by back-off and by memory."""

from typing import Any

import sqlalchemy as sa
from sqlmodel import Session

from graphmill.catalog.models import ACTIVE_STATUSES, RunRecord, WorkerRecord, utc_now
from graphmill.runs.workers import live_workers

# It starts once all earlier runs of its graph have ended, and later ones wait for it.
ALONE_IN_GRAPH = "erasure"

# A run this small may pass one that waits for memory. Larger ones would starve it.
_SMALL_SHARE = 0.05

_runs: Any = RunRecord.__table__.c  # type: ignore[attr-defined]
_FIELDS = "number graph_id kind lane status retry_at worker memory_bytes".split()
_ACTIVE = (
    sa.select(*(_runs[name] for name in _FIELDS))
    .where(sa.or_(*(_runs.status == status for status in ACTIVE_STATUSES)))
    .order_by(_runs.number)
)


class Line:
    """The active runs, as one worker sees them at one moment."""

    def __init__(self, session: Session, worker: WorkerRecord) -> None:
        self._session, self._capacity = session, worker.memory_bytes
        self._active = session.connection().execute(_ACTIVE).all()
        self._running = [run for run in self._active if run.status == "running"]
        here = [run for run in self._running if run.worker.rpartition(":")[0] == worker.host]
        self._free = self._capacity - sum(run.memory_bytes for run in here)
        self._held_up = False

    def next(self) -> int | None:
        """The number of the oldest run that may start, as far as its memory is known."""
        now, lanes = utc_now(), {run.lane for run in self._running}
        seen: set[int] = set()
        closed = {run.graph_id for run in self._running if run.kind == ALONE_IN_GRAPH}
        for run in self._active:
            alone = run.kind == ALONE_IN_GRAPH
            barred = run.lane in lanes or run.graph_id in (seen if alone else closed)
            if not barred and (run.retry_at is None or run.retry_at <= now):
                if not self.must_wait(run.memory_bytes):
                    return int(run.number)
                self._held_up |= run.memory_bytes <= self._capacity
            lanes.add(run.lane)
            # A run that is put off has read nothing yet, unless it came with a file.
            if run.retry_at is None or run.kind in ("import", ALONE_IN_GRAPH):
                seen.add(run.graph_id)
            if alone:
                closed.add(run.graph_id)
        return None

    def must_wait(self, memory_bytes: int) -> bool:
        """For memory here, or for a larger worker. One that no worker fits is to be refused."""
        if memory_bytes > self._capacity:
            return any(other.memory_bytes >= memory_bytes for other in live_workers(self._session))
        passes = not self._held_up or memory_bytes <= _SMALL_SHARE * self._capacity
        return not passes or memory_bytes > max(self._free, 0)
