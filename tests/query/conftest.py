import pytest

from graphmill.catalog.migrate import migrate
from graphmill.settings import Settings
from graphmill.tables.store import Store
from tests.query.graphs import StoredGraph


@pytest.fixture(scope="module")
def own_store(tmp_path_factory):
    store = Store(Settings(data_dir=tmp_path_factory.mktemp("store")))
    migrate(store.catalog)
    return store


@pytest.fixture
def stored(own_store):
    return StoredGraph(own_store)
