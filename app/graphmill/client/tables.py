"""One table, of vertices, edges or results: loading it, reading it, and its history."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, cast

from graphmill.client.connection import Connection, child, escaped, given
from graphmill.client.diffs import Diff
from graphmill.client.downloads import (
    Destination,
    Download,
    OnBytes,
    as_frame,
    download,
    format_for,
    read_arrow,
)
from graphmill.client.loading import Loadable
from graphmill.client.records import (
    Entity,
    Explanation,
    Id,
    Json,
    Row,
    RunInfo,
    TableInfo,
    VersionInfo,
)
from graphmill.client.runs import Run
from graphmill.client.sources import TableSource
from graphmill.client.uploads import Source, preview
from graphmill.errors import Invalid, quoted

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Match = Mapping[str, object] | None

_PAGE_ROWS = 10_000


class Table(Loadable):
    """An id is `label#key`, or a bare key where the table has one label.

    Reads choose rows by `match` (fields and their values), `filter` (an expression) and `order`
    (such as `-score,id`). They see the served version, unless this handle came from `at`.
    """

    def __init__(
        self, connection: Connection, graph_path: str, name: str, version: int | None = None
    ) -> None:
        self.name, self.version = name, version
        self._connection, self._graph_path = connection, graph_path
        self._path = child(f"{graph_path}/tables", name)

    def __repr__(self) -> str:
        return f"Table({self.name!r})" + (f".at({self.version})" if self.version else "")

    def at(self, version: int | None) -> "Table":
        """The same table, with its reads fixed on a kept version."""
        return Table(self._connection, self._graph_path, self.name, version)

    def info(self) -> TableInfo:
        """The table as it is served now."""
        return cast(TableInfo, self._connection.get(self._path))

    def delete(self) -> None:
        self._connection.send("DELETE", self._path_to_change)

    def delete_property(self, name: str) -> None:
        self._connection.send("DELETE", f"{self._path_to_change}/properties/{escaped(name)}")

    def delete_rows(self, filter: str) -> RunInfo:
        """Publish a version without the rows for which an expression is true."""
        return self.start_delete_rows(filter).wait()

    def start_delete_rows(self, filter: str) -> Run:
        run = self._connection.send("POST", f"{self._path_to_change}/deletions", {"filter": filter})
        return Run(self._connection, run["id"])

    def preview_load(self, data: Source, /, **options: Any) -> Json:
        """How an import would read the data or, past 64 MB, its start. Nothing is stored."""
        return preview(self._connection, f"{self._path}/imports/preview", data, options)

    @property
    def source(self) -> TableSource:
        """Where the table refreshes itself from."""
        return TableSource(self._connection, self._path_to_change)

    def row(self, id: Id) -> Row:
        """One vertex's row. Raises `NotFound` if it has none."""
        row: Row = self._connection.get(f"{self._path}/rows/{escaped(id)}", version=self.version)
        if "label" not in row:
            raise Invalid(f"'{self.name}' is a table of edges. Read it with edges({quoted(id)}).")
        return row

    def edges(self, id: Id, limit: int | None = None) -> Iterator[Row]:
        """In an edge table, a vertex's out-edges, best first where there is a `score`."""
        path = f"{self._path}/rows/{escaped(id)}"
        return self._connection.items(path, limit, _PAGE_ROWS, version=self.version)

    def lookup(self, ids: Iterable[Id], limit: int | None = None) -> list[Any]:
        """For any number of ids, each one's row or None, all from one version.

        In an edge table each has a list of its out-edges: all, or the first `limit`.
        """
        if isinstance(ids, str):
            raise Invalid(f"Give a list of ids, such as [{quoted(ids)}].")
        found: list[Any] = []
        waiting, version = iter(ids), self.version
        while batch := list(islice(waiting, _PAGE_ROWS)):
            body = given(ids=batch, limit=limit)
            answer = self._connection.send("POST", f"{self._path}/lookup", body, version=version)
            version, rows = answer["version"], answer["data"]
            if limit is None and answer.get("truncated"):
                rest = {id: list(self.at(version).edges(id)) for id in answer["truncated"]}
                rows = [edges and rest.get(edges[0]["src"], edges) for edges in rows]
            found += rows
        return found

    def rows(
        self,
        match: Match = None,
        *,
        filter: str | None = None,
        order: str | None = None,
        limit: int | None = None,
    ) -> Iterator[Row]:
        """Rows from one version, fetched a page at a time as they are used."""
        criteria = self._criteria(match, filter, order)
        return self._connection.items(f"{self._path}/rows", limit, _PAGE_ROWS, **criteria)

    def top(
        self, k: int = 10, by: str = "score", *, match: Match = None, filter: str | None = None
    ) -> list[Row]:
        """The `k` rows that are highest in a column."""
        return list(self.rows(match, filter=filter, order=f"-{by}", limit=k))

    def export(
        self,
        to: Destination,
        format: str | None = None,
        *,
        match: Match = None,
        filter: str | None = None,
        order: str | None = None,
        on_bytes: OnBytes | None = None,
    ) -> Download:
        """Stream rows to a path or a binary file: `csv`, `jsonl`, `parquet`, `arrow` or `xlsx`."""
        params = self._criteria(match, filter, order) | {"format": format_for(to, format)}
        return download(self._connection, f"{self._path}/export", params, to, on_bytes)

    def to_arrow(
        self, match: Match = None, *, filter: str | None = None, order: str | None = None
    ) -> "pa.Table":
        criteria = self._criteria(match, filter, order)
        return read_arrow(self._connection, f"{self._path}/export", criteria)

    def to_pandas(
        self, match: Match = None, *, filter: str | None = None, order: str | None = None
    ) -> "pd.DataFrame":
        return as_frame(self.to_arrow(match, filter=filter, order=order))

    def distribution(self, column: str) -> Json:
        """A histogram of a column's numbers or, for a group's id, of the groups' sizes."""
        path = f"{self._path}/distribution"
        return cast(Json, self._connection.get(path, column=column, version=self.version))

    def versions(self) -> list[VersionInfo]:
        """The kept versions, newest first."""
        return list(self._connection.items(f"{self._path}/versions"))

    def restore(self, version: int) -> TableInfo:
        """Serve a kept version again, or release a blocked one. It gets a new number."""
        path = f"{child(f'{self._path}/versions', version)}/restore"
        return cast(TableInfo, self._connection.send("POST", path))

    def diff(
        self,
        start: int | None = None,
        end: int | None = None,
        *,
        tolerance: float | None = None,
        columns: Sequence[str] = (),
    ) -> Diff:
        """By default, from the version published before this one."""
        names = columns if isinstance(columns, str) else ",".join(columns)
        span = {"from": start, "to": self.version if end is None else end}
        params = span | {"tolerance": tolerance, "columns": names or None}
        return Diff(self._connection, f"{self._path}/diff", params)

    def entity(self, entity_id: int) -> Entity:
        """What has become of an id from a job with `stableIds`."""
        path = child(f"{self._path}/entities", entity_id)
        return cast(Entity, self._connection.get(path, version=self.version))

    def explain(self, source: Id, target: Id) -> Explanation:
        """A shortest path between two vertices, over the edges that this result's run saw."""
        params = {"source": source, "target": target, "version": self.version}
        return cast(Explanation, self._connection.get(f"{self._path}/explanation", **params))

    @property
    def _imports_path(self) -> str:
        return f"{self._path_to_change}/imports"

    @property
    def _path_to_change(self) -> str:
        if self.version is not None:
            raise Invalid("A single version cannot be changed. Use the table without at().")
        return self._path

    def _criteria(self, match: Match, filter: str | None, order: str | None) -> Json:
        if None in (match or {}).values():
            raise Invalid("A match cannot be None. Use a filter with IS NULL.")
        terms = [
            f"{field}:{str(value).lower() if isinstance(value, bool) else value}"
            for field, value in (match or {}).items()
        ]
        return {"match": terms, "filter": filter, "order": order, "version": self.version}
