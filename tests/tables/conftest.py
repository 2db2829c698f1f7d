import pytest

from graphmill.catalog.migrate import migrate
from graphmill.catalog.models import GraphRecord
from graphmill.settings import Settings
from graphmill.tables.store import Store


@pytest.fixture
def store(tmp_path):
    """A store that keeps three versions, with one empty graph named g."""
    store = Store(Settings(data_dir=tmp_path, keep_versions=3))
    migrate(store.catalog)
    with store.catalog.write() as transaction:
        transaction.add(GraphRecord(name="g"))
    return store


@pytest.fixture
def other_store(store):
    """Another process's way into the same instance, with caches of its own."""
    return Store(store.settings)
