"""Turns a frame into the segment that is stored and served."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from graphmill.operators.frames import Frame, Links, places, ranks
from graphmill.parallel import Array
from graphmill.storage.adjacency import Adjacency
from graphmill.storage.indexes import column_order
from graphmill.storage.segment import Edges, Segment
from graphmill.storage.sorting import gather
from graphmill.tables.layout import Layout


@dataclass(frozen=True)
class Output:
    segment: Segment
    layout: Layout


def stored(frame: Frame, vertices: Array | None = None) -> Output:
    """An id column has no nulls, and among vertex rows names only vertices that have a row.

    The keys are the vertices that the rows name or, if given, `vertices`, which include those.
    """
    layout, rows = frame.layout, frame.rows
    columns = {column.name: frame.column(column.name) for column in layout.columns}
    ids = {c.name: columns[c.name].to_numpy() for c in layout.columns if c.type == "id"}
    origin = rows.origin if isinstance(rows, Links) else None
    if origin is not None and not ids and (vertices is None or len(vertices) == len(origin.keys)):
        keys, edges = origin.keys, origin.edges
    else:
        used = np.zeros(len(frame.keys), np.bool_)
        named = [] if vertices is None else [vertices]
        for positions in (*named, *ids.values(), *([rows] if layout.shape == "vertices" else [])):
            used[positions] = True
        edges = None
        if isinstance(rows, Links):
            used |= (rows.outgoing.degrees() > 0) | (rows.incoming.degrees() > 0)
            edges = Edges(_among(rows.outgoing, used), _among(rows.incoming, used))
        keys = frame.keys.take(places(used))
        columns |= {name: pa.array(gather(ranks(used), values)) for name, values in ids.items()}
    orders = {name: column_order(columns[name]) for name in layout.ranked_columns}
    plain_rows = rows if isinstance(rows, int) else None
    return Output(Segment(keys, columns, edges, orders, plain_rows=plain_rows), layout)


def _among(lists: Adjacency, used: Array) -> Adjacency:
    if used.all():
        return lists
    return Adjacency(lists.offsets[np.append(used, True)], gather(ranks(used), lists.neighbors))
