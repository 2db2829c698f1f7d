import pytest

from graphmill.catalog.database import Catalog
from graphmill.catalog.migrate import migrate


@pytest.fixture
def url(database_url, tmp_path):
    return database_url or f"sqlite:///{tmp_path / 'a 100% odd?name.db'}"


@pytest.fixture
def catalog(url):
    catalog = Catalog(url)
    migrate(catalog)
    yield catalog
    catalog.close()
