"""Answers the hottest reads in the event loop, from what is cached at the current clock value.

Whatever it is not sure of, such as a fault or another parameter, goes to the application, whose
answers it must match to the byte.
"""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import orjson
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphmill.access.keys import Keys
from graphmill.api.routes.rows import version_headers
from graphmill.query.dialect.answers import Answer, answer_point
from graphmill.query.dialect.parser import point_query
from graphmill.query.points import find_row, lookup_json, no_row
from graphmill.query.sdk import query_in, read_reply
from graphmill.tables.snapshot import Snapshot, Version
from graphmill.tables.store import Store

Header = tuple[bytes, bytes]

JSON_TYPE = (b"content-type", b"application/json")
_ROW = re.compile(r"/api/v1/graphs/([^/]+)/tables/([^/]+)/rows/(.+)", re.DOTALL)
_LOOKUP = re.compile(r"/api/v1/graphs/([^/]+)/tables/([^/]+)/lookup")
# Other requests wait while one is answered here, so what is long goes to a thread.
_LONGEST_BODY = 1 << 17
_LONGEST_QUERY = 2000


class Reply(NamedTuple):
    body: bytes
    headers: tuple[Header, ...] = ()
    status: int = 200


class HotRead(NamedTuple):
    """A request that may be answered here, once `size` bytes of its body have come."""

    read: Callable[[bytes], Reply | None]
    size: int

    def answer(self, body: bytes) -> Reply | None:
        try:
            return self.read(body)
        except Exception:
            # The application meets the same fault, and answers or logs it as it does any other.
            return None


class FastPath:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, store: Store, keys: Keys) -> None:
        self._app, self._store, self._keys = app, store, keys
        self._longest_body = min(_LONGEST_BODY, store.settings.max_body_mb * 2**20)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        hot = None
        if scope["type"] == "http":
            hot = self.hot_read(
                scope["method"], scope["path"], scope["query_string"], scope["headers"]
            )
        if hot is None:
            return await self._app(scope, receive, send)
        messages = [await receive()] if hot.size else []
        while messages and messages[-1].get("more_body"):
            messages.append(await receive())
        reply = hot.answer(b"".join([message.get("body", b"") for message in messages]))
        if reply is None:
            return await self._app(scope, partial(_replay, messages, receive), send)
        headers = [*reply.headers, (b"content-length", b"%d" % len(reply.body)), JSON_TYPE]
        await send({"type": "http.response.start", "status": reply.status, "headers": headers})
        await send({"type": "http.response.body", "body": reply.body})

    def hot_read(
        self, method: str, path: str, query: bytes, headers: list[Header]
    ) -> HotRead | None:
        """The read that a request's head asks for, if it is one of the hot ones."""
        # Of a repeated header, the application reads the first.
        named = dict(reversed(headers))
        key, size = named.get(b"authorization"), int(named.get(b"content-length", 0))
        if key is None or size > self._longest_body or b"transfer-encoding" in named:
            return None
        if query:
            is_sdk = method == "GET" and path == "/app"
            return HotRead(partial(self._sdk_read, key, query), size) if is_sdk else None
        if method == "GET" and (row := _ROW.fullmatch(path)):
            return HotRead(partial(self._row, key, *row.groups()), size)
        if method == "POST" and path == "/api/v1/query":
            return HotRead(partial(self._query, key), size)
        if method == "POST" and (lookup := _LOOKUP.fullmatch(path)):
            return HotRead(partial(self._lookup, key, *lookup.groups()), size)
        return None

    def _row(self, key: bytes, graph: str, name: str, id: str, _: bytes) -> Reply | None:
        table = self._table(key, graph, name)
        if table is None:
            return None
        row = find_row(table, id)
        if row is not None:
            return Reply(orjson.dumps(row), _version_headers(table.version))
        error = no_row(table, id)
        fault = {"code": error.code, "message": str(error)}
        return Reply(orjson.dumps({"error": fault}), status=error.status)

    def _lookup(self, key: bytes, graph: str, name: str, body: bytes) -> Reply | None:
        table = self._table(key, graph, name)
        if table is None:
            return None
        request = _json_object(body)
        if len(request) != 1 or type(request.get("ids")) is not list:
            return None
        return Reply(lookup_json(table, request["ids"]))

    def _query(self, key: bytes, body: bytes) -> Reply | None:
        request = _json_object(body) if len(body) <= _LONGEST_QUERY else {}
        text, bindings = request.pop("query", None), request.pop("bindings", None)
        if request or type(text) is not str or not (bindings is None or _is_plain(bindings)):
            return None
        answer = self._point(key, text, bindings)
        return None if answer is None else Reply(orjson.dumps(answer, option=orjson.OPT_UTC_Z))

    def _sdk_read(self, key: bytes, query: bytes, _: bytes) -> Reply | None:
        answer = self._point(key, query_in(query), None) if len(query) <= _LONGEST_QUERY else None
        return None if answer is None else Reply(orjson.dumps(read_reply(answer)))

    def _point(self, key: bytes, text: str, bindings: dict[str, str] | None) -> Answer | None:
        point = point_query(text, bindings)
        table = None if point is None else self._table(key, point.graph, point.table)
        return None if point is None or table is None else answer_point(table, point.id)

    def _table(self, key: bytes, graph: str, name: str) -> Snapshot | None:
        """A vertex-shaped table that the key may read.

        Every write moves the clock. The first read after it fills the caches again right here:
        in threads, all the reads in flight would do the same work, each slowing the others.
        """
        clock = self._store.catalog.clock()
        principal = self._keys.cached(key, clock) or self._keys.authenticate(key)
        if not principal.allows("reader", graph):
            return None
        table = self._store.cached(graph, name, clock) or self._store.snapshot(graph, name)
        return table if table.layout.shape == "vertices" else None


def _json_object(body: bytes) -> dict[str, Any]:
    # orjson 3.7 recurses without a limit, so it is given nothing that could nest deeply.
    deep = len(body) > _LONGEST_QUERY and any(body.find(b) != body.rfind(b) for b in (b"[", b"{"))
    value = None if deep else orjson.loads(body)
    return value if type(value) is dict else {}


def _is_plain(bindings: Any) -> bool:
    return type(bindings) is dict and all(type(value) is str for value in bindings.values())


@lru_cache(maxsize=256)
def _version_headers(version: Version) -> tuple[Header, ...]:
    headers = version_headers(version)
    return tuple((name.lower().encode(), text.encode()) for name, text in headers.items())


async def _replay(messages: list[Message], receive: Receive) -> Message:
    return messages.pop(0) if messages else await receive()
