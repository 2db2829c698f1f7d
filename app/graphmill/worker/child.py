"""The process in which runs execute, so that a crash, a cancel or a limit ends nothing else."""

import multiprocessing
import os
import resource
import shutil
import signal
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

from graphmill.errors import GraphmillError
from graphmill.runs.handling import Attempt
from graphmill.tables.folders import Folders

# Below the server, so that lookups keep their pace while a run takes every core.
_NICENESS = 10
# A child is used again until it has grown by this much: only ending it is sure to free memory.
_REUSABLE_GROWTH = 96 * 2**20
_PROGRESS_SECONDS = 0.1

_context = multiprocessing.get_context("forkserver")


@dataclass(frozen=True)
class Progress:
    stage: str
    share: float


@dataclass(frozen=True)
class Finish:
    """Either a product or an error. `trace` is set for an error that is Graphmill's own fault."""

    product: Any = None
    error: str | None = None
    trace: str | None = None
    timings: dict[str, float] = field(default_factory=dict)
    usage: dict[str, float] = field(default_factory=dict)
    reusable: bool = False


def preload(modules: list[str]) -> None:
    """Children are forked from a process that has imported these, and has run nothing."""
    _context.set_forkserver_preload([__name__, *modules])


class Child:
    def __init__(self, folders: Folders) -> None:
        self._connection, theirs = _context.Pipe()
        self._process = _context.Process(target=_serve, args=(theirs, folders), daemon=True)
        self._process.start()
        theirs.close()

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def start(self, execute: Callable[[Any, Attempt], Any], order: Any, run_id: str) -> None:
        # If it has just died, `news` will say so.
        with suppress(ConnectionError):
            self._connection.send((execute, order, run_id))

    def news(self, seconds: float) -> Progress | Finish | None:
        """The next thing that the child reports within this time, its own death included."""
        try:
            return self._connection.recv() if self._connection.poll(seconds) else None
        except (EOFError, ConnectionError):
            self._process.join(5)
            return Finish(error=_death(self._process.exitcode))

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self._process.close()
        self._connection.close()


class _Stages:
    """Adds up the time in each stage, and reports progress without flooding the worker."""

    def __init__(self, connection: Connection) -> None:
        self.timings: dict[str, float] = {}
        self._connection, self._stage, self._share = connection, "", 0.0
        self._since = self._reported = time.perf_counter()

    def enter(self, stage: str, share: float) -> None:
        now = time.perf_counter()
        if self._stage:
            self.timings[self._stage] = self.timings.get(self._stage, 0) + now - self._since
        self._share = max(self._share, share)
        if stage and (stage != self._stage or now - self._reported > _PROGRESS_SECONDS):
            self._connection.send(Progress(stage, self._share))
            self._reported = now
        self._stage, self._since = stage, now


def _serve(connection: Connection, folders: Folders) -> None:
    # In a group of its own, it does not get the Ctrl-C that asks the server to stop.
    os.setpgid(0, 0)
    os.nice(_NICENESS)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    idle = _peak_bytes()
    with suppress(EOFError, ConnectionError):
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
    stages, started = _Stages(connection), time.process_time()
    scratch = folders.scratch / f"{run_id}.{os.getpid()}"
    outcome: dict[str, Any] = {}
    try:
        scratch.mkdir()
        outcome["product"] = execute(order, Attempt(run_id, folders, scratch, stages.enter))
    except Exception as error:
        outcome["error"], outcome["trace"] = explain_failure(error)
    stages.enter("", 1)
    shutil.rmtree(scratch, ignore_errors=True)
    grown = _peak_bytes() - idle_bytes
    usage = {"cpu_seconds": time.process_time() - started, "peak_memory_bytes": grown}
    reusable = grown < _REUSABLE_GROWTH and not outcome.get("trace")
    return Finish(**outcome, timings=stages.timings, usage=usage, reusable=reusable)


def explain_failure(error: Exception) -> tuple[str, str | None]:
    """What the run's record says, and for an unforeseen error the trace for the log."""
    if isinstance(error, GraphmillError):
        return str(error), None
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


def _peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def _death(exit_code: int | None) -> str:
    if exit_code == -signal.SIGKILL:
        return "The run's process was killed, as the system does when memory runs out."
    if exit_code is not None and exit_code < 0:
        return f"The run's process crashed with {signal.Signals(-exit_code).name}."
    return f"The run's process ended with exit code {exit_code}."
