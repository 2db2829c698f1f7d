"""Judge from its values what type a column has, and how it spells numbers and dates.

A type is inferred only where it loses nothing, so 007 and a twenty-digit id stay text.
"""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from graphmill.datatypes import ARROW_TYPES, ValueType
from graphmill.errors import Invalid, quoted
from graphmill.formats.cells import plain_integers
from graphmill.formats.options import DateOrder, DecimalMark
from graphmill.formats.times import YEAR_LAST
from graphmill.formats.values import EXACT, GROUPED, TEXT, Spelling, read, without_missing

# In order of preference. A column with no value so far fits them all.
ANY_TYPE: tuple[ValueType, ...] = ("int64", "double", "bool", "date", "timestamp", "string")
_WIDER = {("int64", "double"), ("date", "timestamp")}
_CODE = r"^\s*(\+\d+\s*$|[-+]?0\d|-0\s*$|\d+[eE]\d{3})"
_BOOLS = pa.array(["true", "false", "yes", "no"], TEXT)


def best_type(types: tuple[ValueType, ...]) -> ValueType:
    return "string" if types == ANY_TYPE else types[0]


def fitting_types(values: pa.Array, spelling: Spelling, typed: bool) -> tuple[ValueType, ...]:
    """The types that hold all the values. In a `typed` format, text is text."""
    if typed and values.type == TEXT and values.null_count < len(values):
        return ("string",)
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
        own = next(name for name in ANY_TYPE if ARROW_TYPES[name] == values.type)
        if own != type and (own, type) not in _WIDER:
            return None
    elif type == "int64" and not (spelling.decimal and _any(values, GROUPED[spelling.decimal])):
        values = plain_integers(text := values)
        return values if values.null_count == text.null_count else None
    elif type == "int64" and _any(values, f"[eE{spelling.decimal}]"):
        return None
    elif type in ("int64", "double") and _any(values, _CODE):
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
        if len(large) and (values.type != TEXT or _any(large, r"^[^.eEiI]+$")):
            return None
    return result


def find_decimal(columns: Iterable[tuple[str, pa.Array]]) -> DecimalMark | None:
    """The decimal mark that a file's columns of numbers show, if they hold a comma at all.

    Each column comes with the words that name it in a message.
    """
    unclear = None
    for place, values in columns:
        text = without_missing(values).drop_null()
        marked = text.filter(pc.match_substring(text, ","))
        if not len(marked):
            continue
        marks: list[DecimalMark] = [".", ","]
        marks = [mark for mark in marks if not read(text, "double", Spelling(mark)).null_count]
        if marks == [","] or marks and not _all(text, r"^[^.]*$"):
            return marks[0]
        if marks and _any(marked, ",.*,"):
            return "."
        if marks:
            unclear = unclear or f"{place}: the comma in {quoted(marked[0].as_py())}"
    if unclear:
        raise Invalid(
            f"{unclear} could mark decimals or thousands. Set decimal=, if it marks decimals, or "
            "decimal=. if it marks thousands."
        )
    return None


def find_date_order(place: str, values: pa.Array) -> DateOrder | None:
    """The order that a column of dates such as 31/01/2022 shows."""
    text = without_missing(values).drop_null()
    if not len(text) or not _all(text[:1], YEAR_LAST):
        return None
    orders: list[DateOrder] = ["dmy", "mdy"]
    misfits = [read(text, "timestamp", Spelling(None, order)).null_count for order in orders]
    if misfits[0] != misfits[1]:
        return orders[misfits[1] < misfits[0]]
    # Nobody writes the month first with points.
    if misfits[0] == len(text) or _all(text, r"^\d+\."):
        return "dmy"
    raise Invalid(
        f"{place}: {quoted(text[0].as_py())} could have the day or the month first. Set "
        "date_order=dmy or date_order=mdy."
    )


def _any(text: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def _all(text: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(text, pattern)).as_py())
