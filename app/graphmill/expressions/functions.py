"""Every operator, function and aggregate, declared once.

A function maps signatures to kernels, and the first signature that fits is used. In a signature,
`T` is one type shared by its arguments, `any` is any type, `...` repeats the last parameter, and
`const` marks a constant, which the kernel gets as a Python value.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from graphmill.expressions import conversions as convert
from graphmill.expressions import grouping, kernels
from graphmill.expressions.conversions import Datum, Kernel


@dataclass(frozen=True)
class Function:
    doc: str
    forms: Mapping[str, Kernel]


def _same(values: Datum) -> Datum:
    return values


def _numeric(doc: str, kernel: Kernel) -> Function:
    return Function(doc, {"int64 -> int64": kernel, "double -> double": kernel})


def _whole(doc: str, kernel: Kernel) -> Function:
    return Function(doc, {"int64 -> int64": _same, "double -> double": kernel})


def _real(doc: str, kernel: Kernel) -> Function:
    return Function(doc, {"double -> double": kernel})


def _text(doc: str, kernel: Kernel) -> Function:
    return Function(doc, {"string -> string": kernel})


def _match(doc: str, kernel: Kernel) -> Function:
    return Function(doc, {"string, const string -> bool": kernel})


def _part(doc: str, kernel: Kernel) -> Function:
    return Function(doc, {"timestamp -> int64": lambda time: kernel(time.cast(convert.NAIVE))})


def _arithmetic(kernel: Kernel) -> dict[str, Kernel]:
    return {"int64, int64 -> int64": kernel, "double, double -> double": kernels.finite(kernel)}


def _additive(kernel: Kernel, sign: int) -> dict[str, Kernel]:
    return {
        **_arithmetic(kernel),
        "date, int64 -> date": partial(kernels.shift_days, kernel),
        "timestamp, interval -> timestamp": partial(kernels.shift, kernel),
        "timestamp, const months -> timestamp": partial(kernels.shift_months, sign),
        "interval, interval -> interval": kernel,
    }


def _comparison(kernel: Kernel) -> Function:
    mixed = partial(kernels.compare_mixed, kernel)
    return Function(
        "Compares two values.",
        {
            "int64, int64 -> bool": kernel,
            "int64, double -> bool": mixed,
            "double, int64 -> bool": mixed,
            "T, T -> bool": kernel,
        },
    )


def _null_if(value: Datum, other: Datum) -> Datum:
    compare = pc.equal if value.type == other.type else partial(kernels.compare_mixed, pc.equal)
    return convert.only_where(pc.invert(pc.coalesce(compare(value, other), False)), value)


_MIN, _MAX = partial(grouping.extreme, False), partial(grouping.extreme, True)
_REMAINDER = Function(
    "The remainder, with the sign of the dividend; null if the divisor is zero.",
    dict.fromkeys(["int64, int64 -> int64", "double, double -> double"], kernels.remainder),
)
_CONCAT = Function("Joins strings; null if any is.", {"string, ... -> string": kernels.concatenate})

OPERATORS = {
    "+": Function(
        "Adds.",
        {
            **_additive(pc.add_checked, 1),
            "interval, timestamp -> timestamp": partial(kernels.shift, pc.add_checked),
        },
    ),
    "-": Function(
        "Subtracts.",
        {
            **_additive(pc.subtract_checked, -1),
            "date, date -> int64": kernels.days_between,
            "timestamp, timestamp -> interval": lambda later, earlier: pc.subtract(
                convert.micros(later), convert.micros(earlier)
            ),
        },
    ),
    "*": Function("Multiplies.", _arithmetic(pc.multiply_checked)),
    "/": Function("Divides.", {"double, double -> double": kernels.finite(kernels.divide)}),
    "%": _REMAINDER,
    "||": _CONCAT,
    "negate": _numeric("Changes the sign.", pc.negate_checked),
    "=": _comparison(pc.equal),
    "!=": _comparison(pc.not_equal),
    "<": _comparison(pc.less),
    "<=": _comparison(pc.less_equal),
    ">": _comparison(pc.greater),
    ">=": _comparison(pc.greater_equal),
    "not": Function("The opposite.", {"bool -> bool": pc.invert}),
    "is null": Function("Whether the value is null.", {"any -> bool": pc.is_null}),
    "like": _match("Matches a pattern.", kernels.like),
    "ilike": _match("Matches a pattern in any case.", partial(kernels.like, ignore_case=True)),
    **{
        f"cast {kind}": Function(
            f"Converts to {kind}.",
            {f"{source} -> {kind}": kernel for source, kernel in {kind: _same, **sources}.items()},
        )
        for kind, sources in convert.CASTS.items()
    },
}

FUNCTIONS = {
    "nullif": Function(
        "The first argument, or null if it equals the second.",
        dict.fromkeys(["int64, int64 -> int64", "int64, double -> int64", "T, T -> T"], _null_if),
    ),
    "least": Function(
        "The lowest argument that is not null.", {"T, ... -> T": partial(kernels.extreme, pc.less)}
    ),
    "greatest": Function(
        "The highest argument that is not null.",
        {"T, ... -> T": partial(kernels.extreme, pc.greater)},
    ),
    "abs": _numeric("The absolute value.", pc.abs_checked),
    "sign": _numeric("-1, 0 or 1.", lambda x: pc.sign(x).cast(x.type)),
    "floor": _whole("Rounds down.", pc.floor),
    "ceil": _whole("Rounds up.", pc.ceil),
    "round": Function(
        "Rounds to so many decimals, halves away from zero.",
        {
            "int64 -> int64": _same,
            "double -> double": kernels.rounded,
            "double, const int64 -> double": kernels.rounded,
        },
    ),
    "mod": _REMAINDER,
    "power": Function(
        "Raises to a power; null if that is not a real number.",
        {"double, double -> double": kernels.finite(kernels.power)},
    ),
    "sqrt": _real(
        "The square root; null below zero.",
        lambda x: pc.sqrt(convert.only_where(pc.greater_equal(x, 0.0), x)),
    ),
    "exp": _real("e to this power.", kernels.finite(kernels.exponential)),
    "ln": _real("The natural logarithm; null unless positive.", partial(kernels.logarithm, pc.ln)),
    "log2": _real("As `ln`, in base 2.", partial(kernels.logarithm, pc.log2)),
    "log10": _real("As `ln`, in base 10.", partial(kernels.logarithm, pc.log10)),
    "isnan": Function("Whether the value is NaN.", {"double -> bool": pc.is_nan}),
    "length": Function("The number of characters.", {"string -> int64": pc.utf8_length}),
    "lower": _text("In lower case.", pc.utf8_lower),
    "upper": _text("In upper case.", pc.utf8_upper),
    "trim": _text("Without white space at either end.", pc.utf8_trim_whitespace),
    "ltrim": _text("Without leading white space.", pc.utf8_ltrim_whitespace),
    "rtrim": _text("Without trailing white space.", pc.utf8_rtrim_whitespace),
    "concat": _CONCAT,
    "key": _text("An id without its label: '7' of 'user#7'.", partial(kernels.id_part, "^[^#]*#")),
    "label": _text("An id's label: 'user' of 'user#7'.", partial(kernels.id_part, "(?s)#.*")),
    "substr": Function(
        "The characters from a position (1 is the first, -1 the last), up to a length.",
        {
            "string, const int64 -> string": kernels.substring,
            "string, const int64, const int64 -> string": kernels.substring,
        },
    ),
    "replace": Function(
        "Replaces each occurrence of the second argument with the third.",
        {"string, const string, const string -> string": kernels.replace},
    ),
    "contains": _match("Whether the text holds the second argument.", pc.match_substring),
    "starts_with": _match("Whether the text starts with it.", pc.starts_with),
    "ends_with": _match("Whether the text ends with it.", pc.ends_with),
    "regexp_like": _match("Whether an RE2 pattern matches anywhere.", pc.match_substring_regex),
    "year": _part("The year.", pc.year),
    "quarter": _part("The quarter, 1 to 4.", pc.quarter),
    "month": _part("The month, 1 to 12.", pc.month),
    "day": _part("The day of the month.", pc.day),
    "weekday": _part("The day of the week, from 0 for Monday.", pc.day_of_week),
    "hour": _part("The hour, 0 to 23.", pc.hour),
    "minute": _part("The minute.", pc.minute),
    "second": _part("The whole second.", pc.second),
    "date": Function("The date, as CAST gives it.", OPERATORS["cast date"].forms),
    "date_trunc": Function(
        "The start of the year, quarter, month, week (Monday), day, hour, minute or second.",
        {"const string, timestamp -> timestamp": kernels.truncate_time},
    ),
    "datediff": Function(
        "Calendar days from the second argument to the first.",
        {"timestamp, timestamp -> int64": kernels.days_between},
    ),
    "unix_timestamp": _part(
        "Whole seconds since 1970.", lambda x: pc.seconds_between(pa.scalar(0, x.type), x)
    ),
    "from_unixtime": Function(
        "The time so many seconds after the start of 1970.",
        {"int64 -> timestamp": lambda x: convert.from_micros(pc.multiply_checked(x, 10**6))},
    ),
}

# These kernels take values with no nulls and their `Groups`, and give a value for each group.
AGGREGATES = {
    "count": Function(
        "The number of values that are not null; `count(*)` counts rows.",
        {"any -> int64": grouping.count},
    ),
    "sum": Function(
        "The total.",
        {"int64 -> int64": grouping.sum_ints, "double -> double": grouping.sum_doubles},
    ),
    "avg": Function(
        "The mean.", dict.fromkeys(["int64 -> double", "double -> double"], grouping.mean)
    ),
    "min": Function("The lowest value.", {"T -> T": _MIN}),
    "max": Function("The highest value.", {"T -> T": _MAX}),
    "median": _real("The exact median.", grouping.median),
    "stddev": _real("The sample standard deviation.", lambda *x: pc.sqrt(grouping.variance(*x))),
    "variance": _real("The sample variance.", grouping.variance),
    "bool_and": Function("Whether all are true.", {"bool -> bool": _MIN}),
    "bool_or": Function("Whether any is true.", {"bool -> bool": _MAX}),
}

ALIASES = {"ceiling": "ceil", "ifnull": "coalesce", "pow": "power", "substring": "substr"}
