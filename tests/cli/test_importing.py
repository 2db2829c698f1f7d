import json
from pathlib import Path

import pytest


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
