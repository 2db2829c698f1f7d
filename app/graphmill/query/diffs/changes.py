"""The changes of a comparison as rows: `change`, the ids, and each column's old and new value."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pyarrow as pa

from graphmill.datatypes import INT64_MAX
from graphmill.formats.writing import ExportFormat, write_batches
from graphmill.parallel import Array
from graphmill.query.diffs.comparison import Comparison
from graphmill.query.limits import growing_spans
from graphmill.query.output import Row, json_values, null_if_far
from graphmill.storage.keys import interleave
from graphmill.storage.segment import NO_ROWS
from graphmill.tables.layout import Column
from graphmill.tables.snapshot import Snapshot

Kind = Literal["added", "removed", "changed"]
_KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Changes:
    """A place counts through all of the comparison's changes, whatever their kind."""

    old: Snapshot
    new: Snapshot
    comparison: Comparison

    def places(self, kinds: Collection[Kind], start: int, wanted: int | None) -> Iterator[Array]:
        """In chunks, the places from `start` on that have one of the kinds, or any kind."""
        chosen = np.array([kind in kinds or not kinds for kind in _KINDS])
        for first, stop in growing_spans(start, len(self.comparison.old_rows), wanted):
            places = np.arange(first, stop)
            yield places[chosen[self._kinds(places)]]

    def json_rows(self, places: Array) -> list[Row]:
        fields = self._fields(places)
        values = [json_values(values, column.unreachable) for column, values in fields]
        names = [column.name for column, _ in fields]
        return [dict(zip(names, row)) for row in zip(*values)]

    def export(self, kinds: Collection[Kind], format: ExportFormat) -> Iterator[bytes]:
        """Unreachable is as in a table's export. In text it is not null, as a missing row is."""
        far = {"exact": str(INT64_MAX)} if format in ("csv", "jsonl") else None
        schema = pa.schema(
            pa.field(column.name, column.arrow_type, metadata=far if column.unreachable else None)
            for column, _ in self._fields(NO_ROWS)
        )

        def batch(places: Array) -> pa.RecordBatch:
            arrays = [v if far else null_if_far(v, column) for column, v in self._fields(places)]
            return pa.RecordBatch.from_arrays(arrays, schema=schema)

        return write_batches(format, schema, map(batch, self.places(kinds, 0, None)))

    def _kinds(self, places: Array) -> Array:
        old_rows, new_rows = self.comparison.old_rows[places], self.comparison.new_rows[places]
        return np.where(old_rows < 0, 0, np.where(new_rows < 0, 1, 2))

    def _fields(self, places: Array) -> list[tuple[Column, pa.Array]]:
        old_rows, new_rows = self.comparison.old_rows[places], self.comparison.new_rows[places]
        kinds = pa.array(_KINDS, pa.large_string()).take(self._kinds(places))
        fields = [(Column(name="change", type="string"), kinds)]
        added, others = np.flatnonzero(old_rows < 0), np.flatnonzero(old_rows >= 0)
        for name in dict.fromkeys(self.new.layout.id_fields + self.old.layout.id_fields):
            pieces = [
                (added, _ids(self.new, name, new_rows[added])),
                (others, _ids(self.old, name, old_rows[others])),
            ]
            fields.append((Column(name=name, type="id"), interleave(pieces)))
        for name in self.comparison.columns:
            for prefix, table, rows in (("old", self.old, old_rows), ("new", self.new, new_rows)):
                if name in table.fields:
                    column = table.fields[name].copy(update={"name": f"{prefix}_{name}"})
                    fields.append((column, table.column(name, rows)))
        return fields


def _ids(table: Snapshot, name: str, rows: Array) -> pa.Array:
    """A job can change from a vertex result to an edge result, whose id fields differ."""
    if name in table.layout.id_fields:
        return table.column(name, rows)
    return pa.nulls(len(rows), pa.large_string())
