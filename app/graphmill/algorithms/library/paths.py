"""Paths between pairs of vertices, with the vertices along them if asked.

A path is a shorter path and one more hop, so each row holds only its end and the row that it
extends. The lists are spelled out last, once their total size is known to be within the limit.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from pydantic import Field, StrictBool, StrictInt, validator

from graphmill import olap
from graphmill.algorithms.declaration import Answer, Context, Size
from graphmill.algorithms.library import transitive_closure
from graphmill.algorithms.rows import (
    BYTES_PER_PAIR,
    RowParameters,
    RowSummary,
    connected_pairs,
    pair_memory,
    within_limit,
)
from graphmill.engines.searching import NO_LIMIT, from_each
from graphmill.engines.simple import simple_arcs
from graphmill.errors import Invalid
from graphmill.olap import vertex_program
from graphmill.olap.structs import Struct, method
from graphmill.parallel import Array
from graphmill.projection.graph import Projection
from graphmill.projection.scope import Scope
from graphmill.tables.layout import Column

# The ids in all of the lists may be this many times `maxRows`.
_IDS_PER_ROW = 10
_BYTES_PER_PATH = 280
_VISITED = Column.of("visited", pa.large_list(pa.large_string()))


class PathParameters(RowParameters):
    visited: StrictBool = Field(
        False,
        description="Add `visited`, the list of ids along a path that repeats no vertex. "
        "Without it, there is a row for each pair, as in `transitive_closure`.",
    )
    self_loops: StrictBool = Field(
        False, description="With `visited`, also list paths that end where they began."
    )
    all_paths: StrictBool = Field(
        False,
        description="With `visited`, list every path, and not just each pair's shortest one "
        "(of those, the one through the lowest ids).",
    )
    max_depth: StrictInt = Field(-1, description="The most hops in a path; -1 for no limit.")

    @validator("max_depth")
    def _check_depth(cls, value: int) -> int:
        if value != -1 and not 1 <= value <= NO_LIMIT:
            raise ValueError("give a number of hops from 1 up, or -1 for no limit")
        return value


class _Tree(Struct, targets="u4[]!", parents="i4[]!", hops="u4[]!"):
    """For each row, its last vertex, the row that it extends or -1, and its length."""

    def __init__(self, capacity: int) -> None:
        self.targets, self.hops = np.empty(capacity, np.uint32), np.empty(capacity, np.uint32)
        self.parents = np.empty(capacity, np.int32)

    @method
    def add(self, rows: olap.ParallelVector, source: int, parent: int, target: int) -> int:
        row = rows.claim(1)
        rows.cells[row], self.targets[row], self.parents[row] = source, target, parent
        self.hops[row] = 1 if parent < 0 else self.hops[parent] + 1
        return row


def _columns(parameters: PathParameters, scope: Scope) -> list[Column]:
    return [_VISITED] if parameters.visited else []


def _memory(parameters: PathParameters, size: Size, engine: str) -> int:
    return pair_memory(parameters, size, _BYTES_PER_PATH if parameters.visited else BYTES_PER_PAIR)


def _run(graph: Projection, parameters: PathParameters, engine: str, context: Context) -> Answer:
    max_hops = NO_LIMIT if parameters.max_depth < 0 else parameters.max_depth
    if not parameters.visited:
        sources, targets, _ = connected_pairs(graph, parameters, context, max_hops)
        return Answer(graph.keys, {}, RowSummary(rows=len(sources)), (sources, targets))
    context.stage("load", 0.1)
    count, lists = graph.vertex_count, olap.Graph(simple_arcs(graph, loops=True))
    context.computing()
    with within_limit(parameters) as capacity:
        rows, tree = olap.ParallelVector(capacity), _Tree(capacity)
        stacks = [olap.PerThread(lambda: np.zeros(count + 1, np.int64)) for _ in range(2)]
        given = max_hops, parameters.self_loops, *stacks, rows, tree
        program = _every_path if parameters.all_paths else _shortest_paths
        from_each(lists, program, count, *given, progress=context.computing)
    sources, targets = rows.data(), tree.targets[: len(rows)]
    offsets, vertices = _spell_out(sources, tree, _IDS_PER_ROW * parameters.max_rows)
    visited = pa.LargeListArray.from_arrays(
        offsets, graph.keys.ids(np.arange(count)).take(vertices)
    )
    return Answer(graph.keys, {"visited": visited}, RowSummary(rows=len(rows)), (sources, targets))


def _spell_out(sources: Array, tree: _Tree, limit: int) -> tuple[Array, Array]:
    """The offsets of the paths, and their vertices."""
    offsets = np.append(0, np.cumsum(tree.hops[: len(sources)] + 1, dtype=np.int64))
    if offsets[-1] > limit:
        raise Invalid(
            f"The paths visit {offsets[-1]:,} vertices in all, over {_IDS_PER_ROW} times maxRows. "
            "Set maxDepth, or raise maxRows."
        )
    vertices = np.empty(offsets[-1], np.uint32)
    vertices[offsets[:-1]] = sources
    rows, places = np.arange(len(sources)), offsets[1:] - 1
    while len(rows):
        vertices[places], rows = tree.targets[rows], tree.parents[rows]
        rows, places = rows[rows >= 0], places[rows >= 0] - 1
    return offsets, vertices


@vertex_program("i8, b1, i8[]!, i8[]!, ParallelVector, _Tree")
def _shortest_paths(
    graph: olap.Graph,
    source: int,
    max_hops: int,
    cycles: bool,
    seen_from: Array,
    queue: Array,
    rows: olap.ParallelVector,
    tree: _Tree,
) -> None:
    """Breadth first over sorted lists, which comes to each vertex through the lowest ids."""
    mark, queue[0], count, done = source + 1, -1, 1, 0
    seen_from[source] = 0 if cycles else mark
    while done < count and (not done or tree.hops[queue[done]] < max_hops):
        row, done = queue[done], done + 1
        for neighbor in graph.out_edges(source if row < 0 else tree.targets[row]):
            if seen_from[neighbor] != mark:
                seen_from[neighbor], queue[count] = mark, tree.add(rows, source, row, neighbor)
                count += neighbor != source


@vertex_program("i8, b1, i8[]!, i8[]!, ParallelVector, _Tree")
def _every_path(
    graph: olap.Graph,
    source: int,
    max_hops: int,
    cycles: bool,
    on_path: Array,
    tried: Array,
    rows: olap.ParallelVector,
    tree: _Tree,
) -> None:
    """Depth first. Every step forward is a row, so the limit on rows also bounds the time."""
    row, depth, tried[0], on_path[source] = np.int64(-1), 0, 0, 1
    while depth >= 0:
        vertex = source if row < 0 else tree.targets[row]
        neighbors = graph.out_edges(vertex)
        if depth == max_hops or tried[depth] == len(neighbors):
            on_path[vertex], depth = 0, depth - 1
            row = tree.parents[row] if row >= 0 else row
            continue
        neighbor = neighbors[tried[depth]]
        tried[depth] += 1
        if not on_path[neighbor]:
            row, depth = tree.add(rows, source, row, neighbor), depth + 1
            tried[depth], on_path[neighbor] = 0, 1
        elif cycles and neighbor == source:
            tree.add(rows, source, row, neighbor)


ALGORITHM = replace(
    transitive_closure.ALGORITHM,
    name="paths",
    title="Paths",
    description="The pairs that paths along out-edges join, up to a depth, and those paths.",
    parameters=PathParameters,
    columns=_columns,
    memory=_memory,
    run=_run,
)
