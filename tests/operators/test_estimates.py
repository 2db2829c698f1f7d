"""A transform's estimate of memory is close to the peak that its run is then measured at."""

import pytest

from tests.driving import Graph, answer
from tests.worker.peaks import FACTOR, estimate_over_peak, measuring_server
from tests.worker.ranking import random_edges

JOBS = {
    "filtered": [{"op": "filter_edges", "filter": "w > 2"}],
    "four_maps": [{"op": "map_edges", "columns": ["w * 2 AS x", "w / 2 AS y"]}] * 4,
    "neighbors": [{"op": "collect_neighbors", "direction": "both"}],
    "ranks": [{"op": "algorithm", "algorithm": "pagerank", "parameters": {"maxIteration": 3}}],
    "totals": [
        {
            "op": "pregel",
            "initial": "1",
            "send_to_destination": "a.state + w",
            "aggregate": "sum(msg)",
            "update": "state + coalesce(aggregated_message, 0)",
            "max_iterations": 2,
        }
    ],
}


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    with measuring_server(tmp_path_factory.mktemp("measured")) as server:
        graph = Graph(server.api, "g")
        graph.load("knows", random_edges(2_000_000, 1_000_000), filename="knows.parquet")
        yield server, graph


@pytest.mark.parametrize("name", JOBS)
def test_an_estimate_is_within_a_factor_of_one_and_a_half(measured, name):
    server, graph = measured
    steps = [s | {"edges": "knows", "result": f"{name}_{n}"} for n, s in enumerate(JOBS[name])]
    answer(graph.post("/jobs", {"name": name, "kind": "transform", "steps": steps}))
    assert 1 / FACTOR <= estimate_over_peak(server, graph, name) <= FACTOR
