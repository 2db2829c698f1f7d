import pytest

from graphmill.catalog.models import GraphRecord
from graphmill.settings import Settings
from graphmill.tables.opening import open_store


@pytest.fixture
def store(tmp_path, database_url):
    """An instance with two empty graphs and no worker."""
    store = open_store(Settings(data_dir=tmp_path, database_url=database_url, memory_gb=1))
    with store.catalog.write() as transaction:
        transaction.add_all([GraphRecord(name="one"), GraphRecord(name="two")])
    yield store
    store.catalog.close()
