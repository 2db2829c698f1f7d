"""Turns an algorithm's answer into the segment that is stored and served."""

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from graphmill.algorithms.declaration import Answer
from graphmill.storage.building import build_segment
from graphmill.storage.indexes import column_order
from graphmill.storage.keys import KeyIndex
from graphmill.storage.segment import Segment
from graphmill.storage.sorting import gather
from graphmill.tables.layout import Layout

_NO_POSITIONS = np.empty(0, np.uint32)


def empty_answer(keys: KeyIndex, layout: Layout, summary: BaseModel) -> Answer:
    columns = {
        column.name: _NO_POSITIONS if column.type == "id" else pa.array([], column.arrow_type)
        for column in layout.columns
    }
    ends = (_NO_POSITIONS, _NO_POSITIONS) if layout.shape == "edges" else None
    return Answer(keys, columns, summary, ends)


def result_segment(answer: Answer, layout: Layout) -> Segment:
    if answer.ends is None:
        columns = {name: _as_arrow(values) for name, values in answer.columns.items()}
        orders = {name: column_order(columns[name]) for name in layout.ranked_columns}
        return Segment(answer.keys, columns, orders=orders)

    # An edge segment's keys are just the vertices that its rows name.
    keys, values = answer.keys, dict(answer.columns, src=answer.ends[0], dst=answer.ends[1])
    ids = [name for name, column in layout.fields.items() if column.type == "id"]
    named = np.zeros(len(keys), np.bool_)
    for name in ids:
        named[values[name]] = True
    if not named.all():
        keys, places = keys.take(np.flatnonzero(named)), np.cumsum(named, dtype=np.uint32) - named
        values |= {name: gather(places, values[name]) for name in ids}
    ends = values.pop("src"), values.pop("dst")
    chunked = {name: pa.chunked_array([_as_arrow(each)]) for name, each in values.items()}
    return build_segment(keys, ends, chunked, layout.ranked_columns, unique=False)


def _as_arrow(values: object) -> pa.Array:
    return values if isinstance(values, pa.Array) else pa.array(values)
