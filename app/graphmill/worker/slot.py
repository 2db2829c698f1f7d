"""One of a worker's slots: claims a run, watches its child, and commits what the child made."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from graphmill.catalog.database import Transaction
from graphmill.catalog.models import RunRecord
from graphmill.jobs.pipelines import fire_followers
from graphmill.runs import queue
from graphmill.runs.handling import Handler
from graphmill.tables.store import Store
from graphmill.worker.child import Child, Finish, Progress, explain_failure

# How soon a run that another process has queued is noticed, and a cancel or progress.
_IDLE_SECONDS = 0.5
_WATCH_SECONDS = 0.2

_log = logging.getLogger(__name__)


class Slot(threading.Thread):
    def __init__(
        self,
        store: Store,
        handlers: Mapping[str, Handler[Any, Any]],
        after_run: Callable[[], None],
    ) -> None:
        super().__init__(name="slot", daemon=True)
        self._store, self._handlers, self._after_run = store, handlers, after_run
        self._wake, self._stopping = threading.Event(), False
        self._child: Child | None = None

    def ask_to_stop(self) -> None:
        """A run that is under way goes back in the queue."""
        self._stopping = True
        self._wake.set()

    def run(self) -> None:
        with self._store.catalog.watching_runs(self._wake.set):
            while not self._stopping:
                self._wake.clear()
                try:
                    busy = self._take_turn()
                except Exception:
                    _log.exception("A worker slot failed, and will carry on.")
                    self._drop_child()
                    busy = False
                if not busy:
                    self._wake.wait(_IDLE_SECONDS)
        self._drop_child()

    def _take_turn(self) -> bool:
        if self._child is None or not self._child.is_alive:
            self._drop_child()
            self._child = Child(self._store.folders)
        with self._store.catalog.read() as session:
            if queue.next_in_line(session) is None:
                return False
        run, order = self._claim()
        if run is not None and order is not None:
            self._child.start(self._handlers[run.kind].execute, order, run.id)
            finish = self._watch(self._child, run)
            if finish is not None:
                self._conclude(run, finish)
            if finish is None or not finish.reusable:
                self._drop_child()
            self._after_run()
        return True

    def _claim(self) -> tuple[RunRecord | None, Any]:
        with self._store.catalog.write() as transaction:
            run = queue.claim(transaction, self._store.settings.lease_seconds)
            if run is None:
                return None, None
            return run, self._guarded(transaction, run, self._handlers[run.kind].prepare)

    def _watch(self, child: Child, run: RunRecord) -> Finish | None:
        """How the child finished, or None if the run is no longer this slot's to finish."""
        progress, checked_at = Progress("", 0), time.monotonic()
        while True:
            news = child.news(_WATCH_SECONDS)
            if isinstance(news, Finish):
                run.stage = progress.stage
                return news
            progress = news or progress
            if self._stopping or time.monotonic() - checked_at >= _WATCH_SECONDS:
                if not self._keep(run, progress):
                    return None
                checked_at = time.monotonic()

    def _keep(self, claimed: RunRecord, progress: Progress) -> bool:
        with self._store.catalog.write() as transaction:
            run = queue.still_held(transaction, claimed)
            if run is not None and self._stopping:
                queue.retry(transaction, run, "The service was stopped during the run.")
            elif run is not None:
                queue.renew(run, self._store.settings.lease_seconds)
                run.stage, run.progress = progress.stage or None, progress.share
                return True
        return False

    def _conclude(self, claimed: RunRecord, finish: Finish) -> None:
        def commit(store: Store, transaction: Transaction, run: RunRecord) -> None:
            self._handlers[run.kind].commit(store, transaction, run, finish.product)
            queue.end(transaction, run, "succeeded")

        with self._store.catalog.write() as transaction:
            run, started = queue.still_held(transaction, claimed), time.perf_counter()
            if run is None:
                return
            if finish.error is None:
                self._guarded(transaction, run, commit)
            else:
                run.stage = claimed.stage or None
                _fail(transaction, run, finish.error, finish.trace)
            assert run.started_at is not None
            queued = {"queued": (run.started_at - run.created_at).total_seconds()}
            timings = queued | finish.timings | {"publish": time.perf_counter() - started}
            run.timings = {stage: round(seconds, 4) for stage, seconds in timings.items()}
            run.usage = finish.usage
        _log.info("Run %s (%s of '%s') %s.", run.id, run.kind, run.table, run.status)

    def _guarded(
        self,
        transaction: Transaction,
        run: RunRecord,
        step: Callable[[Store, Transaction, RunRecord], Any],
    ) -> Any:
        """What a handler's step gives. If it raises, its changes are undone and the run fails."""
        try:
            with transaction.undoable():
                result = step(self._store, transaction, run)
                if run.status != "running":
                    fire_followers(transaction, run.graph_id, run.table)
                return result
        except Exception as error:
            _fail(transaction, run, *explain_failure(error))
            return None

    def _drop_child(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child.stop()


def _fail(transaction: Transaction, run: RunRecord, error: str, trace: str | None) -> None:
    if trace is not None:
        _log.error("Run %s failed.\n%s", run.id, trace)
    queue.end(transaction, run, "failed", error=error)
