"""Lookups in a WCC result: their rate beside FastAPI over SQLite, and their delay during a run."""

import statistics
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks import answers, load
from benchmarks.best_script import BestScript
from benchmarks.load import Request, Target
from benchmarks.plan import Plan
from benchmarks.results import Row
from benchmarks.servers import serve
from benchmarks.service import PAGERANK, SSSP, WCC, Graph, graphmill
from benchmarks.workloads import Workload

_BATCH = 1_000
_SAMPLE = 50 * _BATCH
# Rates come from a saturated server. Delays come from a few callers, or they would be queueing.
_RATE_CONNECTIONS = 16
_DELAY_CONNECTIONS = 2


def sample(result: pa.Table, seed: int) -> pa.Table:
    return result.take(np.random.default_rng(seed).integers(0, len(result), _SAMPLE))


def measure(workload: Workload, plan: Plan) -> Iterator[Row]:
    script = BestScript(workload, plan)
    with graphmill(workload, verbose=not plan.baselines) as graph:
        graph.replace()
        graph.run(WCC)
        result = graph.export(WCC)
        verdict = script.check(result, WCC.algorithm)
        rows = sample(result, workload.seed)
        ids = rows["id"].to_pylist()
        components = [_key(component) for component in rows["component_id"].to_pylist()]

        rival = partial(_time_rival, script, ids, components, plan.repeats)
        name = f"{workload.name}: lookup server"
        rivals = plan.results.baseline(name, rival if plan.baselines else None) or {}

        points = [graph.point(WCC, vertex) for vertex in ids]
        queries = [graph.dialect(WCC, vertex) for vertex in ids]
        batches = [graph.batch(WCC, batch) for batch in _batches(ids)]
        for title, unit, requests, kind, target in (
            ("Point lookups, REST", "req/s", points, "point", 2),
            ("Point lookups, dialect", "req/s", queries, "point", 1),
            ("Lookups of 1,000", "ids/s", batches, "batch", 3),
        ):
            rates, answer = _rates(graph.target, requests, components, plan.repeats)
            baseline, rival_answer = rivals.get(kind, (None, answers.UNCHECKED))
            answer = answers.worst(answer, rival_answer, verdict)
            against = "FastAPI + SQLite"
            yield Row(title, workload.name, unit, rates, against, baseline, target, answer=answer)
        yield _delay_row(graph, points, workload.name, plan.repeats, verdict)


def _time_rival(
    script: BestScript, ids: list[str], components: list[str], repeats: int
) -> dict[str, tuple[float, str]]:
    keys = [int(_key(vertex)) for vertex in ids]
    kinds = {
        "point": [Request(f"/rows/{key}") for key in keys],
        "batch": [Request("/lookup", {"ids": batch}) for batch in _batches(keys)],
    }
    figures = {}
    with serve("benchmarks.baselines.lookup_server", [str(script.database())], {}) as server:
        for kind, requests in kinds.items():
            rates, answer = _rates(Target(server.url), requests, components, repeats)
            figures[kind] = statistics.median(rates), answer
    return figures


def _rates(
    target: Target, requests: list[Request], components: list[str], repeats: int
) -> tuple[list[float], str]:
    """Ids per second in each repeat, and whether the first request gives the right components."""
    per_request = len(components) // len(requests)
    body = target.ask(requests[0])
    found = [row and _key(row["component_id"]) for row in body.get("data", [body])]
    right = found == components[:per_request]
    answer = answers.SAME if right else f"{requests[0].path} disagrees with the export"
    loads = [target.load(requests, _RATE_CONNECTIONS) for _ in range(repeats)]
    rates = [each.per_second * per_request for each in loads]
    return rates, answers.worst(answer, *load.faults(loads))


def _delay_row(
    graph: Graph, points: list[Request], workload: str, repeats: int, verdict: str
) -> Row:
    def republish() -> None:
        deadline = time.monotonic() + load.SECONDS
        while time.monotonic() < deadline:
            for job in (SSSP, PAGERANK, WCC):
                graph.compute(job)

    idle = [graph.target.load(points, _DELAY_CONNECTIONS) for _ in range(repeats)]
    busy = [graph.target.load(points, _DELAY_CONNECTIONS, republish) for _ in range(repeats)]
    delays, baseline = [each.p99_ms for each in busy], statistics.median(e.p99_ms for e in idle)
    answer = answers.worst(verdict, *load.faults(idle + busy))
    title = "Lookup p99 while a job runs and publishes"
    return Row(title, workload, "ms", delays, "idle", baseline, 5, at_most=True, answer=answer)


def _key(vertex: str | int) -> str:
    return str(vertex).rpartition("#")[2]


def _batches(ids: list[Any]) -> list[list[Any]]:
    return [ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH)]
