"""However far a connection to PostgreSQL has got, losing it is an outage and not a fault."""

import itertools
import select
import socket
import socketserver
import struct
import threading
from contextlib import closing, contextmanager

import pytest
from sqlalchemy.engine import make_url

from graphmill.catalog.database import Catalog
from graphmill.errors import Unavailable


@contextmanager
def cutting(url, requests, reset):
    """A URL for the same database, whose connections are lost after so many requests."""
    address = make_url(url)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            client, left = self.request, requests
            with closing(client), socket.create_connection((address.host, address.port)) as server:
                while data := (end := select.select([client, server], [], [])[0][0]).recv(1 << 16):
                    if end is client and (left := left - 1) < 0:
                        client.setsockopt(
                            socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0)
                        )
                        return
                    (server if end is client else client).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield address.set(port=relay.server_address[1]).render_as_string(hide_password=False)
        finally:
            relay.shutdown()


@pytest.mark.parametrize("reset", [False, True], ids=["closed", "reset"])
def test_a_connection_that_is_lost_at_any_step_is_an_outage(postgresql, reset, caplog):
    database = postgresql.new_database()
    for requests in itertools.count():
        with cutting(database, requests, reset) as url, closing(Catalog(url)) as catalog:
            try:
                for begin in (catalog.read, catalog.write):
                    with begin() as session:
                        session.connection().exec_driver_sql("SELECT 1")
                break
            except Unavailable as error:
                assert "PostgreSQL cannot be used: it cannot be reached" in str(error)
    # Signing in takes three requests, and SQLAlchemy's own questions follow.
    assert requests > 5
    assert caplog.text == ""
