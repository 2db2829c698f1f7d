"""What the bulk loaders of Neptune and Neo4j write into a column's name: its role and its type."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from graphmill.datatypes import ValueType

# An `absent` column is not reported: it is a part of the format, or has no value in these rows.
Role = Literal["key", "src", "dst", "label", "direction", "ignored", "absent"]

_NEPTUNE: dict[str, Role] = {"~id": "key", "~from": "src", "~to": "dst", "~label": "label"}
_NEO4J: dict[str, Role] = {
    "ID": "key",
    "START_ID": "src",
    "END_ID": "dst",
    "LABEL": "label",
    "TYPE": "label",
    "IGNORE": "ignored",
}
_NAMES = {"key": "id", "ignored": "ignored"}
# Neptune's dates may have a time, so the values of these columns decide their type.
_TYPES: dict[str, ValueType | None] = {
    **dict.fromkeys(("byte", "short", "int", "long"), "int64"),
    **dict.fromkeys(("float", "double"), "double"),
    **dict.fromkeys(("bool", "boolean"), "bool"),
    **dict.fromkeys(("string", "char", "point", "duration", "localtime"), "string"),
    **dict.fromkeys(("date", "datetime", "localdatetime"), None),
}
_SUFFIXED = re.compile(r"(.*):(\w+)(?:\(([^()]*)\))?(\[\])?(?:\{[^{}]*\})?")


@dataclass(frozen=True)
class Heading:
    """`name` is the property's. Keys are unique within their `space`, if they have one."""

    name: str
    role: Role | None = None
    type: ValueType | None = None
    space: str | None = None


def read_heading(text: str, declared: Collection[str] = ()) -> Heading:
    """A name that is `declared` stands for that property, whatever it looks like."""
    if text in declared:
        return Heading(text)
    if role := _NEPTUNE.get(text.lower()):
        return Heading(_NAMES.get(role, role), role)
    if found := _SUFFIXED.fullmatch(text):
        name, suffix, space, is_list = found.groups()
        # `osm:id` and `rdf:type` are ordinary names.
        if role := _NEO4J.get(suffix if name else suffix.upper()):
            return Heading(name or _NAMES.get(role, role), role, space=space or None)
        if name and suffix.lower() in _TYPES:
            return Heading(name, type="string" if is_list else _TYPES[suffix.lower()])
    return Heading(text)


def type_named(name: str) -> ValueType:
    """The type that GraphML and the bulk loaders mean by `long`, `float` and so on."""
    return _TYPES.get(name.lower()) or "string"
