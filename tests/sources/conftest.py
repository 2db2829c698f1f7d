"""A server with an allowed folder and a file of connections, both of which tests fill."""

import pytest

from tests.buckets import NO_METADATA, ObjectStore, swift_is_installed
from tests.driving import Server
from tests.sources.feeding import Database, Feed, Folder, Prefix, section


@pytest.fixture(scope="package")
def server(request, tmp_path_factory):
    """Its own files lie inside the allowed folder, which is the hardest case for its guards."""
    allowed = tmp_path_factory.mktemp("allowed")
    settings = {"source_dir": allowed, "connections_file": allowed / "connections.ini"}
    settings["max_upload_gb"] = 0.01
    settings["connections_file"].touch()
    if request.config.getoption("postgresql"):
        settings["database_url"] = request.getfixturevalue("postgresql").new_database()
    with pytest.MonkeyPatch.context() as patch:
        for name, value in NO_METADATA.items():
            patch.setenv(name, value)
        with Server(allowed / "server", **settings) as running:
            yield running


@pytest.fixture(scope="package")
def object_store(tmp_path_factory):
    if not swift_is_installed():
        pytest.skip("OpenStack Swift is not installed.")
    with ObjectStore(tmp_path_factory.mktemp("swift")) as running:
        yield running


@pytest.fixture
def allow(server):
    """Adds a connection for the length of a test."""
    file = server.settings["connections_file"]
    yield lambda name, **options: file.write_text(file.read_text() + section(name, **options))
    file.write_text("")


@pytest.fixture
def feed(graph):
    return Feed(graph, "knows")


@pytest.fixture
def folder(server, graph):
    return Folder(server.settings["source_dir"], graph.name)


@pytest.fixture
def prefix(object_store, allow, graph):
    made = Prefix(object_store, graph.name)
    allow("lake", **made.connection)
    return made


@pytest.fixture(params=["folder", "prefix"])
def place(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="package")
def warehouse(postgresql):
    with Database(postgresql.new_database()) as database:
        yield database


@pytest.fixture
def database(warehouse, allow):
    warehouse.clear()
    allow("warehouse", url=warehouse.reader_url)
    return warehouse
