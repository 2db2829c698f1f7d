"""One graph: its config, its tables and its jobs."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from graphmill.client.connection import Connection, child, given
from graphmill.client.jobs import Job
from graphmill.client.records import Json, RunInfo, TableInfo, Written
from graphmill.client.runs import Run
from graphmill.client.tables import Table
from graphmill.errors import NotFound


class Graph:
    def __init__(self, connection: Connection, name: str) -> None:
        self.name = name
        self._connection, self._path = connection, child("/graphs", name)

    def __repr__(self) -> str:
        return f"Graph({self.name!r})"

    def config(self) -> Json:
        return cast(Json, self._connection.get(self._path))

    def configure(self, **config: Any) -> Json:
        """Replace the config's `vertices` and `edges`. What would lose data is refused."""
        return cast(Json, self._connection.send("PUT", self._path, {"name": self.name, **config}))

    def delete(self) -> None:
        """Delete the graph with all its tables, jobs and runs."""
        self._connection.send("DELETE", self._path)

    def table(self, name: str) -> Table:
        """It need not exist yet, since an import can declare it."""
        return Table(self._connection, self._path, name)

    def tables(self) -> list[TableInfo]:
        return list(self._connection.items(f"{self._path}/tables"))

    def sources(self) -> list[Json]:
        return list(self._connection.items(f"{self._path}/sources"))

    def write(
        self,
        *,
        vertices: Iterable[Json] = (),
        edges: Iterable[Json] = (),
        delete_vertices: Iterable[Json] = (),
        delete_edges: Iterable[Json] = (),
        idempotency_key: str | None = None,
    ) -> Written:
        """A batch of small writes: all of it or none."""
        batch = {
            "vertices": list(vertices),
            "edges": list(edges),
            "delete_vertices": list(delete_vertices),
            "delete_edges": list(delete_edges),
        }
        headers = given(**{"Idempotency-Key": idempotency_key})
        return cast(Written, self._connection.send("POST", f"{self._path}/writes", batch, headers))

    def erase(self, ids: Iterable[str]) -> RunInfo:
        """Remove vertices for good, from every table, result and kept version."""
        return self.start_erase(ids).wait()

    def start_erase(self, ids: Iterable[str]) -> Run:
        request = {"ids": [ids] if isinstance(ids, str) else list(ids)}
        run = self._connection.send("POST", f"{self._path}/erasures", request)
        return Run(self._connection, run["id"])

    def neighbourhood(self, around: Sequence[str], **options: Any) -> Json:
        """Some vertices near these ids, and the edges among them, few enough to draw."""
        request = {"around": around, **options}
        return cast(Json, self._connection.send("POST", f"{self._path}/neighbourhood", request))

    def job(self, name: str) -> Job:
        return Job(self._connection, self._path, name)

    def jobs(self) -> list[Json]:
        return list(self._connection.items(f"{self._path}/jobs"))

    def create_job(
        self,
        name: str,
        algorithm: str | None = None,
        edge_sets: str | Sequence[str | Json] | None = None,
        *,
        replace: bool = False,
        **fields: Any,
    ) -> Job:
        """Save a job. `fields` are the API's, such as `parameters` and `schedule`.

        With `replace`, a job of that name takes the new definition and keeps its history.
        """
        edge_sets = [edge_sets] if isinstance(edge_sets, str) else edge_sets
        job, definition = self.job(name), given(algorithm=algorithm, edge_sets=edge_sets) | fields
        if replace and self._has(job):
            job.replace(**definition)
        else:
            self._connection.send("POST", f"{self._path}/jobs", {"name": name, **definition})
        return job

    def _has(self, job: Job) -> bool:
        try:
            return bool(job.info())
        except NotFound:
            return False
