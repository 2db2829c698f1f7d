import pytest


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setenv("GRAPHMILL_THREADS", "2")
