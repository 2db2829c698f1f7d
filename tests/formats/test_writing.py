import io
import json
from datetime import date, datetime, timezone

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from graphmill.datatypes import ARROW_TYPES
from graphmill.formats.writing import MEDIA_TYPES, write_batches

MOMENT = datetime(2022, 1, 31, 9, 30, 0, 5, timezone.utc)
UNREACHABLE = pa.schema([pa.field("distance", pa.int64(), metadata={"null_as": str(2**63 - 1)})])


def export(format, table):
    return b"".join(write_batches(format, table.schema, table.to_batches(2)))


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_an_export_imports_as_it_was(load, format):
    notes = ['a,"b"\\\nc', " padded ", "\\N", "NA", "x;y|z", None]
    rows = [(2**63 - 1, 0.1 + 0.2, note, True, date(2022, 1, 31), MOMENT) for note in notes]
    columns = {type: pa.array(cells, ARROW_TYPES[type]) for type, *cells in zip(ARROW_TYPES, *rows)}
    table = pa.table({"id": ["user#7"] * len(rows), **columns})
    assert load(export(format, table), labels=["user"]).rows == [(7, *row) for row in rows]


AWKWARD = st.text(' \t\r\n\0,;|"\\#%=<&_xN01é\uffff', min_size=1)
KEYS = AWKWARD.filter(lambda key: key == key.strip(" \t"))


@pytest.mark.parametrize("format", MEDIA_TYPES)
@settings(derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck))
@given(
    rows=st.lists(st.tuples(KEYS, st.none() | AWKWARD, st.floats(-1e308, 1e308)), min_size=1),
    width=st.integers(1, 3),
)
def test_any_export_imports_into_its_table_unchanged(load, format, rows, width):
    types = dict([("id", "string"), ("note", "string"), ("w", "double")][:width])
    records = [dict(zip(types, (f"user#{key}", *values))) for key, *values in rows]
    table = pa.Table.from_pylist(records, pa.schema({n: ARROW_TYPES[t] for n, t in types.items()}))
    declared = {"labels": ["user"], "key_type": types.pop("id"), "properties": types}
    found = load(export(format, table), name=f"user.{format}", **declared).rows
    assert found == [row[:width] for row in rows]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_whole_doubles_stay_doubles(load, format):
    content = export(format, pa.table({"src": [1, 1], "dst": [2, 2], "w": [-3.0, 0.0]}))
    assert load(content).reader.properties == {"w": "double"}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.none() | st.text(), st.floats(allow_nan=False, allow_infinity=False))))
def test_json_lines_hold_any_text_and_exact_doubles(rows):
    records = [{'a"': text, "b": number} for text, number in rows]
    table = pa.Table.from_pylist(records, pa.schema({'a"': pa.string(), "b": pa.float64()}))
    lines = export("jsonl", table).splitlines()
    assert [json.loads(line, parse_int=float) for line in lines] == records


def test_json_has_null_for_what_it_cannot_spell():
    table = pa.table({"x": [float("nan"), float("-inf")], "at": [MOMENT, None]})
    assert export("jsonl", table) == (
        b'{"x":null,"at":"2022-01-31T09:30:00.000005Z"}\n{"x":null,"at":null}\n'
    )


def test_structs_are_json_objects():
    table = pa.table({"at": [{"x": 1, "y": "a"}, None, {"x": None, "y": "b"}]})
    assert list(map(json.loads, export("jsonl", table).splitlines())) == table.to_pylist()


def test_lists_are_json_arrays():
    table = pa.table({"path": [["a", "b"], None, []]})
    assert export("jsonl", table) == b'{"path":["a","b"]}\n{"path":null}\n{"path":[]}\n'
    assert export("csv", table) == b'path\n"[""a"",""b""]"\n\n[]\n'


@pytest.mark.parametrize("values", [[], [1, None, 2, 3, 4]])
def test_binary_formats_keep_the_schema_and_nulls(values):
    table = pa.table([values], UNREACHABLE)
    assert pq.read_table(io.BytesIO(export("parquet", table))).equals(table)
    assert pa.ipc.open_stream(export("arrow", table)).read_all().equals(table)


def test_text_formats_write_a_fields_own_literal_for_null():
    table = pa.table([[None]], UNREACHABLE)
    assert export("csv", table) == b"distance\n9223372036854775807\n"
    assert export("jsonl", table) == b'{"distance":9223372036854775807}\n'


def test_a_csv_with_no_rows_has_its_header():
    assert b"".join(write_batches("csv", UNREACHABLE, [])) == b"distance\n"
