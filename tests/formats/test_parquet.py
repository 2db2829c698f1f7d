import io
import random
from datetime import datetime, timezone
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphmill.errors import Invalid
from graphmill.formats.values import simplify


def parquet(**columns):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink, version="2.6", row_group_size=2)
    return sink.getvalue()


def test_parquet_types_become_property_types(load):
    content = parquet(
        id=pa.array([Decimal(7)], pa.decimal128(38, 0)),
        small=pa.array([3], pa.int8()),
        price=[Decimal("0.3")],
        zip=pa.array(["12"]).dictionary_encode(),
        huge=pa.array([2**63], pa.uint64()),
        seen=pa.array([1_500], pa.timestamp("ns")),
        blank=pa.array([None], pa.float32()),
    )
    result = load(content, name="", labels=["user"])
    moment = datetime(1970, 1, 1, 0, 0, 0, 1, timezone.utc)
    assert result.rows == [(7, 3, 0.3, "12", str(2**63), moment, None)]
    assert result.reader.properties["blank"] == "double"


def test_null_and_blank_keys_make_no_edge(load):
    result = load(parquet(src=[1.0, float("nan"), 3.0, None], dst=[" 2 ", "2", "", "2"]))
    assert (result.rows, result.report.rows_with_empty_end) == ([(1, 2)], 3)


def test_a_bad_value_is_named_with_its_row(load):
    with pytest.raises(Invalid, match="row 3: column 'w' holds '2.5'"):
        load(parquet(src=[1] * 3, dst=[2] * 3, w=[1.0, 2.0, 2.5]), properties={"w": "int64"})


def test_lists_and_structs_become_json_text(load):
    assert load(parquet(src=[1], dst=[2], at=[{"x": [0.5]}])).rows == [(1, 2, '{"x":[0.5]}')]
    rows = load(parquet(src=[1] * 3, dst=[2] * 3, path=[["a", None], None, []])).rows
    assert [row[2] for row in rows] == ['["a",null]', None, "[]"]


@pytest.mark.parametrize(
    "tags", [pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8())), [[b"\xff"]], [b"\xff"]]
)
def test_a_column_with_no_spelling_as_text_must_be_left_out(load, tags):
    content = parquet(src=[1], dst=[2], tags=tags)
    with pytest.raises(Invalid, match="column 'tags'.*exclude=tags"):
        load(content)
    assert load(content, columns=[]).rows == [(1, 2)]


def test_a_part_with_no_rows_adds_none(load):
    none = pa.array([], pa.int64())
    assert load(parquet(src=none, dst=none), parquet(src=[1], dst=[2])).rows == [(1, 2)]


def test_a_truncated_file_is_refused(load):
    with pytest.raises(Invalid, match="not a whole Parquet file"):
        load(parquet(src=[1], dst=[2])[:-10])


@pytest.mark.parametrize("before", [1, 2500])
def test_decimals_that_a_double_would_round_stay_text(load, monkeypatch, before):
    monkeypatch.setattr("graphmill.formats.columnar._BLOCK_CELLS", 4000)
    amounts = ["1.5"] * before + ["12345678901234567.89"]
    sink = io.BytesIO()
    pq.write_table(pa.table({"id": range(before + 1), "sum": list(map(Decimal, amounts))}), sink)
    assert [row[1] for row in load(sink.getvalue(), labels=["user"]).rows] == amounts
    declared = load(sink.getvalue(), labels=["user"], properties={"sum": "double"})
    assert [row[1] for row in declared.rows] == list(map(float, amounts))


@pytest.mark.parametrize("precision, scale", [(9, 2), (18, 9), (36, 36), (38, 18), (76, 30)])
def test_no_decimal_changes_its_value(precision, scale):
    kind = (pa.decimal128 if precision <= 38 else pa.decimal256)(precision, scale)
    chance, numbers = random.Random(precision), [Decimal(0)]
    for _ in range(200):
        digits = chance.randint(1, precision)
        power = chance.randint(0, precision - digits) - scale
        numbers.append(Decimal(f"{chance.randrange(1 - 10**digits, 10**digits)}e{power}"))
    column = pa.array([None, *numbers], kind)
    assert [n and Decimal(str(n)) for n in simplify(column).to_pylist()] == [None, *numbers]
    assert not len(simplify(column[:0]))
    for at, number in enumerate(numbers, 1):
        fits = Decimal(repr(float(number))) == number
        (value,) = simplify(column[at : at + 1]).to_pylist()
        assert value == float(number) if fits else Decimal(value) == number
