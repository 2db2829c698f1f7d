"""One run, of any kind."""

import time
from collections.abc import Callable
from typing import cast

from graphmill.client.connection import Connection, child
from graphmill.client.downloads import Destination, download
from graphmill.client.failures import RunFailed
from graphmill.client.records import Json, RunInfo

OnProgress = Callable[[RunInfo], None]

# The server answers the moment that a run ends, so these only space out the reports.
_WATCHED_SECONDS, _UNWATCHED_SECONDS = 0.2, 5.0


class Run:
    def __init__(self, connection: Connection, id: str) -> None:
        self.id = id
        self._connection, self._path = connection, child("/runs", id)

    def __repr__(self) -> str:
        return f"Run({self.id!r})"

    def info(self) -> RunInfo:
        return cast(RunInfo, self._connection.get(self._path))

    def wait(self, timeout: float | None = None, on_progress: OnProgress | None = None) -> RunInfo:
        """The ended run. Raises `RunFailed` if it failed or was cancelled.

        After `timeout` seconds this raises `TimeoutError`, and the run goes on.
        """
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        step = _WATCHED_SECONDS if on_progress else _UNWATCHED_SECONDS
        while True:
            seconds = max(0, min(step, deadline - time.monotonic()))
            run: RunInfo = self._connection.get(self._path, wait=seconds)
            if on_progress:
                on_progress(run)
            if run["status"] in ("failed", "cancelled"):
                raise RunFailed(run)
            if run["status"] not in ("queued", "running"):
                return run
            if time.monotonic() >= deadline:
                raise TimeoutError(f"Run {self.id} is still {run['status']} after {timeout:g} s.")

    def log(self) -> list[Json]:
        """Lines with a `time`, a `level` and a `message`."""
        return cast(list[Json], self._connection.get(f"{self._path}/log")["data"])

    def cancel(self) -> RunInfo:
        return cast(RunInfo, self._connection.send("POST", f"{self._path}/cancel"))

    def save_rejected(self, to: Destination) -> None:
        """Write the rows that an import set aside, as CSV."""
        download(self._connection, f"{self._path}/rejected", {}, to)
