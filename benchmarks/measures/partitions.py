"""Mixed-label imports, the graph builder and conversions, beside pandas and NetworkX.

The baselines do less: they check no id, build no index and cross no connection.
"""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks import answers, memory
from benchmarks.plan import Plan
from benchmarks.results import Row
from benchmarks.service import new_server
from benchmarks.workloads import Workload
from graphmill.client import Client, Graph

# Beside the workload's own edges: for tables, and for graphs of Python objects.
_LARGE, _LARGE_OBJECTS = 50, 5
_Work = Callable[[], Any]


def measure(workload: Workload, plan: Plan) -> Iterator[Row]:
    with new_server(workload.folder) as (server, data_dir), Client(data_dir=data_dir) as client:
        graph = client.create_graph("mixed")
        graph.load_pandas(*_frames(1000, workload.seed))
        idle_bytes = memory.anonymous_bytes(server.pid)
        sizes = [
            (_of_tables, 1),
            (_of_tables, _LARGE),
            (_of_objects, 1),
            (_of_objects, _LARGE_OBJECTS),
        ]
        for cases, factor in sizes:
            vertices, edges = _frames(workload.edges * factor, workload.seed)
            expected = len(edges)
            for title, work, against, baseline in cases(graph, vertices, edges, data_dir.parent):
                costs = [memory.cost_of(work, server.pid, idle_bytes) for _ in range(plan.repeats)]
                stored = sum(t["row_count"] for t in graph.tables() if t["kind"] == "edge")
                yield Row(
                    title,
                    f"{expected:,} labelled edges",
                    "s",
                    [cost.seconds for cost in costs],
                    against,
                    _seconds(baseline, plan.repeats) if plan.baselines else None,
                    1,
                    peak_bytes=max(cost.peak_bytes for cost in costs),
                    answer=answers.SAME if stored == expected else f"{stored:,} edges",
                )


def _frames(edges: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Three labels of vertices and two of edges, which make eighteen tables of edges."""
    random, count = np.random.default_rng(seed), edges // 10
    ids = random.choice(2**50, count, replace=False)

    def labels(names: list[str], size: int) -> np.ndarray:
        return random.choice(np.array(names, object), size)

    vertices = {"id": ids, "label": labels(["user", "shop", "item"], count)}
    links = {end: random.choice(ids, edges) for end in ("src", "dst")}
    links |= {"label": labels(["likes", "pays"], edges), "weight": random.integers(1, 256, edges)}
    return pd.DataFrame(vertices).assign(age=ids % 90), pd.DataFrame(links)


def _of_tables(
    graph: Graph, vertices: pd.DataFrame, edges: pd.DataFrame, folder: Path
) -> Iterator[tuple[str, _Work, str, _Work]]:
    files = [folder / "vertices.csv", folder / "edges.csv"]
    for frame, path in zip((vertices, edges), files):
        pyarrow.csv.write_csv(pa.Table.from_pandas(frame), path)

    def split(vertices: pd.DataFrame, edges: pd.DataFrame) -> None:
        labels = vertices.set_index("id")["label"]
        kinds = [edges["label"], edges["src"].map(labels), edges["dst"].map(labels)]
        for label, rows in vertices.groupby("label"):
            rows.drop(columns="label").to_parquet(folder / f"v_{label}.parquet", index=False)
        for names, rows in edges.groupby(kinds):
            rows.drop(columns="label").to_parquet(
                folder / f"e_{'_'.join(names)}.parquet", index=False
            )

    def gather() -> list[pd.DataFrame]:
        paths = (folder.glob(f"{kind}_*.parquet") for kind in "ve")
        return [pd.concat(pd.read_parquet(p).assign(label=p.stem) for p in kind) for kind in paths]

    yield (
        "Mixed-label CSV import",
        lambda: graph.load(files, mode="replace"),
        "pandas: read, group, write Parquet",
        lambda: split(*(pd.read_csv(path, engine="pyarrow") for path in files)),
    )
    yield (
        "load_pandas",
        lambda: graph.load_pandas(vertices, edges, mode="replace"),
        "pandas: group, write Parquet",
        lambda: split(vertices, edges),
    )
    yield "to_pandas", graph.to_pandas, "pandas: read Parquet, concat", gather


def _of_objects(
    graph: Graph, vertices: pd.DataFrame, edges: pd.DataFrame, folder: Path
) -> Iterator[tuple[str, _Work, str, _Work]]:
    nodes, links = (list(frame.itertuples(index=False)) for frame in (vertices, edges))

    def fill(add_vertex: Callable[..., Any], add_edge: Callable[..., Any]) -> None:
        for id, label, age in nodes:
            add_vertex(id, label=label, age=age)
        for src, dst, label, weight in links:
            add_edge(src, dst, label=label, weight=weight)

    def build() -> None:
        builder = graph.builder(retain_edge_ids=False)
        fill(builder.add_vertex, builder.add_edge)
        builder.build(mode="replace")

    def draw() -> nx.MultiDiGraph:
        network = nx.MultiDiGraph()
        fill(network.add_node, network.add_edge)
        return network

    network = draw()
    yield "GraphBuilder", build, "NetworkX add_edge", draw
    yield (
        "load_networkx",
        lambda: graph.load_networkx(network, mode="replace"),
        "NetworkX to_pandas_edgelist",
        lambda: nx.to_pandas_edgelist(network),
    )
    yield (
        "to_networkx",
        graph.to_networkx,
        "NetworkX from_pandas_edgelist",
        lambda: nx.from_pandas_edgelist(edges, "src", "dst", True, nx.MultiDiGraph),
    )


def _seconds(work: _Work, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))
