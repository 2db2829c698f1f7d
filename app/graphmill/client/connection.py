"""HTTP for the rest of the client: requests, pages and streams, with faults as exceptions."""

import json
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import httpx
import orjson

from graphmill.client.discovery import Address
from graphmill.client.failures import Unreachable, not_graphmill, refusal_in
from graphmill.errors import Invalid, quoted

_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_CONNECT_SECONDS = 10
_CATALOG_PAGE = 1000


def open_http(url: str, key: str | None, timeout: float) -> httpx.Client:
    """An httpx client for the API at `url`. It reaches this machine without any proxy."""
    parts = httpx.URL(url)
    local = parts.scheme == "http" and parts.host in _LOOPBACK
    return httpx.Client(
        base_url=f"{url}/api/v1",
        headers=[(b"Authorization", f"Bearer {key}".encode())] if key else None,
        timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
        trust_env=not local,
        # Loading the certificates takes longer than a request, and plain HTTP has no use for them.
        verify=not local,
        event_hooks={"request": [lambda request: request.extensions.update(trace=_send_at_once)]},
    )


def _send_at_once(event: str, details: dict[str, Any]) -> None:
    """httpx 0.23 leaves Nagle's algorithm on, which holds each request's body back for 40 ms."""
    if event == "connection.connect_tcp.complete":
        connection = details["return_value"].get_extra_info("socket")
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def escaped(text: object) -> str:
    """Any text as the last part of a path. Dots too are escaped, or `..` would climb it."""
    return quote(str(text), safe="", errors="surrogateescape").replace(".", "%2E")


def child(path: str, name: object) -> str:
    """The path of one named thing in a collection."""
    # The server reads %2F as a slash, so such a name would reach another route.
    if name == "" or "/" in str(name):
        raise Invalid(f"{quoted(name)} is not a name; use letters, digits, '_' and '-'.")
    return f"{path}/{escaped(name)}"


def given(**fields: Any) -> dict[str, Any]:
    """The fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}


class Connection:
    """Paths follow `/api/v1`. Query parameters that are None are left out."""

    def __init__(self, address: Address, timeout: float) -> None:
        self.url = address.url
        self._http = open_http(address.url, address.key, timeout)

    def close(self) -> None:
        self._http.close()

    @contextmanager
    def stream(
        self, method: str, path: str, params: Mapping[str, Any], **request: Any
    ) -> Iterator[httpx.Response]:
        """A successful response whose body is not read yet."""
        try:
            with self._http.stream(method, path, params=given(**params), **request) as response:
                if not response.is_success:
                    raise refusal_in(response)
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Unreachable(
                f"Cannot connect to {self.url} ({error}). Check that `graphmill serve` is running."
            ) from error
        except httpx.TransportError as error:
            raise Unreachable(
                f"{self.url} did not answer in full ({str(error) or type(error).__name__}). The "
                "request may have taken effect, so look before you repeat it."
            ) from error

    def exchange(self, method: str, path: str, params: Mapping[str, Any], **request: Any) -> Any:
        """The JSON of the answer, or None if it is empty."""
        with self.stream(method, path, params, **request) as response:
            body = response.read()
        try:
            return orjson.loads(body) if body else None
        except ValueError:
            raise not_graphmill(response) from None

    def send(
        self,
        method: str,
        path: str,
        body: object = None,
        headers: Mapping[str, str] | None = None,
        /,
        **params: Any,
    ) -> Any:
        try:
            # orjson would send NaN and infinity as null, which clears a property.
            content = None if body is None else json.dumps(body, default=_plain, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise Invalid(f"The request cannot be written as JSON: {error}.") from None
        headers = {"Content-Type": "application/json", **(headers or {})}
        return self.exchange(method, path, params, content=content, headers=headers)

    def get(self, path: str, /, **params: Any) -> Any:
        return self.exchange("GET", path, params)

    def items(
        self, path: str, limit: int | None = None, page: int = _CATALOG_PAGE, /, **params: Any
    ) -> Iterator[Any]:
        """Up to `limit` items of a list, fetched a page at a time as they are used."""
        if limit is not None and limit < 0:
            raise Invalid(f"A limit is 0 or more, unlike {limit}.")
        cursor = None
        while limit != 0:
            answer = self.get(path, **params, limit=min(limit or page, page), cursor=cursor)
            yield from answer["data"]
            if (cursor := answer["next_cursor"]) is None:
                return
            limit = limit and limit - len(answer["data"])


def _plain(value: Any) -> Any:
    """Times, and NumPy's values, as JSON has them."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "isoformat"):
        return value.isoformat()
    raise TypeError(f"{quoted(value)} is a {type(value).__name__}")
