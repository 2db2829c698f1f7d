import gzip
import io
from datetime import datetime, timezone

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphmill.client import Conflict, Invalid, RunFailed


def test_a_file_is_streamed_with_progress_and_its_name_tells_the_format(handle, graph, tmp_path):
    text = "src,dst\n" + "".join(f"{n},{n * 7919}\n" for n in range(200_000))
    (file := tmp_path / "edges.csv.gz").write_bytes(gzip.compress(text.encode(), 0))
    sent, seen = [], []
    run = handle.table("knows").load(
        file, on_bytes=lambda *sizes: sent.append(sizes), on_progress=seen.append
    )
    size = file.stat().st_size
    assert len(sent) > 2 and sent == sorted(sent) and sent[-1] == (size, size)
    assert run["summary"]["rows_loaded"] == 200_000 and seen[-1] == run


@pytest.mark.parametrize("wrap", [bytes, io.BytesIO])
def test_bytes_and_streams_load(wrap, handle, graph):
    handle.table("knows").load(wrap(b"src,dst\n1,2\n"), source="user", target="user")
    assert graph.pairs("knows") == [("user#1", "user#2")]


def test_a_folder_of_parts_is_one_version_without_its_bookkeeping(handle, graph, tmp_path):
    folder = tmp_path / "_export"
    (folder / "later").mkdir(parents=True)
    (folder / "_SUCCESS").write_text("")
    (folder / ".part-0.crc").write_text("x")
    pq.write_table(pa.table({"src": [1], "dst": [2]}), folder / "part-0.parquet")
    pq.write_table(pa.table({"src": [3], "dst": [4]}), folder / "later" / f"{'é' * 100}.parquet")
    table = handle.table("knows")
    table.load(folder)
    assert graph.pairs("knows") == [("vertex#1", "vertex#2"), ("vertex#3", "vertex#4")]
    assert len(table.versions()) == 1


def test_named_files_all_load_in_the_order_given(handle, graph, tmp_path):
    files = [tmp_path / name for name in ("z.csv", "_hidden.csv", "a.csv")]
    for number, file in enumerate(files):
        file.write_text(f"id,age\n100,{number}\n{number},{number}\n")
    handle.table("user").load(files, kind="vertices")
    assert graph.column("user", "age") == {"user#0": 0, "user#1": 1, "user#2": 2, "user#100": 2}


def test_a_data_frame_comes_back_exactly(handle):
    seen = datetime(2022, 6, 1, 2, 30, tzinfo=timezone.utc)
    frame = pd.DataFrame(
        {
            "big": pd.array([2**62 + 1, None], "Int64"),
            "city": pd.Categorical(["Oslo", 'a,"b"\n']),
            "seen": [seen, seen],
        },
        index=pd.Index(["007", "7"], name="id"),
    )
    table = handle.table("user")
    table.load(frame, kind="vertices")
    back = table.to_pandas()
    assert back["id"].tolist() == ["user#007", "user#7"]
    assert back["big"].tolist() == [2**62 + 1, pd.NA]
    assert back["city"].tolist() == ["Oslo", 'a,"b"\n'] and back["seen"].tolist() == [seen, seen]


def test_a_filtered_frame_gains_no_column_from_its_index(handle):
    frame = pd.DataFrame({"src": [1, 5, 3], "dst": [2, 6, 4]})
    table = handle.table("knows")
    table.load(frame[frame["src"] != 5])
    assert table.to_arrow().to_pydict() == {
        "src": ["vertex#1", "vertex#3"],
        "dst": ["vertex#2", "vertex#4"],
    }


def test_a_file_that_grows_while_it_is_sent_loads_nothing(handle, tmp_path):
    (file := tmp_path / "edges.csv").write_text("src,dst\n" + "1,2\n" * 600_000)

    def grow(*_):
        with file.open("a") as output:
            output.write("3,")

    with pytest.raises(Conflict, match="changed while it was sent"):
        handle.table("knows").load(file, on_bytes=grow)
    assert handle.tables() == []


@pytest.mark.parametrize(
    "data, cause",
    [
        ("absent.csv", "no file or folder"),
        ([], "empty"),
        ({"src": [1]}, "dict cannot be imported"),
        ([(1, 2)], "list cannot be imported"),
        (io.StringIO("1,2"), "binary mode"),
        (pd.DataFrame({"src": [1, "a"]}), "column src"),
    ],
)
def test_what_cannot_be_sent_is_refused_with_the_cause(data, cause, handle):
    with pytest.raises(Invalid, match=cause):
        handle.table("knows").load(data)


def test_a_failed_import_raises_and_skipped_rows_can_be_saved(client, handle, tmp_path):
    table, text = handle.table("knows"), b"src,dst\n1,2\n3,4,5,6\n7,8\n"
    with pytest.raises(RunFailed, match="line 3") as failure:
        table.load(text)
    assert (failure.value.code, failure.value.run["status"]) == ("run_failed", "failed")
    run = table.load(text, on_error="skip")
    client.run(run["id"]).save_rejected(tmp_path / "rejected.csv")
    assert "3,4,5,6" in (tmp_path / "rejected.csv").read_text()


def test_an_idempotency_key_makes_a_repeat_harmless(handle, graph):
    table = handle.table("knows")
    runs = [table.load(b"src,dst\n1,2\n", mode="append", idempotency_key="day-1") for _ in "ab"]
    edge = {"label": "knows", "src": 3, "dst": 4}
    writes = [handle.write(edges=[edge], idempotency_key="write-1") for _ in "ab"]
    assert runs[0] == runs[1] and writes[0] == writes[1]
    assert graph.pairs("knows") == [("vertex#1", "vertex#2"), ("vertex#3", "vertex#4")]


def test_a_preview_stores_nothing(handle):
    preview = handle.table("knows").preview_load(b"to;from\n1;2\n")
    assert preview["report"]["files"][0]["roles"] == {"src": "from", "dst": "to"}
    assert handle.tables() == []


@pytest.mark.parametrize("wrap", [bytes, io.BytesIO])
def test_a_long_upload_is_refused_before_any_of_it_is_sent(wrap, handle):
    table, sent = handle.table("knows"), []
    table.load(b"src,dst\n1,2\n")
    with pytest.raises(Invalid, match="mode=append"):
        table.load(wrap(b"1,2\n" * 500_000), on_bytes=lambda *sizes: sent.append(sizes))
    assert sent == []
