"""Rows that people add to a table and that are not data: units, totals and counts."""

import re

import pyarrow as pa
import pyarrow.compute as pc

NUMERIC = re.compile(r"[-+]?[.,]?\d[-+\d.,:/ TZeE]*")
_KEEP = "Remove it, or set header=true to load it."
UNITS = f"the row looks like units under the header. {_KEEP}"
TOTAL = f"the row looks like a total of those above. {_KEEP}"

_UNIT = re.compile(r"[-–—]+|[(\[].*[)\]]")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum)( general)?:?|summe|gesamt\w*|合计|总计", re.I)


def is_units(row: list[str], below: list[list[str]]) -> bool:
    """Whether a first row has no number, but dashes, brackets or words above numbers."""
    if not below or any(map(NUMERIC.fullmatch, row)):
        return False
    numbers = (all(map(NUMERIC.fullmatch, column)) for column in zip(*below))
    misfits = sum(bool(cell) and numeric for cell, numeric in zip(row, numbers))
    marks = sum(bool(_UNIT.fullmatch(cell)) for cell in row)
    return misfits > 2 or marks > 0 and (misfits > 0 or marks == sum(map(bool, row)))


def is_total(row: list[str], above: list[str]) -> bool:
    """Whether a last row is a word such as Total, then numbers, and unlike the row before it."""
    filled = [at for at, cell in enumerate(row) if cell]
    if len(filled) < 2 or not _TOTAL.fullmatch(row[filled[0]]) or len(above) != len(row):
        return False
    unlike = NUMERIC.fullmatch(above[filled[0]]) or any(a and not b for a, b in zip(above, row))
    sums = [row[at] for at in filled if not _TOTAL.fullmatch(row[at])]
    return bool(unlike and sums) and all(map(NUMERIC.fullmatch, sums))


def stated_edge_count(top: pa.RecordBatch) -> int | None:
    """The number of edges that follow, if the first edge could be a line of "VERTICES EDGES"."""
    ends = top.columns[:2]
    if len(top) < 2 or any(keys.type != pa.int64() for keys in ends):
        return None
    vertices, edges = (keys[0].as_py() for keys in ends)
    bounds = [bound for keys in ends for bound in pc.min_max(keys[1:]).as_py().values()]
    return edges if 0 <= min(bounds) and max(bounds) <= vertices else None
