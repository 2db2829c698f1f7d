"""Rules as jobs: through HTTP, the client and the command line, and the manual's examples."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

from graphmill.client import Client
from graphmill.rules.values import NULL
from tests.driving import ADMIN_KEY, Graph, answer, connect, eventually, refusal
from tests.rules.reasoning import rows_of, run

MANUAL = Path(__file__).parents[2].joinpath("docs", "rules.md").read_text("utf-8")
REACH, *EXAMPLES = re.findall(r"```prolog\n(.*?)```", MANUAL, re.DOTALL)
RELATIONS = "src,dst,score\n1,2,0.9\n2,3,0.8\n3,4,0.1\n10,1,0.7\n"


@pytest.fixture
def users(graph):
    graph.load("relation", RELATIONS, source="user", target="user")
    return graph


def save(graph, program, name="rules", **fields):
    return graph.post("/jobs", {"name": name, "kind": "rules", "program": program, **fields})


@pytest.mark.parametrize("example", EXAMPLES)
def test_the_manuals_examples_give_what_it_says(example):
    name, said = re.search(r'@output\("(\w+)"\)\. +% (.*)', example).groups()
    rows = [ast.literal_eval(f"({row},)") for row in re.findall(r"\((.*?)\)", said)]
    assert rows_of(run(example)[0][name]) == rows


def test_the_manual_names_the_reserved_number():
    assert f"{NULL:,}" in MANUAL


def test_outputs_are_published_together_and_follow_the_data(users):
    assert answer(save(users, REACH))["results"] == ["reach", "audience"]
    assert users.get("/tables/reach/rows").status_code == 409
    assert answer(users.get("/jobs/rules/estimate"))["edges"] == 4
    summary = users.run("rules")["summary"]
    assert (summary["rows"], summary["rounds"]) == ({"reach": 6, "audience": 3}, 2)
    assert users.column("audience", "Size") == {"user#1": 2, "user#2": 1, "user#10": 3}

    users.write(
        edges=[{"label": "relation", "src": 3, "dst": 5, "properties": {"score": 1}}],
        delete_edges=[{"label": "relation", "src": 10, "dst": 1}],
    )
    users.run("rules")
    assert users.row("audience", "user#1")["Size"] == 3
    assert [edge["dst"] for edge in users.row("reach", "user#2")["data"]] == ["user#3", "user#5"]


def test_rules_and_algorithms_read_each_others_results(users):
    answer(save(users, REACH))
    users.define("groups", "wcc", ["reach"])
    program = (
        '@bind("groups_result") group(X, G). mates(X) :- group(X, "user#1"). @output("mates").'
    )
    answer(save(users, program, "mates"))
    for job in ("rules", "groups", "mates"):
        users.run(job)
    assert [row["id"] for row in users.rows("mates")] == ["user#1", "user#2", "user#3", "user#10"]


def test_lists_and_structs_are_served_and_exported(graph):
    program = """
    edge(struct("id", 1, "tag", "a"), struct("id", 2, "tag", "b")).
    trip(From, To, Stops) :- #PATHS(edge, "visited=true").
    size_of("edge", 1). size_of("none", 0).
    @output("trip"). @output("size_of", "name", "size").
    """
    answer(save(graph, program))
    graph.run("rules")
    first, second = {"id": 1, "tag": "a"}, {"id": 2, "tag": "b"}
    assert graph.rows("trip") == [
        {"label": "trip", "From": first, "To": second, "Stops": [first, second]}
    ]
    assert [row["size"] for row in graph.rows("size_of", match="name:none")] == [0]
    exported = graph.get("/tables/size_of/export", format="csv").text
    assert exported.splitlines() == ["name,size", "edge,1", "none,0"]


def test_a_faulty_program_is_not_saved(users):
    unsafe = 'out(1).\nout(X) :- not out(X). @output("out").'
    assert refusal(save(users, unsafe), 422).startswith("Line 2, column 15: the rule is unsafe")
    assert "relation" in refusal(save(users, 'relation(1). @output("relation").'), 409)
    assert "GRAPHMILL_SOURCE_DIR" in refusal(save(users, '@bind("a.csv") a(X). @output("a").'), 403)
    assert answer(users.get("/jobs"))["data"] == []
    assert "out" not in [table["name"] for table in answer(users.get("/tables"))["data"]]


def test_a_run_that_grows_without_end_leaves_the_last_result(users):
    program = """@bind("relation") edge(X, Y). walk("user#1", 0).
    walk(Y, N + 1) :- walk(X, N), edge(X, Y). @output("walk")."""
    answer(save(users, program, max_rounds=100_000))
    users.run("rules")
    users.write(edges=[{"label": "relation", "src": 4, "dst": 1}])
    ended = users.attempt("rules")
    assert ended["status"] == "failed"
    assert ended["error"].startswith("Line 2, column 5: this recursion went past 100,000 rounds")
    assert len(users.rows("walk")) == 4


def test_erasing_a_vertex_reaches_the_outputs(users):
    program = '@bind("relation") edge(X, Y, S). scores(S, X) :- edge(X, _, S). @output("scores").'
    answer(save(users, program))
    users.run("rules")
    answer(users.post("/erasures", {"ids": ["user#10"]}, wait=60))
    eventually(lambda: users.get("/tables/scores/rows").is_success)
    eventually(lambda: users.get("/tables/scores/rows").status_code == 200)
    assert [row["X"] for row in users.rows("scores")] == ["user#3", "user#2", "user#1"]


def test_the_client_and_the_command_line(server, users, tmp_path):
    def command(*words):
        environment = server.environment | {"GRAPHMILL_GRAPH": users.name}
        line = [sys.executable, "-m", "graphmill", *words]
        return subprocess.run(line, env=environment, cwd=tmp_path, capture_output=True, text=True)

    (tmp_path / "reach.rules").write_text(REACH)
    for line in re.search(r"```sh\n(.*?)```", MANUAL, re.DOTALL)[1].splitlines():
        done = command(*line.replace("'", "").split()[1:])
        assert done.returncode == 0, done.stderr
    assert done.stdout.split() == ["id", "Size", "user#1", "2"]

    with Client(server.url, ADMIN_KEY) as client:
        program = '@bind("relation") edge(X, Y). rank(X, Score) :- #DC(edge). @output("rank").'
        job = client.graph(users.name).create_job("ranks", kind="rules", program=program)
        job.run()
        assert job.result().row("user#1")["Score"] == 0.5


def test_files_come_only_from_the_allowed_folder(own_server, tmp_path):
    (folder := tmp_path / "files" / "shop").mkdir(parents=True)
    (tmp_path / "outside.csv").write_text("secret\n1\n")
    (folder / "link.csv").symlink_to(tmp_path / "outside.csv")
    graph = Graph(own_server.start(source_dir=folder.parent).api, "shop")

    def binding(name):
        return f'@bind("{name}") risk(Key, Level). @output("risk").'

    for name in ("../outside.csv", str(tmp_path / "outside.csv"), "shop/link.csv"):
        assert refusal(save(graph, binding(name)), 403).startswith("Line 1, column 1: ")
    key = answer(graph.api.post("/keys", json={"name": "k", "role": "writer", "graphs": ["shop"]}))
    with connect(own_server.url, key["key"]) as limited:
        job = {"name": "other", "kind": "rules", "program": binding("risk.csv")}
        assert "not under 'shop/'" in refusal(limited.post("/graphs/shop/jobs", json=job), 403)

    graph.load("tick", "src,dst\n1,2\n")
    answer(save(graph, binding("shop/risk.csv"), after=["tick"]))
    assert "'shop/risk.csv'" in graph.attempt("rules")["error"]
    (folder / "risk.csv").write_text("key,level\n7,0.5\n")
    graph.run("rules")
    assert graph.rows("risk") == [{"label": "risk", "Key": 7, "Level": 0.5}]

    def followed():
        count = len(graph.runs("rules"))
        graph.load("tick", "src,dst\n1,2\n", mode="replace")
        eventually(lambda: len(graph.runs("rules")) > count)
        return answer(graph.api.get(f"/runs/{graph.runs('rules')[0]['id']}?wait=60"))["status"]

    assert followed() == "skipped"
    (folder / "risk.csv").write_text("key,level\nx,high\n")
    assert followed() == "succeeded"
    assert graph.rows("risk") == [{"label": "risk", "Key": "x", "Level": "high"}]


def test_a_limited_keys_program_stays_in_its_graphs_folder(own_server, tmp_path):
    (folder := tmp_path / "files" / "shop").mkdir(parents=True)
    (private := folder.with_name("private.csv")).write_text("key,level\n7,0.5\n")
    graph = Graph(own_server.start(source_dir=folder.parent).api, "shop")
    program = '@bind("shop/risk.csv") risk(Key, Level). @output("risk").'
    job = {"name": "rules", "kind": "rules", "program": program, "confined_to": None}
    key = answer(graph.api.post("/keys", json={"name": "k", "role": "writer", "graphs": ["shop"]}))
    with connect(own_server.url, key["key"]) as limited:
        answer(limited.post("/graphs/shop/jobs", json=job))
        answer(limited.put("/graphs/shop/jobs/rules", json=job))
    edited = job | {"paused": True, "program": f"{program} other(1)."}
    assert answer(graph.put("/jobs/rules", edited))["confined_to"] == "shop"
    (folder / "risk.csv").symlink_to(private)
    assert "leads out" in graph.attempt("rules")["error"]
    answer(graph.put("/jobs/rules", job | {"program": program.replace("shop/risk", "private")}))
    graph.run("rules")
    assert graph.rows("risk")[0]["Key"] == 7


def test_an_undirected_table_is_read_both_ways(graph):
    graph.load("road", "src,dst,km\n1,2,10\n3,2,20\n3,3,5\n", directed=False)
    program = """@bind("road") edge(X, Y). @bind("road") long(X, Y, Km).
    hops(Y, Level) :- #BFS(edge, "vertex#1"). @output("hops"). @output("long")."""
    answer(save(graph, program))
    graph.run("rules")
    assert graph.column("hops", "Level")["vertex#3"] == 2
    found = [(row["src"][-1] + row["dst"][-1], row["Km"]) for row in graph.rows("long")]
    assert found == [("12", 10), ("21", 10), ("23", 20), ("32", 20), ("33", 5)]
