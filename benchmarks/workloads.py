"""The four workloads: their tables, their sizes, and the CSV files that hold them."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.generators import Columns, Grid, Households, Rmat

NAMES = ("social", "accounts", "roads", "small")
_SLICE_ROWS = 2**18


@dataclass(frozen=True)
class EdgeTable:
    label: str
    source: str
    target: str
    header: tuple[str, str, str]
    rows: int
    draw: Callable[[np.random.Generator, range], Columns]


@dataclass(frozen=True)
class Workload:
    name: str
    seed: int
    scale: float
    root: Path
    key_type: str
    tables: tuple[EdgeTable, ...]
    # Where shortest paths start, as (label, key), and whether they also run against the edges.
    source: tuple[str, str]
    undirected_paths: bool = False

    @property
    def folder(self) -> Path:
        return self.root / f"{self.name}-seed{self.seed}-x{self.scale:g}"

    @property
    def edges(self) -> int:
        return sum(table.rows for table in self.tables)

    @property
    def labels(self) -> list[str]:
        return sorted({label for table in self.tables for label in (table.source, table.target)})

    def resized(self, factor: float) -> "Workload":
        return define(self.name, self.seed, self.scale * factor, self.root)

    def file(self, table: EdgeTable, extra: bool = False) -> Path:
        """The table's CSV file, or the `extra` 1% to append to it. Written on first use."""
        path = self.folder / f"{table.label}{'-extra' if extra else ''}.csv"
        if not path.exists():
            more = range(table.rows, table.rows + math.ceil(table.rows / 100))
            entropy = (self.seed, self.tables.index(table))
            _write_csv(path, table, more if extra else range(table.rows), entropy)
        return path

    def generate(self) -> list[Path]:
        return [self.file(table, extra) for table in self.tables for extra in (False, True)]


def define(name: str, seed: int, scale: float, root: Path) -> Workload:
    """A workload with `scale` times its standard number of edges, and of vertices."""
    header = ("src", "dst", "weight")
    if name == "accounts":
        rows = max(100, round(5_000_000 * scale))
        people = Households(2 * rows, seed)
        tables = tuple(
            EdgeTable(f"user_{kind}", "user", kind, ("user", kind, "weight"), rows, draw)
            for kind, draw in (("phone", people.draw_phones), ("device", people.draw_devices))
        )
        # Every edge leads from a user to a dead end, so directed paths would reach nothing.
        source = ("phone", people.source())
        return Workload(name, seed, scale, root, "string", tables, source, undirected_paths=True)
    if name == "roads":
        grid = Grid(max(2, round(2_000 * math.sqrt(scale))))
        table = EdgeTable("road", "junction", "junction", header, grid.edges, grid.draw)
        return Workload(name, seed, scale, root, "int64", (table,), ("junction", "0"))
    rmat = Rmat(max(100, round({"social": 2**24, "small": 100_000}[name] * scale)), seed)
    table = EdgeTable("relation", "user", "user", header, rmat.edges, rmat.draw)
    return Workload(name, seed, scale, root, "int64", (table,), ("user", rmat.source()))


def _write_csv(path: Path, table: EdgeTable, rows: range, entropy: tuple[int, int]) -> None:
    def text(start: int) -> pa.Buffer:
        # Each slice has its own random stream, so the file does not depend on the thread count.
        random = np.random.default_rng((*entropy, start))
        columns = table.draw(random, range(start, min(start + _SLICE_ROWS, rows.stop)))
        # pyarrow 8's CSV writer quotes every string, which warehouse exports do not.
        src, dst, weight = (column.cast(pa.string()) for column in columns)
        lines = pc.binary_join_element_wise(src, ",", dst, ",", weight, "\n", "")
        return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]

    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.partial")
    starts = rows[::_SLICE_ROWS]
    threads = min(8, os.cpu_count() or 1)
    with partial.open("wb") as file, ThreadPoolExecutor(threads) as pool:
        file.write(f"{','.join(table.header)}\n".encode())
        for first in range(0, len(starts), 4 * threads):
            file.writelines(pool.map(text, starts[first : first + 4 * threads]))
    partial.rename(path)
