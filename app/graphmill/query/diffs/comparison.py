"""Compares two versions of a table, row by row, on key positions and never on id text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from graphmill.errors import Invalid, choices, quoted
from graphmill.parallel import Array, parallel_map
from graphmill.query.diffs.highlights import GroupChanges, Movers, group_changes, movers
from graphmill.query.diffs.pairing import pair_rows
from graphmill.query.diffs.sides import open_sides
from graphmill.query.diffs.values import ColumnPair
from graphmill.query.limits import growing_spans
from graphmill.tables.snapshot import Snapshot


@dataclass(frozen=True)
class Options:
    """A number has changed if it moved by over `tolerance` times its old size.

    With `columns`, only those are compared and given.
    """

    tolerance: float = 0.0
    columns: tuple[str, ...] = ()


class ColumnChanges(BaseModel):
    """A type is None in a version that lacks the column."""

    old_type: str | None
    new_type: str | None
    changed: int


@dataclass(frozen=True)
class Comparison:
    """`old_rows` and `new_rows` are the changes in id order, with -1 where a version has no row.

    It holds no segment, so keeping it does not keep the files of an evicted version.
    """

    old_rows: Array
    new_rows: Array
    added: int
    removed: int
    changed: int
    columns: dict[str, ColumnChanges]
    groups: dict[str, GroupChanges]
    movers: dict[str, Movers]


def compare(old: Snapshot, new: Snapshot, options: Options) -> Comparison:
    names = _column_names(old, new, options.columns)
    sides = open_sides(old, new)
    columns = [ColumnPair(name, *sides) for name in names]
    old_rows, new_rows = pair_rows(*sides, columns)
    paired = (old_rows >= 0) & (new_rows >= 0)
    before, after = old_rows[paired], new_rows[paired]
    differences = _differences(columns, before, after, options.tolerance)
    changed = differences.any(axis=0)
    listed = ~paired
    listed[paired] = changed
    old_rows, new_rows = old_rows[listed], new_rows[listed]
    grouping = [name for name in old.layout.group_columns if name in new.layout.group_columns]
    return Comparison(
        old_rows,
        new_rows,
        added=int(np.count_nonzero(old_rows < 0)),
        removed=int(np.count_nonzero(new_rows < 0)),
        changed=int(np.count_nonzero(changed)),
        columns={
            name: ColumnChanges(
                old_type=_type(old, name),
                new_type=_type(new, name),
                changed=np.count_nonzero(differs),
            )
            for name, differs in zip(names, differences)
        },
        groups={
            name: group_changes(name, old, new, before, after) for name in names if name in grouping
        },
        movers={
            column.name: movers(column, before[differs], after[differs])
            for column, differs in zip(columns, differences)
            if column.is_measure
        },
    )


def _column_names(old: Snapshot, new: Snapshot, wanted: Sequence[str]) -> list[str]:
    known = dict.fromkeys(column.name for table in (new, old) for column in table.layout.columns)
    for name in wanted:
        if name not in known:
            raise Invalid(
                f"Neither version of '{new.name}' has a column {quoted(name)}. "
                f"{choices(name, known)}"
            )
    return list(dict.fromkeys(wanted) or known)


def _differences(
    columns: Sequence[ColumnPair], old_rows: Array, new_rows: Array, tolerance: float
) -> Array:
    """For each column, a mask of the pairs of rows in which it differs."""
    differences = np.empty((len(columns), len(old_rows)), np.bool_)

    def fill(span: tuple[int, int]) -> None:
        rows = slice(*span)
        for column, differs in zip(columns, differences):
            differs[rows] = column.differs(old_rows[rows], new_rows[rows], tolerance)

    parallel_map(fill, growing_spans(0, len(old_rows), None))
    return differences


def _type(table: Snapshot, name: str) -> str | None:
    return table.fields[name].type if name in table.fields else None
