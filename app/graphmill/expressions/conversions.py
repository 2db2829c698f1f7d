"""The types of values inside an expression, and the conversions between them.

Kernels here and in the sibling modules take arrays or scalars, and raise `ValueError` (which
`pa.ArrowInvalid` is) on a bad value. The evaluator then finds that value and names it.
"""

from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphmill.datatypes import ARROW_TYPES, INT64_MAX, INT64_MIN
from graphmill.errors import Invalid, quoted
from graphmill.expressions.syntax import Months, Value

# An Arrow array, or a scalar that stands for the same value in every row.
Datum = Any
Kernel = Callable[..., Datum]

# An interval is a count of microseconds, since most Arrow 8 kernels refuse its duration type.
TYPES = {**ARROW_TYPES, "null": pa.null(), "interval": pa.int64(), "months": pa.int64()}
# An id can be given as its position among some vertices. Ids then compare with each other in id
# order, and become text only where they meet text.
TYPES["id"] = ID = pa.uint32()
COLUMN_KINDS = {arrow_type: kind for kind, arrow_type in ARROW_TYPES.items()} | {ID: "id"}
INT, DOUBLE, STRING, TIMESTAMP = (TYPES[k] for k in ("int64", "double", "string", "timestamp"))
# pyarrow 8 looks even UTC up in the system's zone database, so calendar kernels get no zone.
NAIVE = pa.timestamp("us")
DAY = 86_400_000_000
_FIRST_MICROS, _END_MICROS = -719_162 * DAY, 2_932_897 * DAY

# In this order, because a bool is an int and a datetime is a date.
_LITERAL_KINDS = {
    type(None): "null",
    bool: "bool",
    int: "int64",
    float: "double",
    str: "string",
    datetime: "timestamp",
    date: "date",
}


def typed_scalar(value: Value) -> tuple[str, pa.Scalar]:
    """A literal's type, and its value in Arrow."""
    if isinstance(value, Months):
        return "months", typed_scalar(value.count)[1]
    if isinstance(value, timedelta):
        return "interval", typed_scalar(value // timedelta(microseconds=1))[1]
    if isinstance(value, int) and not INT64_MIN <= value <= INT64_MAX:
        raise Invalid(f"{quoted(value)} does not fit in int64. Add '.0' to make it a double.")
    try:
        if isinstance(value, datetime) and value.tzinfo:
            value = value.astimezone(timezone.utc)
        kind = next(kind for cls, kind in _LITERAL_KINDS.items() if isinstance(value, cls))
        return kind, pa.scalar(value, TYPES[kind])
    except (StopIteration, ValueError, OverflowError):
        raise Invalid(
            f"{quoted(value)} cannot be used in an expression. "
            "Give a number, valid Unicode text, a boolean, a date or a time."
        ) from None


def read_time(text: str) -> datetime:
    """An ISO 8601 date or time, in UTC."""
    try:
        moment: datetime = _parse_timestamps(pa.array([text], STRING))[0].as_py()
    except ValueError:
        raise Invalid(
            f"{quoted(text)} is not a date or time. Write '2022-06-30' or '2022-06-30 14:05:00'."
        ) from None
    return moment


def spread(value: Datum, length: int) -> pa.Array:
    """An array of `length` rows, whether the value is one already or a scalar."""
    if not isinstance(value, pa.Scalar):
        return value
    return pa.repeat(value, length) if value.is_valid else pa.nulls(length, value.type)


def only_where(keep: Datum, values: Datum) -> Datum:
    """The values, with null wherever `keep` is not true."""
    return pc.if_else(keep, values, pa.scalar(None, values.type))


def refuse(bad: pa.Array, reason: str) -> None:
    if pc.any(bad).as_py():
        raise ValueError(reason)


def to_double(values: Datum) -> Datum:
    return pc.cast(values, DOUBLE, safe=False)


def to_int(values: Datum) -> Datum:
    """Cut off fractions. The double 2^63 is the mark of "unreachable", so it gives 2^63-1."""
    marked = pc.equal(values, 2.0**63)
    whole = pc.trunc(pc.if_else(marked, 0.0, values))
    return pc.if_else(marked, INT64_MAX, pc.cast(whole, INT))


def micros(values: Datum) -> Datum:
    """Dates and timestamps as microseconds since 1970."""
    if values.type == TYPES["date"]:
        values = pc.cast(values, TIMESTAMP)
    return pc.cast(values, INT)


def from_micros(values: pa.Array) -> pa.Array:
    """Timestamps, within the years that Python and JSON can show."""
    outside = pc.or_(pc.less(values, _FIRST_MICROS), pc.greater_equal(values, _END_MICROS))
    refuse(outside, "the time is outside the years 1 to 9999")
    return values.view(TIMESTAMP)


def to_date(values: Datum) -> Datum:
    return pc.cast(pc.cast(values, NAIVE), TYPES["date"], safe=False)


def _parse_timestamps(text: pa.Array) -> pa.Array:
    # Arrow reads either times with zones or times without, never a mixture.
    text = pc.utf8_trim_whitespace(text)
    zoned = pc.match_substring_regex(text, "[T ].*[Z+-]")
    try:
        with_zone = only_where(zoned, text).cast(TIMESTAMP)
        without = only_where(pc.invert(zoned), text).cast(NAIVE)
    except pa.ArrowInvalid:
        raise ValueError("it is not an ISO 8601 date or time") from None
    return from_micros(pc.coalesce(micros(with_zone), micros(without)))


def _parse_ints(text: pa.Array) -> pa.Array:
    # Arrow 8 reads 0x10 as 16, and refuses a plus sign.
    text = pc.utf8_trim_whitespace(text)
    refuse(pc.invert(pc.match_substring_regex(text, "^[+-]?[0-9]+$")), "it is not a whole number")
    return pc.utf8_ltrim(text, "+").cast(INT)


def _to_string(values: pa.Array) -> pa.Array:
    if values.type == TIMESTAMP:
        return pc.replace_substring(values.cast(NAIVE).cast(STRING), ".000000", "")
    return values.cast(STRING)


# For each type, the other types that CAST can make it from.
CASTS: dict[str, dict[str, Kernel]] = {
    "int64": {"double": to_int, "bool": lambda x: x.cast(INT), "string": _parse_ints},
    "double": {
        "int64": to_double,
        "bool": to_double,
        "string": lambda x: to_double(pc.utf8_trim_whitespace(x)),
    },
    "string": dict.fromkeys(["int64", "double", "bool", "date", "timestamp"], _to_string),
    "bool": {
        "int64": lambda x: pc.not_equal(x, 0),
        "double": lambda x: pc.not_equal(x, 0.0),
        "string": lambda x: pc.utf8_trim_whitespace(x).cast(pa.bool_()),
    },
    "date": {"string": lambda x: to_date(_parse_timestamps(x)), "timestamp": to_date},
    "timestamp": {"string": _parse_timestamps, "date": lambda x: x.cast(TIMESTAMP)},
}
