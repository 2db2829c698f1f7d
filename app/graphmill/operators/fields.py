"""The names that a step's expressions can read, and running expressions over them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

import numpy as np
import pyarrow as pa

from graphmill.datatypes import RESERVED_COLUMNS
from graphmill.errors import Invalid, quoted
from graphmill.expressions import syntax
from graphmill.expressions.arrays import truths
from graphmill.expressions.parser import parse, parse_named
from graphmill.expressions.program import (
    Program,
    compile_expression,
    compile_grouped,
    compile_predicate,
)
from graphmill.expressions.syntax import Node
from graphmill.operators.frames import Frame, Reader, type_in_frame
from graphmill.parallel import Array, even_spans, parallel_map
from graphmill.projection.scope import blaming
from graphmill.storage.building import take_values
from graphmill.storage.keys import KeyIndex
from graphmill.tables.layout import Column

# A batch's columns and intermediate values then stay in the processor's cache.
_BATCH_ROWS = 100_000
_ANY = pa.null()
_SYNONYMS = {"src": "srcid", "dst": "destid"}

Rows = slice | Array
Columns = dict[Column, Reader]


@dataclass(frozen=True)
class Field:
    """`open` does the work that all batches share, and gives the function that reads one."""

    column: Column
    open: Callable[[], Callable[[Rows], pa.Array]]
    type: pa.DataType

    @classmethod
    def of(cls, column: Column, read: Reader) -> "Field":
        return cls(column, lambda: partial(_some, read()), type_in_frame(column))

    def via(self, rows: Callable[[], Array]) -> "Field":
        """For each row of another table, the value in the row that it points to."""

        def open() -> Callable[[Rows], pa.Array]:
            read, pointers = self.open(), rows()
            return lambda some: read(pointers[some])

        return Field(self.column, open, self.type)

    def whole(self) -> pa.Array:
        return self.open()(slice(None))


Fields = dict[str, Field]


def fields_of(frame: Frame) -> Fields:
    fields = {
        name: Field.of(column, partial(frame.column, name))
        for name, column in frame.layout.fields.items()
    }
    return {_SYNONYMS[name]: fields[name] for name in fields.keys() & _SYNONYMS} | fields


def prefixed(alias: str, fields: Fields) -> Fields:
    return {f"{alias}.{name}": each for name, each in fields.items()}


def triplet_fields(edges: Frame, vertices: Frame, of_vertex: Fields) -> Fields:
    """`a` is the source, `b` the edge and `c` the destination. A bare name is the edge's."""
    fields = fields_of(edges)
    fields |= prefixed("b", fields)
    for alias, end in (("a", "src"), ("c", "dst")):
        rows = partial(edges.rows_at, end, vertices)
        fields |= prefixed(alias, {name: each.via(rows) for name, each in of_vertex.items()})
        fields[f"{alias}.id"] = fields[end]
    return fields


@dataclass
class Evaluator:
    """Compiles and runs a job's expressions, and notes what they read."""

    keys: KeyIndex
    now: datetime
    properties: set[str] = field(default_factory=set)
    uses_now: bool = False

    def compile(self, node: Node, fields: Fields, at_least: pa.DataType = _ANY) -> Program:
        """An expression with a value for each row."""
        program = self._noted(compile_expression(node, _types(fields), self.now, at_least), fields)
        if program.aggregates:
            raise Invalid("This is computed for one row at a time, so it cannot use an aggregate.")
        return program

    def compile_grouped(self, node: Node, fields: Fields) -> Program:
        return self._noted(compile_grouped(node, _types(fields), self.now), fields)

    def batches(self, program: Program, fields: Fields, rows: Array | int) -> list[pa.Array]:
        """The values for some rows, or for all so many, in pieces."""
        readers = {name: fields[name].open() for name in program.columns}

        def run(span: tuple[int, int]) -> pa.Array:
            some = slice(*span) if isinstance(rows, int) else rows[slice(*span)]
            columns = {name: read(some) for name, read in readers.items()}
            return program.evaluate(columns, span[1] - span[0], vertices=self.keys)

        size = rows if isinstance(rows, int) else len(rows)
        return parallel_map(run, even_spans(size, 1 + size // _BATCH_ROWS))

    def values(self, program: Program, fields: Fields, rows: Array | int) -> pa.Array:
        pieces = self.batches(program, fields, rows)
        return pieces[0] if len(pieces) == 1 else pa.concat_arrays(pieces)

    def passing(self, frame: Frame, condition: str | None, fields: Fields, role: str) -> Frame:
        """The rows for which a condition is true."""
        if condition is None:
            return frame
        with blaming(role):
            program = self._noted(
                compile_predicate(parse(condition), _types(fields), self.now), fields
            )
            keep = np.concatenate(list(map(truths, self.batches(program, fields, len(frame)))))
        return frame.filtered(keep)

    def columns(
        self,
        texts: Sequence[str],
        frame: Frame,
        fields: Fields,
        compute: Callable[[Node, str], tuple[Column, Reader]] | None = None,
    ) -> Columns:
        """For the frame's rows, the columns written as `expression AS name`, or `*` for its own."""
        made: list[tuple[Column, Reader]] = []
        for text in texts:
            if text.strip() == "*" and compute is None:
                made += frame.columns.items()
                continue
            with blaming(f"the column {quoted(text)}"):
                node, name = parse_named(text)
                bare = fields.get(node.name) if isinstance(node, syntax.Column) else None
                if name is None:
                    if bare is None:
                        raise Invalid("It has no name. End it with AS and a name.")
                    name = bare.column.name
                if name not in frame.layout.id_fields or not bare or bare.column.name != name:
                    plain = partial(self.column, fields=fields, size=len(frame))
                    made.append((compute or plain)(node, name))
        return distinctly_named(made)

    def column(self, node: Node, name: str, fields: Fields, size: int) -> tuple[Column, Reader]:
        """A bare name is not computed, so it may be a list or a struct."""
        if isinstance(node, syntax.Column) and (bare := fields.get(node.name)):
            self.properties.add(bare.column.name)
            return bare.column.copy(update={"name": name}), bare.whole
        return holding(name, self.values(self.compile(node, fields), fields, size))

    def _noted(self, program: Program, fields: Fields) -> Program:
        self.properties |= {fields[name].column.name for name in program.columns}
        self.uses_now |= program.uses_now
        return program


def holding(name: str, values: pa.Array) -> tuple[Column, Reader]:
    """A column of computed values."""
    if values.type == pa.uint32():
        return Column(name=name, type="id"), lambda: values
    column = Column.of(name, values.type)
    typed = pa.nulls(len(values), column.arrow_type) if values.type == pa.null() else values
    return column, lambda: typed


def distinctly_named(columns: Sequence[tuple[Column, Reader]]) -> Columns:
    names: set[str] = set()
    for column, _ in columns:
        if column.name in RESERVED_COLUMNS:
            raise Invalid(f"Every row has a field '{column.name}'. Give the column another name.")
        if column.name in names:
            raise Invalid(f"There would be two columns named {quoted(column.name)}. Rename one.")
        names.add(column.name)
    return dict(columns)


def _types(fields: Mapping[str, Field]) -> dict[str, pa.DataType]:
    return {name: each.type for name, each in fields.items()}


def _some(values: pa.Array, rows: Rows) -> pa.Array:
    return values[rows] if isinstance(rows, slice) else take_values(values, rows)
