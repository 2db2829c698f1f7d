"""JSON Lines and Arrow, whose values have types of their own."""

import io
import json

import pyarrow as pa
import pyarrow.feather
import pytest

from graphmill.errors import Invalid

TABLE = pa.table({"from": [1, 2], "to": [2, 3], "zip": pa.array(["12", None]).dictionary_encode()})


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_json_fields_may_come_in_any_order_or_not_at_all(load):
    text = lines({"src": 1, "dst": 2, "at": "2022-01-31"}, {"w": 0.5, "dst": 4, "src": 3})
    for content in (text, "\ufeff" + text.replace("\n", "\r\n\r\n")):
        assert load(content, name="").rows == [(1, 2, "2022-01-31", None), (3, 4, None, 0.5)]


@pytest.mark.parametrize(
    "values, expected",
    [
        ([1, 2**63 - 1], [1, 2**63 - 1]),
        ([1, 2**64 + 1], ["1", str(2**64 + 1)]),
        ([0.5, 2**53 + 1], ["0.5", str(2**53 + 1)]),
        ([1, 0.5], [1.0, 0.5]),
        ([1, "a"], ["1", "a"]),
        ([["é"], {"a": 1}], ['["é"]', '{"a":1}']),
    ],
)
@pytest.mark.parametrize("block_bytes", [1, 1 << 20])
def test_json_values_lose_nothing(load, monkeypatch, values, expected, block_bytes):
    monkeypatch.setattr("graphmill.formats.jsonlines.BLOCK_BYTES", block_bytes)
    text = lines(*({"src": 1, "dst": 2, "x": value} for value in values))
    assert [row[2] for row in load(text).rows] == expected


@pytest.mark.parametrize("bad", ['{"src": 3,', "[3, 4]", '{"src": "\\ud800", "dst": 4}'])
def test_a_line_that_is_no_object_is_a_bad_row(load, bad):
    text = f'{{"src": 1, "dst": 2}}\n{bad}\n'
    with pytest.raises(Invalid, match="line 2: the line is not one JSON object"):
        load(text)
    result = load(text, on_error="skip")
    assert (result.rows, result.report.bad_rows_skipped) == ([(1, 2)], 1)


def write_stream(table, file):
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table, 1)


@pytest.mark.parametrize("write", [write_stream, pyarrow.feather.write_feather])
def test_arrow_is_read_whole_or_refused(load, write):
    write(TABLE, file := io.BytesIO())
    assert load(file.getvalue(), name="").rows == [(1, 2, "12"), (2, 3, None)]
    with pytest.raises(Invalid, match="not a whole Arrow file"):
        load(file.getvalue()[:-8], name="")


def test_a_long_arrow_batch_of_text_is_read_in_slices(load, monkeypatch):
    monkeypatch.setattr("graphmill.formats.columnar._BLOCK_CELLS", 12)
    rows = [(f"a{at}", f"b{at}", "x" * at or None) for at in range(10)]
    sink = io.BytesIO()
    pyarrow.feather.write_feather(pa.table(list(zip(*rows)), ["src", "dst", "note"]), sink)
    assert load(sink.getvalue(), name="").rows == rows
