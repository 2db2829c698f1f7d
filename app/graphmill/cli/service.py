"""Starts the whole service in this process: the API, the console, the scheduler and a worker."""

import gc
import logging
import sys
from collections.abc import Callable

from fastapi import FastAPI

from graphmill.access.sessions import LIFETIMES
from graphmill.api.app import create_app
from graphmill.api.server import listen, serve_http, url_of
from graphmill.catalog.paging import Paging
from graphmill.console.app import mount_console, sign_in_link
from graphmill.graphs.graphs import list_graphs
from graphmill.locations import URL_FILE
from graphmill.logs import start_logging
from graphmill.settings import Settings
from graphmill.tables.opening import open_store
from graphmill.worker.worker import working

_log = logging.getLogger(__name__)


def run_service(settings: Settings, on_ready: Callable[[str], None]) -> None:
    """Serves until SIGINT or SIGTERM. `on_ready` is given the URL, on the event loop's thread."""
    start_logging(settings)
    with listen(settings) as listener:
        store, url = open_store(settings), url_of(listener)
        app = create_app(store)
        mount_console(app)
        is_new = not list_graphs(store, Paging(limit=1)).data

        def ready() -> None:
            on_ready(url)
            # Others may read a log, so it gets a link only while there is no data to reach.
            if sys.stderr.isatty():
                print(_invitation(app, url), file=sys.stderr)
            elif is_new:
                _log.info(_invitation(app, url))

        # What has been loaded so far lives for ever, and need not lengthen every collection.
        gc.freeze()
        address = store.folders.root / URL_FILE
        address.write_text(url + "\n")
        try:
            with working(store):
                serve_http(app, listener, ready)
        finally:
            address.unlink(missing_ok=True)


def _invitation(app: FastAPI, url: str) -> str:
    minutes = LIFETIMES["link"].seconds // 60
    return (
        f"Open the console (this link works once, for {minutes} minutes): {sign_in_link(app, url)}"
    )
