"""A syntax tree to typed steps. Every check that needs no data happens here."""

from collections.abc import Mapping, Sequence
from datetime import datetime

import pyarrow as pa

from graphmill.errors import Invalid, choices, quoted
from graphmill.expressions import grouping, kernels, steps
from graphmill.expressions.conversions import COLUMN_KINDS, TYPES, spread, to_date
from graphmill.expressions.functions import AGGREGATES, ALIASES, FUNCTIONS, OPERATORS
from graphmill.expressions.signatures import bind, folded, read_times, unify, widen
from graphmill.expressions.steps import Rows, Step
from graphmill.expressions.syntax import Column, Literal, Node

_CLOCKS = ("now", "current_timestamp", "current_date")
_BRANCHING = ("case", "case of", "if", "coalesce")
FUNCTION_NAMES = (*FUNCTIONS, *AGGREGATES, *ALIASES, *_CLOCKS, "if", "coalesce")


class Compiler:
    """Compiles one expression, and notes what it reads."""

    def __init__(self, types: Mapping[str, pa.DataType], now: datetime) -> None:
        self._types = types
        self._now = now
        self.columns: dict[str, pa.DataType] = {}
        self.outside_aggregates: set[str] = set()
        # Each gives a value for each group, which the rest reads under the step as its key.
        self.aggregates: list[Step] = []
        self.uses_now = False

    def compile(self, node: Node, in_branch: bool = False, in_aggregate: bool = False) -> Step:
        if isinstance(node, Literal):
            return steps.literal(node.value)
        if isinstance(node, Column):
            return self._column(node.name, in_aggregate)
        name = ALIASES.get(node.name.lower(), node.name.lower())
        if name == "is null" and (nested := self._nested_column(node.args, in_aggregate)):
            return Step("bool", lambda rows: rows.values[nested].is_null())
        if name in AGGREGATES and in_aggregate:
            raise Invalid(f"The aggregate '{name}' cannot stand inside another aggregate.")
        if node.distinct and (name not in AGGREGATES or not node.args):
            raise Invalid("DISTINCT goes before an aggregate's argument, as in count(DISTINCT x).")
        inner = (in_branch or name in _BRANCHING, in_aggregate or name in AGGREGATES)
        args = [self.compile(arg, *inner) for arg in node.args]
        if name == "count" and not args:
            args = [steps.literal(True)]
        if name in AGGREGATES:
            return self._aggregate(name, args, node.distinct)
        step = self._clock(name, args) if name in _CLOCKS else _operation(name, args)
        try:
            return folded(step, args)
        except Invalid:
            # A faulty constant in a branch is no fault until a row selects that branch.
            if in_branch:
                return step
            raise

    def _read(self, name: str, in_aggregate: bool) -> pa.DataType:
        if name not in self._types:
            raise Invalid(f"Unknown column {quoted(name)}. {choices(name, self._types)}")
        self.columns[name] = self._types[name]
        if not in_aggregate:
            self.outside_aggregates.add(name)
        return self._types[name]

    def _nested_column(self, args: Sequence[Node], in_aggregate: bool) -> str | None:
        """The name of a lone argument that is a list or a struct."""
        if len(args) == 1 and isinstance(column := args[0], Column):
            if pa.types.is_nested(self._read(column.name, in_aggregate)):
                return column.name
        return None

    def _column(self, name: str, in_aggregate: bool) -> Step:
        arrow_type = self._read(name, in_aggregate)
        if pa.types.is_nested(arrow_type):
            raise Invalid(f"{quoted(name)} is a list or a struct, so it takes only IS NULL.")
        if arrow_type == pa.null():
            return steps.literal(None)
        if arrow_type not in COLUMN_KINDS:
            raise Invalid(f"Expressions cannot read column {quoted(name)}, of type {arrow_type}.")
        return Step(COLUMN_KINDS[arrow_type], lambda rows: rows.values[name])

    def _clock(self, name: str, args: Sequence[Step]) -> Step:
        _need(not args, name, "no arguments")
        self.uses_now = True
        now = steps.literal(self._now)
        return steps.constant("date", to_date(now.constant)) if name == "current_date" else now

    def _aggregate(self, name: str, args: Sequence[Step], distinct: bool) -> Step:
        binding = bind(name, AGGREGATES[name], args)

        def run(rows: Rows) -> pa.Array:
            values = spread(binding.args[0].run(rows), rows.length)
            present = grouping.without_nulls(values, rows.values[grouping.Groups])
            try:
                return binding.kernel(*(grouping.distinct(*present) if distinct else present))
            except ValueError as error:
                raise Invalid(f"Cannot compute '{name}': {error}.") from None

        aggregate = Step(binding.kind, run)
        self.aggregates.append(aggregate)
        return Step(binding.kind, lambda rows: rows.values[aggregate])


