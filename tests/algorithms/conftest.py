import pytest


@pytest.fixture(params=[1, 2], ids=["1-thread", "2-threads"])
def threads(request, monkeypatch):
    """With two threads, even tiny graphs are cut into parts as large ones are."""
    monkeypatch.setenv("GRAPHMILL_THREADS", str(request.param))
    if request.param > 1:
        for name, value in {
            "parallel._GRAIN": 2,
            "projection.filters._BATCH_ROWS": 7,
            "olap.graph._CHUNK_STEPS": 1,
            "olap.graph._MAX_CHUNKS": 4,
            "engines.networkit._GRAIN": 1,
            "engines.networkit_format._BLOCK_ITEMS": 5,
            "engines.pulling._BLOCK_EDGES": 5,
            "engines.numbering._CACHED_VERTICES": 0,
            "engines.numbering._BUSY_DEGREE": 2,
        }.items():
            monkeypatch.setattr(f"graphmill.{name}", value)
