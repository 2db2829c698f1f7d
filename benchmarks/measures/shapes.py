"""Awkward shapes of data and of use, each at two sizes, to find what grows faster than its work.

Every step goes through the Python client and runs once. A shape's row has the sum of its steps.
"""

import io
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from benchmarks.plan import Plan
from benchmarks.results import Row, progress
from benchmarks.service import new_server
from benchmarks.workloads import Workload
from graphmill.client import Client, Graph
from graphmill.locations import ADMIN_KEY_FILE
from graphmill.settings import CATALOG_FILE

# What comes between two steps is preparation, and is not timed.
Steps = Iterator[tuple[str, Callable[[], object]]]
_GROWTH = 13


class _Trial:
    """One shape at one size, in a graph of its own."""

    def __init__(self, client: Client, graph: Graph, folder: Path, size: int, seed: int) -> None:
        self._client, self._graph, self._folder, self._size = client, graph, folder, size
        self._random = np.random.default_rng(seed)

    def long_keys(self) -> Steps:
        prefix, suffix = "https://shop.example/catalogue/" + "section/" * 20, "/details?from=search"
        src, dst = (
            pc.binary_join_element_wise(prefix, pa.array(ends).cast(pa.string()), suffix, "")
            for ends in self._random_ends()
        )
        return self._main_job({"src": src, "dst": dst})

    def hub(self) -> Steps:
        leaves = self._random.permutation(self._size) + 1
        return self._main_job({"src": np.zeros_like(leaves), "dst": leaves})

    def path(self) -> Steps:
        keys = self._random.permutation(self._size + 1)
        return self._main_job({"src": keys[:-1], "dst": keys[1:]})

    def properties(self) -> Steps:
        columns = dict(zip(("src", "dst"), self._random_ends()))
        for number in range(50):
            values = self._random.integers(0, 1000, self._size)
            kinds = values, values / 8, np.array(["red", "green", "blue"])[values % 3]
            columns[f"property{number}"] = kinds[number % 3]
        return self._main_job(columns)

    def small_writes(self) -> Steps:
        self._one_job()
        edges = [{"label": "edges", "src": s, "dst": d} for s, d in zip(*self._random_ends())]
        yield "write", lambda: [self._graph.write(edges=[edge]) for edge in edges]
        yield "run", self._graph.job("wcc").run

    def jobs(self) -> Steps:
        self._one_job()
        save = partial(self._graph.create_job, schedule={"daily_at": "02:30"})
        yield "save", lambda: [save(f"job{n}", "wcc", ["edges"]) for n in range(self._size)]
        yield "list jobs", lambda: list(self._graph.jobs())
        yield "list tables", lambda: list(self._graph.tables())
        yield from self._daily_use()

    def past_runs(self) -> Steps:
        """Copies of one real run are put straight into the catalog."""
        run = self._one_job()
        with closing(sqlite3.connect(self._folder / CATALOG_FILE, timeout=60)) as catalog, catalog:
            names = [f'"{row[1]}"' for row in catalog.execute("PRAGMA table_info(runs)")]
            kept = ", ".join(name for name in names if name not in ('"number"', '"id"'))
            copy = f"INSERT INTO runs (id, {kept}) SELECT id || ?, {kept} FROM runs WHERE id = ?"
            catalog.executemany(copy, ((f"-{n}", run) for n in range(self._size)))
        yield "list runs", lambda: list(self._graph.job("wcc").runs(100))
        yield "find failures", lambda: list(self._client.runs(status="failed"))
        yield from self._daily_use()

    def _random_ends(self) -> np.ndarray:
        return self._random.integers(0, self._size // 2, (2, self._size))

    def _one_job(self) -> str:
        self._graph.table("edges").load(b"src,dst\n1,2\n")
        return self._graph.create_job("wcc", "wcc", ["edges"]).run()["id"]

    def _daily_use(self) -> Steps:
        get = partial(httpx.get, trust_env=False, timeout=600)
        key = (self._folder / ADMIN_KEY_FILE).read_text().strip()
        yield "run", self._graph.job("wcc").run
        yield "lookup", partial(self._graph.table("wcc_result").row, 1)
        yield "import", partial(self._graph.table("edges").load, b"src,dst\n2,3\n", mode="append")
        yield "query", partial(self._client.query, 'g("shape").V(1).out().hasLabel("wcc_result")')
        yield "usage", self._client.instance.usage
        yield "metrics", lambda: get(
            f"{self._client.url}/metrics", auth=("", key)
        ).raise_for_status()

    def _main_job(self, columns: dict[str, object]) -> Steps:
        rows, file = pa.table(columns), io.BytesIO()
        rows = rows.append_column("weight", pa.array(self._random.integers(1, 256, len(rows))))
        csv.write_csv(rows, file)
        first, last = (f"vertex#{rows[end][at]}" for end, at in (("src", 0), ("dst", -1)))
        edges, table = self._graph.table("edges"), self._graph.table
        yield "import", partial(edges.load, file.getvalue())
        source = {"sourceIdLabel": "vertex", "sourceIdValue": first.partition("#")[2]}
        for name, edge_set, parameters in (
            ("wcc", {}, {"stableIds": True}),
            ("sssp", {"weight": "weight"}, source),
            ("pagerank", {}, {"maxIteration": 20}),
        ):
            edge_sets = [{"label": "edges", **edge_set}]
            yield name, self._graph.create_job(name, name, edge_sets, parameters=parameters).run
        yield "lookup", partial(table("wcc_result").row, last)
        yield "top", table("pagerank_result").top
        yield "page of edges", lambda: list(edges.rows({"src": first}, limit=100))
        yield "explain", partial(table("sssp_result").explain, first, last)
        yield "export", partial(table("wcc_result").export, io.BytesIO(), format="csv")
        deletion = {"label": "edges", "src": first, "dst": last}
        yield "delete an edge", partial(self._graph.write, delete_edges=[deletion])
        yield "wcc again", self._graph.job("wcc").run
        yield "diff", table("wcc_result").diff().summary


_SHAPES = {
    "edges with 220-byte keys": (_Trial.long_keys, 1_000_000),
    "edges at one hub": (_Trial.hub, 1_000_000),
    "edges in one path": (_Trial.path, 1_000_000),
    "edges with 50 properties": (_Trial.properties, 1_000_000),
    "writes of one edge, then a run": (_Trial.small_writes, 100_000),
    "jobs": (_Trial.jobs, 1_000),
    "past runs": (_Trial.past_runs, 100_000),
}


def measure(workload: Workload, plan: Plan) -> Iterator[Row]:
    for title, (shape, standard) in _SHAPES.items():
        size = max(int(standard * workload.scale), 100)
        with new_server(workload.root) as (_, folder), Client(data_dir=folder) as client:
            # The first, smallest trial only loads what the server loads on first use.
            _, before, after = (
                _time(shape, client, folder, count, workload.seed)
                for count in (10, size // 10, size)
            )
        progress(f"  {size:,} {title}: seconds at a tenth of the size, and at all of it")
        for step, seconds in after.items():
            progress(f"    {step}: {before[step]:.3f}, {seconds:.3f}")
        totals = [sum(after.values())], "a tenth as many", sum(before.values())
        yield Row(f"{size:,} {title}", "shapes", "s", *totals, _GROWTH, at_most=True)


def _time(
    shape: Callable[[_Trial], Steps], client: Client, folder: Path, size: int, seed: int
) -> dict[str, float]:
    graph, seconds = client.create_graph("shape"), {}
    for name, step in shape(_Trial(client, graph, folder, size, seed)):
        start = time.perf_counter()
        step()
        seconds[name] = time.perf_counter() - start
    graph.delete()
    return seconds
