"""uvicorn's HTTP protocol, with hot reads answered straight from the parser's callbacks.

uvicorn gives each request a task, an event and two writes to the socket, which cost several times
what reading a row does. This leans on the inside of uvicorn 0.18, so check it when upgrading.
"""

from asyncio import TimerHandle
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from graphmill.api.fastpath import JSON_TYPE, FastPath, Header, HotRead, Reply


class DirectProtocol(HttpToolsProtocol):  # type: ignore[misc]
    """A hot request is kept from uvicorn until it is whole, and handed over if it gets no reply."""

    headers: list[Header]

    def __init__(self, fast_path: FastPath, **options: Any) -> None:
        super().__init__(**options)
        self._fast_path = fast_path
        self._hot: HotRead | None = None
        self._body: list[bytes] = []
        self._usual_lines = _lines((*self.default_headers, JSON_TYPE))
        self._idle_check: TimerHandle | None = None
        self._was_used = False

    def connection_lost(self, error: Exception | None) -> None:
        if self._idle_check is not None:
            self._idle_check.cancel()
        super().connection_lost(error)

    def on_message_begin(self) -> None:
        self._was_used = True
        self.url, self.headers, self.expect_100_continue = b"", [], False

    def on_headers_complete(self) -> None:
        if self._is_plain_request():
            path, _, query = self.url.partition(b"?")
            method = self.parser.get_method().decode()
            # Most ids have this one escape, and `unquote` is quick only where there is none.
            decoded = unquote(path.decode("ascii").replace("%23", "#"))
            self._hot = self._fast_path.hot_read(method, decoded, query, self.headers)
        if self._hot is None:
            self._hand_over()

    def on_body(self, body: bytes) -> None:
        if self._hot is None:
            super().on_body(body)
        else:
            self._body.append(body)

    def on_message_complete(self) -> None:
        if self._hot is not None:
            hot, body = self._hot, b"".join(self._body)
            self._hot, self._body = None, []
            if reply := hot.answer(body):
                return self._send(reply)
            self._hand_over()
            super().on_body(body)
        super().on_message_complete()

    def _is_plain_request(self) -> bool:
        """Whether a reply can be written at once, with nothing else to do on the connection."""
        parser = self.parser
        return (
            (self.cycle is None or self.cycle.response_complete)
            and not (self.expect_100_continue or self.flow.write_paused or parser.should_upgrade())
            and parser.should_keep_alive()
            and parser.get_http_version() == "1.1"
            and self.url.find(b"#") < 0
        )

    def _hand_over(self) -> None:
        # A reply to an earlier request in the same packet has started the idle timer.
        self._unset_keepalive_if_required()
        head = self.url, self.headers, self.expect_100_continue
        super().on_message_begin()
        self.url, headers, self.expect_100_continue = head
        self.headers += headers
        super().on_headers_complete()

    def _send(self, reply: Reply) -> None:
        body, headers, status = reply
        parts = STATUS_LINE[status], self._usual_lines, _lines(headers), len(body), body
        self.transport.write(b"%b%b%bcontent-length: %d\r\n\r\n%b" % parts)
        self.server_state.total_requests += 1
        if self._idle_check is None:
            self._close_if_idle()

    def _close_if_idle(self) -> None:
        """One timer for the connection, where uvicorn sets and cancels one for each request."""
        if self._was_used or not (self.cycle is None or self.cycle.response_complete):
            self._was_used = False
            self._idle_check = self.loop.call_later(self.timeout_keep_alive, self._close_if_idle)
        else:
            self.transport.close()


@lru_cache(maxsize=256)
def _lines(headers: tuple[Header, ...]) -> bytes:
    return b"".join(b"%b: %b\r\n" % header for header in headers)
