import pytest

from graphmill.catalog.database import Catalog
from graphmill.catalog.migrate import migrate


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path / 'a 100% odd?name.db'}"


@pytest.fixture
def catalog(url):
    catalog = Catalog(url)
    migrate(catalog)
    return catalog
