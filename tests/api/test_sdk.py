"""Requests as Graph Compute's Go SDK writes them."""

from urllib.parse import quote_plus, urlencode

import httpx
import pytest

from tests.driving import ADMIN_KEY, Graph, answer, refusal
from tests.query.graphs import social_graph, store_of, users

CONFIG = "config{outfmt=json&no_cache=false&cache_only=false}&&"


class Sdk:
    def __init__(self, server, graph, key=ADMIN_KEY):
        self.url, self.graph, self.key = server.url, graph, key

    def get(self, target):
        return httpx.get(self.url + target, auth=("app", self.key), trust_env=False)

    def read(self, steps, config=CONFIG):
        payload = quote_plus(f'{config}g("{self.graph}").{steps}')
        return self.get(f"/app?app=gremlin&src=app_{self.url}&ip=127.0.0.1?{payload}")

    def data(self, steps):
        return answer(self.read(steps))["result"][0]["data"]

    def write(self, label, type, *fields, **keys):
        pairs = [("table", f"{self.graph}_{label}"), ("type", type), *keys.items(), *fields]
        return self.get(f"/update?{urlencode(sorted(pairs, key=lambda pair: pair[0]))}")


@pytest.fixture
def social(server):
    return social_graph(store_of(server))


@pytest.fixture
def sdk(server, social):
    return Sdk(server, social.name)


def test_a_read_has_the_envelope_that_the_sdk_decodes(sdk):
    result = {"data": [{"id": "user#3", "label": "rank", "score": 0.3}]}
    result |= {"trace_info": {}, "error_info": []}
    for steps in ('V("user%233")', 'V().has("age", 10)'):
        reply = answer(sdk.read(f'{steps}.hasLabel("rank")'))
        assert reply == {"result": [result], "error_info": []}


def test_every_item_is_an_object(sdk):
    assert sdk.data("E().count()") == [{"value": 6}]
    assert sdk.data('V($1).values("city")&&bindings={"$1":"3"}') == [{"value": "Lima"}]
    assert sdk.data('V().groupCount().by("city")') == [{"Oslo": 2, "Lima": 1}]


def test_a_cut_off_answer_says_so_where_the_sdk_keeps_the_data(sdk, social):
    social.publish("wide", {"id": users(*range(10_001))})
    reply = answer(sdk.read('V().hasLabel("wide")'))
    (result,) = reply["result"]
    assert (len(result["data"]), reply["error_info"]) == (10_000, [])
    assert "range()" in result["error_info"][0]
    assert [row["id"] for row in sdk.data('V().hasLabel("wide").range(10000,-1)')] == users(10_000)


def test_a_bad_read_is_refused(sdk):
    assert "position" in refusal(sdk.read("V(("), 422)
    assert "outfmt=json" in refusal(sdk.read("V()", "config{outfmt=fb2}&&"), 422)
    assert "no query" in refusal(sdk.get("/app?app=gremlin"), 422)
    assert "UTF-8" in refusal(sdk.get("/app?app=gremlin?%ff"), 422)


def test_a_vertex_is_merged_and_deleted_with_its_edges(sdk):
    assert answer(sdk.write("user", 1, ("city", "去 | a&b"), ("vip", "false"), pkey=1)) == {
        "errno": 0
    }
    values = [item["value"] for item in sdk.data('V("1").values("city","age","vip")')]
    assert values == ["去 | a&b", 27, False]
    answer(sdk.write("user", 2, pkey=1))
    assert (sdk.data('V("1")'), sdk.data("E().count()")) == ([], [{"value": 2}])


def test_an_edge_that_is_written_again_is_not_doubled(sdk):
    for _ in range(2):
        answer(sdk.write("knows", 1, ("weight", "0.25"), pkey=1, skey=3))
    assert sdk.data('E("1:3").values("weight")') == [{"value": 0.25}]
    answer(sdk.write("knows", 2, pkey=1, skey=3))
    assert sdk.data('E("1:3")') == []


def test_a_property_may_be_named_as_a_parameter_is(sdk, social):
    social.declare("shop_item", [("shop_item", "string")], {"type": "string"})
    answer(sdk.write("shop_item", 1, ("type", "2"), pkey="a"))
    assert sdk.data('V("shop_item#a").values("type")') == [{"value": "2"}]


@pytest.mark.parametrize(
    "label, type, given, status, message",
    [
        ("user", 3, {"pkey": 1}, 422, "1 to write or 2 to delete"),
        ("user", 1, {}, 422, "no 'pkey'"),
        ("user", 1, {"pkey": ""}, 422, "a key has"),
        ("user", 1, {"pkey": 1, "skey": 2}, 422, "Omit skey"),
        ("user", 1, {"pkey": 1, "age": "old"}, 422, "'old' is not a whole number"),
        ("user", 1, {"pkey": 1, "agee": "1"}, 422, "Did you mean 'age'"),
        ("knows", 2, {"pkey": 1}, 422, "skey"),
        ("rank", 1, {"pkey": 1}, 409, "rank"),
        ("nobody", 1, {"pkey": 1}, 404, "GRAPH_LABEL"),
    ],
)
def test_a_bad_write_is_refused(sdk, label, type, given, status, message):
    assert message in refusal(sdk.write(label, type, **given), status)


def test_a_table_name_that_fits_two_graphs_is_settled_only_by_the_key(server, api, graph):
    graph.configure(vertices=[{"label": "a_b"}])
    other = Graph(api, f"{graph.name}_a", vertices=[{"label": "b"}])
    assert other.name in refusal(Sdk(server, graph.name).write("a_b", 1, pkey=1), 409)
    request = {"name": "narrow", "role": "writer", "graphs": [other.name]}
    key = answer(api.post("/keys", json=request))["key"]
    answer(Sdk(server, graph.name, key).write("a_b", 1, pkey=1))
    assert (len(graph.rows("a_b")), len(other.rows("b"))) == (0, 1)


def test_writing_needs_a_writers_key(server, api, social):
    reader = Sdk(server, social.name, answer(api.post("/keys", json={"name": "reads"}))["key"])
    refusal(reader.write("user", 2, pkey=1), 403)
    refusal(Sdk(server, social.name, "wrong").write("user", 2, pkey=1), 401)
    refusal(Sdk(server, social.name, "wrong").read("V()"), 401)
    assert len(reader.data('V("1")')) == 1
