"""Every triangle as a row."""

import numpy as np

from graphmill.algorithms.declaration import (
    NATIVE,
    Algorithm,
    Answer,
    Context,
    Parameters,
    Size,
    ignoring_direction,
)
from graphmill.algorithms.library import triangle_count
from graphmill.algorithms.rows import BYTES_PER_PAIR, RowParameters, RowSummary, within_limit
from graphmill.engines.triangles import list_corners, orient
from graphmill.projection.graph import Projection
from graphmill.storage.sorting import as_words, gather, sort_words
from graphmill.tables.layout import Column


def _most_triangles(edges: int) -> int:
    return int(edges**1.5) // 2


def _memory(parameters: RowParameters, size: Size, engine: str) -> int:
    rows = min(parameters.max_rows, _most_triangles(size.edges))
    return BYTES_PER_PAIR * rows + triangle_count.ALGORITHM.memory(Parameters(), size, engine)


def _run(graph: Projection, parameters: RowParameters, engine: str, context: Context) -> Answer:
    context.stage("load", 0.1)
    upward = orient(graph)
    context.computing()
    with within_limit(parameters) as capacity:
        capacity = min(capacity, _most_triangles(graph.edge_count))
        a, b, c = list_corners(upward, capacity, context.computing)
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    middle = a ^ b ^ c ^ low ^ high
    # Rows with the same two ends are stored in the order given, which must not be the threads'.
    order = sort_words(as_words(high))[1]
    low, middle, high = (gather(corners, order) for corners in (low, middle, high))
    return Answer(graph.keys, {"third": high}, RowSummary(rows=len(high)), (low, middle))


ALGORITHM = Algorithm(
    name="triangles",
    title="Triangle listing",
    description="A row for each triangle, whatever the edges' direction. "
    "Its corners `src`, `dst` and `third` are in id order.",
    parameters=RowParameters,
    summary=RowSummary,
    engines=(NATIVE,),
    takes_weights=False,
    columns=lambda parameters, scope: [Column(name="third", type="id")],
    memory=_memory,
    run=_run,
    route=ignoring_direction,
    shape="edges",
)
