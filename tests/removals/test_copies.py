"""What an erasure does to the rows of other vertices, and to what jobs made of its data."""

import pytest

from tests.driving import Graph, answer, eventually, refusal
from tests.removals.test_erasing import erase, files_naming, versions

BOUND = '@bind("knows", "src", "dst") e(X, Y). @bind("user", "id", "name") u(U, N). '
ANN, MARIE, BO, CY = (f"user#{key}" for key in ("ann", "ann-marie", "bo", "cy"))


def fill(graph):
    rows = "ann,Annabel,\nann-marie,Marie,user#ann\nbo,Bo,user#ann-marie\ncy,Cy,ann\n"
    graph.load("user", f"id,name,ref\n{rows}", kind="vertices")
    edges = "src,dst\nann,ann\nbo,ann\ncy,bo\nann-marie,cy\n"
    graph.load("knows", edges, source="user", target="user")
    return graph


@pytest.fixture
def users(graph):
    return fill(graph)


def rules(graph, name, program, **fields):
    answer(graph.post("/jobs", {"name": name, "kind": "rules", "program": program, **fields}))
    return graph.run(name)


def test_other_vertices_keep_their_rows_and_only_the_exact_id_is_cleared(users):
    program = """boss(X, Y) :- e(X, Y). @output("boss", "id", "boss").
        up(X, Y, Z) :- e(X, Y), e(Y, Z). @output("up").
        staff(Y, L) :- e(X, Y), L = munion(X). @output("staff", "id", "staff").
        cards(Y, S) :- e(X, Y), X != Y, S = struct("id", X). @output("cards", "id", "card")."""
    rules(users, "chain", BOUND + program)
    users.run("chain")
    summary = erase(users, ANN)["summary"]
    assert (summary["tables_emptied"], len(versions(users, "boss"))) == ([], 2)
    assert "user.ref" in summary["columns_to_check"]
    for version in versions(users, "boss"):
        assert users.column("boss", "boss", version=version) == {MARIE: CY, BO: None, CY: BO}
    assert [(row["src"], row["Z"]) for row in users.rows("up")] == [(MARIE, BO), (CY, None)]
    assert users.column("staff", "staff") == {BO: [CY], CY: [MARIE]}
    assert users.column("cards", "card") == {BO: {"id": CY}, CY: {"id": MARIE}}
    assert users.column("user", "ref") == {MARIE: None, BO: MARIE, CY: "ann"}
    erase(users, CY)
    assert users.column("boss", "boss") == {MARIE: None, BO: None}


def test_a_transform_keeps_lists_of_neighbours_but_not_text_that_it_computed(users):
    near = {"op": "collect_neighbors", "edges": "knows", "direction": "out", "result": "near"}
    edges = {"op": "collect_edges", "edges": "knows", "direction": "out", "result": "links"}
    keys = {"op": "map_edges", "edges": "knows", "columns": ["key(dst) AS k"], "result": "keys"}
    job = {"name": "shape", "kind": "transform", "steps": [near, edges, keys], "paused": True}
    answer(users.post("/jobs", job))
    users.run("shape")
    summary = erase(users, ANN)["summary"]
    assert (summary["tables_emptied"], summary["jobs_to_run"]) == (["keys"], ["shape"])
    lists = users.column("near", "neighbors")
    assert [[each["id"] for each in lists[id]] for id in (BO, CY)] == [[], [BO]]


def test_a_number_that_was_copied_into_another_row_is_served_by_no_version(graph):
    graph.load("user", "id,pay\n1,987654\n2,10\n3,20\n", kind="vertices")
    graph.load("knows", "src,dst\n2,1\n3,2\n", source="user", target="user")
    program = """@bind("knows", "src", "dst") e(X, Y). @bind("user", "id", "pay") u(U, P).
        boss(X, P) :- e(X, Y), u(Y, P). @output("boss", "id", "boss_pay")."""
    rules(graph, "copy", program, paused=True)
    graph.define("carried", "degree", ["knows"], include=["boss.boss_pay"], paused=True)
    graph.define("own", "degree", ["knows"], include=["pay"])
    step = {"op": "triplets", "edges": "knows", "vertices": "user", "result": "pairs"}
    answer(graph.post("/jobs", {"name": "pair", "kind": "transform", "steps": [step]}))
    for job in ("copy", "carried", "own", "pair"):
        graph.run(job)
    assert 987654 in graph.rows("carried_result")[1].values()

    assert erase(graph, "user#1")["summary"]["tables_emptied"] == ["boss", "carried_result"]
    assert versions(graph, "boss") == versions(graph, "carried_result") == []
    assert graph.column("own_result", "pay") == {"user#2": 10, "user#3": 20}
    assert [(row["src_pay"], row["dest_pay"]) for row in graph.rows("pairs")] == [(20, 10)]


def test_a_bare_key_is_cleared_unless_it_could_be_another_value(graph):
    keys = ["amy@example.com", "+15551234567", "555-0013", "Florence", "90210123"]
    rows = "".join(f"{key},,\nother{at},{key},90210123\n" for at, key in enumerate(keys))
    graph.configure(vertices=[{"label": "user", "properties": {"ref": "string", "zip": "int64"}}])
    graph.load("user", f"id,ref,zip\n{rows}")
    summary = erase(graph, *(f"user#{key}" for key in keys))["summary"]
    assert list(graph.column("user", "ref").values()) == [None, None, None, *keys[3:]]
    assert summary["columns_to_check"] == ["user.ref", "user.zip"]


def test_copies_that_cannot_be_traced_are_dropped_and_made_anew(own_server, tmp_path):
    (folder := tmp_path / "allowed").mkdir()
    (folder / "risk.csv").write_text("who,level\nbo,1\n")
    users = fill(Graph(own_server.start(source_dir=folder).api, "g"))
    program = """names(N) :- u(_, N). @output("names").
        bosses(X, N) :- e(X, Y), u(Y, N). @output("bosses", "id", "boss_name").
        sizes(Y, C) :- e(X, Y), C = mcount(X). @output("sizes", "id", "size")."""
    old = rules(users, "copy", BOUND + program)["version"]
    rules(users, "again", '@bind("names") n(N). more(N) :- n(N). @output("more").')
    rules(users, "apart", '@bind("risk.csv") r(K, L). risks(K, L) :- r(K, L). @output("risks").')
    users.define("parts", "wcc", ["knows"], vertex_filter={"user": "bosses.boss_name != 'x'"})
    users.run("parts"), users.run("copy")

    summary = erase(users, ANN)["summary"]
    assert summary["tables_emptied"] == ["names", "bosses", "sizes", "more"]
    assert (summary["jobs_queued"], summary["jobs_to_run"]) == (["copy"], ["again"])
    assert summary["files_to_clear"] == ["risk.csv"]
    assert users.get("/tables/more/rows").is_error
    assert users.post(f"/tables/names/versions/{old}/restore").is_error
    assert len(users.rows("risks")) == 1 and len(users.rows("parts_result")) == 3
    assert "erasure" in refusal(
        users.get("/tables/parts_result/explanation", source=BO, target=CY), 410
    )
    eventually(lambda: users.get("/tables/names/rows").is_success)
    assert [row["N"] for row in users.rows("names")] == ["Bo", "Cy", "Marie"]
    assert users.column("bosses", "boss_name") == {MARIE: "Cy", CY: "Bo"}
    eventually(lambda: not files_naming(own_server, "Annabel"), 20)
