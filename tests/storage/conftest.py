import numpy as np
import pytest


@pytest.fixture(params=[1, 2, 5], ids=lambda count: f"{count}threads")
def threads(request, monkeypatch):
    monkeypatch.setenv("GRAPHMILL_THREADS", str(request.param))


@pytest.fixture
def random():
    return np.random.default_rng(7)
