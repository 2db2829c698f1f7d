"""What a table's rows look like."""

from typing import Any, Literal, cast

import pyarrow as pa
from pydantic import BaseModel

from graphmill.datatypes import ARROW_TYPES, IdStrategy, KeyType, ValueType
from graphmill.errors import Invalid, quoted
from graphmill.formats.values import convert

_TYPE_NAMES = {arrow_type: name for name, arrow_type in ARROW_TYPES.items()} | {pa.null(): "string"}
_ID_FIELDS = {"vertices": ("id",), "edges": ("src", "dst"), "rows": ()}


class Column(BaseModel, frozen=True):
    """`default` goes into new rows that lack the column, `backfill` into those that predate it.

    An `id` column holds vertex ids. In one that is `unreachable`, 2^63-1 stands for no value.
    `parts` is a list's one item, or a struct's members.
    """

    name: str
    # Not a union: where a member fails, pydantic 1.9 leaves a cycle through the traceback,
    # which keeps every caller's arrays alive until the next full collection.
    type: Literal[ValueType, "id", "list", "struct"]
    indexed: bool = False
    default: Any = None
    backfill: Any = None
    unreachable: bool = False
    parts: tuple["Column", ...] = ()

    @classmethod
    def of(cls, name: str, arrow_type: pa.DataType) -> "Column":
        """The column for values of this type. Nulls that have no type count as text."""
        if pa.types.is_large_list(arrow_type) or pa.types.is_list(arrow_type):
            return cls(name=name, type="list", parts=(cls.of("item", arrow_type.value_type),))
        if pa.types.is_struct(arrow_type):
            members = tuple(cls.of(member.name, member.type) for member in arrow_type)
            return cls(name=name, type="struct", parts=members)
        return cls(name=name, type=_TYPE_NAMES[arrow_type])

    @property
    def is_nested(self) -> bool:
        return self.type in ("list", "struct")

    @property
    def value_type(self) -> ValueType:
        """Ids, lists and structs are spelled as text where only a plain value will do."""
        return "string" if self.type == "id" or self.is_nested else cast(ValueType, self.type)

    @property
    def arrow_type(self) -> pa.DataType:
        if self.type == "list":
            return pa.large_list(self.parts[0].arrow_type)
        if self.type == "struct":
            return pa.struct([(part.name, part.arrow_type) for part in self.parts])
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
    """`ends` is a vertex table's own label, or an edge table's two. A result spans any labels.

    Plain `rows` have no key, and only a result has them. With `sorts_numbers`, a result stores the
    order of each numeric column, indexed or not.
    """

    shape: Literal["vertices", "edges", "rows"]
    ends: tuple[End, ...] = ()
    columns: tuple[Column, ...] = ()
    directed: bool = True
    unique: bool = False
    id_strategy: IdStrategy = "PARTITIONED_IDS"
    sorts_numbers: bool = True

    @property
    def is_result(self) -> bool:
        return not self.ends

    @property
    def kind(self) -> Literal["vertex", "edge", "result"]:
        return "result" if self.is_result else "vertex" if self.shape == "vertices" else "edge"

    @property
    def id_fields(self) -> tuple[str, ...]:
        return _ID_FIELDS[self.shape]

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
        numbers = ("int64", "double") if self.is_result and self.sorts_numbers else ()
        return [column.name for column in self.columns if column.indexed or column.type in numbers]
