"""Choosing the form of a function that fits its arguments, and converting them to its types."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import time
from functools import cache

import pyarrow as pa

from graphmill.errors import Invalid, quoted
from graphmill.expressions import steps
from graphmill.expressions.conversions import CASTS, TYPES, Datum, Kernel, read_time, spread
from graphmill.expressions.functions import Function
from graphmill.expressions.steps import Rows, Step

_WIDER = {"int64": "double", "date": "timestamp", "id": "string"}
_TIMES = {"date", "timestamp"}


@dataclass(frozen=True)
class Binding:
    """A kernel with its `const` arguments filled in, and the steps that give the others."""

    kind: str
    kernel: Kernel
    args: list[Step]


def bind(name: str, function: Function, args: Sequence[Step]) -> Binding:
    """Use the first signature that the arguments fit."""
    for signature, kernel in function.forms.items():
        wanted, fixed, result = _read(signature, len(args))
        if len(wanted) != len(args):
            continue
        given = read_times(args) if "T" in wanted else args
        common = _common_kind(given) if "T" in wanted else None
        kinds = [
            {"T": common, "any": _common_kind([arg])}.get(kind, kind) or "none"
            for kind, arg in zip(wanted, given)
        ]
        if not all(_fits(arg, kind, name) for arg, kind in zip(given, kinds)):
            continue
        if any(given[place].constant is None for place in fixed):
            continue
        converted = [widen(arg, kind) for arg, kind in zip(given, kinds)]
        return _fill(name, Binding(kinds[0] if result == "T" else result, kernel, converted), fixed)
    forms = " or ".join(f"({signature.partition(' ->')[0]})" for signature in function.forms)
    raise Invalid(
        f"{quoted(name)} cannot take {_listed(args)}. It takes {forms}"
        f"{', where T is any one type' if 'T' in forms else ''}. CAST changes a value's type."
    )


def unify(name: str, args: Sequence[Step]) -> list[Step]:
    """The arguments, converted to the one type that holds them all."""
    args = read_times(args)
    if not (kind := _common_kind(args)):
        raise Invalid(f"{name} needs values of one type, not {_listed(args)}. Use CAST.")
    return [widen(arg, kind) for arg in args]


def read_times(args: Sequence[Step]) -> Sequence[Step]:
    """Read constant strings as times, if they stand among dates or timestamps."""
    if _TIMES.isdisjoint(arg.kind for arg in args):
        return args
    return [_as_time(arg) for arg in args]


def widen(step: Step, kind: str) -> Step:
    """A step converted to a type that it fits."""
    if kind in _TIMES:
        step = _as_time(step)
    if step.kind == kind:
        return step
    if step.kind == "null" or (step.constant is not None and not step.constant.is_valid):
        return steps.constant(kind, pa.scalar(None, TYPES[kind]))
    if step.kind == "id":
        return steps.spelled(step)
    return folded(steps.call(f"cast {kind}", kind, CASTS[kind][step.kind], [step]), [step])


def folded(step: Step, args: Sequence[Step]) -> Step:
    """The step, computed now if all its arguments are constant."""
    if any(arg.constant is None for arg in args):
        return step
    return steps.constant(step.kind, spread(step.run(Rows({}, 1)), 1)[0])


@cache
def _parts(signature: str) -> tuple[list[str], list[int], str]:
    parameters, result = signature.split(" -> ")
    kinds = parameters.split(", ")
    fixed = [place for place, kind in enumerate(kinds) if kind.startswith("const ")]
    return [kind.removeprefix("const ") for kind in kinds], fixed, result


def _read(signature: str, count: int) -> tuple[list[str], list[int], str]:
    """The parameter types for `count` arguments, the places of constants, and the result type."""
    kinds, fixed, result = _parts(signature)
    return (kinds[:1] * max(count, 1) if kinds[-1] == "..." else kinds), fixed, result


def _common_kind(args: Sequence[Step]) -> str | None:
    kinds = {arg.kind for arg in args} - {"null"}
    kinds -= {kind for kind in kinds if _WIDER.get(kind) in kinds}
    if len(kinds) > 1 or "months" in kinds:
        return None
    return kinds.pop() if kinds else "null"


def _fits(arg: Step, kind: str, name: str) -> bool:
    if kind in _TIMES and not name.startswith("cast"):
        arg = _as_time(arg)
    return kind in TYPES and (arg.kind in (kind, "null") or _WIDER.get(arg.kind) == kind)


def _as_time(step: Step) -> Step:
    if step.kind != "string" or step.constant is None or not step.constant.is_valid:
        return step
    moment = read_time(step.constant.as_py())
    return steps.literal(moment.date() if moment.time() == time() else moment)


def _fill(name: str, binding: Binding, fixed: list[int]) -> Binding:
    if not fixed:
        return binding
    constants = {place: binding.args[place].run(Rows({}, 1)).as_py() for place in fixed}
    (column,) = (arg for place, arg in enumerate(binding.args) if place not in constants)

    def kernel(values: pa.Array) -> Datum:
        if None in constants.values():
            return pa.nulls(len(values), TYPES[binding.kind])
        return binding.kernel(*(constants.get(at, values) for at in range(len(binding.args))))

    try:
        # One null row is enough to show up a bad pattern or unit before any data is read.
        kernel(pa.nulls(1, TYPES[column.kind]))
    except ValueError as error:
        shown = " and ".join(map(quoted, constants.values()))
        raise Invalid(f"{quoted(name)} cannot take {shown}: {str(error)[:120]}.") from None
    return Binding(binding.kind, kernel, [column])


def _listed(args: Sequence[Step]) -> str:
    return f"({', '.join(arg.kind for arg in args[:8])}{', …' if len(args) > 8 else ''})"
