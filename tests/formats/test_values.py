from datetime import date, datetime, timezone

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmill.datatypes import ARROW_TYPES
from graphmill.errors import Invalid
from graphmill.formats.cells import plain_integers
from graphmill.formats.values import convert, widen

DAY = date(2022, 1, 31)
MOMENT = datetime(2022, 1, 31, 13, 30, tzinfo=timezone.utc)


@pytest.mark.parametrize(
    "type, values, expected",
    [
        ("int64", ["7", " 7 ", "+7", "007", "7.0", "7e0"], 7),
        ("int64", [f"{2**63 - 1}.00"], 2**63 - 1),
        ("int64", [7.0], 7),
        ("double", ["1.5", "+1.5", "15e-1", " 1.50"], 1.5),
        ("double", [2], 2.0),
        ("bool", ["true", "TRUE", "t", "Yes", "y", "1", "on"], True),
        ("bool", [0], False),
        ("string", [7], "7"),
        ("date", ["2022-01-31", "2022/1/31", "31 Jan 2022", "January 31, 2022"], DAY),
        ("date", ["2022-01-31 00:00:00"], DAY),
        ("timestamp", ["2022-01-31T13:30:00Z", "2022-01-31 13:30", "2022-01-31 1:30 PM"], MOMENT),
        ("timestamp", ["2022-01-31T19:00:00.000000001+05:30", "2022-01-31 08:30:00 -05"], MOMENT),
    ],
)
def test_usual_spellings_convert_alone_or_together(type, values, expected):
    for group in (values, *([value] for value in values)):
        result = convert(pa.array([*group, None]), type)
        assert result.type == ARROW_TYPES[type]
        assert result.to_pylist() == [expected] * len(group) + [None]


@pytest.mark.parametrize(
    "type, value",
    [
        ("int64", "7.5"),
        ("int64", "0x10"),
        ("int64", ""),
        ("int64", str(2**63)),
        ("int64", "1.23457E+14"),
        ("int64", 1.5),
        ("int64", True),
        ("double", "1,5"),
        ("bool", "maybe"),
        ("date", "2022-02-30"),
        ("date", "01/02/2022"),
        ("date", "2022-01-31 12:00"),
        ("timestamp", "2022-01-31 25:00"),
        ("timestamp", 1643635800),
    ],
)
def test_a_value_that_does_not_fit_is_named(type, value):
    with pytest.raises(Invalid, match="is not") as caught:
        convert(pa.array([None, value]), type)
    assert str(value).lower() in str(caught.value).lower()


@pytest.mark.parametrize("type", ARROW_TYPES)
@pytest.mark.parametrize("values", [[], [None]])
def test_no_values_convert_to_any_type(type, values):
    assert convert(pa.array(values), type).equals(pa.array(values, ARROW_TYPES[type]))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("0189-+/: é", max_size=21) | st.integers(-(2**64), 2**64).map(str)))
def test_plain_integers_are_those_that_python_writes_back_the_same(texts):
    def plain(text):
        digits = text.removeprefix("-").isdigit() and str(int(text)) == text
        return int(text) if digits and -(2**63) <= int(text) < 2**63 else None

    values = pa.array(["", *texts], pa.large_string())[1:]
    assert plain_integers(values).to_pylist() == list(map(plain, texts))


def test_widening_keeps_values():
    assert widen(pa.array([2**53 + 2, None]), "double").to_pylist() == [2.0**53 + 2, None]
    assert widen(pa.array([MOMENT]), "string").to_pylist() == ["2022-01-31T13:30:00Z"]
