"""What flows between steps. A stream is lazy: planning builds it, and reading it does the work."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from graphmill.errors import Invalid, choices, quoted
from graphmill.expressions.program import compile_predicate
from graphmill.expressions.syntax import Node
from graphmill.query.dialect.batches import LABEL, Batch, Tables
from graphmill.query.dialect.view import GraphView
from graphmill.query.ordering import SortKey
from graphmill.query.output import Row
from graphmill.tables.snapshot import Snapshot

# A condition for each table, since a term takes the type that its field has there.
Condition = Callable[[Snapshot], Node]
# Its argument is the most items that will be read, where that is known.
Batches = Callable[[int | None], Iterator[Batch]]

# Graph Compute's manual spells this field both ways.
_SNAKE, _CAMEL = "component_id", "componentId"


@dataclass(frozen=True)
class Ids:
    """Vertices whose rows no step has needed yet. Those that a user named may not exist."""

    labels: set[str]
    batches: Callable[[], Iterator[pa.Array]]
    exist: bool = True


@dataclass(frozen=True)
class Scan:
    """The whole of one table, whose filters and order can still go to its indexes."""

    condition: Node | None = None
    order: tuple[SortKey, ...] = ()


@dataclass(frozen=True)
class Elements:
    """Vertices or edges. They show as rows, cut down to `shown`, or as just the field `value`."""

    shape: str
    tables: Tables
    batches: Batches
    scan: Scan | None = None
    quick_count: Callable[[], int] | None = None
    shown: frozenset[str] | None = None
    value: str | None = None

    @property
    def id_fields(self) -> tuple[str, ...]:
        return ("id",) if self.shape == "vertices" else ("src", "dst")

    def field(self, name: str) -> str:
        """A field that at least one of the tables has, as that spells it."""
        known = {"label", *self.id_fields, *(f for table in self.tables for f in table.fields)}
        if name == _CAMEL and name not in known and _SNAKE in known:
            return _SNAKE
        if name not in known:
            tables = " or ".join(dict.fromkeys(f"'{table.name}'" for table in self.tables))
            raise Invalid(f"{tables or 'It'} has no field {quoted(name)}. {choices(name, known)}")
        return name

    def count(self) -> int:
        return self.quick_count() if self.quick_count else sum(map(len, self.batches(None)))

    def through(self, batches: Batches) -> "Elements":
        """The same kind of elements, from a step that the table's indexes know nothing of."""
        return replace(self, batches=batches, scan=None, quick_count=None)

    def filtered(self, view: GraphView, condition: Condition) -> "Elements":
        anywhere = {name: pa.null() for table in self.tables for name in table.fields}
        anywhere["label"] = LABEL.arrow_type
        programs = [
            compile_predicate(condition(table), anywhere | table.layout.arrow_types, view.now)
            for table in self.tables
        ]

        def batches(_: int | None) -> Iterator[Batch]:
            for batch in self.batches(None):
                passed = np.zeros(len(batch), np.bool_)
                for owner, places, part in batch.parts():
                    columns = {
                        name: part.own_column(owner, name) for name in programs[owner].columns
                    }
                    passed[places] = programs[owner].mask(columns, len(part))
                view.deadline.check()
                yield batch.take(np.flatnonzero(passed))

        return self.through(batches)


@dataclass(frozen=True)
class Values:
    """Finished JSON values, which can only be cut or counted. `read` takes a start and a stop."""

    read: Callable[[int, int], list[Any]]
    count: Callable[[], int]


Stream = Ids | Elements | Values


def always(node: Node) -> Condition:
    return lambda _: node


def with_both_spellings(row: Row) -> Row:
    if _SNAKE in row:
        row.setdefault(_CAMEL, row[_SNAKE])
    return row
