"""The types of a program's values. They are Arrow's, with one more for vertices."""

from typing import TypeAlias

import pyarrow as pa

from graphmill.datatypes import ARROW_TYPES
from graphmill.errors import Invalid
from graphmill.expressions.conversions import COLUMN_KINDS

Kind: TypeAlias = pa.DataType

INT, DOUBLE, STRING, BOOL = (ARROW_TYPES[name] for name in ("int64", "double", "string", "bool"))
# Text that is known to name a vertex, and that is ordered as ids are.
VERTEX = pa.uint32()
# What nothing is known of: null itself, or a column of a file that has not been read.
UNKNOWN = pa.null()

_WIDER = {frozenset([INT, DOUBLE]): DOUBLE, frozenset([VERTEX, STRING]): STRING}
_MAX_DEPTH, _MAX_PARTS = 8, 1000


def parts(kind: Kind) -> list[Kind]:
    """The kinds of a struct's fields, or of a list's items."""
    if pa.types.is_struct(kind):
        return [field.type for field in kind]
    return [kind.value_type] if pa.types.is_large_list(kind) else []


def with_parts(kind: Kind, inner: list[Kind]) -> Kind:
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, part) for field, part in zip(kind, inner)])
    return pa.large_list(inner[0])


def bounded(kind: Kind) -> Kind:
    """Refuses a kind that recursion would nest for ever."""
    level, count = [kind], 0
    for _ in range(_MAX_DEPTH + 1):
        level = [part for each in level for part in parts(each)]
        if (count := count + len(level)) > _MAX_PARTS:
            break
        if not level:
            return kind
    raise Invalid(f"a value may nest {_MAX_DEPTH} levels deep, and have {_MAX_PARTS:,} fields.")


def common(one: Kind, other: Kind) -> Kind | None:
    """The kind that holds the values of both, if there is one."""
    if one == other or UNKNOWN in (one, other):
        return other if one == UNKNOWN else one
    if not parts(one) or not parts(other):
        return _WIDER.get(frozenset([one, other]))
    if one.id != other.id or field_names(one) != field_names(other):
        return None
    inner = [common(*pair) for pair in zip(parts(one), parts(other))]
    return None if any(part is None for part in inner) else with_parts(one, inner)


def alike(one: Kind, other: Kind) -> bool:
    """Whether equal values of the two kinds are the same word."""
    if common(one, other) is None:
        return False
    return {one, other} != {INT, DOUBLE} and all(map(alike, parts(one), parts(other)))


def field_names(kind: Kind) -> list[str]:
    return [field.name for field in kind] if pa.types.is_struct(kind) else []


def arrow_type(kind: Kind, unknown: Kind = STRING) -> pa.DataType:
    """The type of the values as they are shown."""
    if inner := parts(kind):
        return with_parts(kind, [arrow_type(part) for part in inner])
    return {VERTEX: STRING, UNKNOWN: unknown}.get(kind, kind)


def describe(kind: Kind) -> str:
    inner = [describe(part) for part in parts(kind)]
    if names := field_names(kind):
        return f"struct({', '.join(f'{name} {part}' for name, part in zip(names, inner))})"[:200]
    if inner:
        return f"list of {inner[0]}"
    return {VERTEX: "vertex", UNKNOWN: "null"}.get(kind) or COLUMN_KINDS[kind]
