from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.driving import answer, eventually, refusal

TYPES = {"n": "int64", "x": "double", "s": "string", "b": "bool", "d": "date", "t": "timestamp"}


def user(key, **properties):
    return {"label": "user", "key": key, "properties": properties}


def edge(src, dst, label="knows"):
    return {"label": label, "src": src, "dst": dst}


@pytest.fixture(autouse=True)
def declared(graph):
    ends = {"source": "user", "target": "user"}
    graph.configure(
        vertices=[{"label": "user", "key_type": "int64", "properties": TYPES}],
        edges=[
            {"label": "knows", **ends},
            {"label": "friend", **ends, "directed": False, "unique": True},
        ],
    )


def test_every_type_reads_back_exactly(graph):
    values = {"n": -(2**63), "x": 0.1, "s": 'é"\n', "b": False, "d": "2022-01-31"}
    graph.write(vertices=[user(259663873303379968, **values, t="2022-01-31T10:30:00+01:00")])
    row = graph.row("user", "259663873303379968")
    assert {name: row[name] for name in TYPES} == values | {"t": "2022-01-31T09:30:00Z"}


def test_a_key_is_the_same_whatever_kind_of_space_is_around_it(graph):
    graph.write(vertices=[user(1, n=5), user("\xa01\u200b", s="a")])
    assert [(row["id"], row["n"], row["s"]) for row in graph.rows("user")] == [("user#1", 5, "a")]
    assert graph.query('V("\xa0user#1").hasLabel("user").count()') == [1]


def test_a_vertex_write_merges_and_null_clears(graph):
    graph.load("user", "id,n,s,d\n1,5,a,2022-01-31\n")
    graph.write(vertices=[user(1, s="b"), user("1", x=2), user(2, x=1.5)])
    graph.write(vertices=[user(1, n=None)])
    row = graph.row("user", "user#1")
    assert (row["n"], row["s"], row["x"], row["d"]) == (None, "b", 2.0, "2022-01-31")


def test_deletions_come_first_and_a_vertex_takes_its_edges_along(graph):
    graph.load("knows", "src,dst\n1,2\n3,1\n2,3\n2,3\n3,2\n")
    graph.write(vertices=[user(1, n=1)], edges=[edge(2, 1, "friend")])
    graph.write(
        delete_vertices=[{"label": "user", "key": 1}],
        delete_edges=[edge(2, 3)],
        vertices=[user(1, s="new")],
        edges=[edge(1, 9)],
    )
    assert graph.pairs("knows") == [("user#1", "user#9"), ("user#3", "user#2")]
    assert graph.pairs("friend") == []
    assert graph.row("user", "1")["n"] is None


def test_an_undirected_edge_is_the_same_either_way_round(graph):
    graph.write(edges=[edge(2, 1, "friend")])
    graph.write(edges=[edge(1, 2, "friend")])
    assert len(graph.rows("friend")) == 1
    graph.write(delete_edges=[edge(2, 1, "friend")])
    assert graph.rows("friend") == []


@pytest.mark.parametrize(
    "bad, cause",
    [
        (user("007"), "unlike '007'"),
        (user(2**63), "64-bit"),
        (user(""), "1 to 4096 bytes"),
        (user(1.5), "not text"),
        (user(2, n=1.5), "Property 'n' of 'user'"),
        (user(2, n=True), "Property 'n' of 'user'"),
        (user(2, n=2**63), "Property 'n' of 'user'"),
        (user(2, s={"a": 1}), "not a single value"),
        (user(2, d="yesterday"), "not a date"),
        (user(2, nn=1), "Did you mean 'n'"),
        ({"label": "usr", "key": 1}, "Did you mean 'user'"),
        ({"label": "knows", "key": 1}, "vertex labels"),
    ],
)
def test_one_bad_write_refuses_the_whole_batch(graph, bad, cause):
    response = graph.post("/writes", {"vertices": [user(1), bad], "edges": [edge(1, 2)]})
    assert cause in refusal(response, 422)
    assert graph.rows("user") == graph.rows("knows") == []


def test_a_repeated_idempotency_key_changes_nothing(graph):
    def send(dst):
        body, headers = {"edges": [edge(1, dst)]}, {"Idempotency-Key": "k"}
        return graph.api.post(f"{graph.path}/writes", json=body, headers=headers)

    assert answer(send(2)) == answer(send(2))
    assert "different request" in refusal(send(3), 409)
    assert len(graph.rows("knows")) == 1


def test_concurrent_writes_all_outlive_folding_and_compaction_and_reach_the_next_run(graph):
    def send(batch):
        graph.write(edges=[edge(key, key + 1) for key in range(batch * 300, (batch + 1) * 300)])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send, range(20)))
    search = {"graph": graph.name, "kind": "compaction", "status": "succeeded"}
    eventually(lambda: answer(graph.api.get("/runs", params=search))["data"])
    assert graph.pairs("knows") == sorted((f"user#{k}", f"user#{k + 1}") for k in range(6000))
    graph.write(delete_edges=[edge(10, 11)])
    graph.define("parts", "wcc", ["knows"])
    assert graph.run("parts")["summary"]["components"] == 2
