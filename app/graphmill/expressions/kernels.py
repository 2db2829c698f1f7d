"""The operations for which Arrow 8 has no kernel, or none that gives SQL's answer."""

import re
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.datatypes import INT64_MAX, INT64_MIN
from graphmill.expressions import conversions as convert
from graphmill.expressions.conversions import DAY, DOUBLE, INT, STRING, Datum, Kernel, only_where

_NO_END = 2**31
_MAX_GROWTH = 100_000


def compare_mixed(compare: Kernel, left: Datum, right: Datum) -> Datum:
    """Compare an int64 with a double exactly, except that the double 2^63 counts as 2^63-1."""
    rough = [side if side.type == DOUBLE else convert.to_double(side) for side in (left, right)]
    # Rounding keeps order, so only ties are in doubt, and most constants rule out a false tie.
    if any(isinstance(side, pa.Scalar) and _ties_truly(side) for side in (left, right)):
        return compare(*rough)
    tied = pc.equal(*rough)
    exact = [s if s.type == INT else convert.to_int(only_where(tied, s)) for s in (left, right)]
    return pc.if_else(tied, compare(*exact), compare(*rough))


def member_test(arrow_type: pa.DataType, items: Sequence[pa.Scalar]) -> Kernel:
    """`value IN (items)` as one hash lookup, with the answers that `=` gives item by item."""
    values = [item.as_py() for item in items if item.is_valid]
    has_null = len(values) < len(items)
    if arrow_type == INT:
        values = [INT64_MAX if value == 2**63 else value for value in values]
        values = [int(v) for v in values if INT64_MIN <= v <= INT64_MAX and v == int(v)]
    elif arrow_type == DOUBLE:
        values = [float(value) for value in values if _is_double(value)]
        # Arrow hashes the two zeros apart.
        values += [0.0, -0.0] if 0 in values else []
    options = pc.SetLookupOptions(pa.array(values, arrow_type))

    def test(column: pa.Array) -> pa.Array:
        found = pc.is_in(column, options=options)
        if has_null:
            return only_where(found, found)
        return only_where(column.is_valid(), found) if column.null_count else found

    return test


def extreme(beats: Kernel, *values: Datum) -> Datum:
    """LEAST or GREATEST. Arrow 8's own kernels take neither booleans nor zoned timestamps."""

    def better(a: Datum, b: Datum) -> Datum:
        wins = pc.or_(beats(b, a), pc.is_nan(a)) if a.type == DOUBLE else beats(b, a)
        return pc.coalesce(pc.if_else(wins, b, a), a, b)

    return reduce(better, values)


def finite(kernel: Kernel) -> Kernel:
    """Make a kernel on doubles fail when finite arguments give an infinite result."""

    def checked(*args: Datum) -> Datum:
        result = kernel(*args)
        if pc.any(infinite := pc.is_inf(result)).as_py():
            convert.refuse(reduce(pc.and_, map(pc.is_finite, args), infinite), "overflow")
        return result

    return checked


def divide(left: Datum, right: Datum) -> Datum:
    return pc.divide(left, _nonzero(right))


def remainder(left: Datum, right: Datum) -> Datum:
    right = _nonzero(right)
    if left.type == INT:
        # Unchecked, because -2^63 / -1 overflows though its remainder does not.
        right = pc.if_else(pc.equal(right, -1), 1, right)
        return pc.subtract(left, pc.multiply(pc.divide(left, right), right))
    with np.errstate(invalid="ignore"):
        result = pa.array(np.fmod(_numpy(left), _numpy(right)))
    return only_where(pc.and_(pc.is_valid(left), pc.is_valid(right)), result)


def power(base: Datum, exponent: Datum) -> Datum:
    result = pc.power(base, exponent)
    return only_where(pc.invert(pc.is_nan(result)), result)


def exponential(values: pa.Array) -> pa.Array:
    with np.errstate(over="ignore"):
        return only_where(values.is_valid(), pa.array(np.exp(_numpy(values))))


def logarithm(kernel: Kernel, values: Datum) -> Datum:
    return kernel(only_where(pc.greater(values, 0.0), values))


