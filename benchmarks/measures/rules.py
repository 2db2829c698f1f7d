"""Recursive rules, from request to queryable, beside SQLite's recursive queries.

Both sides start from stored edges and end with a stored table that can be looked up. SQLite's edges
are clustered by source, its cache holds everything, and it neither journals nor flushes.
"""

import sqlite3
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.answers import SAME, UNCHECKED
from benchmarks.generators import Columns, Grid
from benchmarks.plan import Plan
from benchmarks.results import Row
from benchmarks.service import Graph, Job, graphmill
from benchmarks.workloads import EdgeTable, Workload

_PRAGMAS = "journal_mode=OFF", "synchronous=OFF", "temp_store=MEMORY", "cache_size=-2000000"


@dataclass(frozen=True)
class Question:
    """The same recursion as rules that define `found`, and as SQL. `keys` is the stored order."""

    rules: str
    columns: tuple[str, ...]
    keys: str
    sql: str


_REACH = Question(
    "found({source}). found(Y) :- found(X), edge(X, Y).",
    ("id",),
    "id",
    "SELECT {source} UNION SELECT dst FROM r JOIN edge ON src = id",
)
# A chain has no repeats, so SQLite is spared the looking for them.
_HOPS = Question(
    "found({source}, 0). found(Y, Hops) :- found(X, N), edge(X, Y), Hops = N + 1.",
    ("id", "hops"),
    "id",
    "SELECT {source}, 0 UNION ALL SELECT dst, hops + 1 FROM r JOIN edge ON src = id",
)
_CLOSURE = Question(
    "found(X, Y) :- edge(X, Y). found(X, Z) :- found(X, Y), edge(Y, Z).",
    ("src", "dst"),
    "src, dst",
    "SELECT src, dst FROM edge UNION SELECT r.src, e.dst FROM r JOIN edge e ON e.src = r.dst",
)
# Each case's title, its edge table, and what is asked of it.
CASES = {
    "wide": ("reachability, shallow and wide", "relation", _REACH),
    "grid": ("reachability on a grid", "grid", _REACH),
    "chain": ("reachability on a chain", "chain", _REACH),
    "hops": ("hops along a chain", "chain", _HOPS),
    "shuffled": ("reachability on a chain with random keys", "shuffled", _REACH),
    "ancestors": ("closure of a tree", "tree", _CLOSURE),
    "pairs": ("closure of a chain", "short_chain", _CLOSURE),
}


def measure(workload: Workload, plan: Plan, cases: Sequence[str] = tuple(CASES)) -> Iterator[Row]:
    labels = {CASES[case][1] for case in cases}
    tables = {table.label: table for table in edge_tables(workload) if table.label in labels}
    chosen = replace(workload, tables=tuple(tables.values()))
    with graphmill(chosen, verbose=not plan.baselines) as graph:
        graph.replace()
        for case in cases:
            yield _compare(graph, chosen, plan, case, tables[CASES[case][1]])


