"""Bytes per edge: of an import under a memory limit, and of runs in the worker and on Spark."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from benchmarks import answers
from benchmarks.baselines.edge_list import ROUNDS
from benchmarks.errors import BenchmarkError
from benchmarks.plan import Plan
from benchmarks.results import Row, progress
from benchmarks.servers import serve
from benchmarks.workloads import Workload
from graphmill.client import Client, Graph, RunFailed

_IMPORT_LIMIT_MB = 256
# Spark runs on a quarter of the workload, with a heap in which nothing has to spill.
_SPARK_SHARE, _SPARK_HEAP = 0.25, "3g"
_ALGORITHMS = ("wcc", "bfs", "sssp", "pagerank", "scc", "triangle_count")
_CACHE = re.compile(r"cache holds (\d+) MB in memory and (\d+) MB on disk")


def measure(workload: Workload, plan: Plan) -> Iterator[Row]:
    yield _limited_import(workload)
    smaller = workload.resized(_SPARK_SHARE)
    with _graph(smaller, {"SPARK_DRIVER_MEMORY": _SPARK_HEAP}) as (graph, folder):
        _load(graph, smaller)
        for algorithm in _ALGORITHMS:
            yield _on_both_engines(graph, folder, smaller, algorithm)


def _limited_import(workload: Workload) -> Row:
    limit = {"GRAPHMILL_RUN_MEMORY_LIMIT_MB": str(_IMPORT_LIMIT_MB)}
    with _graph(workload, limit) as (graph, _):
        peak = _load(graph, workload)
    size = workload.file(workload.tables[0]).stat().st_size
    title = f"Peak memory of importing {size / 2**20:,.0f} MB"
    return Row(title, workload.name, "MB", [peak / 2**20], "the limit", _IMPORT_LIMIT_MB, 1, True)


def _on_both_engines(graph: Graph, folder: Path, workload: Workload, algorithm: str) -> Row:
    """The row checks the estimate by which a Spark run is admitted. Other figures are printed."""
    job = graph.create_job(algorithm, algorithm, **_definition(workload, algorithm))
    local, expected = job.run(), job.result().to_arrow()
    job.update(engine="spark")
    estimate, disk = job.estimate()["memory_bytes"], [0]
    run = job.start()
    spark = run.wait(on_progress=lambda _: disk.append(_bytes_under(folder / "scratch")))
    cache = _CACHE.search("\n".join(line["message"] for line in run.log()))
    assert cache is not None
    sizes = {
        "default engine": local["usage"]["peak_memory_bytes"],
        "worker on Spark": spark["usage"]["peak_memory_bytes"],
        "Spark's cache": sum(map(int, cache.groups())) * 2**20,
        "Spark's disk": max(disk),
    }
    per_edge = ", ".join(f"{name} {size / workload.edges:.0f}" for name, size in sizes.items())
    seconds = " and ".join(f"{each['usage']['cpu_seconds']:.3g} s" for each in (local, spark))
    progress(f"  {algorithm}, {spark['summary']['vertices']:,} vertices: CPU {seconds}")
    progress(f"    bytes per edge: {per_edge}")
    peak = sizes["worker on Spark"]
    return Row(
        f"Worker's memory for {algorithm} on Spark",
        f"{workload.name} ×{_SPARK_SHARE}",
        "MB",
        [peak / 2**20],
        "its estimate",
        estimate / 2**20,
        target=1,
        at_most=True,
        answer=answers.compare(job.result().to_arrow(), expected),
    )


def _definition(workload: Workload, algorithm: str) -> dict[str, Any]:
    source = dict(zip(("sourceIdLabel", "sourceIdValue"), workload.source))
    rounds = {"maxIteration": ROUNDS, "tolerance": 0}
    return {
        "edge_sets": [{"label": "e", "weight": "weight" if algorithm == "sssp" else None}],
        "parameters": {"bfs": source, "sssp": source, "pagerank": rounds}.get(algorithm, {}),
    }


def _load(graph: Graph, workload: Workload) -> float:
    """The import's peak memory."""
    (table,) = workload.tables
    run = graph.table("e").load(workload.file(table), source=table.source, target=table.target)
    progress(f"  stored: {run['usage']['written_bytes'] / workload.edges:.1f} bytes per edge")
    return run["usage"]["peak_memory_bytes"]


@contextmanager
def _graph(workload: Workload, environment: dict[str, str]) -> Iterator[tuple[Graph, Path]]:
    with tempfile.TemporaryDirectory(prefix="server-", dir=workload.root) as folder:
        with serve("graphmill", ["serve", "--data-dir", folder, "--port"], environment):
            try:
                yield Client(data_dir=folder).create_graph(workload.name), Path(folder)
            except RunFailed as error:
                raise BenchmarkError(str(error)) from None


def _bytes_under(folder: Path) -> int:
    """Spark removes files while they are being counted."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total
