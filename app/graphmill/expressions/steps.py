"""Typed steps that compute a value for each row, and the way that they fail.

A branch is computed for all rows, which is quicker than picking out those that select it. Only
when a kernel fails does it ask which rows count, and try again with the others made null.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc

from graphmill.errors import Invalid, quoted
from graphmill.expressions.conversions import ID, Datum, Kernel, only_where, spread, typed_scalar
from graphmill.expressions.syntax import Value

_NO_VERTEX = 2**32 - 1


class Vertices(Protocol):
    """What ids are positions in. `Rows.values` has it under this class."""

    def spell(self, ids: pa.Array) -> pa.Array:
        ...

    def position_of(self, id: str) -> int:
        ...


@dataclass(frozen=True)
class Rows:
    """What a step reads: columns by name, and values computed earlier under other keys."""

    values: dict[object, Datum]
    length: int
    # Each gives the rows that an enclosing CASE, COALESCE, AND or OR has not settled yet.
    guards: tuple[Callable[[], Datum], ...] = ()

    def guarded(self, guard: Callable[[], Datum]) -> "Rows":
        return Rows(self.values, self.length, (*self.guards, guard))


@dataclass(frozen=True, eq=False)
class Step:
    kind: str
    run: Callable[[Rows], Datum]
    # The value, where it is the same for all rows and known when compiling.
    constant: pa.Scalar | None = None


def constant(kind: str, value: pa.Scalar) -> Step:
    return Step(kind, lambda rows: value, value)


def literal(value: Value) -> Step:
    return constant(*typed_scalar(value))


def spelled(ids: Step) -> Step:
    return Step(
        "string", lambda rows: rows.values[Vertices].spell(spread(ids.run(rows), rows.length))
    )


def vertex(id: str) -> Step:
    """An id that is written as text, for comparing with positions."""

    def run(rows: Rows) -> Datum:
        position = rows.values[Vertices].position_of(id)
        return pa.scalar(_NO_VERTEX if position < 0 else position, ID)

    return Step("id", run)


def shared(step: Step) -> Step:
    """A step that several others read, computed once."""

    def run(rows: Rows) -> Datum:
        if step not in rows.values:
            rows.values[step] = step.run(rows)
        return rows.values[step]

    return Step(step.kind, run, step.constant)


def call(name: str, kind: str, kernel: Kernel, args: Sequence[Step]) -> Step:
    """A kernel applied to its arguments, of which it gets at least one as an array."""

    def run(rows: Rows) -> Datum:
        values = [arg.run(rows) for arg in args]
        if all(isinstance(value, pa.Scalar) for value in values):
            values = [spread(value, rows.length) for value in values]
        try:
            return kernel(*values)
        except ValueError:
            values = [spread(value, rows.length) for value in values]
        for guard in rows.guards:
            counted = guard()
            values = [only_where(counted, value) for value in values]
        try:
            return kernel(*values)
        except ValueError as error:
            row, reason = _first_fault(kernel, values, error)
        shown = " and ".join(_shown(arg.kind, value) for arg, value in zip(args, row))
        raise Invalid(
            f"Cannot apply {quoted(name)} to {shown}: {reason[:120]}. "
            "Correct the value, or leave it out with CASE."
        )

    return Step(kind, run)


def connective(name: str, terms: Sequence[Step]) -> Step:
    """AND or OR, in three-valued logic. Earlier terms guard later ones."""
    combine, decisive = (pc.and_kleene, False) if name == "and" else (pc.or_kleene, True)

    def undecided(so_far: Datum) -> Datum:
        return pc.coalesce(pc.not_equal(so_far, decisive), True)

    def run(rows: Rows) -> Datum:
        result = terms[0].run(rows)
        for term in terms[1:]:
            result = combine(result, term.run(rows.guarded(partial(undecided, result))))
        return result

    return Step("bool", run) if terms else literal(not decisive)


def case(branches: Sequence[tuple[Step, Step]], otherwise: Step) -> Step:
    """For each row, the value of the first branch whose condition is true."""

    def run(rows: Rows) -> Datum:
        unsettled, result = pa.scalar(True), None
        for condition, value in branches:
            holds = condition.run(rows.guarded(partial(pc.coalesce, unsettled)))
            chosen = pc.and_(unsettled, pc.coalesce(holds, False))
            found = value.run(rows.guarded(partial(pc.coalesce, chosen)))
            result = found if result is None else pc.if_else(chosen, found, result)
            unsettled = pc.and_not(unsettled, chosen)
        return pc.if_else(unsettled, otherwise.run(rows.guarded(lambda: unsettled)), result)

    return Step(otherwise.kind, run)


def coalesce(options: Sequence[Step]) -> Step:
    """For each row, the first value that is not null."""

    def run(rows: Rows) -> Datum:
        result = options[0].run(rows)
        for option in options[1:]:
            result = pc.coalesce(result, option.run(rows.guarded(partial(pc.is_null, result))))
        return result

    return Step(options[0].kind, run)


def _first_fault(
    kernel: Kernel, values: list[pa.Array], error: ValueError
) -> tuple[list[pa.Scalar], str]:
    """Arrow does not say which row failed, so halve the rows until one is left."""
    while (half := len(values[0]) // 2) > 0:
        try:
            kernel(*(value[:half] for value in values))
        except ValueError:
            values = [value[:half] for value in values]
        else:
            values = [value[half:] for value in values]
    try:
        kernel(*values)
    except ValueError as own_error:
        error = own_error
    return [value[0] for value in values], str(error)


def _shown(kind: str, value: pa.Scalar) -> str:
    if kind == "interval":
        return str(timedelta(microseconds=value.as_py()))
    return quoted(value.as_py()) if kind == "string" else str(value.as_py())
