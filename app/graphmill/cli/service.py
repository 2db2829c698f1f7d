"""Starts the whole service in this process: the API, the scheduler and a worker."""

import gc
import logging
from collections.abc import Callable

from graphmill.api.app import create_app
from graphmill.api.server import listen, serve_http, url_of
from graphmill.catalog.migrate import migrate
from graphmill.settings import URL_FILE, Settings
from graphmill.tables.store import Store
from graphmill.worker.worker import working


def run_service(settings: Settings, on_ready: Callable[[str], None]) -> None:
    """Serves until SIGINT or SIGTERM. `on_ready` is given the URL, on the event loop's thread."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("graphmill").setLevel(logging.INFO)
    with listen(settings) as listener:
        store, url = Store(settings), url_of(listener)
        migrate(store.catalog)
        app = create_app(store)
        # What has been loaded so far lives for ever, and need not lengthen every collection.
        gc.freeze()
        address = store.folders.root / URL_FILE
        address.write_text(url + "\n")
        try:
            with working(store):
                serve_http(app, listener, lambda: on_ready(url))
        finally:
            address.unlink(missing_ok=True)
