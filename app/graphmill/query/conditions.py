"""Conditions that are built from values, so that no value is ever read as syntax."""

from collections.abc import Sequence
from typing import Any

from graphmill.errors import Invalid, choices, quoted
from graphmill.expressions import syntax
from graphmill.expressions.syntax import Call, Literal, Node
from graphmill.formats.values import EXPECTED
from graphmill.query.ids import full_id, labels_of
from graphmill.tables.layout import Column
from graphmill.tables.snapshot import Snapshot


def field_of(table: Snapshot, name: str) -> Column:
    """A field that can be compared and sorted."""
    if name not in table.fields:
        raise Invalid(f"'{table.name}' has no field {quoted(name)}. {choices(name, table.fields)}")
    if (column := table.fields[name]).is_nested:
        raise Invalid(f"'{name}' is a {column.type}, which cannot be compared or sorted.")
    return column


def typed_value(table: Snapshot, name: str, term: Any) -> Any:
    """A term, which may be a number in quotes or a bare key, as a value of a field's type."""
    column = field_of(table, name)
    if column.type == "id":
        return full_id(term, labels_of(table, name))
    try:
        return column.scalar(term if isinstance(term, (bool, float)) else str(term)).as_py()
    except (Invalid, UnicodeEncodeError):
        expected = EXPECTED[column.value_type]
        raise Invalid(f"'{name}' holds {expected}, unlike {quoted(term)}.") from None


def equals(name: str, value: Any) -> Node:
    return Call("=", (syntax.Column(name), Literal(value)))


def all_of(terms: Sequence[Node | None]) -> Node | None:
    """One flat AND of the terms that are there."""
    flat = [
        part
        for term in terms
        if term is not None
        for part in (term.args if isinstance(term, Call) and term.name == "and" else [term])
    ]
    if len(flat) > 1:
        return Call("and", tuple(flat))
    return flat[0] if flat else None