def rounded(values: Datum, digits: int = 0) -> Datum:
    if abs(digits) > 300:
        raise ValueError("give between -300 and 300 digits")
    return pc.round(values, digits, round_mode="half_towards_infinity")


def like(text: Datum, pattern: str, ignore_case: bool = False) -> Datum:
    # Arrow 8's match_like keeps the backslash of an escape in patterns that it can shorten.
    if "\\" not in pattern:
        return pc.match_like(text, pattern, ignore_case=ignore_case)
    parts = re.findall(r"\\?.", pattern, re.DOTALL)
    regex = "".join({"%": ".*", "_": "."}.get(part) or re.escape(part[-1]) for part in parts)
    return pc.match_substring_regex(text, f"(?s)^{regex}$", ignore_case=ignore_case)


def concatenate(*parts: Datum) -> Datum:
    return pc.binary_join_element_wise(*parts, pa.scalar("", STRING))


def id_part(rest: str, ids: Datum) -> Datum:
    return pc.replace_substring_regex(ids, rest, "")


def substring(text: Datum, start: int, length: int = _NO_END) -> Datum:
    if start == 0 or length < 0:
        raise ValueError("positions count from 1, or back from -1, and a length is not negative")
    # Arrow 8 overflows when it sizes the result of a slice with no end, or a huge one.
    first = max(-_NO_END, min(start - (start > 0), _NO_END))
    rest = pc.utf8_slice_codeunits(text, first, _NO_END)
    return rest if length >= _NO_END else pc.utf8_slice_codeunits(rest, 0, length)


def replace(text: Datum, old: str, new: str) -> Datum:
    # Arrow 8 never returns from replacing the empty string.
    if not old:
        return text
    if len(new) > len(old):
        # Nested calls multiply a length, so a short expression could fill all memory.
        growth = pc.multiply(pc.count_substring(text, old), len(new) - len(old))
        convert.refuse(pc.greater(growth, _MAX_GROWTH), f"it grows by over {_MAX_GROWTH:,} letters")
    return pc.replace_substring(text, old, new)


def shift(add: Kernel, time: Datum, interval: Datum) -> Datum:
    """A timestamp moved by an interval, forward or back as `add` adds or subtracts."""
    return convert.from_micros(add(convert.micros(time), convert.micros(interval)))


def shift_days(add: Kernel, day: Datum, count: Datum) -> Datum:
    return convert.to_date(shift(add, day, pc.multiply_checked(count, DAY)))


def shift_months(sign: int, time: pa.Array, months: int) -> pa.Array:
    """Keep the day of the month, or take the last day of a month that is too short."""
    moment = _numpy(convert.micros(time)).view("M8[us]")
    day, month = moment.astype("M8[D]"), moment.astype("M8[M]")
    target = month + sign * months
    last_day = (target + 1).astype("M8[D]") - 1
    moved = np.minimum(target + (day - month), last_day) + (moment - day)
    return convert.from_micros(only_where(time.is_valid(), pa.array(moved.view("i8"))))


def days_between(later: Datum, earlier: Datum) -> Datum:
    return pc.days_between(convert.to_date(earlier), convert.to_date(later))


def truncate_time(unit: str, time: Datum) -> Datum:
    units = ("year", "quarter", "month", "week", "day", "hour", "minute", "second")
    if unit.lower() not in units:
        raise ValueError(f"the unit must be one of {', '.join(units)}")
    return pc.floor_temporal(time.cast(convert.NAIVE), unit=unit.lower()).cast(convert.TIMESTAMP)


def _ties_truly(constant: pa.Scalar) -> bool:
    value = constant.as_py() or 0
    return bool(_is_double(value) if constant.type == INT else abs(value) < 2**53)


def _is_double(value: float) -> bool:
    """Whether some double equals this number."""
    return float(value) == value or value == INT64_MAX


def _nonzero(divisor: Datum) -> Datum:
    return only_where(pc.not_equal(divisor, 0), divisor)


def _numpy(values: Datum) -> Any:
    """Numbers for NumPy, with 1 in place of null."""
    filled = pc.coalesce(values, pa.scalar(1, values.type))
    return filled.as_py() if isinstance(filled, pa.Scalar) else filled.to_numpy()
