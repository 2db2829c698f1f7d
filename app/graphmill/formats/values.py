"""The one definition of how text and numbers become values of a declared type."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.datatypes import ARROW_TYPES, ValueType
from graphmill.errors import Invalid, quoted
from graphmill.formats.cells import plain_integers
from graphmill.formats.decimals import decimal_text, doubles_or_text
from graphmill.formats.options import DateOrder, DecimalMark
from graphmill.formats.times import DAY, EARLIEST, LATEST, read_moments, serial_moments
from graphmill.formats.writing import as_text, bytes_among

TEXT = ARROW_TYPES["string"]
# Past this, doubles no longer hold every integer.
EXACT = 2**53
EXPECTED: dict[ValueType, str] = {
    "int64": "a whole number that fits 64 bits",
    "double": "a number such as 1234.5",
    "string": "text",
    "bool": "true or false",
    "date": "a date such as 2022-01-31",
    "timestamp": "a time such as 2022-01-31T09:30:00Z",
}
# A number with its digits in threes, for each decimal mark.
GROUPED = {
    ".": r"^[-+]?[1-9]\d{0,2}([,' \x{a0}\x{202f}]\d{3})+(\.\d*)?$",
    ",": r"^[-+]?[1-9]\d{0,2}([.' \x{a0}\x{202f}]\d{3})+(,\d*)?$",
}
_NUMBER = r"(?i)^-?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)$"
_MISSING = pa.array(["", "\\N", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None"], TEXT)
_FALSE_TRUE = pa.array("false true f t no yes n y 0 1 off on".split(), TEXT)


@dataclass(frozen=True)
class Spelling:
    """How a column writes numbers and dates. Forms that need what is None here are not read."""

    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    serial_dates: bool = False


def convert(values: pa.Array, type: ValueType) -> pa.Array:
    """Text or numbers as `type`. Nulls stay null; any other value that does not fit is an error."""
    values = simplify(values)
    result = read(values, type, Spelling())
    if result.null_count > values.null_count:
        first = pc.index(pc.and_(values.is_valid(), result.is_null()), True).as_py()
        shown = as_text(values.slice(first, 1))[0].as_py()
        raise Invalid(f"{quoted(shown)} is not {EXPECTED[type]}.")
    return result


def widen(values: pa.Array, type: ValueType) -> pa.Array:
    """A stored column in its table's wider type."""
    return as_text(values) if type == "string" else values.cast(ARROW_TYPES[type], safe=False)


def simplify(values: pa.Array) -> pa.Array:
    """Any flat Arrow array as the nearest of the property types, or as nulls."""
    kind, types = values.type, pa.types
    if types.is_dictionary(kind):
        return simplify(values.dictionary_decode())
    try:
        if types.is_integer(kind) or (types.is_decimal(kind) and kind.scale <= 0):
            return _whole(values)
        if types.is_decimal(kind):
            return doubles_or_text(values)
        if types.is_floating(kind):
            return values.cast(pa.float64())
        if types.is_timestamp(kind):
            return values.cast(ARROW_TYPES["timestamp"], safe=kind.unit != "ns")
        if types.is_date(kind):
            return values.cast(pa.date32(), safe=False)
        if types.is_boolean(kind):
            return values
        text = values.cast(TEXT)
        text.validate(full=True)
        return text
    except pa.ArrowException as error:
        raise Invalid(f"Values of type {kind} cannot be stored as a property.") from error


def without_missing(values: pa.Array) -> pa.Array:
    """Null in place of NA and its like, for a column that is not of text."""
    if values.type != TEXT:
        return values
    if not bytes_among(values, b"Nn") and pc.min(pc.binary_length(values)).as_py():
        return values
    missing = pc.is_in(values, value_set=_MISSING)
    return pc.if_else(missing, None, values) if pc.any(missing).as_py() else values


