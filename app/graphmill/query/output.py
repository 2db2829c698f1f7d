"""Rows as JSON-ready dicts and as Arrow batches."""

from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.datatypes import INT64_MAX
from graphmill.expressions.arrays import truths
from graphmill.formats.writing import as_text
from graphmill.parallel import Array
from graphmill.query.edges import read_column
from graphmill.tables.layout import Column
from graphmill.tables.snapshot import Snapshot

Row = dict[str, Any]

# What a double column holds for "unreachable": the nearest double to 2^63-1.
FAR = float(INT64_MAX)


def json_rows(table: Snapshot, rows: Array, ids: list[str] | None = None) -> list[Row]:
    """Flat rows, each with `label`. A caller that has the rows' ids saves spelling them again."""
    columns = {
        name: ids
        if name == "id" and ids is not None
        else json_values(read_column(table, name, rows), column.unreachable)
        for name, column in table.fields.items()
    }
    blank = blank_row(table)
    # Copying a dict and filling it by column takes half the time of dict(zip(...)) on each row.
    found = [blank.copy() for _ in range(len(rows))]
    for name, values in columns.items():
        for row, value in zip(found, values):
            row[name] = value
    return found


def blank_row(table: Snapshot) -> Row:
    """A row's fields in order, of which only `label` has its value."""
    return dict.fromkeys([*table.layout.id_fields, "label", *table.fields], table.name)


def json_values(values: pa.Array, unreachable: bool = False) -> list[Any]:
    """Python values for orjson, with times as text."""
    if pa.types.is_nested(values.type):
        return _nested_values(values)
    if pa.types.is_temporal(values.type):
        values = as_text(values)
    # pyarrow 8's to_pylist makes a scalar of each value first, and takes thirty times as long.
    plain = (values.drop_null() if values.null_count else values).to_numpy(zero_copy_only=False)
    if unreachable and plain.dtype.kind == "f":
        plain = np.where(plain == FAR, np.array(INT64_MAX, object), plain)
    if values.null_count:
        present, plain = plain, np.full(len(values), None, object)
        plain[values.is_valid().to_numpy(zero_copy_only=False)] = present
    found: list[Any] = plain.tolist()
    return found


def _nested_values(values: pa.Array) -> list[Any]:
    found: list[Any]
    if pa.types.is_struct(values.type):
        names = [member.name for member in values.type]
        found = [dict(zip(names, row)) for row in zip(*map(json_values, values.flatten()))]
    else:
        bounds = values.offsets.to_numpy()
        items, ends = json_values(values.values[bounds[0] : bounds[-1]]), bounds - bounds[0]
        found = [items[start:stop] for start, stop in pairwise(ends.tolist())]
    for place in np.flatnonzero(truths(values.is_null())).tolist():
        found[place] = None
    return found


def arrow_schema(table: Snapshot) -> pa.Schema:
    """The fields of an export: those of a row, less `label`."""
    far = {"null_as": str(INT64_MAX)}
    return pa.schema(
        pa.field(name, column.arrow_type, metadata=far if column.unreachable else None)
        for name, column in table.fields.items()
    )


def arrow_batch(table: Snapshot, rows: Array) -> pa.RecordBatch:
    """Rows in the schema of an export, with null for unreachable."""
    columns = [null_if_far(read_column(table, name, rows), c) for name, c in table.fields.items()]
    return pa.RecordBatch.from_arrays(columns, schema=arrow_schema(table))


def null_if_far(values: pa.Array, column: Column) -> pa.Array:
    if not column.unreachable:
        return values
    far = FAR if column.type == "double" else INT64_MAX
    return pc.if_else(pc.equal(values, far), pa.scalar(None, values.type), values)
