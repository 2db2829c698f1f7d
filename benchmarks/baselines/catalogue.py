"""A script for each further algorithm: build the graph, compute, write an indexed SQLite table.

It prints the seconds that each algorithm took. A graph that several use is built once, and counted
for each. Reading the file and numbering the vertices in id order are not counted.
"""

import argparse
import importlib
import json
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.baselines import edge_list
from benchmarks.baselines.edge_list import EdgeList
from benchmarks.workloads import Workload, define

LIBRARIES = ("igraph", "networkit")
ID_COLUMNS = ("id", "src", "dst", "third", "component_id", "community_id")
LANDMARKS = 4
TOP_K = 10
KATZ_ALPHA = 0.001
TOLERANCE = 1e-9

# Columns by name, with vertices as numbers. Without `src`, there is a row for each vertex.
Table = dict[str, np.ndarray]


def distinct(edges: EdgeList, directed: bool) -> tuple[np.ndarray, np.ndarray]:
    """The edges without loops and parallel ones. NumPy does it faster than either library."""
    src, dst = edges.src.astype(np.int64), edges.dst
    if not directed:
        src, dst = np.minimum(src, dst), np.maximum(src, dst)
    return np.divmod(np.unique((src * edges.vertices + dst)[src != dst]), edges.vertices)


def triangle_counts(coefficients: Table, degrees: np.ndarray) -> Table:
    counts = coefficients["score"] * degrees * (degrees - 1) / 2
    return {"triangle_count": counts.round().astype(np.int64)}


def best_pairs(src: np.ndarray, dst: np.ndarray, scores: np.ndarray) -> Table:
    order = np.lexsort((dst, -scores, src))
    best = order[np.arange(len(order)) - np.searchsorted(src[order], src[order]) < TOP_K]
    return {"src": src[best], "dst": dst[best], "score": scores[best]}


def lowest_members(groups: list[int]) -> np.ndarray:
    _, firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)
    return firsts[numbers]


def landmarks(edges: EdgeList) -> list[int]:
    """The vertices with the most in-edges."""
    return np.argsort(-np.bincount(edges.dst), kind="stable")[:LANDMARKS].tolist()


def finite_pairs(distances: np.ndarray) -> Table:
    src, dst = np.nonzero(distances < 1e300)
    return {"src": src, "dst": dst, "distance": distances[src, dst].astype(np.int64)}


def with_cycles(distances: np.ndarray, edges: EdgeList, weights: np.ndarray | int) -> Table:
    """The pairs of a square matrix, in which a vertex reaches itself only by a cycle."""
    cycles = np.full(len(distances), np.inf)
    np.minimum.at(cycles, edges.dst, distances[edges.dst, edges.src] + weights)
    np.fill_diagonal(distances, cycles)
    return finite_pairs(distances)


def read_in_id_order(workload: Workload) -> tuple[EdgeList, np.ndarray]:
    edges = edge_list.read(workload, appended=False)
    order, ids = edge_list.id_order(edges)
    numbers = np.argsort(order).astype(np.int32)
    ends = {"src": numbers[edges.src], "dst": numbers[edges.dst]}
    return replace(edges, **ends, source=int(numbers[edges.source])), ids


def _write(path: Path, table: Table, ids: np.ndarray) -> None:
    if "src" in table:
        order = np.lexsort((table["dst"], table["src"]))
        table = {name: values[order] for name, values in table.items()}
    else:
        table = {"id": np.arange(len(ids))} | table
    columns = [(ids[each] if name in ID_COLUMNS else each).tolist() for name, each in table.items()]
    names = ", ".join(name + " INTEGER PRIMARY KEY" * (name == "id") for name in table)
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"PRAGMA journal_mode = OFF; CREATE TABLE result ({names})")
        marks = ", ".join("?" * len(table))
        database.executemany(f"INSERT INTO result VALUES ({marks})", zip(*columns))
        for name in table.keys() & {"src", "component_id", "community_id", "core"}:
            database.execute(f"CREATE INDEX by_{name} ON result ({name})")


def database_file(workload: Workload, library: str, algorithm: str) -> Path:
    return workload.folder / f"{library}-{algorithm}.sqlite"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=LIBRARIES)
    for name, kind in (("scale", float), ("seed", int), ("root", Path)):
        parser.add_argument(name, type=kind)
    parser.add_argument("algorithms", nargs="+")
    options = parser.parse_args()
    offered = importlib.import_module(f"benchmarks.baselines.catalogue_{options.library}").STEPS
    workload = define("social", options.seed, options.scale, options.root)
    edges, ids = read_in_id_order(workload)
    graphs, seconds = {}, {}
    for algorithm in filter(offered.__contains__, options.algorithms):
        build, compute = offered[algorithm]
        if build not in graphs:
            start = time.perf_counter()
            graphs[build] = build(edges), time.perf_counter() - start
        (graph, building), start = graphs[build], time.perf_counter()
        _write(database_file(workload, options.library, algorithm), compute(graph, edges), ids)
        seconds[algorithm] = building + time.perf_counter() - start
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
