"""Each further algorithm, from request to queryable, beside the faster of igraph and NetworKit.

The graph is `social`, cut down so that each script takes seconds: the more an algorithm's work
grows with the graph, the smaller its share.
"""

import json
import sqlite3
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.answers import SAME, UNCHECKED
from benchmarks.baselines import catalogue as script
from benchmarks.best_script import Figures
from benchmarks.errors import BenchmarkError
from benchmarks.measures.runs import time_row
from benchmarks.plan import Plan
from benchmarks.results import Row, progress
from benchmarks.service import Graph, Job, graphmill
from benchmarks.workloads import Workload

_TARGET = 2


@dataclass(frozen=True)
class _Trial:
    """Without a `tolerance`, the libraries define another answer, so the two are not compared."""

    algorithm: str
    parameters: dict[str, object] = field(default_factory=dict)
    edge_set: dict[str, str] = field(default_factory=dict)
    tolerance: float | None = 1e-9


def _trials(workload: Workload) -> dict[float, list[_Trial]]:
    """By the share of the workload's edges that they run on."""
    both_ways, tol = {"direction": "undirected"}, script.TOLERANCE
    source = dict(zip(("sourceIdLabel", "sourceIdValue"), workload.source))
    edges, ids = script.read_in_id_order(workload.resized(1 / 8))
    landmarks = [f"user#{key}" for key in ids[script.landmarks(edges)]]
    return {
        (1 / 8): [
            _Trial("bfs", source),
            _Trial("scc"),
            _Trial("degree"),
            _Trial("label_propagation", tolerance=None),
            _Trial("louvain", tolerance=None),
            _Trial("triangle_count"),
            _Trial("clustering_coefficient", edge_set=both_ways),
            _Trial("k_core"),
            _Trial("eigenvector", {"tol": tol}, both_ways, tolerance=1e-5),
            _Trial("katz", {"alpha": script.KATZ_ALPHA, "tol": tol}, tolerance=1e-3),
            _Trial("landmark_distances", {"landmarks": landmarks}),
        ],
        (1 / 256): list(map(_Trial, ("betweenness", "closeness", "harmonic", "triangles"))),
        (1 / 1024): [
            _Trial("similar_vertices", {"topK": script.TOP_K, "maxDegree": 10**6}),
            _Trial("transitive_closure"),
            _Trial("all_shortest_paths", edge_set={"weight": "weight"}),
            _Trial("paths", {"visited": True}),
        ],
    }


def measure(workload: Workload, plan: Plan) -> Iterator[Row]:
    for share, trials in _trials(workload).items():
        part = workload.resized(share)
        timing = partial(_time_scripts, part, [trial.algorithm for trial in trials], plan.repeats)
        key = f"catalogue on {part.edges:,} edges"
        rivals = plan.results.baseline(key, timing if plan.baselines else None) or {}
        with graphmill(part, verbose=not plan.baselines) as graph:
            graph.replace()
            for trial in trials:
                yield _row(graph, part, trial, rivals.get(trial.algorithm), plan)


def _row(
    graph: Graph, workload: Workload, trial: _Trial, rival: tuple[float, str] | None, plan: Plan
) -> Row:
    name = trial.algorithm
    definition = {"name": name, "algorithm": name, "parameters": trial.parameters}
    definition["edge_sets"] = [{"label": workload.tables[0].label, **trial.edge_set}]
    graph.define(definition)
    # The first run may have to compile the algorithm.
    job = Job(name, name, name)
    _, *costs = (graph.run(job) for _ in range(1 + plan.repeats))
    answer = UNCHECKED
    if rival and trial.tolerance is not None:
        answer = _compare(graph.export(job), workload, trial, rival[1])
    title = f"Request to queryable: {name}, {workload.edges:,} edges"
    return time_row(title, workload.name, costs, rival, _TARGET, answer)


def _time_scripts(workload: Workload, algorithms: list[str], repeats: int) -> Figures:
    """Both libraries run once, and the faster for each algorithm runs the other times."""
    survey = {library: _run(workload, library, algorithms) for library in script.LIBRARIES}
    figures = {}
    for library, first in survey.items():
        won = [
            name
            for name, seconds in first.items()
            if seconds == min(each.get(name, seconds) for each in survey.values())
        ]
        runs = [first, *(_run(workload, library, won) for _ in range(repeats - 1) if won)]
        figures |= {name: (statistics.median(run[name] for run in runs), library) for name in won}
    return figures


def _run(workload: Workload, library: str, algorithms: list[str]) -> dict[str, float]:
    given = library, workload.scale, workload.seed, workload.root, *algorithms
    command = [sys.executable, "-m", script.__name__, *map(str, given)]
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        raise BenchmarkError(f"The {library} script failed: {process.stderr}")
    seconds = json.loads(process.stdout)
    progress(f"  {library}: " + ", ".join(f"{name} {took:.2f}" for name, took in seconds.items()))
    return seconds


def _compare(actual: pa.Table, workload: Workload, trial: _Trial, library: str) -> str:
    file = script.database_file(workload, library, trial.algorithm)
    with closing(sqlite3.connect(file)) as database:
        names = [row[1] for row in database.execute("PRAGMA table_info(result)")]
        # Of equally short paths, each side lists another.
        names = [name for name in names if name != "visited"]
        order = ", ".join(name for name in names if name in script.ID_COLUMNS)
        rows = database.execute(
            f"SELECT {', '.join(names)} FROM result ORDER BY {order}"
        ).fetchall()
    if len(actual) != len(rows):
        return f"{len(actual):,} rows, not {len(rows):,}"
    for name, expected in zip(names, zip(*rows)):
        if name in script.ID_COLUMNS:
            keys = pc.replace_substring(actual[name], "user#", "").cast(pa.int64())
            agree = keys.to_numpy() == np.array(expected)
        else:
            found, wanted = actual[name].to_numpy(), np.array(expected, float)
            margin = trial.tolerance * np.nanmax(wanted)
            agree = np.isclose(found, wanted, rtol=0, atol=margin, equal_nan=True)
        if not agree.all():
            return f"{name} differs in {np.count_nonzero(~agree):,} rows"
    return SAME
