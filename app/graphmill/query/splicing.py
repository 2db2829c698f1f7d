"""Rows as JSON text, with no Python object per row.

orjson spells each column as one array, and a compiled loop deals the items out into objects.
"""

from typing import NamedTuple

import numpy as np
import orjson

from graphmill.formats.words import first_match, load, store
from graphmill.parallel import Array, kernel
from graphmill.query.output import json_values
from graphmill.storage.segment import Segment
from graphmill.tables.layout import Column
from graphmill.tables.snapshot import Snapshot

_ABSENT = b"null,"
_ABSENT_WORD, _ABSENT_SIZE = np.uint64(int.from_bytes(_ABSENT, "little")), len(_ABSENT)
# The loop moves whole words, and so reads and writes up to this far past what it needs.
_SLACK = 8


class _Spelled(NamedTuple):
    """A column as a JSON array, with what goes before and after each of its items."""

    items: bytes
    before: bytes = b""
    after: bytes = b""


def json_items(table: Snapshot, rows: Array, ids: list[str]) -> memoryview:
    """These vertices' rows as `json_rows` has them, with commas between. Row -1 gives null."""
    present = rows >= 0
    found = rows[present]
    if len(found) < len(ids):
        ids = [ids[place] for place in np.flatnonzero(present).tolist()]
    pieces, joint = [b'{"id":', orjson.dumps(ids)], b',"label":' + orjson.dumps(table.name)
    for column in table.layout.columns:
        items, before, after = _spelled(table, column, found)
        pieces += [b"%b,%b:%b" % (joint, orjson.dumps(column.name), before), items]
        joint = after
    pieces += [joint + b"},", bytes(_SLACK)]
    text, bounds = b"".join(pieces), np.cumsum([0, *map(len, pieces)])
    out = np.empty(len(text) + len(rows) * sum(map(len, pieces[::2])), np.uint8)
    size = _splice(np.frombuffer(text, np.uint8), bounds, present, out)
    items_only: memoryview = out[: max(size - 1, 0)].data
    return items_only


def _spelled(table: Snapshot, column: Column, rows: Array) -> _Spelled:
    if len(table.segments) == 1 and (spelled := _as_stored(table.segments[0], column, rows)):
        return spelled
    return _Spelled(orjson.dumps(json_values(table.column(column.name, rows), column.unreachable)))


def _as_stored(segment: Segment, column: Column, rows: Array) -> _Spelled | None:
    """Numbers, and ids with numbers for keys, go from the mapped file to orjson with no Arrow."""
    values, labels = segment.columns.get(column.name), list(segment.keys.parts.values())
    if values is None or values.null_count:
        return None
    if column.type == "id" and len(labels) == 1 and not labels[0].is_text:
        keys = labels[0].array.to_numpy().take(values.to_numpy().take(rows))
        return _Spelled(_numbers(keys), orjson.dumps(f"{labels[0].label}#")[:-1], b'"')
    if column.type == "int64" or (column.type == "double" and not column.unreachable):
        return _Spelled(_numbers(values.to_numpy().take(rows).astype(column.type, copy=False)))
    return None


def _numbers(values: Array) -> bytes:
    return orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY)


@kernel()
def _is_escaped(text: Array, quote: int) -> bool:
    first = quote
    while text[np.uint64(first - 1)] == ord("\\"):
        first -= 1
    return (quote - first) % 2 == 1


@kernel("u1[], i8[], b1[], u1[]!")
def _splice(text: Array, bounds: Array, present: Array, out: Array) -> int:
    """Write each row and a comma. `bounds` cuts `text` into joints and arrays by turns."""
    cursors, size = bounds[1::2] + 1, 0
    for row in range(len(present)):
        if not present[row]:
            store(out, size, _ABSENT_WORD)
            size += _ABSENT_SIZE
            continue
        for i in range(len(cursors)):
            at, stop = bounds[2 * i], bounds[2 * i + 1]
            shift, size = size - at, size + stop - at
            while at < stop:
                store(out, at + shift, load(text, at))
                at += 8
            if i == len(cursors) - 1:
                break
            # An item ends at a comma that is outside quotes, or at the array's closing bracket.
            start, end = cursors[i], bounds[2 * i + 2] - 1
            is_text = text[np.uint64(start)] == ord('"')
            mark, stop, shift = ord('"') if is_text else ord(","), start + is_text, size - start
            store(out, size, np.uint64(ord('"')))
            while True:
                word = load(text, stop)
                store(out, stop + shift, word)
                place = first_match(word, mark, 0)
                if place == 8 and stop + 8 < end:
                    stop += 8
                    continue
                stop += place
                if stop >= end or not (is_text and _is_escaped(text, stop)):
                    break
                stop += 1
            stop = min(stop + is_text, end)
            size, cursors[i] = stop + shift, stop + 1
    return size
