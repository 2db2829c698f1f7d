"""Serves the application over HTTP."""

import socket
from collections.abc import Callable
from functools import partial
from types import FrameType

import uvicorn
from fastapi import FastAPI

from graphmill.api.fastpath import FastPath
from graphmill.api.protocol import DirectProtocol
from graphmill.errors import Conflict
from graphmill.settings import Settings


class _Server(uvicorn.Server):  # type: ignore[misc]
    def __init__(self, app: FastAPI, on_ready: Callable[[], None]) -> None:
        fast_path = FastPath(app, app.state.store, app.state.keys)
        config = uvicorn.Config(
            fast_path,
            http=partial(DirectProtocol, fast_path),
            ws="none",
            lifespan="off",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,
            access_log=False,
            log_config=None,
            # With no level, uvicorn 0.18 traces every message of every request.
            log_level="warning",
        )
        super().__init__(config)
        self._app, self._on_ready = app, on_ready
        app.state.request_count = lambda: self.server_state.total_requests

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # uvicorn waits for every request to finish, so those that wait for a run must be told.
        self._app.state.stopping = True
        super().handle_exit(sig, frame)


def listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise Conflict(
            f"Cannot listen on {settings.host} port {settings.port}: {error.strerror}. Choose "
            "another with --host or --port."
        ) from None


def url_of(listener: socket.socket) -> str:
    """Where a client on this machine finds the server."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve_http(app: FastAPI, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Returns after SIGINT or SIGTERM, once the requests in hand are answered."""
    _Server(app, on_ready).run([listener])
