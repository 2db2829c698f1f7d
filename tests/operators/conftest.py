import pytest

from tests.operators.worlds import World


@pytest.fixture(params=range(4))
def world(request, monkeypatch):
    """Odd seeds have appended and deleted rows, and are cut into parts as large tables are."""
    if request.param % 2:
        monkeypatch.setenv("GRAPHMILL_THREADS", "2")
        monkeypatch.setattr("graphmill.parallel._GRAIN", 2)
        monkeypatch.setattr("graphmill.operators.fields._BATCH_ROWS", 17)
    return World(request.param)
