"""Rows as JSON text, with no Python object per row.

orjson spells each column as one array, and a compiled loop deals the items out into objects.
"""

import numpy as np
import orjson
import pyarrow as pa

from graphmill.parallel import Array, kernel
from graphmill.query.output import blank_row, json_values
from graphmill.tables.layout import Column
from graphmill.tables.snapshot import Snapshot

_NULL = np.frombuffer(b"null", np.uint8)


def json_array(table: Snapshot, rows: Array, ids: list[str]) -> bytes:
    """The rows of these vertices, as `json_rows` gives them, with null for row -1."""
    present = rows >= 0
    found = rows[present]
    if len(found) < len(ids):
        ids = [ids[place] for place in np.flatnonzero(present).tolist()]
    names = [b"%b:" % orjson.dumps(name) for name in blank_row(table)]
    label = names.pop(1) + orjson.dumps(table.name)
    # What comes before each column's item, and after the last.
    joints = [b"{" + names[0], *(b"," + name for name in names[1:]), b"}"]
    joints[1] = b"," + label + joints[1]
    columns = [_spelled(table.column(c.name, found), c) for c in table.layout.columns]
    pieces = [piece for pair in zip(joints, [orjson.dumps(ids), *columns, b""]) for piece in pair]
    text, bounds = b"".join(pieces), np.cumsum([0, *map(len, pieces)])
    out = np.empty(len(text) + len(rows) * (sum(map(len, joints)) + len(_NULL)), np.uint8)
    size = _splice(np.frombuffer(text, np.uint8), bounds, present, out)
    return b"[%b]" % out[1:size].data


def _spelled(values: pa.Array, column: Column) -> bytes:
    bare = column.type == "int64" or (column.type == "double" and not column.unreachable)
    if bare and not values.null_count:
        return orjson.dumps(values.to_numpy(), option=orjson.OPT_SERIALIZE_NUMPY)
    return orjson.dumps(json_values(values, column.unreachable))


@kernel()
def _item_end(text: Array, at: int) -> int:
    if text[at] != ord('"'):
        while text[np.uint64(at)] != ord(",") and text[np.uint64(at)] != ord("]"):
            at += 1
        return at
    at += 1
    while text[np.uint64(at)] != ord('"'):
        at += 2 if text[np.uint64(at)] == ord("\\") else 1
    return at + 1


@kernel()
def _copy(text: Array, start: int, stop: int, out: Array, size: int) -> int:
    for i in range(stop - start):
        out[np.uint64(size + i)] = text[np.uint64(start + i)]
    return size + stop - start


@kernel("u1[], i8[], b1[], u1[]!")
def _splice(text: Array, bounds: Array, present: Array, out: Array) -> int:
    """Write a comma and then each row. `bounds` cuts `text` into joints and arrays by turns."""
    cursors, size = bounds[1::2] + 1, 0
    for row in range(len(present)):
        out[size] = ord(",")
        size += 1
        if not present[row]:
            size = _copy(_NULL, 0, len(_NULL), out, size)
            continue
        for i in range(len(cursors)):
            size = _copy(text, bounds[2 * i], bounds[2 * i + 1], out, size)
            if i < len(cursors) - 1:
                stop = _item_end(text, cursors[i])
                size, cursors[i] = _copy(text, cursors[i], stop, out, size), stop + 1
    return size
