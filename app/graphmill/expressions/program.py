"""Compiled expressions: checked once without data, then evaluated over Arrow columns."""

from collections.abc import Mapping
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphmill.errors import Invalid, quoted
from graphmill.expressions.compiler import Compiler, condition
from graphmill.expressions.conversions import TYPES, spread
from graphmill.expressions.steps import Rows, Step
from graphmill.expressions.syntax import Node

Columns = Mapping[str, pa.Array | pa.ChunkedArray]

# Chunks shorter than this, on average, are quicker to join than to evaluate one at a time.
_SHORT_CHUNK = 10_000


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

    def evaluate(self, columns: Columns, length: int) -> pa.Array:
        """One value for each of the `length` rows; with aggregates, one value for them all."""
        read = {name: columns[name] for name in self.columns}
        chunks = sum(getattr(column, "num_chunks", 1) - 1 for column in read.values())
        if not self.aggregates and 0 < chunks < length // _SHORT_CHUNK:
            batches = pa.table(read).to_batches()
            return pa.concat_arrays(
                [self._run(dict(zip(read, batch.columns)), len(batch)) for batch in batches]
            )
        return self._run(read, length)

    def mask(self, columns: Columns, length: int) -> NDArray[np.bool_]:
        """Which rows pass a predicate. Null does not pass."""
        passed = self.evaluate(columns, length)
        if passed.null_count:
            passed = pc.and_kleene(passed, passed.is_valid())
        if not len(passed):
            return np.zeros(0, np.bool_)
        # Several times quicker than Arrow 8's to_numpy, which unpacks bit by bit.
        bits = np.unpackbits(np.frombuffer(passed.buffers()[1], np.uint8), bitorder="little")
        return bits[passed.offset : passed.offset + len(passed)].view(np.bool_)

    def _run(self, columns: Columns, length: int) -> pa.Array:
        rows = Rows({name: _plain(columns[name], to) for name, to in self._types.items()}, length)
        if self.aggregates:
            rows = Rows({step: step.run(rows) for step in self._reductions}, 1)
        if not rows.length:
            return pa.array([], self.type)
        return spread(self._root.run(rows), rows.length)


def compile_expression(node: Node, types: Mapping[str, pa.DataType], now: datetime) -> Program:
    """Check an expression against the columns' types. `now()` is fixed at `now`, UTC if naive."""
    compiler = Compiler(types, now)
    root = compiler.compile(node)
    if compiler.aggregates and compiler.outside_aggregates:
        raise Invalid(
            f"Column {quoted(min(compiler.outside_aggregates))} has a value per row, but the "
            "expression has aggregates. Put the column inside one, such as max()."
        )
    if root.kind in ("interval", "months"):
        raise Invalid("An interval cannot be a result. Add it to a time, or use datediff().")
    return Program(root, compiler)


def compile_predicate(node: Node, types: Mapping[str, pa.DataType], now: datetime) -> Program:
    """As `compile_expression`, for a condition on each row."""
    compiler = Compiler(types, now)
    root = compiler.compile(node)
    if compiler.aggregates:
        raise Invalid("A filter tests one row at a time, so it cannot use an aggregate.")
    return Program(condition(root, "A filter"), compiler)


def _plain(column: pa.Array | pa.ChunkedArray, arrow_type: pa.DataType) -> pa.Array:
    """One array of the declared type, which a column of nothing but nulls may lack."""
    if column.type != arrow_type:
        column = column.cast(arrow_type)
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks or [pa.array([], arrow_type)])
