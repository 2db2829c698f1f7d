"""What the algorithms that list pairs of vertices share: a limit on rows, and the search."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from pydantic import BaseModel, Field

from graphmill.algorithms.declaration import Context, Parameters, Size
from graphmill.algorithms.distances import check_lengths
from graphmill.engines.searching import NO_LIMIT, Search, reached_pairs
from graphmill.engines.simple import simple_arcs
from graphmill.errors import Invalid
from graphmill.inputs import Count
from graphmill.olap import Graph
from graphmill.parallel import Array, thread_count
from graphmill.projection.graph import Projection

# What a row takes while it is sorted and indexed: one of only ids, and one with a ranked number.
BYTES_PER_PAIR, BYTES_PER_ROW = 30, 56
_BYTES_PER_FOUND_ROW = 16
_MOST_ROWS = 2_000_000_000


class _RowCount(Count):
    le = _MOST_ROWS


class RowParameters(Parameters):
    max_rows: _RowCount = Field(
        10_000_000, description="The run fails as soon as it finds more rows."
    )


class RowSummary(BaseModel):
    rows: int = Field(0, description="The rows of the result.")


@contextmanager
def within_limit(parameters: RowParameters) -> Iterator[int]:
    """Gives the capacity for rows, and explains the error of a vector that has run out of it."""
    try:
        yield parameters.max_rows
    except OverflowError:
        raise Invalid(
            f"The result would have more than {parameters.max_rows:,} rows. Narrow the job with "
            "filters, or raise maxRows."
        ) from None


def check_row_bound(rows: int, remedy: str) -> int:
    """For an algorithm whose parameters bound its rows, and which so has no `maxRows`."""
    if rows > _MOST_ROWS:
        raise Invalid(f"The result could have {rows:,} rows, and {_MOST_ROWS:,} fit. {remedy}")
    return rows


def pair_memory(parameters: RowParameters, size: Size, bytes_per_row: int) -> int:
    """The search's space is free again by the time that the rows are sorted."""
    rows = min(parameters.max_rows, size.vertices**2)
    scratch = Search.BYTES_PER_VERTEX * thread_count() * size.vertices
    lists = (42 if size.weighted else 14) * size.arcs
    return max(bytes_per_row * rows, _BYTES_PER_FOUND_ROW * rows + scratch + lists)


def searchable(graph: Projection) -> Graph:
    """Parallel edges would be searched again from every vertex. A loop is a cycle, so it stays."""
    lists = simple_arcs(graph, loops=True)
    check_lengths(graph, lists)
    return Graph(lists, lists.transposed())


def connected_pairs(
    graph: Projection, parameters: RowParameters, context: Context, max_hops: int = NO_LIMIT
) -> tuple[Array, Array, Array]:
    """The ends of every path of one edge or more, once each, and the least distance."""
    context.stage("load", 0.1)
    starts = np.arange(graph.vertex_count, dtype=np.uint32)
    lists = searchable(graph)
    context.computing()
    with within_limit(parameters) as capacity:
        capacity = min(capacity, len(starts) ** 2)
        return reached_pairs(lists, starts, capacity, max_hops, True, context.computing)
