import operator
from datetime import date, datetime, timezone
from itertools import product
from math import inf, nan

import pyarrow as pa
import pytest

from graphmill.datatypes import ARROW_TYPES
from graphmill.storage.indexes import ColumnIndex, column_order
from tests.storage.samples import INT64_EDGES

POOLS = {
    "int64": INT64_EDGES,
    "double": [-inf, -1.5, -0.0, 0.0, 5e-324, inf, nan],
    "string": ["", "\0", "a", "ab", "é", "\uffff", "\U0001f600"],
    "bool": [False, True],
    "date": [date.min, date(1969, 12, 31), date(2022, 1, 1), date.max],
    "timestamp": [datetime(year, 1, 2, 0, 0, 0, 1, timezone.utc) for year in (1, 1969, 9999)],
}
OPERATORS = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@pytest.fixture(params=product(POOLS, [0, 1, 60]), ids=str)
def column(request, random):
    type, size = request.param
    pool = [*POOLS[type], None]
    values = [pool[i] for i in random.integers(0, len(pool), size)]
    array = pa.array(values, ARROW_TYPES[type])
    return POOLS[type], values, ColumnIndex(array, column_order(array))


def ranking(values, descending):
    rows = range(len(values))
    nulls = [row for row in rows if values[row] is None]
    nans = [row for row in rows if values[row] != values[row]]
    rest = [row for row in rows if row not in nulls + nans]
    return sorted(rest, key=values.__getitem__, reverse=descending) + nans + nulls


@pytest.mark.parametrize("descending", [False, True])
def test_any_page_of_ranks_has_ties_in_row_order_and_nulls_last(column, descending):
    _, values, index = column
    expected = ranking(values, descending)
    for start, size in product(range(len(values) + 2), [0, 1, 7, 100]):
        assert index.ranked(start, start + size, descending).tolist() == expected[start:][:size]


def test_equal_gives_the_rows_that_hold_a_value(column):
    pool, values, index = column
    for wanted in pool:
        assert index.equal(wanted).tolist() == [i for i, v in enumerate(values) if v == wanted]


@pytest.mark.parametrize("descending", [False, True])
def test_a_span_holds_the_rows_that_meet_every_bound(column, descending, random):
    pool, values, index = column
    ranked, choices = ranking(values, descending), list(product(OPERATORS, pool))
    for first in choices:
        for bounds in ([first], [first, choices[random.integers(len(choices))]]):
            expected = [
                row
                for row in ranked
                if values[row] is not None
                and all(OPERATORS[sign](values[row], bound) for sign, bound in bounds)
            ]
            assert ranked[slice(*index.span(bounds, descending))] == expected, bounds
