"""A job's estimate of memory is close to the peak that its run is then measured at."""

import os
import signal
from contextlib import suppress

import pytest

from graphmill.kernel_cache import compile_all
from tests.driving import START_SECONDS, Graph, Server, answer, eventually
from tests.processes import run_processes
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
FACTOR = 1.5


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    # A run that had to compile would count the compiler's memory as its own.
    compile_all()
    with Server(tmp_path_factory.mktemp("measured"), run_slots=1, threads=2) as server:
        graph = Graph(server.api, "g")
        graph.load("sparse", random_edges(2_000_000, 1_000_000), filename="edges.parquet")
        graph.load("dense", random_edges(4_000_000, 400_000), filename="edges.parquet")
        yield server, graph


def peak_in_a_new_process(server, graph, job):
    """A process that has worked before holds free memory, which would hide part of the peak."""
    used = set(eventually(lambda: run_processes(server), START_SECONDS))
    for pid in used:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    eventually(lambda: set(run_processes(server)) - used, START_SECONDS)
    return graph.run(job)["usage"]["peak_memory_bytes"]


@pytest.mark.parametrize(
    "job", JOBS, ids=lambda job: "-".join([*job[:3], *map(str, job[3].values())])
)
def test_an_estimate_is_within_a_factor_of_one_and_a_half(measured, job):
    (server, graph), (table, algorithm, engine, edge_set, parameters) = measured, job
    name, edges = f"job_{JOBS.index(job)}", [{"label": table, **edge_set}]
    graph.define(name, algorithm, edges, engine=engine, parameters=parameters)
    estimate = answer(graph.get(f"/jobs/{name}/estimate"))["memory_bytes"]
    # Memory is sampled, so on a busy machine a run can read low, though never high.
    peaks = []
    while len(peaks) < 5 and max(peaks, default=0) < estimate / FACTOR:
        peaks.append(peak_in_a_new_process(server, graph, name))
    assert 1 / FACTOR <= estimate / max(peaks) <= FACTOR
