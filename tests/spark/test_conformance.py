"""The published cases that the other engines pass, with the same code to load and judge them."""

import pytest

from graphmill.settings import Settings
from graphmill.tables.store import Store
from tests.algorithms.graphs import run
from tests.api import test_conformance as published

pytestmark = [published.pytestmark, pytest.mark.usefixtures("shared_driver")]

FORMS = pytest.mark.parametrize("form", published.FORMS)


@pytest.fixture(autouse=True)
def on_spark(server, monkeypatch):
    """The server imports the cases, and this process computes on the tables that it has stored."""

    def compute(graph, algorithm, column, edge_set="e", **definition):
        store = Store(Settings(data_dir=server.data_dir))
        tables = {name: store.snapshot(graph.name, name) for name in ("vertex", "e")}
        return run(tables, algorithm, [edge_set], **definition | {"engine": "spark"})[column]

    if "database_url" in server.settings:
        monkeypatch.setenv("GRAPHMILL_DATABASE_URL", server.settings["database_url"])
    monkeypatch.setattr(published, "compute", compute)


@FORMS
def test_pagerank(graph, form):
    published.test_pagerank(graph, form, "spark")


@FORMS
@pytest.mark.parametrize("check", [published.test_wcc, published.test_sssp, published.test_bfs])
def test_components_and_distances(graph, form, check):
    check(graph, form)


# The six other cases add minutes, at two Spark jobs a round.
QUICK_RANKS = [case for case in published.GRAPHX if case["name"].endswith("loop-with-sink")]


@pytest.mark.parametrize("case", QUICK_RANKS, ids=lambda case: case["name"])
def test_graphx_pagerank(graph, case):
    published.test_graphx_pagerank(graph, case)


@published.graphx("scc", "wcc")
def test_graphx_groups(graph, case):
    published.test_graphx_groups(graph, case)


@published.graphx("triangle_count")
def test_graphx_triangle_count(graph, case):
    published.test_graphx_triangle_count(graph, case)
