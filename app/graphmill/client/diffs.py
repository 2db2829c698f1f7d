"""What changed between two versions of a table."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, cast

from graphmill.client.connection import Connection
from graphmill.client.downloads import (
    Destination,
    Download,
    OnBytes,
    as_frame,
    download,
    format_for,
    read_arrow,
)
from graphmill.client.records import Json, Row

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

_PAGE_ROWS = 10_000


class Diff:
    """`kinds` keeps only some of `added`, `removed` and `changed`."""

    def __init__(self, connection: Connection, path: str, params: Json) -> None:
        self._connection, self._path, self._params = connection, path, params

    def summary(self, examples: int | None = None) -> Json:
        """Counts, merges and splits, and the biggest movers."""
        return cast(Json, self._connection.get(self._path, **self._params, examples=examples))

    def rows(self, kinds: Sequence[str] = (), limit: int | None = None) -> Iterator[Row]:
        return self._connection.items(f"{self._path}/rows", limit, _PAGE_ROWS, **self._only(kinds))

    def export(
        self,
        to: Destination,
        format: str | None = None,
        *,
        kinds: Sequence[str] = (),
        on_bytes: OnBytes | None = None,
    ) -> Download:
        params = self._only(kinds) | {"format": format_for(to, format)}
        return download(self._connection, f"{self._path}/export", params, to, on_bytes)

    def to_arrow(self, kinds: Sequence[str] = ()) -> "pa.Table":
        return read_arrow(self._connection, f"{self._path}/export", self._only(kinds))

    def to_pandas(self, kinds: Sequence[str] = ()) -> "pd.DataFrame":
        return as_frame(self.to_arrow(kinds))

    def _only(self, kinds: Sequence[str]) -> Json:
        return self._params | {"change": kinds}
