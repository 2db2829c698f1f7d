import pytest

from tests.driving import answer, connect, refusal
from tests.query.graphs import social_graph, store_of, users


@pytest.fixture
def social(server):
    return social_graph(store_of(server))


@pytest.fixture
def ask(api, social):
    def post(steps, **body):
        return api.post("/query", json={"query": f'g("{social.name}").{steps}', **body})

    return post


def test_the_manuals_forms_work_on_what_jobs_publish(graph):
    edges = "src,dst\n-9222864281912809073,5\n5,7\n7,5\n20,21\n"
    graph.load("relation", edges, source="user", target="user", filename="relation.csv")
    for job, algorithm in (("cc", "wcc"), ("rank", "pagerank")):
        graph.define(job, algorithm, ["relation"])
        graph.run(job)
    (row,) = graph.query('V("user#7").hasLabel("cc_result")')
    assert row["component_id"] == row["componentId"] == "user#-9222864281912809073"
    match = r'indexQuery("{\"match\":{\"component_id\":\"user#20\"}}")'
    assert graph.query(f'V().hasLabel("cc_result").{match}.values("id")') == users(20, 21)
    ranked = 'both("relation").dedup().hasLabel("rank_result").order().by("score",Order.decr)'
    friends = graph.query(f'V($1).{ranked}.limit(10).values("id")', bindings={"$1": "user#5"})
    assert friends == users(7, -9222864281912809073)


def test_a_cut_off_answer_says_so_and_its_cursor_reads_the_same_version(ask, social):
    steps = 'V().hasLabel("rank").values("id")'
    first = answer(ask(steps, limit=4))
    assert (first["data"], first["truncated"]) == (users(1, 3, 4, 5), True)
    version = social.publish("rank", {"id": users(99), "score": [1.0]})
    rest = answer(ask(steps, cursor=first["next_cursor"]))
    assert rest == first | {"data": users(6, 10, 11), "truncated": False, "next_cursor": None}
    assert answer(ask(steps))["versions"]["rank"]["version"] == version


@pytest.mark.parametrize(
    "steps, body, status, message",
    [
        ('V("1"', {}, 422, "position 26; expected ')' or ','"),
        ('V().hasLabel("rnk")', {}, 404, "Did you mean 'rank'"),
        ("V($1)", {"bindings": {"$1": [1]}}, 422, "bind one text"),
        ("V()", {"limit": 10_001}, 422, "limit"),
        ("V()", {"cursor": "e30"}, 422, "not a cursor"),
        ("V()", {"binding": {}}, 422, "binding: there is no such field"),
    ],
)
def test_a_fault_gets_a_message_that_names_it(ask, steps, body, status, message):
    assert message in refusal(ask(steps, **body), status)


def test_a_key_reads_only_the_graphs_that_it_reaches(server, api, social):
    key = answer(api.post("/keys", json={"name": "narrow", "graphs": [social.name]}))["key"]
    other = social_graph(social.store)
    with connect(server.url, key) as narrow, connect(server.url, None) as stranger:
        for steps in ('V("user#1").hasLabel("rank")', "V().count()"):
            own, foreign = ({"query": f'g("{g.name}").{steps}'} for g in (social, other))
            assert answer(narrow.post("/query", json=own))["data"]
            assert answer(api.post("/query", json=foreign))["data"]
            assert "does not reach" in refusal(narrow.post("/query", json=foreign), 403)
            refusal(stranger.post("/query", json=own), 401)


def test_the_documented_examples_run(server, api, social):
    spec = answer(api.get(f"{server.url}/openapi.json"))
    body = spec["paths"]["/api/v1/query"]["post"]["requestBody"]["content"]["application/json"]
    names = {"social": social.name, "cc_result": "cc", "pagerank_result": "rank"}
    social.declare("relation", [("user", "int64")] * 2, {})
    social.write(relation=[(7, 3)])
    social.publish("cc", {"id": users(1, 7), "component_id": users(1, 1)})
    for example in body["examples"].values():
        request = example["value"]
        for name, ours in names.items():
            request["query"] = request["query"].replace(name, ours)
        assert answer(api.post("/query", json=request))["data"]