def edge_tables(workload: Workload) -> list[EdgeTable]:
    """Besides the workload's own, tables in which every path starts at vertex 0."""

    def table(label: str, rows: int, ends: Callable[..., tuple]) -> EdgeTable:
        def draw(random: np.random.Generator, rows: range) -> Columns:
            src, dst = ends(random, np.arange(rows.start, rows.stop))
            return pa.array(src), pa.array(dst), pa.array(np.ones(len(rows), np.int64))

        return replace(workload.tables[0], label=label, rows=max(2, rows), draw=draw)

    long, root = round(2_000_000 * workload.scale), workload.scale**0.5
    grid, odd = Grid(max(2, round(1_000 * root))), 0x1E3779B97F4A7C15
    return [
        workload.tables[0],
        replace(workload.tables[0], label="grid", rows=grid.edges, draw=grid.draw),
        table("chain", long, lambda _, n: (n, n + 1)),
        table("shuffled", long, lambda _, n: (n * odd, (n + 1) * odd)),
        table("tree", long // 10, lambda random, n: (random.integers(0, n + 1), n + 1)),
        table("short_chain", round(2_000 * root), lambda _, n: (n, n + 1)),
    ]


def _compare(graph: Graph, workload: Workload, plan: Plan, case: str, table: EdgeTable) -> Row:
    title, _, question = CASES[case]
    source = workload.source[1] if table.label == "relation" else "0"
    names = ", ".join(f'"{name}"' for name in ("found", *question.columns))
    rules = question.rules.format(source=f'"{table.source}#{source}"')
    program = f'@bind("{table.label}") edge(X, Y). {rules} @output({names}).'
    graph.define(
        {"name": case, "kind": "rules", "program": program.replace("found", _result(case))}
    )
    samples = [graph.time_job(case) for _ in range(plan.repeats)]

    timing = partial(_time_sqlite, stored_edges(workload, table), question, source, plan.repeats)
    rival = plan.results.baseline(f"sqlite {case}", timing if plan.baselines else None)
    seconds, answer = None, UNCHECKED
    if rival:
        exported = graph.export(Job(case, case, case))
        digest = _digest([_numbers(exported[name]) for name in question.columns])
        seconds, answer = rival["seconds"], SAME if digest == rival["digest"] else "other rows"
    title = f"Rules: {title}, {table.rows:,} edges"
    return Row(title, workload.name, "s", samples, "SQLite", seconds, 2, answer=answer)


def _result(case: str) -> str:
    return f"{case}_result"


def stored_edges(workload: Workload, table: EdgeTable) -> Path:
    """SQLite's copy of the table's distinct edges. Written on first use."""
    path = workload.folder / f"{table.label}-edges.sqlite"
    if not path.exists():
        edges = pyarrow.csv.read_csv(workload.file(table))
        src, dst = edges["src"].to_numpy(), edges["dst"].to_numpy()
        order = np.lexsort((dst, src))
        (partial_path := path.with_suffix(".partial")).unlink(missing_ok=True)
        with closing(_connect(partial_path)) as database, database:
            database.execute(
                "CREATE TABLE edge(src INT, dst INT, PRIMARY KEY(src, dst)) WITHOUT ROWID"
            )
            for part in np.array_split(order, 64):
                rows = zip(src[part].tolist(), dst[part].tolist())
                database.executemany("INSERT OR IGNORE INTO edge VALUES (?, ?)", rows)
        partial_path.rename(path)
    return path


def _connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path)
    for pragma in _PRAGMAS:
        database.execute(f"PRAGMA {pragma}")
    return database


def _time_sqlite(path: Path, question: Question, source: str, repeats: int) -> dict[str, object]:
    columns, typed = ", ".join(question.columns), ", ".join(
        f"{c} INTEGER" for c in question.columns
    )
    clustered = "WITHOUT ROWID" if "," in question.keys else ""
    recursion, samples = question.sql.format(source=source), []
    with closing(_connect(path)) as database:
        for _ in range(repeats):
            database.execute("DROP TABLE IF EXISTS found")
            started = time.perf_counter()
            database.executescript(
                f"CREATE TABLE found({typed}, PRIMARY KEY({question.keys})) {clustered};"
                f"WITH RECURSIVE r({columns}) AS ({recursion}) INSERT INTO found SELECT * FROM r"
            )
            database.execute("SELECT * FROM found LIMIT 1").fetchall()
            samples.append(time.perf_counter() - started)
        rows = database.execute("SELECT * FROM found")
        found = np.fromiter((value for row in rows for value in row), np.int64)
    digest = _digest(found.reshape(-1, len(question.columns)).T)
    return {"seconds": statistics.median(samples), "digest": digest}


def _numbers(column: pa.ChunkedArray) -> np.ndarray:
    if not pa.types.is_integer(column.type):
        column = pc.replace_substring_regex(column, "^.*#", "").cast(pa.int64())
    return column.to_numpy()


def _digest(columns: Sequence[np.ndarray]) -> str:
    """The number of rows and a sum of their hashes, which is the same in any order."""
    hashes = np.ones(len(columns[0]), np.uint64)
    for column in columns:
        hashes = (hashes ^ column.astype(np.uint64)) * np.uint64(0xBF58476D1CE4E5B9)
        hashes ^= hashes >> np.uint64(29)
    return f"{len(hashes)} {hashes.sum()}"
