"""Spark as a database of named tables, which pass to and from the worker as Parquet files.

Vertices go by their positions, so Spark sees no keys, and the lowest id is the lowest number.
"""

import itertools
import math
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from graphmill.engines.spark.session import Session, start_session
from graphmill.parallel import Array
from graphmill.projection.graph import Piece, Projection

_BATCH_ROWS = 1 << 17
# A file's writer, and each task that reads any of it, holds an index of all its batches.
_FILE_BATCHES = 128
# Fewer rows than this are not worth a task of their own.
_TASK_ROWS = 50_000
# How much of its core's share of Spark's storage memory a row may take while a task works on it.
_ROW_BYTES = 200
_PARTITIONS = "spark.sql.shuffle.partitions"
_TYPES = {pa.uint32(): "long", pa.float64(): "double"}


class Cluster:
    def __init__(self, session: Session, folder: Path) -> None:
        self.session, self.folder = session, folder
        self._numbers = itertools.count()
        self._stored: dict[str, Path] = {}

    def send(self, name: str, schema: pa.Schema, batches: Iterable[list[Array]]) -> int:
        """Make a table of these batches of columns, and give its number of rows."""
        folder, rows = self._new_folder(name), 0
        folder.mkdir()
        options = {"version": "2.6", "compression": "none", "use_dictionary": False}
        # Spark refuses a row group with no rows.
        tables = enumerate(pa.table(each, schema=schema) for each in batches if len(each[0]))
        for number, group in itertools.groupby(tables, lambda pair: pair[0] // _FILE_BATCHES):
            with parquet.ParquetWriter(folder / f"{number}.parquet", schema, **options) as writer:
                for _, table in group:
                    writer.write_table(table)
                    rows += len(table)
        self._read(name, folder, ", ".join(f"{each.name} {_TYPES[each.type]}" for each in schema))
        return rows

    def send_vertices(self, name: str, positions: Array) -> None:
        self.send(name, pa.schema({"vertex": pa.uint32()}), [[positions.astype(np.uint32)]])

    def define(self, name: str, query: str, cached: bool = False) -> None:
        """A cached table is kept by the executors, in memory or on their disks."""
        frame = self.frame(query)
        (frame.persist() if cached else frame).createOrReplaceTempView(name)

    def store(self, name: str, frame: Any) -> None:
        """Compute a table into shared storage, where it outlives any executor.

        It may derive from the table that it replaces, so plans do not grow from round to round.
        """
        folder = self._new_folder(name)
        frame.write().parquet(f"file:{folder}")
        self._read(name, folder, frame.schema())

    def frame(self, query: str) -> Any:
        return self.session.spark.sql(query)

    def first(self, query: str) -> list[Any]:
        row = self.frame(query).first()
        return [row.get(place) for place in range(row.size())]

    def fetch(self, name: str, column: str, into: Array) -> Array:
        """Set the values of the vertices that a stored table has, a batch at a time."""
        for file in self._stored[name].glob("*.parquet"):
            with file.open("rb") as source:
                batches = parquet.ParquetFile(source, buffer_size=1 << 20).iter_batches(
                    _BATCH_ROWS, columns=["vertex", column], use_threads=False
                )
                for batch in batches:
                    into[batch["vertex"].to_numpy()] = batch[column].to_numpy()
        return into

    def partition_for(self, rows: int) -> None:
        """Keep every core busy, with no task too large for it, unless the operator has chosen."""
        spark, executors = self.session.spark, self.session.executors()
        if not spark.sparkContext().getConf().contains(_PARTITIONS):
            # Other executors may still be starting.
            cores = max(spark.sparkContext().defaultParallelism(), 1)
            room = min(
                (each.maxMemory() / each.totalCores() for each in executors), default=2**28
            )
            busy = min(2 * cores, 1 + rows // _TASK_ROWS)
            spark.conf().set(_PARTITIONS, str(max(busy, math.ceil(rows * _ROW_BYTES / room))))

    def _new_folder(self, name: str) -> Path:
        return self.folder / f"{name}-{next(self._numbers)}"

    def _read(self, name: str, folder: Path, schema: Any) -> None:
        # Spark takes a path to read for a pattern.
        pattern = re.sub(r"([\\*?\[\]{}])", r"\\\1", str(folder))
        reader = self.session.spark.read().schema(schema)
        reader.parquet(f"file:{pattern}").createOrReplaceTempView(name)
        if name in self._stored:
            shutil.rmtree(self._stored[name])
        self._stored[name] = folder


@contextmanager
def load_cluster(
    graph: Projection, scratch: Path, stage: Callable[[str, float], None], directed: bool = True
) -> Iterator[Cluster]:
    """A cluster with the table `edges`: `src`, `dst`, and `weight` if the graph has weights.

    If `directed`, it has a row for each way that an edge is followed, and else one for each edge.
    """
    stage("connect", 0.05)
    folder = scratch.resolve()
    with start_session(folder) as session:
        stage("load", 0.1)
        cluster = Cluster(session, folder)
        fields = {"src": pa.uint32(), "dst": pa.uint32()}
        fields |= {"weight": pa.float64()} if graph.weighted else {}

        def batches() -> Iterator[list[Array]]:
            for number, piece in enumerate(graph.pieces):
                stage("load", 0.1 + 0.1 * number / len(graph.pieces))
                yield from edge_batches(piece, graph.weighted, directed)

        rows = cluster.send("edges", pa.schema(fields), batches())
        cluster.partition_for(rows + graph.vertex_count)
        stage("compute", 0.2)
        yield cluster


def edge_batches(piece: Piece, weighted: bool, directed: bool) -> Iterator[list[Array]]:
    edges = piece.edges
    for start in range(0, len(edges), _BATCH_ROWS):
        places = np.arange(start, min(start + _BATCH_ROWS, len(edges)))
        src, dst = piece.moves[edges.owners(places)], piece.moves[edges.neighbors[places]]
        weights = np.ones(len(places)) if edges.weights is None else edges.weights[places]
        rest = [weights.astype(np.float64)] if weighted else []
        if not directed or piece.direction != "reverse":
            yield [src, dst, *rest]
        if directed and piece.direction != "natural":
            # An undirected loop is one arc.
            rows = src != dst if piece.direction == "undirected" else slice(None)
            yield [column[rows] for column in (dst, src, *rest)]
