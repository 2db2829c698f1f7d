"""A program as it is written. A term is an expression's tree, whose columns are variables.

Rules add three calls of their own: a list, a field of a struct, and an aggregate's contributors.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from graphmill.errors import GraphmillError, Invalid
from graphmill.expressions.syntax import Call, Column, Node, Value

LIST, FIELD, CONTRIBUTORS = "[]", ".", "<>"
# Checks that are put round a term in a recursion: that it is not negative, and that it has a value.
FACTOR, KNOWN = "as factor", "as known"
ANONYMOUS = Column("_")
_PLACED = re.compile(r"Line \d+, column \d+: ")


@dataclass(frozen=True, order=True)
class Place:
    line: int
    column: int

    def error(self, text: str) -> Invalid:
        return Invalid(f"Line {self.line}, column {self.column}: {text}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Gives this place to any error inside that has none."""
        try:
            yield
        except GraphmillError as error:
            if _PLACED.match(error.message):
                raise
            raise type(error)(self.error(error.message).message) from None


@dataclass(frozen=True)
class Term:
    node: Node
    at: Place


@dataclass(frozen=True)
class Applied(Term):
    """`name(arguments)`. Only the whole program tells a predicate from a function."""

    name: str
    arguments: tuple[Term, ...]


@dataclass(frozen=True)
class Negated(Term):
    inner: Applied


@dataclass(frozen=True)
class GraphCall:
    """`#FUNCTION(edges, constants)`."""

    function: str
    edges: str
    constants: tuple[Value, ...]
    at: Place


@dataclass(frozen=True)
class Rule:
    """A fact is a rule with no body."""

    head: Applied
    body: tuple[Term | GraphCall, ...]


@dataclass(frozen=True)
class Annotation:
    name: str
    arguments: tuple[str, ...]
    at: Place


def variables(node: Node) -> list[str]:
    """The variables of a term, each once, in the order written."""
    if isinstance(node, Call):
        return list(dict.fromkeys(name for arg in node.args for name in variables(arg)))
    return [node.name] if isinstance(node, Column) else []


def hidden(name: str, number: int) -> str:
    """A name that no program can spell, for a variable or a predicate that stands in for `name`."""
    return f"{shown(name)}#{number}"


def shown(name: str) -> str:
    return name.partition("#")[0]
