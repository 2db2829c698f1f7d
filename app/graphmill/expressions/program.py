"""Compiled expressions: checked once without data, then evaluated over Arrow columns."""

from collections.abc import Mapping
from datetime import datetime

import numpy as np
import pyarrow as pa

from graphmill.errors import Invalid, quoted
from graphmill.expressions.arrays import truths
from graphmill.expressions.compiler import Compiler, condition
from graphmill.expressions.conversions import COLUMN_KINDS, TYPES, Datum, spread
from graphmill.expressions.grouping import Groups
from graphmill.expressions.signatures import unify
from graphmill.expressions.steps import Rows, Step, Vertices
from graphmill.expressions.syntax import Node
from graphmill.parallel import Array

Columns = Mapping[str, pa.Array | pa.ChunkedArray]

# Chunks shorter than this, on average, are quicker to join than to evaluate one at a time.
_SHORT_CHUNK = 10_000
_ANY = pa.null()


class Program:
    """An expression that is ready to run. It holds no state, so threads may share it."""

    def __init__(self, root: Step, compiler: Compiler) -> None:
        self.type: pa.DataType = TYPES[root.kind]
        self.columns = frozenset(compiler.columns)
        self.uses_now = compiler.uses_now
        self.aggregates = bool(compiler.aggregates)
        self._root = root
        self._types = compiler.columns
        self._reductions = compiler.aggregates

    def evaluate(
        self,
        columns: Columns,
        length: int,
        groups: Groups | None = None,
        vertices: Vertices | None = None,
    ) -> pa.Array:
        """One value for each of the `length` rows, or for each group of them.

        With aggregates and no `groups`, all the rows are one group. Ids that are given as
        positions need their `vertices`.
        """
        read = {name: columns[name] for name in self.columns}
        if self.aggregates and groups is None:
            groups = Groups(np.zeros(length, np.uint32), 1)
        chunks = sum(getattr(column, "num_chunks", 1) - 1 for column in read.values())
        if groups is None and 0 < chunks < length // _SHORT_CHUNK:
            batches = [(dict(zip(read, b.columns)), len(b)) for b in pa.table(read).to_batches()]
            return pa.concat_arrays([self._run(*batch, None, vertices) for batch in batches])
        return self._run(read, length, groups, vertices)

    def mask(self, columns: Columns, length: int) -> Array:
        """Which rows pass a predicate. Null does not pass."""
        return truths(self.evaluate(columns, length))

    def _run(
        self, columns: Columns, length: int, groups: Groups | None, vertices: Vertices | None
    ) -> pa.Array:
        given: dict[object, Datum] = {Vertices: vertices, Groups: groups}
        read = {name: _plain(columns[name], to) for name, to in self._types.items()}
        rows = Rows(given | read, length)
        if groups is not None:
            rows = Rows(given | {step: step.run(rows) for step in self._reductions}, groups.count)
        if not rows.length:
            return pa.array([], self.type)
        return spread(self._root.run(rows), rows.length)


def compile_expression(
    node: Node, types: Mapping[str, pa.DataType], now: datetime, at_least: pa.DataType = _ANY
) -> Program:
    """Check an expression against the columns' types. `now()` is fixed at `now`, UTC if naive.

    The result is widened, if need be, to a type that holds values of the type `at_least` too.
    """
    compiler = Compiler(types, now)
    root = compiler.compile(node)
    if compiler.aggregates:
        _refuse_loose_columns(compiler, "the expression has aggregates")
    return _finished(root, compiler, at_least)


def compile_grouped(node: Node, types: Mapping[str, pa.DataType], now: datetime) -> Program:
    """As `compile_expression`, for a value of each group of rows."""
    compiler = Compiler(types, now)
    root = compiler.compile(node)
    _refuse_loose_columns(compiler, "a whole group needs one value")
    return _finished(root, compiler, _ANY)


def compile_predicate(node: Node, types: Mapping[str, pa.DataType], now: datetime) -> Program:
    """As `compile_expression`, for a condition on each row."""
    compiler = Compiler(types, now)
    root = compiler.compile(node)
    if compiler.aggregates:
        raise Invalid("A filter tests one row at a time, so it cannot use an aggregate.")
    return Program(condition(root, "A filter"), compiler)


def _refuse_loose_columns(compiler: Compiler, reason: str) -> None:
    if compiler.outside_aggregates:
        raise Invalid(
            f"Column {quoted(min(compiler.outside_aggregates))} has a value per row, but {reason}. "
            "Put the column inside an aggregate, such as max()."
        )


def _finished(root: Step, compiler: Compiler, at_least: pa.DataType) -> Program:
    if root.kind in ("interval", "months"):
        raise Invalid("An interval cannot be a result. Add it to a time, or use datediff().")
    if at_least != _ANY:
        root = unify("It", [root, Step(COLUMN_KINDS[at_least], lambda rows: None)])[0]
    return Program(root, compiler)


def _plain(column: pa.Array | pa.ChunkedArray, arrow_type: pa.DataType) -> pa.Array:
    """One array of the declared type, which a column of nothing but nulls may lack."""
    if column.type != arrow_type:
        column = column.cast(arrow_type)
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks or [pa.array([], arrow_type)])
