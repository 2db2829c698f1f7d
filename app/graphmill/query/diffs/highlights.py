"""The parts of a diff that people look at first: merges, splits and the biggest movers."""

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from graphmill.datatypes import INT64_MAX
from graphmill.parallel import Array
from graphmill.query.diffs.values import ColumnPair
from graphmill.query.ordering import SortKey, first_in_order
from graphmill.query.output import Row, json_values
from graphmill.storage.overlaps import count_overlaps
from graphmill.tables.columns import read_positions
from graphmill.tables.snapshot import Snapshot

MAX_EXAMPLES = 100
MAX_PARTS = 10


class Part(BaseModel):
    """A group of the other version, and how many members it has in common with this one."""

    id: str
    members: int


class Regrouping(BaseModel):
    """A new group that several merged into, or an old group that split into several."""

    id: str
    size: int
    part_count: int
    parts: list[Part]


class Regroupings(BaseModel):
    count: int
    largest: list[Regrouping]


class GroupChanges(BaseModel):
    merges: Regroupings
    splits: Regroupings


class Movers(BaseModel):
    """Each of the `largest` has the row's ids, `old`, `new`, `delta` and `relative`."""

    rose: int
    fell: int
    largest: list[Row]


def group_changes(
    name: str, old: Snapshot, new: Snapshot, old_rows: Array, new_rows: Array
) -> GroupChanges:
    """The rows are those of the vertices that both versions have. A result is one segment."""
    overlaps = count_overlaps(
        read_positions(old.segments[0], name, old_rows),
        read_positions(new.segments[0], name, new_rows),
    )
    return GroupChanges(
        merges=_regroupings(name, new, overlaps.new, old, overlaps.old, overlaps.members),
        splits=_regroupings(name, old, overlaps.old, new, overlaps.new, overlaps.members),
    )


def movers(column: ColumnPair, old_rows: Array, new_rows: Array) -> Movers:
    """Among rows in which the column changed, those with the largest absolute change."""
    steps = column.steps(old_rows, new_rows)
    best = _largest(np.flatnonzero(~np.isnan(steps)), np.abs(steps), MAX_EXAMPLES)
    old, new = column.old.table, column.new.table
    fields = {name: new.column(name, new_rows[best]) for name in new.layout.id_fields}
    fields["old"] = old.column(column.name, old_rows[best])
    fields["new"] = new.column(column.name, new_rows[best])
    largest = [dict(zip(fields, row)) for row in zip(*map(json_values, fields.values()))]
    for row in largest:
        delta = row["new"] - row["old"]
        row["delta"] = delta if abs(delta) <= INT64_MAX else float(delta)
        row["relative"] = delta / abs(row["old"]) if row["old"] else None
    return Movers(
        rose=np.count_nonzero(steps > 0), fell=np.count_nonzero(steps < 0), largest=largest
    )


def _regroupings(
    name: str, table: Snapshot, wholes: Array, other: Snapshot, parts: Array, members: Array
) -> Regroupings:
    """The groups of `table` that overlap several of `other`."""
    part_counts = np.bincount(wholes)
    several = np.flatnonzero(part_counts > 1)
    if not len(several):
        return Regroupings(count=0, largest=[])
    sizes = np.bincount(read_positions(table.segments[0], name))
    chosen = _largest(several, sizes, MAX_EXAMPLES)
    is_chosen = np.zeros(len(part_counts), np.bool_)
    is_chosen[chosen] = True
    entries = np.flatnonzero(is_chosen[wholes])
    entries = entries[np.lexsort((parts[entries], -members[entries], wholes[entries]))]
    keys, other_keys = table.segments[0].keys, other.segments[0].keys
    largest = []
    for whole, start in zip(chosen.tolist(), np.searchsorted(wholes[entries], chosen).tolist()):
        count = int(part_counts[whole])
        shown = entries[start : start + min(count, MAX_PARTS)]
        named = [Part(id=other_keys.id_at(int(parts[i])), members=members[i]) for i in shown]
        largest.append(
            Regrouping(id=keys.id_at(whole), size=sizes[whole], part_count=count, parts=named)
        )
    return Regroupings(count=len(several), largest=largest)


def _largest(items: Array, sizes: Array, count: int) -> Array:
    """Ties keep their order."""
    order = [SortKey("size", descending=True)]
    return first_in_order(items, order, lambda _, some: pa.array(sizes[some]), count)
