"""Runs are refused, held back or stopped by their memory and time."""

import pytest

from tests.driving import Graph, answer
from tests.worker.ranking import ENDLESS, change, log_of, random_edges, start_endless, wait_for

MB = 2**20


@pytest.fixture(scope="module")
def large(server):
    graph = Graph(server.api, "two_million_edges")
    graph.load("knows", random_edges(2_000_000, 1_000_000), filename="knows.parquet")
    return graph


def test_a_run_that_cannot_fit_is_refused_with_the_figures(large):
    large.define("tight", "pagerank", ["knows"], limits={"memory_mb": 10})
    estimate, run = answer(large.get("/jobs/tight/estimate")), large.attempt("tight")
    assert estimate["memory_bytes"] > estimate["memory_limit_bytes"] == 10 * MB
    assert (run["status"], run["usage"]) == ("failed", {})
    assert f"about {estimate['memory_bytes'] / MB:,.0f} MB" in run["error"]
    assert "limits.memory_mb allows 10 MB" in run["error"]


def test_a_run_past_its_time_limit_ends_and_the_old_result_is_served(graph):
    graph.load("knows", "src,dst\n1,2\n2,1\n2,3\n")
    graph.define("ranks", "pagerank", ["knows"])
    graph.run("ranks")
    served = graph.rows("ranks_result")
    change(graph, ENDLESS, limits={"seconds": 1})
    run = graph.attempt("ranks")
    assert "after the 1 s that the job's limits.seconds allows" in run["error"]
    assert run["usage"]["seconds"] >= 1 and graph.rows("ranks_result") == served


def test_a_run_that_outgrows_its_estimate_is_stopped_at_the_limit(own_server, tmp_path):
    (folder := tmp_path / "algorithms").mkdir()
    (folder / "greedy.py").write_text(GREEDY)
    graph = Graph(own_server.start(run_memory_limit_mb=100, algorithm_dir=folder).api, "g")
    graph.load("knows", "src,dst\n1,2\n")
    graph.define("greedy", "greedy", ["knows"])
    run = graph.attempt("greedy")
    assert "past the 100 MB that GRAPHMILL_RUN_MEMORY_LIMIT_MB allows" in run["error"]
    assert run["usage"]["peak_memory_bytes"] > 100 * MB
    assert "Taking all there is." in log_of(graph, run)
    graph.define("parts", "wcc", ["knows"])
    graph.run("parts")


GREEDY = """
import dataclasses, logging, time
from graphmill.algorithms.library import wcc

def run(*_):
    logging.warning("Taking all there is.")
    held = []
    for _ in range(100):
        held.append(b"x" * 10_000_000)
        time.sleep(0.02)

GREEDY = dataclasses.replace(wcc.ALGORITHM, name="greedy", run=run)
"""


def test_a_run_waits_for_memory_though_a_slot_is_free(own_server):
    graph = Graph(own_server.start(shutdown_seconds=0).api, "g")
    graph.load("knows", random_edges(1_000_000, 500_000), filename="knows.parquet")
    for name in ("ranks", "second"):
        graph.define(name, "pagerank", ["knows"])
    needed = answer(graph.get("/jobs/ranks/estimate"))["memory_bytes"]
    own_server.stop()
    own_server.start(memory_gb=1.9 * needed / 2**30)
    first = start_endless(graph)
    second = answer(graph.post("/jobs/second/runs", wait=1), 202)
    assert (second["status"], second["attempt"]) == ("queued", 0)
    assert answer(graph.api.get("/instance"))["reserved_memory_bytes"] == needed
    answer(graph.api.post(f"{first}/cancel"))
    run = wait_for(graph, f"/runs/{second['id']}", status="succeeded", attempt=1)
    assert "waits for about" in log_of(graph, run)
