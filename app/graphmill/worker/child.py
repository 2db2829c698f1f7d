"""The process in which runs execute, so that a crash, a cancel or a limit ends nothing else."""

import logging
import multiprocessing
import os
import secrets
import shutil
import signal
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing import resource_tracker  # type: ignore[attr-defined]
from multiprocessing.connection import Connection
from typing import Any

from graphmill.errors import explained
from graphmill.runs.handling import Attempt
from graphmill.runs.journal import new_line
from graphmill.tables.folders import Folders
from graphmill.worker import gauges

# Below the server, so that lookups keep their pace while a run takes every core.
_NICENESS = 10
# A child is used again until it has grown by this much: only ending it is sure to free memory.
_REUSABLE_GROWTH = 96 * 2**20
_PROGRESS_SECONDS = 0.1
_START_SECONDS = 60
_FORKSERVER_LOST = 255
_KILLED = (-signal.SIGKILL, -signal.SIGTERM, _FORKSERVER_LOST)
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

_context = multiprocessing.get_context("forkserver")
# NetworKit 10.0 says this when imported without pandas, though no run uses what needs it.
warnings.filterwarnings("ignore", "WARNING: module 'pandas' not found")


@dataclass(frozen=True)
class Progress:
    stage: str
    share: float
    memory_bytes: int = 0


@dataclass(frozen=True)
class Logged:
    line: list[str]


@dataclass(frozen=True)
class Finish:
    """Either a product or an error. `trace` is set for an error that is Graphmill's own fault.

    A run that was `killed` from outside may do better another time.
    """

    product: Any = None
    error: str | None = None
    trace: str | None = None
    timings: dict[str, float] = field(default_factory=dict)
    usage: dict[str, float] = field(default_factory=dict)
    memory_bytes: int = 0
    reusable: bool = False
    killed: bool = False


class NotStarted(Exception):
    """The forkserver ended while it was being asked for a child. The next request replaces it."""


def preload(modules: list[str]) -> None:
    """Children are forked from a process that has imported these, and has run nothing."""
    _context.set_forkserver_preload([__name__, *modules])


class Child:
    def __init__(self, folders: Folders) -> None:
        # The forkserver inherits the mask, and so lives through a signal to the whole process
        # group, even while it is still importing. Starting the tracker later would undo it.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        self._connection, theirs = _context.Pipe()
        self._process = _context.Process(target=_serve, args=(theirs, folders), daemon=True)
        try:
            self._process.start()
        except (EOFError, ConnectionError):
            raise NotStarted from None
        finally:
            theirs.close()
        self.pid = self._process.pid or 0
        # It says when it is ready, so that its start is not counted against its first run.
        self.news(_START_SECONDS)

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def start(self, execute: Callable[[Any, Attempt], Any], order: Any, run_id: str) -> None:
        # If it has just died, `news` will say so.
        with suppress(ConnectionError):
            self._connection.send((execute, order, run_id))

    def news(self, seconds: float) -> Progress | Logged | Finish | None:
        """The next thing that the child reports within this time, its own death included."""
        try:
            return self._connection.recv() if self._connection.poll(seconds) else None
        except (EOFError, OSError):
            self._process.join(5)
            code = self._process.exitcode
            return Finish(error=_death(code), killed=code in _KILLED)

    def kill(self) -> None:
        # With its forkserver gone it looks dead, and `Process.kill` would leave it be.
        if self._process.exitcode in (None, _FORKSERVER_LOST):
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
            # And whatever it has started, such as Spark's driver.
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)

    def stop(self) -> None:
        self.kill()
        self._process.join()
        # The process is not closed: a program that is exiting may be joining it too.
        self._connection.close()


class _Reporter(logging.Handler):
    """Times each stage, and tells the worker of progress, sparingly, and of what is logged."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(logging.INFO)
        self.timings: dict[str, float] = {}
        # Of other processes that work for the run, as told by `extra={"cpu_seconds": …}` in a log.
        self.cpu_seconds = 0.0
        self._connection, self._stage, self._share = connection, "", 0.0
        self._sending = threading.Lock()
        self._since = self._reported = time.perf_counter()

    def enter(self, stage: str, share: float) -> None:
        now = time.perf_counter()
        if self._stage:
            self.timings[self._stage] = self.timings.get(self._stage, 0) + now - self._since
        self._share = max(self._share, share)
        if stage and (stage != self._stage or now - self._reported > _PROGRESS_SECONDS):
            self._send(Progress(stage, self._share, gauges.memory_bytes(os.getpid())))
            self._reported = now
        self._stage, self._since = stage, now

    def emit(self, record: logging.LogRecord) -> None:
        self.cpu_seconds += getattr(record, "cpu_seconds", 0)
        self._send(Logged(new_line(record.getMessage(), record.levelno)))

    def _send(self, news: Progress | Logged) -> None:
        with self._sending:
            self._connection.send(news)


def _serve(connection: Connection, folders: Folders) -> None:
    # In a group of its own, it does not get the Ctrl-C that asks the server to stop.
    os.setpgid(0, 0)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    os.nice(_NICENESS)
    gauges.go_first_when_memory_runs_out()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    logging.root.setLevel(logging.INFO)
    idle = gauges.memory_bytes(os.getpid())
    with suppress(EOFError, ConnectionError):
        connection.send(None)
        while True:
            connection.send(_carry_out(connection, folders, idle, *connection.recv()))
    os._exit(0)


def _carry_out(
    connection: Connection,
    folders: Folders,
    idle_bytes: int,
    execute: Callable[[Any, Attempt], Any],
    order: Any,
    run_id: str,
) -> Finish:
    reporter, started = _Reporter(connection), time.process_time()
    scratch = folders.scratch / f"{run_id}.{secrets.token_hex(4)}"
    attempt = Attempt(run_id, folders, scratch, reporter.enter)
    outcome: dict[str, Any] = {}
    logging.root.handlers = [reporter]
    try:
        scratch.mkdir()
        outcome["product"] = execute(order, attempt)
    except Exception as error:
        outcome["error"], outcome["trace"] = explain_failure(error)
        # At once, since recording the failure needs room on what may be a full disk.
        attempt.discard_segments()
    logging.root.handlers = []
    reporter.enter("", 1)
    shutil.rmtree(scratch, ignore_errors=True)
    held = gauges.memory_bytes(os.getpid())
    usage = {
        "cpu_seconds": round(time.process_time() - started + reporter.cpu_seconds, 4),
        "written_bytes": attempt.written_bytes,
    }
    reusable = held - idle_bytes < _REUSABLE_GROWTH and not outcome.get("trace")
    return Finish(
        **outcome, timings=reporter.timings, usage=usage, memory_bytes=held, reusable=reusable
    )


def explain_failure(error: Exception) -> tuple[str, str | None]:
    """What the run's record says, and for an unforeseen error the trace for the log."""
    if known := explained(error):
        return str(known), None
    trace = "".join(traceback.format_exception(error))
    if isinstance(error, MemoryError):
        return "The run ran out of memory. Its estimate tells how much it needs.", trace
    if isinstance(error, OSError) and error.errno:
        return f"The data directory could not be used: {os.strerror(error.errno)}.", trace
    return f"Graphmill failed with {type(error).__name__}. The server's log has the cause.", trace


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _death(exit_code: int | None) -> str:
    if exit_code in _KILLED:
        return "The run's process was killed, by hand or by a system that was out of memory."
    if exit_code is not None and exit_code < 0:
        return f"The run's process crashed with {signal.Signals(-exit_code).name}."
    return f"The run's process ended with exit code {exit_code}."
