"""Judge from its values what type a column has, and how it spells numbers and dates.

A type is inferred only where it loses nothing, so 007 and a twenty-digit id stay text.
"""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from graphmill.datatypes import ARROW_TYPES, ValueType
from graphmill.errors import Invalid, quoted
from graphmill.formats.cells import plain_integers
from graphmill.formats.ends import words_in
from graphmill.formats.options import DateOrder, DecimalMark
from graphmill.formats.times import YEAR_LAST
from graphmill.formats.values import EXACT, GROUPED, TEXT, Spelling, read, without_missing

# In order of preference. A column with no value so far fits them all.
ANY_TYPE: tuple[ValueType, ...] = ("int64", "double", "bool", "date", "timestamp", "string")
_WIDER = {("int64", "double"), ("date", "timestamp")}
_CODE = r"^\s*(\+\d+\s*$|[-+]?0\d)"
_DATE_WORDS = set("date day since born birthday birthdate dob joined created updated at on".split())
_MARKS: tuple[DecimalMark, ...] = (".", ",")
_BOOLS = pa.array(["true", "false", "yes", "no"], TEXT)


def best_type(types: tuple[ValueType, ...]) -> ValueType:
    return "string" if types == ANY_TYPE else types[0]


def fitting_types(values: pa.Array, spelling: Spelling, typed: bool) -> tuple[ValueType, ...]:
    """The types that hold all the values. In a `typed` format, text is text."""
    if typed and values.type == TEXT and values.null_count < len(values):
        return ("string",)
    if typed and values.type != TEXT and values.null_count == len(values):
        return tuple(type for type in ANY_TYPE if _widens(values.type, type))
    values = without_missing(values).drop_null()
    if not len(values):
        return ANY_TYPE
    return tuple(
        type
        for type in ANY_TYPE
        if all(read_exactly(part, type, spelling) is not None for part in (values[:1], values))
    )


def read_exactly(values: pa.Array, type: ValueType, spelling: Spelling) -> pa.Array | None:
    """The values as `type`, unless one of them speaks against inferring it."""
    if type == "string":
        return read(values, type, spelling)
    values = without_missing(values)
    if values.null_count == len(values):
        return pa.nulls(len(values), ARROW_TYPES[type])
    if values.type != TEXT:
        if not _widens(values.type, type):
            return None
    elif type == "int64" and not (spelling.decimal and _any(values, GROUPED[spelling.decimal])):
        values = plain_integers(text := values)
        return values if values.null_count == text.null_count else None
    elif type == "int64" and _any(values, f"[eE{spelling.decimal}]"):
        return None
    elif type in ("int64", "double") and _has_codes(values):
        return None
    elif type in ("date", "timestamp") and not _any(values.drop_null()[:1], r"\d{4}"):
        return None
    elif type == "date" and pc.any(pc.match_substring(values, ":")).as_py():
        return None
    elif type == "bool":
        if not pc.all(pc.is_in(pc.ascii_lower(values.drop_null()), value_set=_BOOLS)).as_py():
            return None
    result = read(values, type, spelling)
    if result.null_count > values.null_count:
        return None
    if type == "double" and values.type != result.type:
        large = values.filter(pc.greater_equal(pc.abs(result), float(EXACT)))
        if len(large) and (values.type != TEXT or _any(large, r"^[^.+iI]+$")):
            return None
    return result


def find_decimal(
    columns: Iterable[tuple[str, pa.Array, bool]], separator: str | None
) -> DecimalMark | None:
    """The decimal mark that a file's columns of numbers show, where it is in question.

    A column comes with the words that name it in a message, and whether it is declared a number.
    """
    # Files with semicolons mostly come from places where 1.500 is fifteen hundred.
    doubtful = r"[,\x{a0}\x{202f}]" + (r"|\." if separator == ";" else "")
    unclear, has_points, harmless = None, False, False
    for place, values, declared in columns:
        marked = values.filter(pc.match_substring_regex(values, doubtful))
        if not len(marked):
            continue
        text = without_missing(values).drop_null()
        point, comma = (read(text, "double", Spelling(mark)) for mark in _MARKS)
        if point.null_count and comma.null_count and not declared:
            continue
        if point.null_count < comma.null_count:
            return "."
        if point.null_count > comma.null_count:
            # Between commas, an undeclared "1,2" is as likely a list as a number.
            if declared or separator != ",":
                return ","
        elif point.equals(comma):
            harmless, has_points = True, has_points or _any(marked, r"^-?\d*\.\d+$")
        elif _all(marked, "|".join(GROUPED.values())):
            unclear = unclear or f"{place}: {quoted(marked[0].as_py())}"
        else:
            return "," if _any(marked, ",") else "."
    if unclear and not has_points:
        raise Invalid(
            f"{unclear} could have decimals or thousands. Name the file's decimal mark with "
            "decimal=. or decimal=,"
        )
    return "." if harmless else None


def find_date_order(place: str, values: pa.Array) -> DateOrder | None:
    """The order that a column of dates such as 31/01/2022 shows."""
    text = without_missing(values).drop_null()
    if not len(text) or not _all(text[:1], YEAR_LAST):
        return None
    orders: list[DateOrder] = ["dmy", "mdy"]
    misfits = [read(text, "timestamp", Spelling(None, order)).null_count for order in orders]
    if misfits[0] != misfits[1]:
        return "mdy" if misfits[1] < misfits[0] else "dmy"
    # Nobody writes the month first with points.
    if misfits[0] == len(text) or _all(text, r"^\d+\."):
        return "dmy"
    raise Invalid(
        f"{place}: {quoted(text[0].as_py())} could have the day or the month first. Set "
        "date_order=dmy or date_order=mdy."
    )


def types_holding(own: ValueType) -> tuple[ValueType, ...]:
    """The type, and those that it widens to."""
    return tuple(type for type in ANY_TYPE if type in (own, "string") or (own, type) in _WIDER)


def why_text(values: pa.Array, spelling: Spelling) -> str | None:
    """What kept a column that looks like numbers from being read as numbers."""
    values = without_missing(values).drop_null()
    odd = values.filter(read(values, "double", spelling).is_null())
    if len(odd) and not spelling.decimal and not read(odd, "double", Spelling(",")).null_count:
        return f"{quoted(odd[0].as_py())} is a number only with decimal=,"
    return f"{quoted(odd[0].as_py())} is no number." if 0 < 3 * len(odd) <= len(values) else None


def serial_date_type(name: str, values: pa.Array, spelling: Spelling) -> ValueType | None:
    """The type of a column that is named for dates, and has the day numbers of 1954 to 2064."""
    words = words_in(name)
    if _DATE_WORDS.isdisjoint(words[-1:]) and words[:2] != ["date", "of"]:
        return None
    days = read(without_missing(values).drop_null(), "double", spelling)
    bounds = pc.min_max(days).as_py().values()
    if days.null_count or not all(20_000 < (day or 0) < 60_000 for day in bounds):
        return None
    return "timestamp" if read(days, "int64", spelling).null_count else "date"


def _widens(kind: pa.DataType, type: ValueType) -> bool:
    return type in types_holding(next(name for name in ANY_TYPE if ARROW_TYPES[name] == kind))


def _has_codes(text: pa.Array) -> bool:
    """Whether a value, such as 007 or +4712, would lose a character as a number."""
    suspects = pc.and_not(pc.less(text, pa.scalar("1", TEXT)), pc.starts_with(text, "0."))
    return _any(text.filter(suspects), _CODE)


def _any(text: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def _all(text: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(text, pattern)).as_py())
