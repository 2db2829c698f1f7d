"""One of a worker's slots: claims a run, watches its child, and commits what the child made."""

import logging
import math
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from graphmill.catalog.database import Transaction
from graphmill.catalog.models import RunRecord, WorkerRecord
from graphmill.errors import DiskFull, TooLarge, Unavailable
from graphmill.jobs.pipelines import fire_followers
from graphmill.jobs.spark import memory_remedy
from graphmill.runs import queue
from graphmill.runs.admission import Line
from graphmill.runs.handling import Handler
from graphmill.runs.journal import log_fields, note
from graphmill.runs.limits import in_words, memory_limit
from graphmill.tables.store import Store
from graphmill.worker.child import Child, Finish, NotStarted, explain_failure
from graphmill.worker.watch import Watch

# How soon a run that another process has queued is noticed, and a cancel or progress.
_POLL_SECONDS = 0.2
_PAUSE_AFTER_FAULT_SECONDS = 1

_log = logging.getLogger(__name__)


class Slot(threading.Thread):
    def __init__(
        self,
        store: Store,
        worker: WorkerRecord,
        handlers: Mapping[str, Handler[Any, Any]],
        after_run: Callable[[RunRecord], None],
    ) -> None:
        super().__init__(name="slot", daemon=True)
        self._store, self._settings, self._worker = store, store.settings, worker
        self._handlers, self._after_run = handlers, after_run
        self._wake, self._stop_at = threading.Event(), math.inf
        self._child: Child | None = None

    def ask_to_stop(self) -> None:
        """A run that is under way gets a while to finish, and then goes back in the queue."""
        self._stop_at = time.monotonic() + self._settings.shutdown_seconds
        self._wake.set()

    def await_stop(self) -> None:
        """With no child it has no run, and may be waiting minutes for kernels to compile."""
        while self.is_alive() and self._child is not None:
            self.join(0.05)

    def run(self) -> None:
        with self._store.catalog.watching_runs(self._wake.set):
            while self._stop_at == math.inf:
                self._wake.clear()
                try:
                    if not self._take_turn():
                        self._wake.wait(_POLL_SECONDS)
                    continue
                except (Unavailable, DiskFull):
                    pass  # The worker's housekeeping logs it, once.
                except NotStarted:
                    _log.warning("A process for runs was lost as it started. Starting another.")
                except Exception:
                    _log.exception("A worker slot failed, and will carry on.")
                    self._drop_child()
                time.sleep(_PAUSE_AFTER_FAULT_SECONDS)
        self._drop_child()

    def _take_turn(self) -> bool:
        if self._child is None or not self._child.is_alive:
            self._drop_child()
            self._child = Child(self._store.folders)
            return True
        with self._store.catalog.read() as session:
            if Line(session, self._worker).next() is None:
                return False
        run, order = self._claim()
        if run is not None and order is not None:
            reusable = False
            try:
                reusable = self._attempt(self._child, run, order)
            finally:
                if not reusable:
                    self._drop_child()
            self._after_run(run)
        return True

    def _claim(self) -> tuple[RunRecord | None, Any]:
        with self._store.catalog.write() as transaction:
            line = Line(transaction, self._worker)
            number = line.next()
            run = None if number is None else queue.numbered(transaction, number)
            if run is None:
                return None, None
            queue.claim(run, self._worker.name, self._settings.lease_seconds)
            return run, self._guarded(transaction, run, partial(self._admit, line))

    def _admit(self, line: Line, transaction: Transaction, run: RunRecord) -> Any:
        """The run's order, or None if it has ended or must wait for memory."""
        handler = self._handlers[run.kind]
        order = handler.prepare(self._store, transaction, run)
        if order is None:
            return None
        needed = run.memory_bytes = handler.memory(self._store, run, order)
        limit = memory_limit(self._settings, run.definition)
        may_fit = needed <= limit.value or limit.value == self._worker.memory_bytes
        if may_fit and line.must_wait(needed):
            queue.put_back(run)
            note(run, f"Run waits for about {in_words(needed)} of memory.")
            return None
        if needed > limit.value:
            raise TooLarge(
                f"The run needs about {in_words(needed)} of memory, and {limit.source} allows "
                f"{in_words(limit.value)}, so it was not started. {memory_remedy(run)}"
            )
        note(run, f"Attempt {run.attempt} started on {run.worker}.")
        return order

    def _attempt(self, child: Child, run: RunRecord, order: Any) -> bool:
        """Whether the child can take another run. It works on while the catalog is away."""
        watch, finish = Watch(child, run, self._settings), None
        child.start(self._handlers[run.kind].execute, order, run.id)
        while finish is None:
            finish = watch.wait(_POLL_SECONDS)
            with suppress(Unavailable, DiskFull):
                if finish is None and not self._keep(run, watch):
                    return False
            if finish is None and time.monotonic() > self._stop_at + _PAUSE_AFTER_FAULT_SECONDS:
                return False
        if finish.error is not None and not finish.reusable:
            child.kill()
        while True:
            with suppress(Unavailable, DiskFull):
                self._conclude(run, watch, finish)
                return finish.reusable
            if time.monotonic() > self._stop_at:
                return False
            time.sleep(_PAUSE_AFTER_FAULT_SECONDS)

    def _keep(self, claimed: RunRecord, watch: Watch) -> bool:
        """Whether the run is still this slot's to finish."""
        with self._store.catalog.write() as transaction:
            run = queue.still_held(transaction, claimed)
            if run is None:
                return False
            watch.report(run)
            if time.monotonic() > self._stop_at:
                queue.retry(transaction, run, "Its worker was stopped.", None)
                return False
            queue.renew(run, self._settings.lease_seconds)
            return True

    def _conclude(self, claimed: RunRecord, watch: Watch, finish: Finish) -> None:
        def commit(transaction: Transaction, run: RunRecord) -> None:
            self._handlers[run.kind].commit(self._store, transaction, run, finish.product)
            if run.status == "running":
                queue.end(transaction, run, "succeeded")

        with self._store.catalog.write() as transaction:
            run, started = queue.still_held(transaction, claimed), time.perf_counter()
            if run is None:
                _log.warning("Run is no longer this worker's.", extra=log_fields(claimed))
                return
            assert run.started_at is not None
            queued = {"queued": (run.started_at - run.created_at).total_seconds()}
            watch.report(run, finish)
            if finish.error is None:
                self._guarded(transaction, run, commit)
            elif finish.killed:
                queue.retry(transaction, run, finish.error, self._settings.retry_seconds)
            else:
                _fail(transaction, run, finish.error, finish.trace)
            timings = queued | finish.timings | {"publish": time.perf_counter() - started}
            run.timings = {stage: round(seconds, 4) for stage, seconds in timings.items()}

    def _guarded(
        self,
        transaction: Transaction,
        run: RunRecord,
        step: Callable[[Transaction, RunRecord], Any],
    ) -> Any:
        """What a step gives. If it raises, its changes are undone and the run fails."""
        try:
            with transaction.undoable():
                result = step(transaction, run)
                if run.finished_at is not None:
                    for table in [run.table] if run.table else run.summary.get("tables", ()):
                        fire_followers(transaction, run.graph_id, table)
                return result
        except Unavailable:
            raise
        except Exception as error:
            _fail(transaction, run, *explain_failure(error))
            return None

    def _drop_child(self) -> None:
        if self._child is not None:
            self._child.stop()
            self._child = None


def _fail(transaction: Transaction, run: RunRecord, error: str, trace: str | None) -> None:
    if trace is not None:
        _log.error("Run met an unforeseen error.", extra=log_fields(run) | {"trace": trace})
    queue.end(transaction, run, "failed", error=error)
