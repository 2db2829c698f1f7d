"""Nothing outside the allowed places can be read, and what is set is checked."""

import os

import pytest

from graphmill.allowed_folder import AllowedFolder
from graphmill.errors import Forbidden
from graphmill.settings import Settings
from tests.driving import Graph, answer, connect, refusal
from tests.sources.feeding import Feed, Prefix, edges


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "private.csv").write_text(edges(9))
    return tmp_path


@pytest.fixture
def limited(server, api, graph):
    """The source, as a key for its graph alone reaches it."""
    key = {"name": "limited", "role": "writer", "graphs": [graph.name]}
    with connect(server.url, answer(api.post("/keys", json=key))["key"]) as client:
        yield lambda **source: client.put(
            f"{graph.path}/tables/knows/source", json={"mode": "replace", **source}
        )


def test_no_folder_is_allowed_by_default(tmp_path):
    with pytest.raises(Forbidden, match="GRAPHMILL_SOURCE_DIR"):
        AllowedFolder.of(Settings(data_dir=tmp_path))


def test_a_path_cannot_leave_the_folder(feed, folder, outside):
    climb = f"{os.path.relpath(outside, folder.path)}/private.csv"
    assert "leading '/'" in refusal(feed.put(files=f"{outside}/private.csv"), 403)
    assert "'..'" in refusal(feed.put(files=folder / climb), 422)
    assert "'..'" in refusal(feed.put(files=folder / climb.replace("/", "{date:/}")), 422)
    assert "allowed folder" in refusal(feed.put(files=f"file://{outside}/private.csv"), 422)


@pytest.mark.parametrize(
    "target, pattern", [("private.csv", "link"), ("private.csv", "*"), ("", "link/*"), ("", "**")]
)
def test_a_link_cannot_lead_out_even_if_it_is_made_later(feed, folder, outside, target, pattern):
    feed.set(files=folder / pattern)
    (folder.path / "link").symlink_to(outside / target)
    assert "leads out of the allowed folder" in feed.failure()


def test_links_within_the_folder_give_each_file_once(feed, folder):
    folder.put("real/1.csv", edges(1))
    (folder.path / "latest").symlink_to("real")
    (folder.path / "real/again").symlink_to("..")
    os.mkfifo(folder.path / "real/pipe.csv")
    feed.set("append", files=folder / "**/*.csv")
    feed.refresh()
    assert (feed.sources(), feed.files()) == ([1], [folder / "real/1.csv"])


def test_the_instances_own_files_are_out_of_reach(feed):
    for name in ("connections.ini", "server/data/server.url", "server/data/*"):
        assert "Graphmill's own files" in refusal(feed.put(files=name), 403)
    for pattern in ("*.ini", "server/*/server.url"):
        feed.set(files=pattern)
        assert "No file with data matches" in feed.failure()


def test_only_an_allowed_prefix_can_be_named(feed, prefix):
    inside = prefix.connection["url"]
    for files in (f"{inside}-other/*.csv", f"{inside}*/a.csv", "s3://lake/*/a.csv", "s3://other"):
        assert "under no allowed prefix" in refusal(feed.put(files=files), 403)
    for files in (f"{inside}/../a.csv", f"{inside}/..{{date:/}}a.csv"):
        assert "'..'" in refusal(feed.put(files=files), 422)
    assert "hunter2" not in refusal(feed.put(files="s3://me:hunter2@lake/a.csv"), 422)


def test_a_connection_that_is_taken_away_stops_its_sources(server, feed, prefix):
    feed.set(files=prefix / "*.csv")
    server.settings["connections_file"].write_text("")
    assert "under no allowed prefix" in feed.failure()


def test_a_refused_key_is_explained_and_never_shown(server, feed, object_store, allow):
    prefix = Prefix(object_store, "locked")
    allow("locked", **prefix.connection | {"secret_key": "old-secret"})
    feed.set(files=prefix / "*.csv")
    error = feed.failure()
    assert "signature" in error and "connection 'locked'" in error
    assert "old-secret" not in error + server.log.read_text()


