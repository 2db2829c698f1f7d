"""One job: its definition, its runs and its result."""

from collections.abc import Iterator
from typing import Any, cast

from graphmill.client.connection import Connection, child
from graphmill.client.records import Json, RunInfo
from graphmill.client.runs import OnProgress, Run
from graphmill.client.tables import Table


class Job:
    def __init__(self, connection: Connection, graph_path: str, name: str) -> None:
        self.name = name
        self._connection, self._graph_path = connection, graph_path
        self._path = child(f"{graph_path}/jobs", name)

    def __repr__(self) -> str:
        return f"Job({self.name!r})"

    def info(self) -> Json:
        """The definition with its defaults filled in, `next_run_at` and `last_run`."""
        return cast(Json, self._connection.get(self._path))

    def result(self) -> Table:
        return Table(self._connection, self._graph_path, self.info()["result"])

    def results(self) -> list[Table]:
        """Every table that the job writes. `result` is the last."""
        return [Table(self._connection, self._graph_path, name) for name in self.info()["results"]]

    def update(self, **fields: Any) -> Json:
        """Replace some fields of the definition, and keep the rest."""
        return self.replace(**self.info() | fields)

    def replace(self, **definition: Any) -> Json:
        """Replace the whole definition. The served result stays until the next run."""
        body = {"name": self.name, **definition}
        return cast(Json, self._connection.send("PUT", self._path, body))

    def delete(self) -> None:
        """Delete the job and its result tables."""
        self._connection.send("DELETE", self._path)

    def pause(self) -> Json:
        return cast(Json, self._connection.send("POST", f"{self._path}/pause"))

    def resume(self) -> Json:
        return cast(Json, self._connection.send("POST", f"{self._path}/resume"))

    def estimate(self) -> Json:
        return cast(Json, self._connection.get(f"{self._path}/estimate"))

    def start(self) -> Run:
        return Run(self._connection, self._connection.send("POST", f"{self._path}/runs")["id"])

    def run(self, timeout: float | None = None, on_progress: OnProgress | None = None) -> RunInfo:
        """Run now and wait. If `publish_if` holds the result back, `blocked` says why."""
        return self.start().wait(timeout, on_progress)

    def runs(self, limit: int | None = None) -> Iterator[RunInfo]:
        """Newest first."""
        return self._connection.items(f"{self._path}/runs", limit)
