"""Copies chosen vertex properties into a result, so that no reader has to join them back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from graphmill.errors import Invalid, choices, quoted
from graphmill.projection.scope import Scope
from graphmill.storage.indexes import column_order
from graphmill.storage.segment import Segment
from graphmill.tables.columns import read_positions
from graphmill.tables.layout import Column, Layout
from graphmill.tables.snapshot import Snapshot

MAX_INCLUDED = 100


@dataclass(frozen=True)
class Included:
    """The column `stored` of each of `tables`, of which no two hold the same vertex."""

    tables: list[str]
    stored: str
    column: Column

    def columns(self, shape: str) -> dict[str, Column]:
        """The result's columns, by the id field whose vertex each describes."""
        if shape == "vertices":
            return {"id": self.column}
        name = self.column.name
        return {end: self.column.copy(update={"name": f"{end}_{name}"}) for end in ("src", "dst")}


def find_included(name: str, scope: Scope, layouts: Mapping[str, Layout]) -> Included:
    """A bare name is a property of any of the job's labels; `table.column` may be a result's."""
    offered: dict[str, dict[str, Column]] = {}
    for table, layout in layouts.items():
        if layout.shape == "vertices" and (layout.is_result or table in scope.key_types):
            for column in (each for each in layout.columns if not each.is_nested):
                offered.setdefault(f"{table}.{column.name}", {})[table] = column
                if not layout.is_result:
                    offered.setdefault(column.name, {})[table] = column
    if name not in offered:
        raise Invalid(
            f"include names {quoted(name)}, which is no property of the job's vertices. "
            f"{choices(name, offered)}"
        )
    (first, column), *others = sorted(offered[name].items())
    for table, other in others:
        if other.type != column.type:
            raise Invalid(
                f"include names '{name}', which is {column.type} in '{first}' and {other.type} in "
                f"'{table}'. Write '{first}.{name}' and '{table}.{name}'."
            )
    own_name = name if name == column.name else f"{first}_{column.name}"
    made = Column(name=own_name, type=column.value_type, unreachable=column.unreachable)
    return Included(sorted(offered[name]), column.name, made)


def with_included(
    segment: Segment, layout: Layout, included: Sequence[Included], tables: Mapping[str, Snapshot]
) -> Segment:
    """A vertex with no row in those tables has null."""
    names = {name for each in included for name in each.tables}
    rows = {name: tables[name].locate(segment.keys) for name in names}
    columns: dict[str, pa.Array] = {}
    for each in included:
        values = pc.coalesce(
            *(tables[name].column(each.stored, rows[name]) for name in each.tables)
        )
        for end, column in each.columns(layout.shape).items():
            columns[column.name] = values.take(read_positions(segment, end))
    orders = {
        name: column_order(columns[name]) for name in layout.ranked_columns if name in columns
    }
    return replace(
        segment, columns={**segment.columns, **columns}, orders={**segment.orders, **orders}
    )