@pytest.mark.parametrize(
    "text, cause",
    [
        ("url = postgresql://me:hunter2@127.0.0.1/db", "faulty at line 1"),
        ("[a]\nhunter2", "faulty at line 2"),
        ("[a]\nurl = x\npassword hunter2 = 1", "Its options are: graphs, url"),
        ("[a]\nurl = s3://lake\nregion = r\nsecret_key = hunter2", "access_key and secret_key"),
        ("[a]\nurl = s3://lake\nregion = r", "access_key and secret_key"),
        ("[a]\nurl = s3://me:hunter2@lake\nregion = r", "url"),
    ],
)
def test_a_faulty_file_of_connections_is_never_quoted(server, feed, allow, text, cause):
    server.settings["connections_file"].write_text(text)
    message = refusal(feed.put(connection="a", query="SELECT 1"), 409)
    assert cause in message and "hunter2" not in message


def test_a_key_for_some_graphs_reaches_only_their_folders(api, feed, folder, limited):
    other = Graph(api, f"{feed.graph.name}_other")
    (folder.path.with_name(other.name)).mkdir()
    (private := folder.path.with_name(other.name) / "private.csv").write_text(edges(9))
    for files in (f"{other.name}/private.csv", "*/private.csv"):
        assert f"not under '{feed.graph.name}/'" in refusal(limited(files=files), 403)
    folder.put("1.csv", edges(1))
    answer(limited(files=folder / "*.csv"))
    feed.refresh()
    (folder.path / "2.csv").symlink_to(private)
    assert "leads out" in feed.failure()
    feed.set(files=folder / "*.csv", paused=True, options={"on_error": "skip"})
    assert "leads out" in feed.failure()
    feed.set(files=folder / "2.csv")
    feed.refresh()
    assert feed.sources() == [9]
    assert Feed(other, "knows").set(files=folder / "1.csv")["files"] == folder / "1.csv"


def test_a_key_for_some_graphs_uses_only_connections_that_name_them(feed, database, allow, limited):
    source = {"connection": "warehouse", "query": "SELECT src, dst FROM knows"}
    assert f"graphs = {feed.graph.name}" in refusal(limited(**source), 403)
    feed.set(**source)
    answer(limited(**source, paused=True))
    refusal(limited(**source | {"query": "SELECT dst AS src, src AS dst FROM knows"}), 403)
    allow("shared", url=database.reader_url, graphs=f"another, {feed.graph.name}")
    answer(limited(**source | {"connection": "shared"}))
    database.add(1)
    feed.refresh()
    assert feed.sources() == [1]


@pytest.mark.parametrize(
    "source, cause",
    [
        ({"files": "a.csv", "mode": None}, "mode"),
        ({}, "either files"),
        ({"files": "a.csv", "connection": "a", "query": "SELECT 1"}, "either files"),
        ({"files": "{date:%H}.csv"}, "is no placeholder"),
        ({"files": "a.csv", "marker": "done/*"}, "plain name"),
        ({"files": "a.csv", "max_loss": 25}, "from 0 to 1"),
        ({"files": "a.csv", "options": {"mode": "append"}}, "leave out mode"),
        ({"files": "a.csv", "options": {"key": "id"}}, "key= does not apply"),
        ({"files": "a.csv", "schedule": {"cron": "often"}}, "five fields"),
        ({"connection": "a", "query": "SELECT 1", "mode": "append"}, "same rows at every refresh"),
    ],
)
def test_a_faulty_source_is_refused(feed, source, cause):
    assert cause in refusal(feed.put(**source), 422)
    assert answer(feed.graph.get("/sources"))["data"] == []


def test_a_faulty_refresh_is_refused(graph, feed):
    path = f"{feed.path}/refreshes"
    assert "has no source" in refusal(graph.post(path), 404)
    feed.set(files="a.csv")
    assert "has no {date}" in refusal(graph.post(path, date="2022-01-01"), 422)
    assert "give a day from" in refusal(graph.post(path, date="2999-01-01"), 422)
    assert "max_loss" in refusal(graph.post(path, max_loss="nan"), 422)
    assert feed.runs() == []


def test_a_result_cannot_have_a_source(graph):
    graph.load("knows", edges(1))
    graph.define("groups", "wcc", ["knows"])
    assert "groups_result" in refusal(Feed(graph, "groups_result").put(files="a.csv"), 409)
