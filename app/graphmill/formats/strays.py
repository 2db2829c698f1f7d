"""Rows that people add to a table and that are not data: units under the header, and totals."""

import re

NUMERIC = re.compile(r"[-+]?[.,]?\d[-+\d.,:/ TZeE]*")
_KEEP = "Remove it, or set header=true to load it."
UNITS = f"the row looks like units under the header. {_KEEP}"
TOTAL = f"the row looks like a total of those above. {_KEEP}"

_UNIT = re.compile(r"[-–—]+|[(\[].*[)\]]")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum)( general)?:?|summe|gesamt\w*|合计|总计", re.I)


def is_units(row: list[str], below: list[list[str]]) -> bool:
    """Whether a first row has dashes or brackets, and no number, above columns of numbers."""
    if not below or any(map(NUMERIC.fullmatch, row)) or not any(map(_UNIT.fullmatch, row)):
        return False
    numbers = (all(map(NUMERIC.fullmatch, column)) for column in zip(*below))
    return all(not cell or _UNIT.fullmatch(cell) for cell in row) or any(
        cell and numeric for cell, numeric in zip(row, numbers)
    )


def is_total(row: list[str], above: list[str]) -> bool:
    """Whether a last row is a word such as Total, then numbers, and unlike the row before it."""
    filled = [at for at, cell in enumerate(row) if cell]
    if len(filled) < 2 or not _TOTAL.fullmatch(row[filled[0]]) or len(above) != len(row):
        return False
    unlike = NUMERIC.fullmatch(above[filled[0]]) or any(a and not b for a, b in zip(above, row))
    return bool(unlike) and all(NUMERIC.fullmatch(row[at]) for at in filled[1:])
