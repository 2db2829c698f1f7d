import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphmill.backups.contents import Copier
from graphmill.backups.restoring import restore_backup
from graphmill.backups.saving import back_up
from graphmill.errors import Conflict, Damaged, Invalid
from graphmill.graphs.config import GraphConfig
from graphmill.graphs.graphs import create_graph
from graphmill.graphs.tables import delete_property
from graphmill.graphs.writes import Writes, apply_writes
from graphmill.settings import Settings
from graphmill.tables.opening import open_store
from graphmill.tables.sweep import sweep
from tests.driving import Graph, Server, answer, connect
from tests.processes import command

VERTICES = [{"label": "user", "properties": dict.fromkeys("abc", "int64")}]


@pytest.mark.parametrize("onto", ["sqlite", "postgresql"])
def test_a_backup_taken_under_load_restores_one_moment_onto_the_other_database(
    own_server, postgresql, tmp_path, onto
):
    urls = [None, postgresql.new_database()][:: 1 if onto == "postgresql" else -1]
    graph = Graph(own_server.start(database_url=urls[0]).api, "g", vertices=VERTICES)
    graph.load("knows", "src,dst\n1,2\n2,3\n3,\n")
    graph.define("ranks", "pagerank", ["knows"], schedule={"daily_at": "02:30"})
    key = answer(graph.api.post("/keys", json={"name": "app", "role": "admin"}))["key"]
    stop, written = threading.Event(), []

    def keep_busy():
        while not stop.is_set():
            rows = [{"label": "user", "key": f"{len(written)}-{n}"} for n in range(400)]
            written.append(graph.write(vertices=rows))
            graph.run("ranks")

    graph.run("ranks")
    with ThreadPoolExecutor() as pool:
        busy = pool.submit(keep_busy)
        done = command(own_server, "backup", tmp_path / "backup")
        stop.set()
    assert done.returncode == 0 and not busy.result(), done.stderr
    copy = Server(tmp_path / "copy", database_url=urls[1])
    assert command(copy, "restore", tmp_path / "backup").returncode == 0
    ranks, job = graph.rows("ranks_result"), answer(graph.get("/jobs/ranks"))
    with copy:
        graph.api = connect(copy.url, key)
        batches, rest = divmod(answer(graph.get("/tables/user"))["row_count"], 400)
        assert 0 < batches <= len(written) and not rest
        assert graph.rows("ranks_result") == ranks
        assert answer(graph.get("/jobs/ranks"))["next_run_at"] == job["next_run_at"]
        (loaded,) = answer(graph.api.get("/runs", params={"kind": "import"}))["data"]
        assert graph.api.get(f"/runs/{loaded['id']}/rejected").is_success
        graph.load("knows", "src,dst\n3,4\n", mode="append")
        Graph(graph.api, "new").load("knows", "src,dst\n1,2\n")
        assert len(graph.pairs("knows")) == 3


@pytest.fixture
def store(tmp_path):
    """With one segment."""
    store = open_store(Settings(data_dir=tmp_path / "data"))
    create_graph(store, GraphConfig(name="g", vertices=VERTICES))
    apply_writes(
        store, "g", Writes(vertices=[{"label": "user", "key": "amy", "properties": {"c": 1}}])
    )
    delete_property(store, "g", "user", "a")
    sweep(store)
    return store


def test_a_segment_that_is_swept_during_the_backup_gives_way_to_its_successor(
    store, tmp_path, monkeypatch
):
    copy = Copier.copy

    def rewrite_first(*arguments):
        monkeypatch.undo()
        delete_property(store, "g", "user", "b")
        sweep(store)
        copy(*arguments)

    monkeypatch.setattr(Copier, "copy", rewrite_first)
    assert back_up(store, tmp_path / "backup").damage == []
    restore_backup(tmp_path / "backup", settings := Settings(data_dir=tmp_path / "copy"))
    table = open_store(settings).snapshot("g", "user")
    assert (list(table.fields), table.row_count) == (["id", "c"], 1)


def test_a_lost_segment_is_reported_and_the_rest_is_backed_up(store, tmp_path):
    shutil.rmtree(*store.folders.segments.iterdir())
    assert [each.table for each in back_up(store, tmp_path / "backup").damage] == ["user"]


def test_nothing_is_overwritten(store, tmp_path):
    back_up(store, backup := tmp_path / "backup")
    with pytest.raises(Conflict, match="not empty"):
        back_up(store, backup)
    with pytest.raises(Invalid, match="inside the data directory"):
        back_up(store, store.folders.scratch / "backup")
    with pytest.raises(Conflict, match="not empty"):
        restore_backup(backup, store.settings)
    with pytest.raises(Conflict, match="holds an instance"):
        restore_backup(backup, Settings(data_dir=tmp_path / "new", database_url=store.catalog.url))
    assert store.snapshot("g", "user").row_count == 1


@pytest.mark.parametrize("flaw", ["changed", "missing", "unfinished", "newer", "escaping"])
def test_a_flawed_backup_restores_nothing(store, tmp_path, flaw):
    back_up(store, backup := tmp_path / "backup")
    (file,), listing = backup.glob("segments/*/keys-0.arrow"), backup / "backup.json"
    contents = json.loads(listing.read_text())
    contents["format"] += flaw == "newer"
    contents["files"] |= {"../data/instance.json": 0} if flaw == "escaping" else {}
    listing.write_text(json.dumps(contents))
    if flaw == "changed":
        file.write_bytes(file.read_bytes().replace(b"amy", b"any"))
    elif flaw in ("missing", "unfinished"):
        (file if flaw == "missing" else listing).unlink()
    with pytest.raises({"unfinished": Invalid, "newer": Conflict}.get(flaw, Damaged)):
        restore_backup(backup, Settings(data_dir=tmp_path / "copy"))
    assert not list((tmp_path / "copy").glob("*"))
