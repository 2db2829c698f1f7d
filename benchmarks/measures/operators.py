"""Each operator on 10M edges, from request to queryable, beside pandas.

Both sides start from stored tables and end with a stored one: pandas reads and writes uncompressed
Feather files, its quickest format. The time of its bare call, in memory, is printed too.
"""

import math
import statistics
import time
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.answers import SAME, UNCHECKED
from benchmarks.baselines.operators import PREPARATION, TRIALS, Trial, derived
from benchmarks.plan import Plan
from benchmarks.results import Row, progress
from benchmarks.service import Graph, Job, graphmill
from benchmarks.workloads import Workload

_SHARE = 10_000_000 / 2**24
_TWO_RESULTS = ("subgraph", "filter_vertices", "mask")


def measure(workload: Workload, plan: Plan) -> Iterator[Row]:
    part = workload.resized(_SHARE)
    with graphmill(part, verbose=False) as graph:
        prepare(graph, part)
        yield from compare(graph, part, plan, TRIALS)


def prepare(graph: Graph, workload: Workload) -> None:
    graph.replace()
    _define(graph, "preparation", PREPARATION)
    graph.time_job("preparation")
    edges = pyarrow.csv.read_csv(workload.file(workload.tables[0])).to_pandas()
    for name, frame in derived(edges).items():
        _write(frame, workload.folder / f"{name}.feather")
    for op, trial in TRIALS.items():
        results = {"result": f"{op}_result"}
        if op in _TWO_RESULTS:
            results = {"result_vertices": f"{op}_vertices", "result_edges": f"{op}_result"}
        _define(graph, op, [trial.step | results])


def compare(graph: Graph, workload: Workload, plan: Plan, ops: Iterable[str]) -> Iterator[Row]:
    for op in ops:
        samples = [graph.time_job(op) for _ in range(plan.repeats)]
        timing = partial(_time_pandas, TRIALS[op], workload.folder, plan.repeats)
        rival = plan.results.baseline(f"pandas {op}", timing if plan.baselines else None)
        seconds, answer = None, UNCHECKED
        if rival:
            seconds, found = rival["seconds"], graph.export(Job(op, op, op))
            answer = _verdict(found, TRIALS[op].checked, rival["rows"], rival["total"])
            progress(f"  pandas {op}, in memory alone: {rival['call']:.3f} s")
        title = f"Request to queryable: {op}, {workload.edges:,} edges"
        yield Row(title, workload.name, "s", samples, "pandas", seconds, 1, answer=answer)


def _define(graph: Graph, name: str, steps: list) -> None:
    graph.define({"name": name, "kind": "transform", "steps": steps})


def _time_pandas(trial: Trial, folder: Path, repeats: int) -> dict[str, float]:
    wholes, calls = [], []
    for _ in range(repeats):
        started = time.perf_counter()
        tables = [pd.read_feather(folder / f"{name}.feather") for name in trial.reads]
        loaded = time.perf_counter()
        result = trial.compute(*tables)
        calls.append(time.perf_counter() - loaded)
        _write(result, folder / "result.feather")
        wholes.append(time.perf_counter() - started)
    values = result[trial.checked]
    total = values.dropna().map(len).sum() if values.dtype == object else values.sum()
    seconds = {"seconds": statistics.median(wholes), "call": statistics.median(calls)}
    return seconds | {"rows": len(result), "total": float(total)}


def _write(frame: pd.DataFrame, path: Path) -> None:
    frame.index = pd.RangeIndex(len(frame))
    frame.to_feather(path, compression="uncompressed")


def _verdict(found: pa.Table, column: str, rows: int, total: float) -> str:
    values = found[column]
    ours = pc.sum(pc.list_value_length(values) if pa.types.is_nested(values.type) else values)
    if len(found) != rows:
        return f"{len(found):,} rows, not {rows:,}"
    return SAME if math.isclose(ours.as_py(), total) else f"{column} totals {ours}, not {total}"
