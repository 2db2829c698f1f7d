"""How a column's values are spread: a histogram of numbers, or of the sizes of groups."""

from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
from pydantic import BaseModel, Field

from graphmill.datatypes import INT64_MAX
from graphmill.errors import Invalid, quoted
from graphmill.parallel import Array, parallel_map
from graphmill.query.conditions import field_of
from graphmill.query.output import FAR
from graphmill.tables.columns import read_field, read_positions
from graphmill.tables.layout import Column, Layout
from graphmill.tables.snapshot import Snapshot

BINS = 40
_LARGEST_GROUPS = 10
_BLOCK = 1 << 17
# Values are binned by their logarithm when the largest is this many times the median.
_SKEW = 50


class Bin(BaseModel, smart_union=True):
    low: int | float
    high: int | float = Field(description="Included for integers, and in the last bin.")
    count: int


class Group(BaseModel):
    id: str
    size: int


class Distribution(BaseModel, smart_union=True):
    column: str
    of: Literal["values", "group_sizes"]
    version: int
    count: int = Field(description="The values, or the groups, that are in the bins.")
    missing: int = Field(0, description="Nulls, NaNs and infinities.")
    unreachable: int = 0
    min: int | float | None = None
    median: int | float | None = Field(None, description="Of two in the middle, the lower.")
    mean: float | None = None
    max: int | float | None = None
    scale: Literal["linear", "log"] = "linear"
    bins: list[Bin] = []
    largest: list[Group] = Field([], description="For group sizes, the largest groups.")


_known: "WeakKeyDictionary[Snapshot, dict[str, Distribution]]" = WeakKeyDictionary()


def plottable(layout: Layout) -> list[str]:
    """The columns that have a distribution."""
    numbers = [column.name for column in layout.columns if column.type in ("int64", "double")]
    return [*layout.group_columns, *numbers]


def distribution_of(table: Snapshot, name: str) -> Distribution:
    column, known = field_of(table, name), _known.setdefault(table, {})
    if column.name not in plottable(table.layout):
        usable = ", ".join(plottable(table.layout)) or "none"
        raise Invalid(f"{quoted(name)} holds neither numbers nor groups. Those that do: {usable}.")
    if column.name not in known:
        known[column.name] = (_of_groups if column.type == "id" else _of_values)(table, column)
    return known[column.name]


def _of_values(table: Snapshot, column: Column) -> Distribution:
    parts = [np.empty(0, np.int64 if column.type == "int64" else np.float64)]
    for number, segment in enumerate(table.segments):
        stored, live = read_field(segment, column), table.live_mask(number)
        stored = stored if live is None else stored.filter(pa.array(live))
        parts.append((stored.drop_null() if stored.null_count else stored).to_numpy())
    values = np.concatenate(parts)
    if column.type == "double":
        values = values[np.isfinite(values)]
    present = len(values)
    if column.unreachable:
        values = values[values != (FAR if column.type == "double" else INT64_MAX)]
    found = _summarise(table, column, values)
    found.missing, found.unreachable = table.row_count - present, present - len(values)
    return found


def _of_groups(table: Snapshot, column: Column) -> Distribution:
    """Only results have groups, and a result is one segment."""
    segment = table.segments[0]
    members = np.bincount(read_positions(segment, column.name))
    groups = np.flatnonzero(members)
    found = _summarise(table, column, members[groups])
    found.largest = [
        Group(id=segment.keys.id_at(group), size=members[group])
        for group in groups[np.argsort(-members[groups], kind="stable")[:_LARGEST_GROUPS]].tolist()
    ]
    return found


def _summarise(table: Snapshot, column: Column, values: Array) -> Distribution:
    """This reorders `values`."""
    of = "group_sizes" if column.type == "id" else "values"
    found = Distribution(column=column.name, of=of, version=table.version.number, count=len(values))
    if not len(values):
        return found
    values.partition(middle := (len(values) - 1) // 2)
    low, median, high = values.min().item(), values.item(middle), values.max().item()
    found.min, found.median, found.max = low, median, high
    whole, positive = type(low) is int, _least_positive(values, low)
    if positive and high > _SKEW * max(median, positive):
        found.scale = "log"
        steps = np.geomspace(positive, high, BINS, endpoint=False).tolist()[1:]
        starts = [low, positive, *(map(round, steps) if whole else steps)]
    elif whole:
        width = round_up((high - low) // BINS + 1)
        starts = list(range(low - low % width, high + 1, width))
    else:
        starts = [low, *(low * (1 - at / BINS) + high * (at / BINS) for at in range(1, BINS))]
    starts = sorted({low, *(start for start in starts if low < start < high + whole)})
    highs = [*(start - whole for start in starts[1:]), high]
    counts, found.mean = _tally(values, np.array(starts, values.dtype))
    found.bins = [Bin(low=a, high=b, count=n) for a, b, n in zip(starts, highs, counts)]
    return found


def _tally(values: Array, starts: Array) -> tuple[list[int], float]:
    """The count in each bin, and the mean, from blocks that stay in the processor's cache."""

    def tally(first: int) -> tuple[list[int], float]:
        block = values[first : first + _BLOCK]
        # Divided first, since the sum of large values could overflow.
        return [np.count_nonzero(block >= start) for start in starts], np.sum(block / len(values))

    from_each_start, shares = zip(*parallel_map(tally, range(0, len(values), _BLOCK)))
    return (-np.diff(np.sum(from_each_start, axis=0), append=0)).tolist(), float(sum(shares))


def round_up(number: int) -> int:
    """The first of 1, 2, 3, 4, 5, 10, 20, 30 and so on that is no less."""
    unit: int = 10 ** (len(str(number)) - 1)
    return next(step * unit for step in (1, 2, 3, 4, 5, 10) if step * unit >= number)


def _least_positive(values: Array, low: float) -> float | None:
    """Where a logarithmic scale could start; zeros get a bin below it. None if any is negative."""
    if low != 0:
        return low if low > 0 else None
    positive = values[values > 0]
    return positive.min().item() if len(positive) else None
