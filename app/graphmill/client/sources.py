"""The source from which a table refreshes itself."""

from collections.abc import Iterator
from typing import Any, cast

from graphmill.client.connection import Connection
from graphmill.client.records import Json, RunInfo
from graphmill.client.runs import OnProgress, Run


class TableSource:
    def __init__(self, connection: Connection, table_path: str) -> None:
        self._connection, self._path = connection, f"{table_path}/source"

    def set(self, **definition: Any) -> Json:
        """Give `mode`, and `files` or else `connection` and `query`. Nothing is loaded yet."""
        return cast(Json, self._connection.send("PUT", self._path, definition))

    def update(self, **fields: Any) -> Json:
        """Replace some fields of the definition, and keep the rest."""
        return self.set(**self.info() | fields)

    def info(self) -> Json:
        """The definition, with `triggers`, `next_run_at` and `last_run`."""
        return cast(Json, self._connection.get(self._path))

    def delete(self) -> None:
        """The table keeps its rows."""
        self._connection.send("DELETE", self._path)

    def start(self, **options: Any) -> Run:
        """`options` are the API's: `date`, `reload` and `max_loss`."""
        run = self._connection.exchange("POST", f"{self._path}/refreshes", options)
        return Run(self._connection, run["id"])

    def refresh(
        self, timeout: float | None = None, on_progress: OnProgress | None = None, **options: Any
    ) -> RunInfo:
        """Refresh now and wait. With nothing new, the run's `status` is `skipped`."""
        return self.start(**options).wait(timeout, on_progress)

    def runs(self, limit: int | None = None) -> Iterator[RunInfo]:
        """Newest first."""
        return self._connection.items(f"{self._path}/refreshes", limit)

    def files(self, limit: int | None = None) -> Iterator[Json]:
        """The files, or the days of a query, that the table holds; newest first."""
        return self._connection.items(f"{self._path}/files", limit)
