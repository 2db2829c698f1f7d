"""A job's estimate of memory is close to the peak that its run is then measured at."""

import pytest

from tests.driving import Graph
from tests.worker.peaks import FACTOR, estimate_over_peak, measuring_server
from tests.worker.ranking import random_edges

# The target of the first edge.
SOURCE = {"sourceIdLabel": "vertex", "sourceIdValue": "140919"}
FEW_ROUNDS = {"maxIteration": 3}
UNDIRECTED = {"direction": "undirected"}
JOBS = [
    ("sparse", "sssp", "networkit", {}, SOURCE),
    ("sparse", "sssp", "networkit", {"weight": "w"}, SOURCE),
    ("sparse", "wcc", "networkit", {}, {}),
    *(
        ("sparse", "pagerank", engine, {"weight": weight}, FEW_ROUNDS)
        for engine in ("networkit", "native")
        for weight in (None, "w")
    ),
    ("sparse", "scc", "networkit", {}, {}),
    ("sparse", "k_core", "networkit", {}, {}),
    ("sparse", "triangle_count", "native", {}, {}),
    ("sparse", "katz", "native", {}, {"alpha": 0.01}),
    ("sparse", "betweenness", "native", {}, {"sample": 4}),
    ("sparse", "landmark_distances", "native", {}, {"landmarks": ["vertex#140919"]}),
    ("dense", "label_propagation", "native", {}, FEW_ROUNDS),
    ("dense", "label_propagation", "native", UNDIRECTED, FEW_ROUNDS),
    ("dense", "pagerank", "native", UNDIRECTED, FEW_ROUNDS),
    ("dense", "k_core", "networkit", UNDIRECTED, {}),
]


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    with measuring_server(tmp_path_factory.mktemp("measured")) as server:
        graph = Graph(server.api, "g")
        graph.load("sparse", random_edges(2_000_000, 1_000_000), filename="edges.parquet")
        graph.load("dense", random_edges(4_000_000, 400_000), filename="edges.parquet")
        yield server, graph


@pytest.mark.parametrize(
    "job", JOBS, ids=lambda job: "-".join([*job[:3], *map(str, job[3].values())])
)
def test_an_estimate_is_within_a_factor_of_one_and_a_half(measured, job):
    (server, graph), (table, algorithm, engine, edge_set, parameters) = measured, job
    name, edges = f"job_{JOBS.index(job)}", [{"label": table, **edge_set}]
    graph.define(name, algorithm, edges, engine=engine, parameters=parameters)
    assert 1 / FACTOR <= estimate_over_peak(server, graph, name) <= FACTOR
