"""A batch of the vertices or edges that a traversal has reached. They may be of several tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from graphmill.formats.values import widen
from graphmill.parallel import Array
from graphmill.query.edges import read_column
from graphmill.query.output import Row, json_rows, json_values
from graphmill.storage.keys import interleave
from graphmill.tables.layout import Column
from graphmill.tables.snapshot import Snapshot

Tables = tuple[Snapshot, ...]

LABEL = Column(name="label", type="string")


def common_column(tables: Sequence[Snapshot], name: str) -> Column:
    """A field of some of the tables, in a type that holds the values of them all."""
    columns = [table.fields[name] for table in tables if name in table.fields] or [LABEL]
    types = {column.type for column in columns}
    if len(types) == 1:
        return columns[0]
    far = any(column.unreachable for column in columns)
    numbers = types == {"int64", "double"}
    return Column(name=name, type="double" if numbers else "string", unreachable=far)


@dataclass(frozen=True)
class Batch:
    """Element i is row `rows[i]` of `tables[owners[i]]`.

    A vertex that only edges name has row -1, and its batch has `ids`. Other batches may lack them.
    """

    tables: Tables
    owners: Array
    rows: Array
    ids: pa.Array | None = None

    @classmethod
    def of(cls, tables: Tables, owner: int, rows: Array, ids: pa.Array | None = None) -> "Batch":
        return cls(tables, np.full(len(rows), owner), rows, ids)

    @classmethod
    def joined(cls, parts: Sequence["Batch"]) -> "Batch":
        if len(parts) == 1:
            return parts[0]
        ids = None
        if any(part.ids is not None for part in parts):
            ids = pa.concat_arrays([part.column("id") for part in parts])
        owners = np.concatenate([part.owners for part in parts])
        return cls(parts[0].tables, owners, np.concatenate([part.rows for part in parts]), ids)

    @classmethod
    def merged(cls, parts: Sequence[tuple["Batch", Array]]) -> "Batch":
        """Parts in the order of the elements that they came from, whose indexes each part gives."""
        whole = cls.joined([part for part, _ in parts])
        if len(parts) == 1:
            return whole
        return whole.take(np.argsort(np.concatenate([at for _, at in parts]), kind="stable"))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, places: Array) -> "Batch":
        ids = None if self.ids is None else self.ids.take(places)
        return Batch(self.tables, self.owners[places], self.rows[places], ids)

    def parts(self) -> Iterator[tuple[int, Array, "Batch"]]:
        """For each table, its index, the places of its elements, and a batch of just those."""
        for owner in range(len(self.tables)):
            places = np.flatnonzero(self.owners == owner)
            if len(places):
                yield owner, places, self if len(places) == len(self) else self.take(places)

    def own_column(self, owner: int, name: str) -> pa.Array:
        """A field of a batch whose elements are all of one table. It is null if that lacks it."""
        table = self.tables[owner]
        if name == "id" and self.ids is not None:
            return self.ids
        if name == "label":
            return pa.repeat(pa.scalar(table.name, LABEL.arrow_type), len(self))
        return read_column(table, name, self.rows) if name in table.fields else pa.nulls(len(self))

    def column(self, name: str) -> pa.Array:
        if name == "id" and self.ids is not None:
            return self.ids
        column, pieces = common_column(self.tables, name), []
        for owner, places, part in self.parts():
            values = part.own_column(owner, name)
            if values.type == pa.null():
                values = pa.nulls(len(part), column.arrow_type)
            same = values.type == column.arrow_type
            pieces.append((places, values if same else widen(values, column.value_type)))
        if not pieces:
            return pa.nulls(0, column.arrow_type)
        return pieces[0][1] if len(pieces) == 1 else interleave(pieces)

    def json(self) -> list[Row]:
        found = np.empty(len(self), object)
        for owner, places, part in self.parts():
            ids = None if part.ids is None else json_values(part.ids)
            found[places] = json_rows(self.tables[owner], part.rows, ids)
        rows: list[Row] = found.tolist()
        return rows
