import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from graphmill.errors import Conflict, Damaged
from graphmill.settings import Settings
from graphmill.storage.files import FORMAT_VERSION
from graphmill.tables.opening import open_store
from tests.driving import Graph, answer
from tests.processes import command
from tests.tables.make_kept_instance import KEPT


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def kept(own_server):
    return shutil.copytree(KEPT / f"format-{FORMAT_VERSION}", own_server.data_dir)


@pytest.mark.parametrize("format", sorted(path.name for path in KEPT.iterdir()))
def test_a_data_directory_of_every_released_format_opens(own_server, format):
    shutil.copytree(KEPT / format, own_server.data_dir)
    graph = Graph(own_server.start().api, "other")
    graph.name, graph.path = "social", "/graphs/social"
    in_oslo = graph.rows("user", match="city:Oslo")
    assert sorted(row["id"] for row in in_oslo) == ["user#amy", "user#bob", "user#cat"]
    edges = [(row["src"], row["dst"], row["w"], row["day"]) for row in graph.rows("knows")]
    assert edges == [
        ("user#amy", "user#bob", 2, "2022-06-01"),
        ("user#dan", "user#eve", 1, "2022-06-03"),
    ]
    _, first = (
        each["version"] for each in answer(graph.get("/tables/parts_result/versions"))["data"]
    )
    assert graph.row("parts_result", "cat", version=first)["component_id"] == "user#amy"
    served = graph.rows("parts_result")
    assert [row["component_size"] for row in served] == [2, 2, 1, 2, 2]
    graph.run("parts")
    assert graph.rows("parts_result") == served


@pytest.mark.parametrize("newer", ["files", "catalog"])
def test_a_newer_format_is_refused_untouched(own_server, kept, newer):
    if newer == "files":
        mark = json.loads((kept / "instance.json").read_text())
        (kept / "instance.json").write_text(json.dumps(mark | {"format": FORMAT_VERSION + 1}))
    else:
        with closing(sqlite3.connect(kept / "catalog.db")) as catalog, catalog:
            catalog.execute("UPDATE alembic_version SET version_num = '9999'")
    before = contents(kept)
    done = command(own_server, "serve")
    assert done.returncode == 1 and "newer Graphmill" in done.stderr
    assert "Traceback" not in done.stderr and contents(kept) == before


def test_a_data_directory_is_never_used_with_another_catalog(kept, tmp_path, database_url):
    before = contents(kept)
    with pytest.raises(Conflict, match="do not belong together"):
        open_store(
            Settings(data_dir=kept, database_url=database_url or f"sqlite:///{tmp_path}/new.db")
        )
    assert contents(kept) == before
    with pytest.raises(Conflict, match="do not belong together"):
        open_store(Settings(data_dir=tmp_path / "new", database_url=f"sqlite:///{kept}/catalog.db"))


def test_two_empty_folders_cannot_both_join_one_catalog(tmp_path, database_url):
    url = database_url or f"sqlite:///{tmp_path}/new.db"
    open_store(Settings(data_dir=tmp_path / "one", database_url=url))
    with pytest.raises(Conflict, match="do not belong together"):
        open_store(Settings(data_dir=tmp_path / "two", database_url=url))


@pytest.mark.parametrize("harm", ["removed", "garbled"])
def test_a_lost_catalog_is_not_replaced_by_an_empty_one(kept, harm):
    file = kept / "catalog.db"
    file.unlink() if harm == "removed" else file.write_bytes(b"x" * 5000)
    before = contents(kept)
    with pytest.raises((Conflict, Damaged), match="backup"):
        open_store(Settings(data_dir=kept))
    assert contents(kept) == before
