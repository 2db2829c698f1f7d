"""The script that Graphmill replaces: read the files, compute, write indexed SQLite tables.

It runs as a process of its own, imports only the libraries that its steps name, and prints the
seconds that each step spent in each stage. A stage that steps share, such as building the graph,
runs once and is listed under all of them.
"""

import argparse
import importlib
import json
import sqlite3
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.baselines import edge_list
from benchmarks.workloads import Workload, define

COLUMNS = {"wcc": "component_id", "sssp": "distance", "pagerank": "score"}

# A step is "library:algorithm"; timings are seconds by step, then by stage.
Timings = dict[str, dict[str, float]]


def run(workload: Workload, steps: list[str], appended: bool, database: Path | None) -> Timings:
    """Without a database the script stops after computing, which is enough to rank libraries."""
    timings: Timings = {step: {} for step in steps}
    done: dict[str, tuple[Any, float]] = {}

    def stage(step: str, name: str, work: Callable[..., Any], *arguments: object) -> Any:
        if name not in done:
            start = time.perf_counter()
            done[name] = work(*arguments), time.perf_counter() - start
        result, timings[step][name] = done[name]
        return result

    for step in steps:
        library, algorithm = step.split(":")
        module = importlib.import_module(f"benchmarks.baselines.with_{library}")
        build, compute = module.ALGORITHMS[algorithm]
        edges = stage(step, "read", edge_list.read, workload, appended)
        graph = stage(step, f"{library} {build.__name__}", build, edges)
        values = stage(step, f"{library} {algorithm}", compute, graph, edges)
        if database:
            order, ids = stage(step, "sort ids", edge_list.id_order, edges)
            stage(step, f"write {algorithm}", _write, database, algorithm, ids, values[order])
    return timings


def _write(path: Path, algorithm: str, ids: np.ndarray, values: np.ndarray) -> None:
    """Fill the algorithm's table in id order, and read one row back."""
    id_type, layout = ("TEXT", "WITHOUT ROWID") if ids.dtype == object else ("INTEGER", "")
    if algorithm == "wcc":
        lowest = np.empty(values.max() + 1, np.int64)
        lowest[values[::-1]] = np.arange(len(values))[::-1]  # the last assignment stands
        values = ids[lowest[values]]
    elif algorithm == "sssp":
        values = np.where(np.isinf(values), np.nan, values)  # SQLite stores NaN as NULL
    column = COLUMNS[algorithm]
    value_type = {"wcc": id_type, "sssp": "INTEGER", "pagerank": "REAL"}[algorithm]

    database = sqlite3.connect(path)
    database.executescript(
        f"""
        PRAGMA journal_mode = OFF;
        PRAGMA cache_size = -262144;
        CREATE TABLE {algorithm} (id {id_type} PRIMARY KEY, {column} {value_type}) {layout};
        """
    )
    with database:
        rows = zip(ids.tolist(), values.tolist())
        database.executemany(f"INSERT INTO {algorithm} VALUES (?, ?)", rows)
        if algorithm == "wcc":
            database.execute("CREATE INDEX members ON wcc (component_id)")
    database.execute(f"SELECT * FROM {algorithm} WHERE id = ?", ids[:1].tolist()).fetchone()
    database.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, kind in (("workload", str), ("seed", int), ("scale", float), ("root", Path)):
        parser.add_argument(name, type=kind)
    parser.add_argument("steps", nargs="+")
    parser.add_argument("--appended", action="store_true")
    parser.add_argument("--database", type=Path)
    options = parser.parse_args()
    # pyarrow 8 imports pandas wherever it is installed, which would double a small run's time.
    sys.modules["pandas"] = None
    workload = define(options.workload, options.seed, options.scale, options.root)
    print(json.dumps(run(workload, options.steps, options.appended, options.database)))


if __name__ == "__main__":
    main()
