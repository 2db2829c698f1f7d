"""The tree of an expression. Code that builds one from values never turns them into syntax.

An operator is a `Call` too. Its name is one of `+ - * / % || = != < <= > >=`, `negate`, `not`,
`and` and `or` (any number of terms), `in` (value, items...), `between` (value, low, high), `like`,
`ilike`, `is null`, `case` (when, then, ..., else), `case of` (value, when, then, ..., else) or
`cast <type>`. The negated forms are wrapped in `not`, and `count(*)` has no arguments.
"""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from graphmill.errors import Invalid

# Every walk over a tree recurses, so no tree may come near Python's recursion limit.
MAX_DEPTH = 64
TOO_DEEP = f"The expression nests more than {MAX_DEPTH} levels deep. Write it more simply."

# Each comparison, and the one that means the same with its sides swapped.
MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True)
class Months:
    """An interval of calendar months, which has no fixed length."""

    count: int


Value = bool | int | float | str | date | datetime | timedelta | Months | None


@dataclass(frozen=True)
class Literal:
    """A constant. A datetime with no zone is in UTC."""

    value: Value
    # Python holds 1, 1.0 and True equal; as cache keys their literals must differ.
    _class: type = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_class", type(self.value))


@dataclass(frozen=True)
class Column:
    name: str


@dataclass(frozen=True)
class Call:
    """An operator, or a function by its lower-case name."""

    name: str
    args: tuple["Node", ...] = ()
    distinct: bool = False
    depth: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        depth = 1 + max((arg.depth for arg in self.args if isinstance(arg, Call)), default=0)
        if depth > MAX_DEPTH:
            raise Invalid(TOO_DEEP)
        object.__setattr__(self, "depth", depth)


Node = Literal | Column | Call


@dataclass(frozen=True)
class Comparison:
    """`column operator value`. The value is as written, so its type may not be the column's."""

    column: str
    operator: str
    value: Value


def comparisons(node: Node) -> list[Comparison]:
    """The top-level AND-ed `column op literal` terms, which every row that passes must meet.

    BETWEEN gives two, and a comparison with NULL none. Other terms are left out, so an index only
    narrows the rows: the whole predicate must still be applied to them.
    """
    if not isinstance(node, Call):
        return []
    if node.name == "and":
        return [found for term in node.args for found in comparisons(term)]
    if node.name == "between" and len(node.args) == 3:
        value, low, high = node.args
        return _term(value, ">=", low) + _term(value, "<=", high)
    if node.name in MIRRORED and len(node.args) == 2:
        left, right = node.args
        return _term(left, node.name, right) + _term(right, MIRRORED[node.name], left)
    return []


def _term(left: Node, operator: str, right: Node) -> list[Comparison]:
    if isinstance(left, Column) and isinstance(right, Literal) and right.value is not None:
        return [Comparison(left.name, operator, right.value)]
    return []
