"""What a table's rows look like."""

from typing import Any, Literal

import pyarrow as pa
from pydantic import BaseModel

from graphmill.datatypes import ARROW_TYPES, KeyType, ValueType
from graphmill.errors import Invalid, quoted
from graphmill.formats.values import convert


class Column(BaseModel, frozen=True):
    """`default` goes into new rows that lack the column, `backfill` into those that predate it.

    An `id` column holds vertex ids. In one that is `unreachable`, 2^63-1 stands for no value.
    """

    name: str
    type: ValueType | Literal["id"]
    indexed: bool = False
    default: Any = None
    backfill: Any = None
    unreachable: bool = False

    @property
    def value_type(self) -> ValueType:
        return "string" if self.type == "id" else self.type

    @property
    def arrow_type(self) -> pa.DataType:
        return ARROW_TYPES[self.value_type]

    def array(self, values: list[Any]) -> pa.Array:
        """JSON values, all of one kind, in this column's type."""
        if isinstance(values[0], (list, dict)):
            raise Invalid(f"{quoted(values[0])} is a list or an object, not a single value.")
        try:
            return convert(pa.array(values), self.value_type)
        except OverflowError:
            return convert(pa.array([str(value) for value in values]), self.value_type)

    def scalar(self, value: Any) -> pa.Scalar:
        return self.array([value])[0]


class End(BaseModel, frozen=True):
    label: str
    key_type: KeyType


class Layout(BaseModel, frozen=True):
    """`ends` is a vertex table's own label, or an edge table's two. A result spans any labels."""

    shape: Literal["vertices", "edges"]
    ends: tuple[End, ...] = ()
    columns: tuple[Column, ...] = ()
    directed: bool = True
    unique: bool = False

    @property
    def is_result(self) -> bool:
        return not self.ends

    @property
    def kind(self) -> Literal["vertex", "edge", "result"]:
        return "result" if self.is_result else "vertex" if self.shape == "vertices" else "edge"

    @property
    def id_fields(self) -> tuple[str, ...]:
        return ("id",) if self.shape == "vertices" else ("src", "dst")

    @property
    def fields(self) -> dict[str, Column]:
        """Every field of a row but `label`: the ids, and then the columns."""
        ids = [Column(name=name, type="id") for name in self.id_fields]
        return {column.name: column for column in (*ids, *self.columns)}

    @property
    def arrow_types(self) -> dict[str, pa.DataType]:
        return {name: column.arrow_type for name, column in self.fields.items()}

    @property
    def group_columns(self) -> list[str]:
        """The columns that put each vertex in a group, such as its component."""
        indexed_ids = [c.name for c in self.columns if c.indexed and c.type == "id"]
        return indexed_ids if self.shape == "vertices" else []

    @property
    def ranked_columns(self) -> list[str]:
        """The columns whose sort order is stored: the indexed ones, and a result's numbers."""
        return [
            column.name
            for column in self.columns
            if column.indexed or (self.is_result and column.type in ("int64", "double"))
        ]
