"""Graphmill beside itself, on a larger graph or a larger result. Each size runs once."""

import shutil
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from benchmarks import answers, load
from benchmarks.errors import BenchmarkError
from benchmarks.measures import lookups, runs
from benchmarks.memory import Cost
from benchmarks.plan import Plan
from benchmarks.results import Row, progress
from benchmarks.service import PAGERANK, SSSP, WCC, Graph, graphmill
from benchmarks.workloads import Workload

_FACTOR = 10
_WRITES = 100
# What "unchanged" allows for noise and colder caches. A cost that grew with the table would be 10.
_UNCHANGED = 1.5


@dataclass(frozen=True)
class _Size:
    cost: Cost
    budget_bytes: int
    delays_ms: dict[str, float]


def measure(workload: Workload, plan: Plan) -> Iterator[Row]:
    larger = workload.resized(_FACTOR)
    cached = larger.folder.exists()
    try:
        before, after = _observe(workload, plan), _observe(larger, plan)
    finally:
        if not cached:  # gigabytes that nothing else reads
            shutil.rmtree(larger.folder, ignore_errors=True)

    name, against = f"{workload.name} ×{_FACTOR}", workload.name
    seconds, baseline, peak = [after.cost.seconds], before.cost.seconds, after.cost.peak_bytes
    yield Row("Import and the three runs", name, "s", seconds, against, baseline, 13, True, peak)
    for title, delay in after.delays_ms.items():
        yield Row(title, name, "ms", [delay], against, before.delays_ms[title], _UNCHANGED, True)
    what = "an import or a run"
    yield runs.memory_row(what, name, [after.cost], after.budget_bytes, answers.UNCHECKED)


def reads(workload: Workload, plan: Plan) -> Iterator[Row]:
    """At the standard scale of accounts, the two results have just over 100,000 and 10M rows."""
    (few, before), (many, after) = (_time_reads(workload.resized(by), plan) for by in (0.015, 1.5))
    name, against = f"{workload.name}, {many:,} rows", f"{few:,} rows"
    for title, delay in after.items():
        yield Row(title, name, "ms", [delay], against, before[title], _UNCHANGED, True)


def _time_reads(workload: Workload, plan: Plan) -> tuple[int, dict[str, float]]:
    with graphmill(workload, verbose=not plan.baselines) as graph:
        graph.replace()
        for job in (WCC, PAGERANK):
            graph.compute(job)
        result = graph.export(WCC)
        return len(result), _read_delays(graph, lookups.sample(result, workload.seed))


def _observe(workload: Workload, plan: Plan) -> _Size:
    progress(f"  {workload.name}, {workload.edges:,} edges")
    with graphmill(workload, verbose=not plan.baselines) as graph:
        imported = graph.replace()
        cost = sum(map(graph.run, (WCC, SSSP, PAGERANK)), imported)
        result = graph.export(WCC)
        rows = lookups.sample(result, workload.seed)
        delays = _read_delays(graph, rows)
        keys = [vertex.partition("#")[2] for vertex in rows["id"].to_pylist()]
        delays["Write of one edge"] = _write_ms(graph, keys)
    return _Size(cost, runs.budget_bytes(workload, result), delays)


def _read_delays(graph: Graph, rows: pa.Table) -> dict[str, float]:
    ids, components = (rows[name].to_pylist() for name in ("id", "component_id"))
    return {
        "Point lookup": _read_ms(graph, [graph.point(WCC, vertex) for vertex in ids]),
        "Index match": _read_ms(graph, list(map(graph.members, components))),
        "Top 10 by score": _read_ms(graph, [graph.top_ten()]),
    }


def _read_ms(graph: Graph, requests: list[load.Request]) -> float:
    outcome = graph.target.load(requests, connections=1)
    if outcome.errors:
        raise BenchmarkError(f"{outcome.errors:,} requests such as {requests[0].path} failed.")
    return outcome.median_ms


def _write_ms(graph: Graph, keys: list[str]) -> float:
    seconds = []
    for src, dst in zip(keys[:_WRITES], keys[_WRITES:]):
        start = time.perf_counter()
        graph.send(graph.small_write(src, dst))
        seconds.append(time.perf_counter() - start)
    return 1_000 * statistics.median(seconds)
