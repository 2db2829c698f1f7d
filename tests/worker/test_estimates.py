"""A job's estimate of memory is close to the peak that its run is then measured at."""

import os
import signal
from contextlib import suppress

import pytest

from tests.driving import START_SECONDS, Graph, Server, answer, eventually
from tests.processes import run_processes
from tests.worker.ranking import random_edges

# The target of the first edge.
SOURCE = {"sourceIdLabel": "vertex", "sourceIdValue": "140919"}
JOBS = [
    ("sssp", "networkit", None, SOURCE),
    ("sssp", "networkit", "w", SOURCE),
    ("wcc", "networkit", None, {}),
    *(
        ("pagerank", engine, weight, {"maxIteration": 3})
        for engine in ("networkit", "native")
        for weight in (None, "w")
    ),
    ("scc", "networkit", None, {}),
    ("k_core", "networkit", None, {}),
    ("triangle_count", "native", None, {}),
    ("katz", "native", None, {"alpha": 0.01}),
    ("betweenness", "native", None, {"sample": 4}),
]


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("measured"), run_slots=1) as server:
        graph = Graph(server.api, "g")
        graph.load("knows", random_edges(2_000_000, 1_000_000), filename="knows.parquet")
        yield server, graph


@pytest.mark.parametrize("algorithm, engine, weight, parameters", JOBS)
def test_an_estimate_is_within_a_factor_of_one_and_a_half(
    measured, algorithm, engine, weight, parameters
):
    server, graph = measured
    name, edges = f"{algorithm}_{engine}_{weight}", [{"label": "knows", "weight": weight}]
    graph.define(name, algorithm, edges, engine=engine, parameters=parameters)
    estimate = answer(graph.get(f"/jobs/{name}/estimate"))["memory_bytes"]
    # A process that has worked before holds free memory, which would hide part of the peak.
    (used,) = eventually(lambda: run_processes(server), START_SECONDS)
    with suppress(ProcessLookupError):
        os.kill(used, signal.SIGKILL)
    eventually(lambda: set(run_processes(server)) - {used})
    assert 1 / 1.5 <= estimate / graph.run(name)["usage"]["peak_memory_bytes"] <= 1.5
