import io
import tarfile
import zipfile
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.driving import Graph, answer, eventually, refusal


def failure(response):
    run = answer(response, 200)
    assert run["status"] == "failed"
    return run["error"]


def parquet(**columns):
    pq.write_table(pa.table(columns), sink := io.BytesIO())
    return sink.getvalue()


def tar(files):
    with tarfile.open(fileobj=(sink := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return sink.getvalue()


def zipped(files):
    with zipfile.ZipFile(sink := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return sink.getvalue()


@pytest.mark.parametrize(
    "name, content",
    [
        ("e.csv", "src,dst,w\n1,2,0.5\n2,3,1\n"),
        ("e.tsv", "src\tdst\tw\n1\t2\t0.5\n2\t3\t1\n"),
        ("e.parquet", parquet(src=[1, 2], dst=[2, 3], w=[0.5, 1])),
        ("e.zip", zipped({"a.csv": "src,dst,w\n1,2,0.5\n", "b.csv": "w,src,dst\n1,2,3\n"})),
        (
            "parts.tar",
            tar(
                {
                    "./out/_SUCCESS": b"",
                    "./out/part-1.parquet": parquet(src=[2], dst=[3], w=[1.0]),
                    "../../part-0.parquet": parquet(src=[1], dst=[2], w=[0.5]),
                }
            ),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_file_declares_its_table(graph, name, content):
    assert graph.load("knows", content, filename=name)["summary"]["rows_loaded"] == 2
    config = answer(graph.get(""))
    assert config["vertices"] == [{"label": "vertex", "key_type": "int64", "properties": {}}]
    assert config["edges"][0]["properties"] == {"w": "double"}
    rows = [(row["src"], row["dst"], row["w"]) for row in graph.rows("knows")]
    assert rows == [("vertex#1", "vertex#2", 0.5), ("vertex#2", "vertex#3", 1)]


def test_vertices_that_follow_their_edges_bring_their_columns(graph):
    assert "source=" in failure(graph.upload("uses", "user_id,device_id\n1,a\n"))
    graph.load("uses", "user_id,device_id\n1,a\n", source="user", target="device")
    graph.load("user", "id,city\n1,Oslo\n")
    assert graph.load("user", "id,age\n2,5\n")["summary"]["ignored_columns"] == ["age"]
    assert graph.column("user", "city") == {"user#1": "Oslo", "user#2": None}
    assert graph.pairs("uses") == [("user#1", "device#a")]


def test_a_second_edge_import_must_say_whether_it_appends(graph):
    first = graph.load("knows", "src,dst\n1,2\n")["version"]
    assert "mode=append" in refusal(graph.upload("knows", "src,dst\n1,2\n"), 422)
    graph.load("knows", "src,dst\n1,2\n", mode="append")
    assert len(graph.rows("knows")) == 2
    graph.write(edges=[{"label": "knows", "src": 5, "dst": 6}])
    graph.load("knows", "src,dst\n3,4\n", mode="replace")
    assert graph.pairs("knows") == [("vertex#3", "vertex#4")]
    assert graph.pairs("knows", version=first) == [("vertex#1", "vertex#2")]


def test_a_failed_import_changes_nothing(graph):
    graph.load("knows", "src,dst,w\n1,2,3\n")
    before = answer(graph.get("/tables/knows"))
    error = failure(graph.upload("knows", "src,dst,w\n4,5,6\n7,8,heavy\n", mode="replace"))
    assert "line 3" in error and "heavy" in error
    assert "allow_empty" in failure(graph.upload("knows", "src,dst,w\n,,200\n", mode="replace"))
    assert "unpacked" in failure(graph.upload("knows", "junk", mode="replace", filename="a.zip"))
    assert answer(graph.get("/tables/knows")) == before
    graph.load("knows", "src,dst,w\n", mode="replace", allow_empty=True)
    assert graph.rows("knows") == []


def test_skipped_rows_are_counted_and_can_be_downloaded(graph, api):
    graph.load("knows", "src,dst,w\n1,2,3\n")
    run = graph.load("knows", "src,dst,w\n4,5,x\n,,200\n6,7,\n", mode="replace", on_error="skip")
    counts = [run["summary"][n] for n in ("rows_loaded", "bad_rows_skipped", "rows_with_empty_end")]
    assert counts == [1, 1, 1]
    lines = api.get(f"/runs/{run['id']}/rejected").text.splitlines()
    assert [line.split(",")[1] for line in lines] == ["line", "2", "3"]
    assert graph.rows("knows")[0]["w"] is None


@pytest.mark.parametrize(
    "table, options, status, cause",
    [
        ("knows", {"mod": "append"}, 422, "Did you mean 'mode'"),
        ("knows", {"mode": "append", "separator": "ab"}, 422, "no separator"),
        ("knows", {"mode": "append", "directed": False}, 409, "directed=true"),
        ("knows", {"mode": "append", "key": "a"}, 422, "key= does not apply"),
        ("other", {"source": "knows"}, 409, "not a table of vertices"),
        ("a b", {}, 422, "is not a name"),
        ("parts_result", {}, 409, "job's result"),
    ],
)
def test_bad_options_are_refused_before_a_run(graph, table, options, status, cause):
    graph.load("knows", "src,dst\n1,2\n")
    graph.define("parts", "wcc", ["knows"])
    assert cause in refusal(graph.upload(table, "src,dst\n1,2\n", **options), status)


@pytest.mark.parametrize("path", ["/tables/v/imports", "/tables/v/imports/preview", "/imports"])
def test_a_form_is_not_read_as_its_file(graph, api, path):
    graph.configure()
    sent = api.post(graph.path + path, files={"file": ("v.csv", b"id\na\nb\n")})
    assert "The body is a form" in refusal(sent, 422)
    assert answer(graph.get("/tables"))["data"] == []


def test_a_file_that_curl_has_run_into_one_line_is_refused(graph, api):
    graph.configure()
    url, as_curl = f"{graph.path}/tables/e/imports?wait=60", "application/x-www-form-urlencoded"
    send = partial(api.post, url, headers={"Content-Type": as_curl})
    assert "no line break" in refusal(send(content=b"1,23,4"), 422)
    assert answer(send(content=b"1,2\n3,4"))["summary"]["rows_loaded"] == 2


def test_a_repeated_idempotency_key_gives_the_first_run(graph):
    def send(content):
        path, headers = f"{graph.path}/tables/knows/imports?wait=60", {"Idempotency-Key": "day-1"}
        return graph.api.post(path, content=content, headers=headers)

    assert answer(send("src,dst\n1,2\n"), 200) == answer(send("src,dst\n1,2\n"), 200)
    assert "different request" in refusal(send("src,dst\n1,3\n"), 409)
    assert len(graph.rows("knows")) == 1


def test_a_large_file_is_cut_into_segments_and_limits_are_kept(own_server):
    graph = Graph(own_server.start(segment_mb=0.5, max_upload_gb=0.02).api, "g")
    size = 1_000_000
    chain = "".join(f"{key},{key + 1}\n" for key in range(size))
    graph.load("chain", f"src,dst\n{chain}last,0\n")
    assert len(list((own_server.data_dir / "segments").iterdir())) > 1
    graph.define("parts", "wcc", ["chain"])
    assert graph.run("parts")["summary"]["largest_component"] == size + 2
    assert "over 0.02 GB" in refusal(graph.upload("big", chain * 2), 413)
    assert "over 0.02 GB" in refusal(graph.upload("big", iter([chain.encode()] * 2)), 413)
    bomb = zipped({"a.csv": b"1,2\n" * 6_000_000})
    assert "when unpacked" in failure(graph.upload("big", bomb, filename="a.zip"))
    eventually(lambda: not list((own_server.data_dir / "uploads").iterdir()))
