"""The examples in the manual's pages on the command line and the client run as written."""

import re
import shlex
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import typer

from graphmill.cli.main import app
from tests.manual import PAGES, blocks

EDGES = "src,dst,cost\n1,2,5\n2,3,1\n"


def commands(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


def test_every_command_takes_json_and_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    for name, command in commands(typer.main.get_command(app)):
        assert any("--json" in option.opts for option in command.params), name
        assert re.search(rf"(`|graphmill ){name}\b", manual), name


def test_the_command_lines_examples_run(cli):
    Path("edges.csv").write_text(EDGES)
    Path("users.csv").write_text("id,city\n1,Oslo\n")
    Path("logins.csv").write_text("user_id,device_id\n1,a\n2,a\n")
    Path("parts").mkdir()
    pq.write_table(pa.table({"src": [1], "dst": [2]}), "parts/0.parquet")
    for line in "".join(blocks("cli.md", "sh")).splitlines():
        printed = cli(*shlex.split(line.partition("graphmill ")[2]), input=EDGES)
        assert printed, line


def test_the_clients_examples_run(cli, monkeypatch, capsys):
    for name, value in cli.environment.items():
        monkeypatch.setenv(name, value)
    exec("".join(blocks("client.md", "python")).replace("social", "manual_social"), {})
    first, *_, last = capsys.readouterr().out.splitlines()
    assert first.startswith("[{'id': 'user#3', 'label': 'rank_result', 'score': 0.1392")
    assert last == "[2]"
