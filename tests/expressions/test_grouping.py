import random
import statistics
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pytest

from graphmill.errors import Invalid
from graphmill.expressions.grouping import Groups
from graphmill.expressions.parser import parse
from graphmill.expressions.program import compile_grouped


def grouped(text, values, codes, count):
    program = compile_grouped(parse(text), {"x": values.type}, datetime.now())
    groups = Groups(np.array(codes, np.uint32), count)
    return program.evaluate({"x": values}, len(values), groups).to_pylist()


@pytest.mark.parametrize(
    "text, choices, expected",
    [
        ("sum(x)", range(-9, 9), sum),
        ("sum(DISTINCT x)", range(3), lambda x: sum(set(x))),
        ("avg(x)", [2**62, 2**61, -3], statistics.mean),
        ("median(x)", [0.5, -2.0, 7.0, 9.0], statistics.median),
        ("stddev(x)", [0.5, -2.0, 7.0], lambda x: statistics.stdev(x) if len(x) > 1 else None),
        ("min(x)", ["b", "é", "", "ab"], min),
        ("max(x)", [-0.5, -2.0, float("-inf")], max),
        ("max(x)", [date(1, 1, 1), date(2022, 6, 1), date(1969, 1, 1)], max),
        ("bool_and(x)", [True, True, False], all),
    ],
)
def test_each_group_gets_its_own_aggregate(text, choices, expected):
    pick = random.Random(1)
    rows = [(pick.randrange(30), pick.choice([None, *choices])) for _ in range(90)]
    values = pa.array([value for _, value in rows])
    values = values.cast(pa.large_string()) if values.type == pa.string() else values
    members = [[v for code, v in rows if code == group and v is not None] for group in range(31)]
    found = grouped(text, values, [code for code, _ in rows], 31)
    assert found == pytest.approx([expected(each) if each else None for each in members])


def test_only_a_final_total_can_overflow():
    values = pa.array([2**63 - 1, 5, -9, 2**63 - 1, 1])
    assert grouped("sum(x)", values[:3], [0, 0, 0], 1) == [2**63 - 5]
    with pytest.raises(Invalid, match=f"the total {2**63} overflows"):
        grouped("sum(x)", values, [0, 0, 0, 1, 1], 2)
