"""Imports, into one table or into a whole graph."""

from abc import ABC, abstractmethod
from typing import Any

from graphmill.client.connection import Connection
from graphmill.client.downloads import OnBytes
from graphmill.client.records import RunInfo
from graphmill.client.runs import OnProgress, Run
from graphmill.client.uploads import Source, upload


class Loadable(ABC):
    _connection: Connection

    def load(
        self, data: Source, /, *, on_progress: OnProgress | None = None, **options: Any
    ) -> RunInfo:
        """Import as `start_load` does, and wait until the rows are served."""
        return self.start_load(data, **options).wait(on_progress=on_progress)

    def start_load(
        self,
        data: Source,
        /,
        *,
        on_bytes: OnBytes | None = None,
        idempotency_key: str | None = None,
        **options: Any,
    ) -> Run:
        """Upload a file, a list of them, a folder, a stream, a DataFrame or an Arrow table.

        It is served whole or not at all. `options` are the API's, such as `mode`, `src` and `dst`.
        """
        path = self._imports_path
        run = upload(
            self._connection, path, data, options, on_bytes, idempotency_key, f"{path}/check"
        )
        return Run(self._connection, run["id"])

    @property
    @abstractmethod
    def _imports_path(self) -> str:
        """Where uploads go."""
