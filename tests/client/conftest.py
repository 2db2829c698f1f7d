import pytest

from graphmill.client import Client
from tests.driving import ADMIN_KEY


@pytest.fixture
def client(server):
    with Client(server.url, ADMIN_KEY) as connected:
        yield connected


@pytest.fixture
def handle(client, graph):
    """The client's handle on the test's own graph."""
    return client.graph(graph.name)
