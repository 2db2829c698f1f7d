"""Read dates and times from text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.formats.options import DateOrder
from graphmill.parallel import Array

# Day and month in either order, before the year.
YEAR_LAST = r"^(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)[-/.](\d{4})\b"
DAY = 86_400_000_000
# The years 1 to 9999, in microseconds: what ISO 8601 and Python can spell.
EARLIEST, LATEST = -719_162 * DAY, 2_932_897 * DAY - 1

_SERIAL_1970 = 25_569
_MONTHS = (
    "january february march april may june july august september october november december".split()
)
_MONTH_NUMBERS = {
    name: number
    for number, month in enumerate(_MONTHS, 1)
    for name in (month, month[:3], str(number), f"{number:02}")
}
_MOMENT = (
    r"^(?P<year>\d{4})[-/.](?P<month>\d\d?|[a-z]+)[-/.](?P<day>\d\d?)"
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)"
    r"(?:[.,](?P<fraction>\d{1,6})\d*)?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|(?P<sign>[-+])(?P<zone_hour>[01]\d)(?::?(?P<zone_minute>[0-5]\d))?)?)?$"
)


def serial_moments(days: pa.Array) -> pa.Array:
    """A spreadsheet's day numbers as microseconds since 1970, to the millisecond that it keeps."""
    numbers = days.to_numpy(zero_copy_only=False)
    # Excel counts a 29 February 1900, so its numbers are right only after that.
    valid = (numbers >= 61) & (numbers < _SERIAL_1970 + LATEST / DAY)
    millis = np.rint((np.where(valid, numbers, 0) - _SERIAL_1970) * (DAY // 1000))
    return pa.array(millis.astype(np.int64) * 1000, mask=~valid)


def read_moments(text: pa.Array, order: DateOrder | None) -> pa.Array:
    """Microseconds since 1970 in UTC; null where the text is no date or time."""
    for zone in (None, "UTC"):
        try:
            # A failing cast is slow, so one value is tried first.
            text[:1].cast(pa.timestamp("us", zone))
            return text.cast(pa.timestamp("us", zone)).cast(pa.int64())
        except pa.ArrowInvalid:
            continue
    text = pc.ascii_lower(text)
    rewrites = {
        r"^(\d\d?)[- ]([a-z]{3,9})\.?[- ,]+(\d{4})\b": r"\3-\2-\1",
        r"^([a-z]{3,9})\.? (\d\d?),? (\d{4})\b": r"\3-\1-\2",
    }
    if order:
        rewrites[YEAR_LAST] = r"\4-\3-\1" if order == "dmy" else r"\4-\1-\3"
    for pattern, replacement in rewrites.items():
        text = pc.replace_substring_regex(text, pattern, replacement, max_replacements=1)
    found = pc.extract_regex(text, _MOMENT)
    parts = {field.name: part.fill_null("") for field, part in zip(found.type, found.flatten())}

    def number(name: str) -> Array:
        return np.asarray(pc.utf8_lpad(parts[name], 1, "0").cast(pa.int64()))

    def says(name: str, word: str) -> Array:
        return np.asarray(pc.equal(parts[name], word))

    names = pa.array(list(_MONTH_NUMBERS), text.type)
    known = pc.index_in(parts["month"], value_set=names).fill_null(len(names))
    month = np.array([*_MONTH_NUMBERS.values(), 0])[np.asarray(known)]
    months = ((number("year") - 1970) * 12 + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (number("day") - 1)
    hour, whole_day = number("hour"), says("half", "")
    valid = (month > 0) & (days.astype("M8[M]") == months) & (hour < np.where(whole_day, 24, 13))
    hour = np.where(whole_day, hour, hour % 12 + 12 * says("half", "pm"))
    ahead = (number("zone_hour") * 60 + number("zone_minute")) * np.where(says("sign", "-"), -1, 1)
    seconds = (hour * 60 + number("minute") - ahead) * 60 + number("second")
    parts["fraction"] = pc.utf8_rpad(parts["fraction"], 6, "0")
    moments = days.astype(np.int64) * DAY + seconds * 1_000_000 + number("fraction")
    return pa.array(moments, mask=~valid)
