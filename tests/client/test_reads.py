import io
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphmill.client import Invalid, NotFound

COUNT = 25_000


@pytest.fixture
def users(handle):
    keys = np.arange(COUNT)
    table = handle.table("user")
    table.load(pa.table({"id": keys, "score": keys / 2, "odd": keys % 2 == 1}), kind="vertices")
    return table


def test_rows_follow_pages_and_stay_on_their_version(users):
    rows = users.rows()
    first = list(islice(rows, 5))
    users.load(b"id,score\n1,1\n", mode="replace")
    assert [row["id"] for row in [*first, *rows]] == [f"user#{n}" for n in range(COUNT)]


def test_match_filter_order_and_limit_choose_rows(users):
    assert len(list(users.rows(limit=10_001))) == 10_001
    assert list(users.rows(limit=0)) == []
    found = users.rows({"odd": True}, filter="score < 3", order="-score")
    assert [row["id"] for row in found] == ["user#5", "user#3", "user#1"]
    assert [row["id"] for row in users.top(2)] == ["user#24999", "user#24998"]
    with pytest.raises(Invalid, match="limit"):
        list(users.rows(limit=-1))


def test_a_lookup_takes_any_number_of_ids_in_order(users):
    keys = np.arange(COUNT, -1, -1)
    absent, *rows = users.lookup(keys)
    assert absent is None and [row["score"] for row in rows] == (keys[1:] / 2).tolist()


def test_an_edge_lookup_is_never_cut_off_unasked(handle):
    table = handle.table("knows")
    table.load(pa.table({"src": [1] * 250 + [2], "dst": range(251)}))
    assert [edges and len(edges) for edges in table.lookup([1, 2, 999])] == [250, 1, None]
    assert [len(edges) for edges in table.lookup([1, 2], limit=3)] == [3, 1]
    assert [edge["dst"] for edge in table.edges(2)] == ["vertex#250"]
    with pytest.raises(Invalid, match="edges"):
        table.row(1)


@pytest.mark.parametrize("key", ["..", "a/../b", "50%", "%41", "a?b=c#d", "é+ &"])
def test_any_key_reaches_its_own_row(key, handle):
    handle.configure(vertices=[{"label": "page", "key_type": "string"}])
    handle.write(vertices=[{"label": "page", "key": key}, {"label": "page", "key": "A"}])
    table, id = handle.table("page"), f"page#{key}"
    assert table.row(id if "#" in key else key)["id"] == id
    assert [row["id"] for row in table.rows({"id": id})] == [id]


@pytest.mark.parametrize("name", ["", "..", "user/properties/score"])
def test_an_odd_name_deletes_nothing_else(name, handle, users):
    with pytest.raises((Invalid, NotFound)):
        handle.table(name).delete()
    assert users.row(2)["score"] == 1


def test_a_query_follows_its_cursor_and_binds_values(client, handle, users):
    start = f'g("{handle.name}").V().hasLabel("user")'
    assert client.query(f'{start}.values("score")') == [n / 2 for n in range(COUNT)]
    assert client.query(f'{start}.has("score",P.lt($most)).count()', {"most": 2}) == [4]


def test_an_export_takes_its_format_from_the_name(users, tmp_path):
    saved = users.export(tmp_path / "users.parquet", filter="score < 1")
    assert pq.read_table(tmp_path / "users.parquet")["id"].to_pylist() == ["user#0", "user#1"]
    assert saved.version == users.info()["version"]
    users.export(stream := io.BytesIO(), filter="score = 1")
    assert stream.getvalue() == b"id,score,odd\nuser#2,1.0,false\n"
    with pytest.raises(Invalid, match="tells no format"):
        users.export(tmp_path / "users.csv.gz")


def test_an_export_that_is_cut_off_leaves_the_old_file(users, tmp_path):
    (file := tmp_path / "users.csv").write_text("yesterday")

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        users.export(file, on_bytes=interrupt)
    assert list(tmp_path.iterdir()) == [file] and file.read_text() == "yesterday"


def test_versions_can_be_read_compared_and_restored(handle):
    table = handle.table("user")
    old = table.load(b"id,age\n1,30\n2,40\n", kind="vertices")["version"]
    new = table.load(b"id,age\n1,31\n3,50\n", mode="replace")["version"]
    assert (table.at(old).row(1)["age"], table.row(1)["age"]) == (30, 31)
    diff = table.diff()
    assert [diff.summary()[kind] for kind in ("added", "removed", "changed")] == [1, 1, 1]
    assert [row["id"] for row in diff.rows(["added", "removed"])] == ["user#2", "user#3"]
    assert diff.to_pandas(["changed"]).values.tolist() == [["changed", "user#1", 30, 31]]
    saved = diff.export(io.BytesIO())
    assert (saved.from_version, saved.version) == (old, new)
    assert table.diff(tolerance=0.1).summary()["changed"] == 0
    table.restore(old)
    assert table.row(1)["age"] == 30 and table.versions()[0]["restored_from"] == old
    with pytest.raises(Invalid, match="single version"):
        table.at(old).delete()


def test_rows_are_deleted_by_filter_and_vertices_erased_from_history(handle):
    table = handle.table("user")
    old = table.load(b"id,age\n1,30\n2,40\n3,50\n", kind="vertices")["version"]
    table.delete_rows("age > 45")
    handle.erase(["user#1"])
    assert [row["id"] for row in table.rows()] == ["user#2"]
    assert [row["id"] for row in table.at(old).rows()] == ["user#2", "user#3"]


def test_views_for_drawing_are_passed_on(handle):
    handle.table("knows").load(b"src,dst,cost\n1,2,5\n2,3,7\n")
    near = handle.neighbourhood(["vertex#1"], hops=1)
    assert [vertex["id"] for vertex in near["vertices"]] == ["vertex#1", "vertex#2"]
    assert sum(bin["count"] for bin in handle.table("knows").distribution("cost")["bins"]) == 2
