"""Spark jobs through a real server, where each run starts a driver of its own."""

import os
import signal
import socket
import sys

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from graphmill.engines.spark.failures import SparkFailed
from tests.algorithms.graphs import links, run
from tests.algorithms.test_against_networkx import by_formula
from tests.driving import START_SECONDS, Graph, Server, answer, eventually, refusal
from tests.processes import is_gone
from tests.spark.clusters import HOST, Standalone, java_processes

ENDLESS = {"maxIteration": 10**6, "tolerance": 0}


def csv(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


def start(graph, job):
    """A function that gives the run as it is by then."""
    id = answer(graph.post(f"/jobs/{job}/runs"))["id"]
    return lambda part="", **params: answer(graph.api.get(f"/runs/{id}{part}", params=params))


def test_a_job_that_is_refused_for_memory_completes_on_spark(tmp_path):
    src, dst, weight = np.random.default_rng(1).integers(1, 2000, (3, 1_400_000))
    # Spark reads a path as a pattern, and as a URI.
    with Server(tmp_path / "dätä [1], 100%", run_memory_limit_mb=120) as server:
        graph = Graph(server.api, "g")
        for rows in np.array_split(np.column_stack([src, dst, weight]), 4):
            graph.load("e", csv("src,dst,w", rows.tolist()), mode="append")
        edges = [{"label": "e", "weight": "w", "direction": "undirected"}]
        job = graph.define("job", "pagerank", edges, parameters={"maxIteration": 1})
        assert 'set the job\'s engine to "spark"' in graph.attempt("job")["error"]

        answer(graph.put("/jobs/job", job | {"engine": "spark"}))
        done = graph.run("job")
        scores = graph.column("job_result", "score")
        ends = {"source": "vertex#1", "target": "vertex#2"}
        explained = graph.get("/tables/job_result/explanation", **ends)
        assert "computed on Spark" in refusal(explained, 413)
        assert not java_processes(server.process.pid, "SparkSubmit")

    arcs = sparse.coo_matrix((weight, (src - 1, dst - 1))).toarray()
    arcs = arcs + arcs.T - np.diag(arcs.diagonal())
    expected = (0.15 + 0.85 * (arcs / arcs.sum(axis=1, keepdims=True)).sum(axis=0)) / len(arcs)
    assert list(scores.values()) == pytest.approx(expected, rel=1e-9)
    assert (done["engine"], done["summary"]["edges"]) == ("spark", len(src))
    assert {"connect", "load", "compute"} <= done["timings"].keys()
    assert not any((server.data_dir / "scratch").iterdir())


def test_a_file_larger_than_the_memory_limit_is_imported(own_server, monkeypatch):
    monkeypatch.setenv("GRAPHMILL_THREADS", "2")
    graph = Graph(own_server.start(run_memory_limit_mb=256).api, "g")
    rows = np.random.default_rng(1).integers(10**17, 10**18, (100_000, 3))
    part = csv("", rows.tolist()).encode()
    done = graph.load("e", iter([b"src,dst,w", *[part] * 50]))
    assert done["summary"]["rows_loaded"] == 5_000_000
    assert done["usage"]["peak_memory_bytes"] < 256 * 2**20 < 50 * len(part)


def test_a_cluster_survives_the_loss_of_an_executor(tmp_path, own_server):
    model = nx.gnm_random_graph(300, 1500, seed=1, directed=True)
    nx.set_edge_attributes(model, 1, "weight")
    with Standalone(tmp_path) as cluster:
        graph = Graph(own_server.start(spark_master=cluster.url).api, "g")
        graph.load("e", csv("src,dst", model.edges))
        parameters = {"maxIteration": 4, "tolerance": 0}
        graph.define("job", "pagerank", ["e"], engine="spark", parameters=parameters)
        look = start(graph, "job")
        eventually(lambda: look()["progress"] > 0.3 or look()["error"], START_SECONDS)
        first, _ = cluster.executors()
        os.kill(first, signal.SIGKILL)
        done = eventually(lambda: (now := look())["finished_at"] and now, START_SECONDS)
        assert (done["status"], done["attempt"]) == ("succeeded", 1), done["error"]
        eventually(lambda: not cluster.executors())

    expected = by_formula(model, 4, 0.85, False, model)
    assert list(graph.column("job_result", "score").values()) == pytest.approx(
        [expected[key] for key in range(300)], rel=1e-9
    )
    reports = [line["message"] for line in look("/log")["data"] if "s of CPU" in line["message"]]
    assert "of which 1 lost" in reports[0]
    assert done["usage"]["cpu_seconds"] > sum(float(line.split()[-4]) for line in reports) - 0.1


@pytest.mark.parametrize("end", ["cancel", "driver killed", "server killed"])
def test_no_driver_outlives_its_run(own_server, end):
    graph = Graph(own_server.start(spark_master="local[1]").api, "g")
    graph.load("e", "src,dst\n1,2")
    graph.define("job", "pagerank", ["e"], engine="spark", parameters=ENDLESS)
    look = start(graph, "job")
    eventually(lambda: look()["stage"] == "load", START_SECONDS)
    (driver,) = java_processes(own_server.process.pid, "SparkSubmit")
    if end == "cancel":
        answer(graph.api.post(f"/runs/{look()['id']}/cancel"))
    elif end == "driver killed":
        os.kill(driver, signal.SIGKILL)
        assert "its driver ended" in eventually(lambda: look()["error"])
    else:
        own_server.stop(signal.SIGKILL)
    eventually(lambda: is_gone(driver))


def test_a_master_that_does_not_answer_is_named(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind((HOST, 0))
        master = f"spark://{HOST}:{deaf.getsockname()[1]}"
        monkeypatch.setenv("GRAPHMILL_SPARK_MASTER", master)
        with pytest.raises(SparkFailed, match=f"No Spark master answers at {master}"):
            run(links(["ab"]), "wcc", engine="spark")


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(SparkFailed, match=r"pip install 'graphmill\[spark\]'"):
        run(links(["ab"]), "wcc", engine="spark")


def test_without_java_the_error_says_so(monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(SparkFailed, match="Spark needs Java"):
        run(links(["ab"]), "wcc", engine="spark")


def test_an_algorithm_that_spark_lacks_is_refused_when_the_job_is_saved(graph):
    graph.load("e", "src,dst\n1,2")
    job = {"name": "job", "algorithm": "louvain", "edge_sets": ["e"], "engine": "spark"}
    assert "does not run on the engine 'spark'" in refusal(graph.post("/jobs", job), 422)
