"""Real servers, and a driver that keeps tests of them short."""

import itertools

import pytest

from tests.driving import Graph, Server

_graph_numbers = itertools.count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for all tests that can keep to a graph of their own."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def own_server(tmp_path):
    """A server that is not started yet, for tests that set it up, stop it or harm it."""
    server = Server(tmp_path / "own-server")
    yield server
    server.stop()


@pytest.fixture
def api(server):
    return server.api


@pytest.fixture
def graph(api):
    """A new graph with no tables; `configure` or an import declares them."""
    return Graph(api, f"graph_{next(_graph_numbers)}")