def condition(step: Step, place: str) -> Step:
    """A step that must be true, false or null."""
    if step.kind not in ("bool", "null"):
        raise Invalid(f"{place} needs a condition such as x > 0, not a value of type {step.kind}.")
    return widen(step, "bool")


def _operation(name: str, args: Sequence[Step]) -> Step:
    if name in ("and", "or"):
        return steps.connective(name, [condition(arg, name.upper()) for arg in args])
    if name == "between":
        _need(len(args) == 3, name, "a value and two bounds")
        value = steps.shared(args[0])
        bounds = [_call(">=", [value, args[1]]), _call("<=", [value, args[2]])]
        return steps.connective("and", bounds)
    if name == "in":
        _need(len(args) > 0, name, "a value and a list")
        return _membership(args)
    if name == "coalesce":
        _need(len(args) > 0, name, "at least one argument")
        return steps.coalesce(unify("COALESCE", args))
    if name == "if":
        _need(len(args) == 3, name, "a condition and two values")
        return _case(args)
    if name == "case of":
        _need(len(args) > 0, name, "a value and branches")
        value, *parts = steps.shared(args[0]), *args[1:]
        parts[:-1:2] = [_call("=", [value, when]) for when in parts[:-1:2]]
        return _case(parts)
    return _case(args) if name == "case" else _call(name, args)


def _call(name: str, args: Sequence[Step]) -> Step:
    function = OPERATORS.get(name) or FUNCTIONS.get(name)
    if function is None:
        raise Invalid(f"Unknown function {quoted(name)}. {choices(name, FUNCTION_NAMES)}")
    if name in ("=", "!=") and any(arg.kind == "id" for arg in args):
        args = [_as_vertex(arg) for arg in args]
    binding = bind(name, function, args)
    if binding.kind == "null":
        return steps.literal(None)
    return steps.call(name, binding.kind, binding.kernel, binding.args)


def _as_vertex(step: Step) -> Step:
    is_text = step.kind == "string" and step.constant is not None and step.constant.is_valid
    return steps.vertex(step.run(Rows({}, 1)).as_py()) if is_text else step


def _case(args: Sequence[Step]) -> Step:
    _need(len(args) >= 3 and len(args) % 2 == 1, "case", "pairs of WHEN and THEN, then ELSE")
    conditions = [condition(when, "WHEN") for when in args[:-1:2]]
    *values, otherwise = unify("CASE", [*args[1::2], args[-1]])
    if otherwise.kind == "null":
        return otherwise
    return steps.case(list(zip(conditions, values)), otherwise)


def _membership(args: Sequence[Step]) -> Step:
    """Constant items are looked up in one set; the others are compared one by one."""
    value, *items = read_times(args)
    if not items:
        return steps.literal(False)
    if value.kind == "null":
        return widen(value, "bool")
    if not {arg.kind for arg in args} <= {"int64", "double", "null"}:
        value, *items = unify("IN", [value, *items])
    value = steps.shared(value)
    terms = [_call("=", [value, item]) for item in items if item.constant is None]
    if constants := [item.constant for item in items if item.constant is not None]:
        test = kernels.member_test(TYPES[value.kind], constants)
        terms.insert(0, steps.call("in", "bool", test, [value]))
    return steps.connective("or", terms)


def _need(given: bool, name: str, what: str) -> None:
    if not given:
        raise Invalid(f"'{name}' takes {what}.")
