"""What a process does by the clock: fires schedules, revives runs, posts events and tidies up."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from graphmill.errors import explained
from graphmill.runs import queue
from graphmill.tables.store import Store

_log = logging.getLogger(__name__)


@dataclass
class Chore:
    """It is done at the first tick, and then whenever so many seconds have passed."""

    work: Callable[[], object]
    seconds: float = 0
    _due: float = 0
    _complaint: str = ""

    def do_within(self, seconds: float) -> None:
        self._due = min(self._due, time.monotonic() + seconds)

    def tick(self) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + self.seconds
        try:
            self.work()
            self._complaint = ""
        except Exception as error:
            if (known := explained(error)) is None:
                raise
            # An outage is logged once, and not every second.
            if str(known) != self._complaint:
                _log.error("%s", known)
            self._complaint = str(known)


@contextmanager
def doing(chores: list[Chore]) -> Iterator[None]:
    """Tick each chore every second, in a thread of its own, for the length of the block."""
    # It would log every tick, and warn of each one that a long chore makes it skip.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    threads = {"default": ThreadPoolExecutor(len(chores))}
    scheduler = BackgroundScheduler(timezone="UTC", executors=threads)
    for chore in chores:
        scheduler.add_job(chore.tick, "cron", second="*", coalesce=True, misfire_grace_time=None)
    scheduler.start()
    try:
        yield
    finally:
        # APScheduler 3.8 could otherwise hand a job to threads that it has just shut down.
        scheduler.remove_all_jobs()
        scheduler.shutdown()


def retry_abandoned(store: Store) -> None:
    with store.catalog.read() as session:
        if not queue.abandoned(session):
            return
    with store.catalog.write() as transaction:
        for run in queue.abandoned(transaction):
            cause = "Its worker stopped answering."
            queue.retry(transaction, run, cause, store.settings.retry_seconds)
