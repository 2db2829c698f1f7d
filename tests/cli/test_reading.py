import json
from pathlib import Path

import pytest


@pytest.fixture
def users(graph):
    graph.load("user", "id,age,city\n-1,30,Oslo\n2,50,Oslo\n3,40,Rome\n", kind="vertices")


def test_top_get_and_rows_print_aligned_tables(cli, users):
    assert (
        cli("top", "user", "-n", 2) == "id      age  city\nuser#2   50  Oslo\nuser#3   40  Rome\n"
    )
    assert cli("get", "user", "--", -1).splitlines()[1].split() == ["user#-1", "30", "Oslo"]
    found = cli.json("rows", "user", "-m", "city=Oslo", "--order", "-age")
    assert [row["id"] for row in found] == ["user#2", "user#-1"]
    assert "more rows" in cli.invoke(["rows", "user", "-n", 2], 0).stderr


def test_an_absent_id_fails_but_the_others_are_given(cli, users):
    assert [row and row["age"] for row in cli.json("get", "user", 9, 2, status=1)] == [None, 50]


def test_a_query_takes_the_graph_and_typed_bindings(cli, users):
    steps = 'V().hasLabel("user").has("city",$city).has("age",P.gt($age)).values("age")'
    assert cli("query", steps, "--bind", "city=Oslo", "--bind-json", "age=35") == "50\n"


def test_an_export_goes_to_a_file_or_a_pipe(cli, users):
    cli("export", "user", "old.jsonl", "--filter", "age > 45")
    assert json.loads(Path("old.jsonl").read_text()) == {"id": "user#2", "age": 50, "city": "Oslo"}
    assert cli("export", "user", "-m", "city=Rome") == "id,age,city\nuser#3,40,Rome\n"
    assert "no folder" in cli.error("export", "user", "absent/user.csv")


def test_users_text_is_neither_markup_nor_escapes(cli, graph):
    text = "[bold]x[/red]\x1b]0;title\x07\x9b2J\u202e\nforged"
    graph.configure(vertices=[{"label": "user", "properties": {"name": "string"}}])
    graph.write(vertices=[{"label": "user", "key": 1, "properties": {"name": text}}])
    spelled = r"[bold]x[/red]\x1b]0;title\x07\x9b2J\u202e\nforged"
    assert cli("rows", "user").splitlines()[1].endswith(spelled)
    assert cli("query", 'V().hasLabel("user").values("name")') == f"{spelled}\n"
    assert cli.error("get", "user", text).isprintable()
    as_json = cli("rows", "user", "--json")
    assert as_json.strip().isprintable() and json.loads(as_json)[0]["name"] == text


def test_each_rollback_goes_one_version_further_back(cli, graph):
    for age in (1, 2, 3):
        graph.load("user", f"id,age\n1,{age}\n", kind="vertices", mode="replace")
    for age in (2, 1):
        cli("rollback", "user")
        assert graph.row("user", "1")["age"] == age
    assert "no earlier version" in cli.error("rollback", "user")


def test_a_merge_shows_in_the_diff_the_entity_and_the_explanation(cli, graph):
    graph.load("knows", "src,dst\n1,2\n2,3\n4,5\n")
    cli("job", "create", "parts", "wcc", "-p", "stableIds=true", "--result", "parts")
    cli("run", "parts")
    kept, retired = (graph.row("parts", key)["entity_id"] for key in "14")
    graph.load("knows", "src,dst\n3,4\n", mode="append")
    cli("run", "parts")
    assert "vertex#1     5  vertex#1 (3), vertex#4 (2)" in cli("diff", "parts")
    changes = cli("diff", "parts", "--columns", "entity_id", "-o", "-").splitlines()
    assert changes[1:] == [f"changed,vertex#{key},{retired},{kept}" for key in "45"]
    assert f"Its successor is {kept}, with 5 members." in cli("entity", "parts", retired)
    assert cli("explain", "parts", 3, 5).splitlines()[-1].split() == [
        "vertex#4",
        "knows",
        "vertex#5",
    ]


def test_tables_and_graphs_are_deleted_only_on_request(cli, graph, users):
    assert "--yes" in cli.error("table", "delete", "user")
    cli("table", "delete", "user", "--property", "city", "--yes")
    assert cli("table", "list").splitlines()[1].endswith("id, age")
    Path("graph.json").write_text(cli("graph", "show", graph.name, "--json"))
    cli("graph", "delete", graph.name, "--yes")
    cli("graph", "create", graph.name, "--file", "graph.json")
    assert cli.json("table", "show", "user")["row_count"] == 0


def test_an_issued_key_works_until_it_is_revoked(cli, graph, users):
    admin = cli.environment
    reader = admin | {"GRAPHMILL_KEY": cli("key", "create", "reports", "-g", graph.name).strip()}
    id = cli.json("key", "list")[-1]["id"]
    cli.environment = reader | {"GRAPHMILL_GRAPH": None}
    assert len(cli.json("rows", "user")) == 3
    assert "role" in cli.error("rollback", "user", 1)
    cli.environment = admin
    cli("key", "revoke", id)
    cli.environment = reader
    assert "key" in cli.error("rows", "user")
