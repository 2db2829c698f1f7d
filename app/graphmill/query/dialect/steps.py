"""A parsed query: its steps, and checked access to their arguments."""

import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import orjson

from graphmill.datatypes import INT64_MAX
from graphmill.errors import Invalid, quoted
from graphmill.inputs import KEY_PADDING

Scalar = str | int | float | bool


class Written(str):
    """Text in the query itself. Unlike a bound value, it may hold a list or an expression."""


@dataclass(frozen=True)
class Word:
    """A constant such as `Order.decr` or a predicate such as `P.gt(3)`, less its class."""

    name: str
    args: tuple["Argument", ...] = ()

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(map(repr, self.args))})" if self.args else self.name


Argument = Scalar | Word


@dataclass(frozen=True)
class Step:
    """`position` counts the query's characters from 1."""

    name: str
    args: tuple[Argument, ...]
    position: int

    def takes(self, what: str) -> Invalid:
        given = ", ".join(map(quoted, self.args[:5])) or "nothing"
        return Invalid(f"It takes {what}, but was given {given}.")

    def no_arguments(self) -> None:
        if self.args:
            raise self.takes("no arguments")

    def names(self, least: int = 0, most: float = float("inf")) -> list[str]:
        """The tables or fields that it lists, as `"a","b"` or as `"a;b"`."""
        names = []
        for arg in self.args:
            if arg in (Word("id"), Word("label")):
                names.append(repr(arg))
            elif isinstance(arg, str):
                names += map(str.strip, arg.split(";")) if isinstance(arg, Written) else [arg]
            else:
                raise self.takes("names in quotes")
        if not least <= len(names) <= most:
            raise self.takes("one name" if most == 1 else "at least one name")
        return list(dict.fromkeys(names))

    def integers(self, count: int) -> list[Any]:
        if len(self.args) != count or not all(
            type(arg) is int and -1 <= arg <= INT64_MAX for arg in self.args
        ):
            raise self.takes("a whole number" if count == 1 else f"{count} whole numbers")
        return list(self.args)

    def source_text(self) -> str:
        if len(self.args) != 1 or not isinstance(self.args[0], Written):
            raise self.takes("one text in quotes (a bound value is never syntax; give it to has)")
        return str(self.args[0])

    def keys(self) -> list[Argument]:
        """The vertex keys that it lists."""
        return [key for arg in self.args for key in _split(arg, ";")]

    def edge_keys(self) -> list[tuple[Argument, list[Argument]]]:
        """Each source that it lists, with its targets, or with none for all of its edges."""
        keys: list[tuple[Argument, list[Argument]]] = []
        for arg in self.args:
            if not isinstance(arg, Written):
                keys.append((arg, []))
                continue
            for source, _, targets in (part.partition(":") for part in arg.split(";") if part):
                keys.append((decoded(source), _split(Written(targets), "|")))
        return keys


def decoded(key: str) -> str:
    """A written key. The SDKs percent-encode those, so that they can hold the separators."""
    return unquote(key.strip(KEY_PADDING))


def inner_json(text: str) -> Any:
    """JSON that is written within a query. A fault in it raises ValueError."""
    try:
        value = json.loads(text)
        # orjson 3.7 reads any depth, but refuses to write what is too deep to show in a message.
        orjson.dumps(value)
    except (RecursionError, TypeError):
        raise ValueError("it nests too deeply, or holds a value that cannot be stored") from None
    return value


def _split(arg: Argument, separator: str) -> list[Argument]:
    if not isinstance(arg, Written):
        return [arg]
    return [decoded(key) for key in arg.split(separator) if key]