def read(values: pa.Array, type: ValueType, spelling: Spelling) -> pa.Array:
    """Simplified values as `type`, with null for each that does not fit."""
    kind = ARROW_TYPES[type]
    if type in ("date", "timestamp"):
        return _times(values, type, spelling)
    if values.type == kind:
        return values
    if type == "string":
        return as_text(values)
    if (values.type, type) == (pa.int64(), "double"):
        return values.cast(kind, safe=False)
    if (values.type, type) == (pa.float64(), "int64"):
        return _whole_below(values, EXACT)
    text = as_text(values)
    if type == "bool":
        found = pc.index_in(pc.ascii_lower(pc.utf8_trim_whitespace(text)), value_set=_FALSE_TRUE)
        return pc.bit_wise_and(found, 1).cast(kind)
    return _integers(text, spelling) if type == "int64" else _doubles(text, spelling)


def _whole(values: pa.Array) -> pa.Array:
    try:
        return values.cast(pa.int64())
    except pa.ArrowInvalid:
        return as_text(values) if pa.types.is_integer(values.type) else decimal_text(values)


def _whole_below(numbers: pa.Array, limit: float) -> pa.Array:
    whole = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), float(limit)))
    return pc.if_else(whole, numbers, None).cast(pa.int64(), safe=False)


def _integers(text: pa.Array, spelling: Spelling) -> pa.Array:
    numbers = plain_integers(text)
    if numbers.null_count == text.null_count:
        return numbers
    text = _standard(text, spelling)
    digits = pc.replace_substring_regex(text, r"^(?:(-?)0*([1-9]\d*)|-?0*(0))(?:\.0*)?$", r"\1\2\3")
    # R writes 100000 as 1e+05. From twelve digits on, that form is an id that Excel has rounded.
    powers = pc.if_else(pc.match_substring(text, "e", ignore_case=True), text, None)
    return pc.coalesce(plain_integers(digits), _whole_below(_doubles(powers, Spelling()), 1e11))


def _doubles(text: pa.Array, spelling: Spelling) -> pa.Array:
    if spelling.decimal != ",":
        try:
            text[:8].cast(pa.float64())
            return text.cast(pa.float64())
        except pa.ArrowInvalid:
            pass
    text = _standard(text, spelling)
    return pc.if_else(pc.match_substring_regex(text, _NUMBER), text, None).cast(pa.float64())


def _standard(text: pa.Array, spelling: Spelling) -> pa.Array:
    """Numbers with a decimal point, and no padding, plus sign or marks between thousands."""
    text = pc.utf8_trim_whitespace(text)
    if spelling.decimal:
        grouped = pc.match_substring_regex(text, GROUPED[spelling.decimal])
        if pc.any(grouped).as_py():
            bare = pc.replace_substring_regex(text, rf"[^-\d{spelling.decimal}]", "")
            text = pc.if_else(grouped, bare, text)
    if spelling.decimal == ",":
        text = pc.replace_substring(text, ",", ".")
    return pc.replace_substring_regex(text, r"^\+([\d.])", r"\1")


def _times(values: pa.Array, type: ValueType, spelling: Spelling) -> pa.Array:
    if values.type == pa.date32():
        moments = pc.multiply(values.view(pa.int32()).cast(pa.float64()), float(DAY))
        moments = _whole_below(moments, 2**62)
    elif values.type == ARROW_TYPES["timestamp"]:
        moments = values.cast(pa.int64())
    else:
        moments = read_moments(pc.utf8_trim_whitespace(as_text(values)), spelling.date_order)
        if spelling.serial_dates:
            moments = pc.coalesce(moments, serial_moments(read(values, "double", spelling)))
    micros = np.asarray(moments.fill_null(EARLIEST - 1))
    unfit = (micros < EARLIEST) | (micros > LATEST)
    if type == "timestamp":
        return pa.array(micros, ARROW_TYPES[type], mask=unfit)
    days, rest = np.divmod(micros, DAY)
    return pa.array(days.astype(np.int32), pa.date32(), mask=unfit | (rest != 0))
