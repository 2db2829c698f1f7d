"""The way in: a server's graphs, runs, queries, algorithms and keys."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, cast

from graphmill.client.connection import Connection, child, given
from graphmill.client.discovery import find_server
from graphmill.client.graphs import Graph
from graphmill.client.instance import Instance
from graphmill.client.records import AlgorithmInfo, IssuedKey, Json, KeyInfo, RunInfo, Status
from graphmill.client.runs import Run
from graphmill.errors import Conflict, NotFound

_PAGE_ITEMS = 10_000


class Client:
    """A connection to one server, which threads may share.

    What is not given comes from `GRAPHMILL_URL` and `GRAPHMILL_KEY`, or else from the data
    directory of a server on this machine. `timeout` is the longest silence, in seconds.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        data_dir: str | Path | None = None,
        timeout: float = 300,
    ) -> None:
        self.connection = Connection(find_server(url, key, data_dir), timeout)
        self.url, self.instance = self.connection.url, Instance(self.connection)

    def __repr__(self) -> str:
        return f"Client({self.url!r})"

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    def graph(self, name: str) -> Graph:
        """A handle. Like `table`, `job` and `run`, this sends no request."""
        return Graph(self.connection, name)

    def graphs(self) -> list[Json]:
        """The config of each graph that the key reaches."""
        return list(self.connection.items("/graphs"))

    def create_graph(self, name: str, *, exist_ok: bool = False, **config: Any) -> Graph:
        """With `exist_ok`, a graph of that name is left as it is, and needs no admin key."""
        graph = self.graph(name)
        if not (exist_ok and self._has(graph)):
            try:
                self.connection.send("POST", "/graphs", {"name": name, **config})
            except Conflict:
                if not (exist_ok and self._has(graph)):
                    raise
        return graph

    def query(self, query: str, bindings: Mapping[str, Any] | None = None) -> list[Any]:
        """The whole answer to a traversal. A binding's name may leave out its `$`."""
        return list(self.iter_query(query, bindings))

    def iter_query(
        self, query: str, bindings: Mapping[str, Any] | None = None, page: int | None = None
    ) -> Iterator[Any]:
        """The answer as of one moment, fetched a page at a time as it is used."""
        bound = {f"${name.removeprefix('$')}": value for name, value in (bindings or {}).items()}
        request = {
            "query": query,
            "bindings": bound,
            "limit": min(page or _PAGE_ITEMS, _PAGE_ITEMS),
        }
        while True:
            answer = self.connection.send("POST", "/query", request)
            yield from answer["data"]
            if not answer["truncated"]:
                return
            request["cursor"] = answer["next_cursor"]

    def run(self, id: str) -> Run:
        return Run(self.connection, id)

    def runs(
        self,
        *,
        graph: str | None = None,
        job: str | None = None,
        kind: str | None = None,
        status: Status | None = None,
        limit: int | None = None,
    ) -> Iterator[RunInfo]:
        """Newest first."""
        return self.connection.items("/runs", limit, graph=graph, job=job, kind=kind, status=status)

    def algorithms(self) -> list[AlgorithmInfo]:
        return cast(list[AlgorithmInfo], self.connection.get("/algorithms")["data"])

    def preview_schedule(
        self, schedule: Json, *, after: datetime | None = None, count: int | None = None
    ) -> list[datetime]:
        """The next times, in UTC, at which a schedule would fire."""
        request = given(schedule=schedule, after=after, count=count)
        times = self.connection.send("POST", "/schedules/preview", request)["data"]
        return [datetime.fromisoformat(time.replace("Z", "+00:00")) for time in times]

    def create_key(
        self, name: str, role: str = "reader", graphs: Sequence[str] | None = None
    ) -> IssuedKey:
        """The secret, in `key`, is shown only this once."""
        request = given(name=name, role=role, graphs=graphs)
        return cast(IssuedKey, self.connection.send("POST", "/keys", request))

    def keys(self) -> list[KeyInfo]:
        return list(self.connection.items("/keys"))

    def revoke_key(self, id: int) -> None:
        self.connection.send("DELETE", child("/keys", id))

    def _has(self, graph: Graph) -> bool:
        try:
            return bool(graph.config())
        except NotFound:
            return False
