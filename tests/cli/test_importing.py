import json
from pathlib import Path

import pytest

from graphmill.imports.options import ImportOptions
from tests.manual import ROOT, blocks


def test_the_file_names_the_table_and_the_report_says_how_it_was_read(cli, graph):
    Path("2022 edges.csv").write_text("from;to;w\n1;2;5\n3;;6\n")
    report = cli("import", "2022 edges.csv")
    assert graph.pairs("_2022_edges") == [("vertex#1", "vertex#2")]
    assert "semicolons and a header: src from 'from', dst from 'to'" in report
    assert "Properties: w (int64)." in report
    cli(*report.splitlines()[-1].split("graphmill ")[1].split())
    assert "3;" in Path("rejected.csv").read_text()


def test_a_graph_is_created_if_absent_but_not_for_a_missing_file(cli, graph):
    name = f"{graph.name}_new"
    assert "absent.csv" in cli.error("import", "absent.csv", "-g", name)
    assert name not in cli("graph", "list")
    cli("import", "-", "-t", "knows", "-g", name, "--undirected", input="src,dst\n1,2\n")
    assert cli.json("graph", "show", name)["edges"][0]["directed"] is False


def test_several_files_need_a_table_and_load_as_one_version(cli, graph):
    Path("a.csv").write_text("src,dst\n1,2\n")
    Path("b.csv").write_text("src,dst\n3,4\n")
    assert "--table" in cli.error("import", "a.csv", "b.csv")
    started = cli.json("import", "a.csv", "b.csv", "-t", "knows", "--no-wait")
    assert cli.json("runs", "wait", started["id"])["summary"]["rows_loaded"] == 2
    assert len(cli.json("versions", "knows")) == 1


@pytest.mark.parametrize(
    "text, remedy",
    [
        ("user_id,device_id\n1,2\n", "--source and --target"),
        ("src,dst,day\n1,2,01/02/2022\n", "--date-order dmy or --date-order mdy."),
        ("src;dst;w\n1;2;1,234\n", "--decimal . or --decimal ,"),
    ],
)
def test_remedies_are_named_as_flags(text, remedy, cli):
    Path("knows.csv").write_text(text)
    assert remedy in cli.error("import", "knows.csv")


def test_a_users_value_is_not_reworded(cli, graph):
    graph.configure(vertices=[{"label": "user", "properties": {"age": "int64"}}])
    Path("user.csv").write_text("id,age\n1,mode=x\n")
    message = cli.error("import", "user.csv")
    assert "'mode=x'" in message and "--on-error skip" in message


def test_a_second_import_must_say_its_mode_and_errors_can_be_json(cli, graph):
    Path("knows.csv").write_text("src,dst\n1,2\n")
    cli("import", "knows.csv")
    error = json.loads(cli.error("import", "knows.csv", "--json"))["error"]
    assert error["code"] == "invalid" and "--mode append" in error["message"]
    cli("import", "knows.csv", "--mode", "append")
    assert len(graph.pairs("knows")) == 2


def test_a_batch_of_writes_comes_from_a_file(cli, graph):
    graph.load("knows", "src,dst\n1,2\n")
    cli("write", "-", input=json.dumps({"delete_edges": [{"label": "knows", "src": 1, "dst": 2}]}))
    assert graph.pairs("knows") == []
    Path("batch.json").write_text('{"edge": []}')
    assert "Did you mean 'edges'?" in cli.error("write", "batch.json")
    Path("batch.json").write_text("{")
    assert "is not JSON" in cli.error("write", "batch.json")


def test_a_dry_run_shows_the_reading_and_creates_nothing(cli, graph):
    Path("knows.csv").write_text("Friends\n\nto;from;w\n1;2;0,5\n;3;1\n")
    shown = cli("import", "knows.csv", "--dry-run", "-g", f"{graph.name}_tried")
    assert "semicolons and a header, from line 3: src from 'from', dst from 'to'" in shown
    assert "2    1    0.5" in shown and "5  a key is empty." in shown
    assert f"{graph.name}_tried" not in cli("graph", "list")


def test_a_dry_run_fails_where_the_import_would(cli):
    Path("knows.csv").write_text("src,dst\n1,2\n3,4\n5\n")
    assert "1 bad row, unless --on-error skip" in cli.error("import", "knows.csv", "--dry-run")
    cli("import", "knows.csv", "--dry-run", "--on-error", "skip")
    assert "no column 'x' for --src" in cli.error("import", "knows.csv", "--dry-run", "--src", "x")


def test_a_dry_run_judges_a_long_file_by_its_start(cli):
    Path("knows.csv").write_text("src,dst,note\n" + f"1,2,{'x' * 1000}\n" * 70_000)
    found = cli.json("import", "knows.csv", "--dry-run")
    assert (found["partial"], found["rejected"]) == (True, [])
    assert 0 < found["report"]["rows_read"] < 70_000


def test_the_manuals_examples_run(cli):
    Path("parts").mkdir()
    for name in ("knows.csv", "parts/0.csv"):
        Path(name).write_text("src,dst\n1,2\n")
    Path("users.csv").write_text("id,city\n1,Oslo\n")
    Path("logins.csv").write_text("user_id,device_id\n1,a\n")
    for line in blocks("import.md", "sh")[0].splitlines():
        assert cli(*line.split()[1:]), line


def test_every_option_has_a_flag_and_is_in_the_manual(cli):
    manual, help = (ROOT / "docs/import.md").read_text(), cli("import", "--help")
    for name in ImportOptions.__fields__:
        assert f"`{name}`" in manual and f"--{name.replace('_', '-')}" in help, name
