"""Real servers, and a driver that keeps tests of them short."""

import itertools

import pytest

from tests.databases import Postgresql, postgresql_programs
from tests.driving import Graph, Server

_graph_numbers = itertools.count()


def pytest_addoption(parser):
    parser.addoption(
        "--postgresql", action="store_true", help="Give the shared server a PostgreSQL catalog."
    )
    parser.addoption("--kills", type=int, default=10, help="How many the chaos test deals.")
    parser.addoption("--seed", type=int, default=1, help="For the chaos test.")
    parser.addoption("--examples", type=int, default=15, help="For each fuzzed route or parser.")


@pytest.fixture(scope="session")
def postgresql():
    if postgresql_programs() is None:
        pytest.skip("PostgreSQL is not installed.")
    with Postgresql() as running:
        yield running


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """The setting for an empty catalog, of each kind in turn."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgresql").new_database()


@pytest.fixture(scope="session")
def server(request, tmp_path_factory):
    """One server for all tests that can keep to a graph of their own."""
    settings = {}
    if request.config.getoption("postgresql"):
        settings["database_url"] = request.getfixturevalue("postgresql").new_database()
    with Server(tmp_path_factory.mktemp("server"), **settings) as running:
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
