"""The server as a whole: its capacity, its usage, its audit trail and its webhooks."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import cast

from graphmill.client.connection import Connection, child, given
from graphmill.client.records import Json


class Instance:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def info(self) -> Json:
        """Workers, memory, disk, the queue, limits and prices."""
        return cast(Json, self._connection.get("/instance"))

    def usage(
        self,
        *,
        graph: str | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
    ) -> Json:
        """What each graph and job has used and cost; by default in the last 30 days."""
        return cast(Json, self._connection.get("/usage", graph=graph, since=since, until=until))

    def audit(self, *, graph: str | None = None, limit: int | None = None) -> Iterator[Json]:
        """Changes to graphs, jobs, keys and webhooks, newest first."""
        return self._connection.items("/audit", limit, graph=graph)

    def create_webhook(
        self, url: str, events: Sequence[str] | None = None, graphs: Sequence[str] | None = None
    ) -> Json:
        """The `secret` that signs its deliveries is shown only this once."""
        request = given(url=url, events=events, graphs=graphs)
        return cast(Json, self._connection.send("POST", "/webhooks", request))

    def webhooks(self) -> list[Json]:
        return list(self._connection.items("/webhooks"))

    def deliveries(self, webhook: int, limit: int | None = None) -> Iterator[Json]:
        """Newest first."""
        return self._connection.items(f"{child('/webhooks', webhook)}/deliveries", limit)

    def delete_webhook(self, id: int) -> None:
        self._connection.send("DELETE", child("/webhooks", id))
