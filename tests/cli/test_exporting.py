"""An export keeps every value, and imports back as it was."""

from datetime import datetime, timezone

import pyarrow as pa
import pytest

from graphmill.client.downloads import as_frame

TYPES = {
    "n": "int64",
    "w": "double",
    "note": "string",
    "ok": "bool",
    "on": "date",
    "at": "timestamp",
}
VALUES = [
    (2**63 - 1, 0.1 + 0.2, 'a,"b"\\\r\nc', True, "2022-01-31", "2022-01-31T09:30:00.000005Z"),
    (-1, 2.0, "=1+1", False, "1850-01-01", "2022-01-31T00:00:00Z"),
    (None, 1e300, " 007 ", None, None, None),
]


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl", "parquet", "arrow"])
def test_an_edge_table_comes_back_with_its_ids_values_and_types(cli, graph, format):
    owns = {"source": "user", "target": "device", "properties": TYPES}
    graph.configure(
        vertices=[{"label": "user", "key_type": "int64"}, {"label": "device"}],
        edges=[{"label": "owns", **owns}, {"label": "declared", **owns}],
    )
    ends = [("259663873303379968", "007"), ("-5", "a#b"), ("7", "NA")]
    edges = [
        {"label": "owns", "src": src, "dst": dst, "properties": dict(zip(TYPES, values))}
        for (src, dst), values in zip(ends, VALUES)
    ]
    graph.write(edges=edges)
    cli("export", "owns", file := f"new.{format}")
    assert "--source user and --target device" in cli.error("import", file)
    cli("import", file, "--source", "user", "--target", "device")
    cli("import", file, "-t", "declared")
    for table in ("new", "declared"):
        assert [row | {"label": "owns"} for row in graph.rows(table)] == graph.rows("owns")
    types = {
        column["name"]: column["type"] for column in graph.get("/tables/new").json()["columns"]
    }
    assert types == TYPES | ({"on": "string", "at": "string"} if format == "jsonl" else {})


def test_a_time_past_pandas_range_reaches_a_data_frame():
    never = datetime(9999, 1, 1, tzinfo=timezone.utc)
    assert as_frame(pa.table({"until": [never, None]}))["until"].tolist() == [never, None]
