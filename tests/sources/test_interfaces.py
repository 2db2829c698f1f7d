"""Sources through the client and the command line, and the examples in their manual."""

import shlex
from pathlib import Path

import pytest

from graphmill.client import Client
from graphmill.client.failures import RunFailed
from graphmill.errors import NotFound
from tests.cli.conftest import cli  # noqa: F401
from tests.driving import ADMIN_KEY
from tests.manual import blocks
from tests.sources.feeding import Folder, day, edges


def test_the_client_sets_refreshes_and_deletes_a_source(server, graph, feed, folder):
    folder.put(f"{day(1)}.csv", edges(1, 2))
    folder.put(f"{day()}.csv", edges(3))
    with Client(server.url, ADMIN_KEY) as client:
        handle = client.graph(graph.name)
        source = handle.table("knows").source
        assert source.set(files=folder / "{date}.csv", mode="replace")["triggers"] == ["jobs"]
        assert source.refresh(date=day(1))["summary"]["rows_loaded"] == 2
        with pytest.raises(RunFailed, match="would leave 1 of the 2 rows"):
            source.refresh()
        updated = source.update(max_loss=0.5, schedule={"cron": "0 0 29 2 *"})
        assert updated["triggers"] == ["schedule"] and handle.sources() == [updated]
        source.refresh()
        source.refresh()
        statuses = [run["status"] for run in source.runs()]
        assert statuses == ["skipped", "succeeded", "failed", "succeeded"]
        assert [file["name"] for file in source.files()] == [folder / f"{day()}.csv"]
        source.delete()
        with pytest.raises(NotFound):
            source.info()
    assert feed.sources() == [3]


def test_the_command_line_does_too(cli, feed, folder):  # noqa: F811
    folder.put("a.csv", "to,payer,note,size\n0,1,x,5\n0,2,y,6\n")
    source = ("knows", "--files", folder / "*.csv", "-osrc=payer", "-odst=to", "-ocolumns=size")
    assert "--mode" in cli.error("source", "set", *source)
    assert "before each job" in cli("source", "set", *source, "--mode", "replace")
    assert "Loaded 2 rows" in cli("source", "refresh", "knows")
    assert [row["size"] for row in feed.graph.rows("knows") if "note" not in row] == [5, 6]
    assert "nothing new" in cli("source", "refresh", "knows")
    folder.put("a.csv", "to,payer,size\n0,3,7\n")
    assert "--max-loss 1" in cli.error("source", "refresh", "knows")
    cli("source", "refresh", "knows", "--max-loss", 1)
    assert "a.csv" in cli("source", "files", "knows")

    timing = ("--daily-at", "02:00", "--timezone", "Asia/Tokyo")
    assert "refreshes at 02:00 Asia/Tokyo" in cli("source", "update", "knows", *timing)
    assert "succeeded" in cli("source", "list")
    Path("saved.json").write_text(cli("source", "show", "knows", "--json"))
    assert "before each job" in cli("source", "update", "knows", "--daily-at", "")
    assert "by hand" in cli("source", "update", "knows", "--pause")
    cli("source", "delete", "knows")
    assert cli.json("source", "list") == []
    assert cli.json("source", "set", "knows", "--file", "saved.json")["triggers"] == ["schedule"]
    assert "payer" in cli("source", "show", "knows")
    assert feed.sources() == [3]


def test_the_manuals_commands_run(cli, server, graph, database):  # noqa: F811
    follows = Folder(server.settings["source_dir"], "follows")
    follows.put(f"{day()}/part-0.csv", edges(1, 2))
    follows.put(f"{day()}/_SUCCESS")
    database.run(
        f"CREATE TABLE payments AS SELECT 1 payer, 2 payee, 9.5 amount, date '{day(1)}' AS day"
    )
    for line in "".join(blocks("sources.md", "sh")).splitlines():
        assert cli(*shlex.split(line)[1:]), line
    cli("source", "refresh", "pays")
    assert [row["amount"] for row in graph.rows("pays")] == [9.5]
    follows.put(f"{day()}/part-1.csv", edges(3))
    assert graph.run("rank")["summary"]["edges"] == 3


def test_the_manuals_program_runs(cli, graph, prefix, monkeypatch, capsys):  # noqa: F811
    for name, value in cli.environment.items():
        monkeypatch.setenv(name, value)
    prefix.put("likes/1.csv", edges(1, 2))
    (program,) = blocks("sources.md", "python")
    program = program.replace("s3://company-lake/exports/", prefix / "")
    exec(program.replace("social", graph.name), {})
    assert capsys.readouterr().out == f"2 {[prefix / 'likes/1.csv']}\n"
