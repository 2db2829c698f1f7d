"""Dry runs of imports."""

import gzip
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.driving import answer, refusal


def preview(graph, content, table="e", **options):
    path = f"{graph.path}/tables/{table}/imports/preview"
    return graph.api.post(path, content=content, params=options)


def test_a_preview_tells_what_the_import_then_does_and_stores_nothing(server, graph):
    content = "from;to;w;id\n9223372036854775807;2;1,5;a\n3;;2,25;b\n4;5\n"
    found = answer(preview(graph, content))
    assert found["rows"] == [{"src": "9223372036854775807", "dst": "2", "w": "1.5", "id_": "a"}]
    assert found["key_types"] == {"vertex": "int64"}
    assert found["properties"] == {"w": "double", "id_": "string"}
    assert [(each["line"], each["row"]) for each in found["rejected"]] == [
        (3, "3;;2,25;b"),
        (4, "4;5"),
    ]
    assert answer(graph.get("/tables"))["data"] == []
    assert not list((server.data_dir / "uploads").glob("tmp*"))
    summary = graph.load("e", content, on_error="skip")["summary"]
    assert {"rows_loaded": 1, **found["report"]} == summary


def test_a_file_that_cannot_be_read_still_gives_its_columns(graph):
    found = answer(preview(graph, "user_id,device_id\n1,2\n"))
    assert "source=" in found["problem"]
    assert (found["file_columns"], found["report"]) == (["user_id", "device_id"], None)


def test_a_late_row_decides_a_type(graph):
    found = answer(preview(graph, "src,dst\n" + "1,2\n" * 50_000 + "x,2\n"))
    assert (found["key_types"], len(found["rows"])) == ({"vertex": "string"}, 10)


@pytest.mark.parametrize("cut_off", ["3,", "3,4,ab", '3,4,"a\nb\nc', ""])
def test_the_start_of_a_file_is_read_up_to_its_last_whole_row(graph, cut_off):
    found = answer(preview(graph, f'src,dst,note\n1,2,"x\ny"\n{cut_off}', partial=True))
    assert (found["rows"], found["rejected"]) == ([{"src": "1", "dst": "2", "note": "x\ny"}], [])


def test_parquet_is_previewed_against_a_declared_table(graph):
    graph.configure(vertices=[{"label": "v", "properties": {"age": "int64", "city": "string"}}])
    pq.write_table(pa.table({"id": ["a"], "age": [None], "pet": ["cat"]}), file := io.BytesIO())
    found = answer(preview(graph, file.getvalue(), "v"))
    assert found["rows"] == [{"id": "a", "age": None, "city": None}]
    assert (found["report"]["ignored_columns"], found["report"]["missing_columns"]) == (
        ["pet"],
        ["city"],
    )


def test_a_body_past_the_limit_is_refused(graph):
    assert "partial=true" in refusal(preview(graph, bytes(65 << 20)), 413)


@pytest.mark.parametrize(
    "pack, options",
    [
        (gzip.compress, {"filename": "e.csv.gz"}),
        (lambda data: data.decode().encode("utf-16"), {"encoding": "utf-16"}),
    ],
)
def test_a_start_may_be_compressed_or_in_another_encoding(graph, pack, options):
    text = "src,dst\n" + "".join(f"{n},{n * n}\n" for n in range(150_000))
    found = answer(preview(graph, pack(text.encode())[:-1001], partial=True, **options))
    assert (found["rows"][3], found["rejected"]) == ({"src": "3", "dst": "9"}, [])


@pytest.mark.parametrize("filename", ["e.parquet", "e.zip"])
def test_other_files_cannot_be_judged_by_their_start(graph, filename):
    assert "by its start" in answer(preview(graph, "P", partial=True, filename=filename))["problem"]
