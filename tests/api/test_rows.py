import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.driving import answer, refusal
from tests.query.graphs import FAR, social_graph, store_of, users


@pytest.fixture
def social(server):
    return social_graph(store_of(server))


@pytest.fixture
def get(api, social):
    return lambda path, **params: api.get(f"/graphs/{social.name}/tables/{path}", params=params)


@pytest.fixture
def lookup(api, social):
    def post(table, **body):
        return api.post(f"/graphs/{social.name}/tables/{table}/lookup", json=body)

    return post


def ids(page, field="id"):
    return [row[field] for row in page["data"]]


def test_a_row_is_flat_and_its_headers_name_the_version(get):
    response, page = get("cc/rows/user%233"), answer(get("cc/rows"))
    assert answer(response) == {"id": "user#3", "label": "cc", "component_id": "user#1"}
    assert response.headers["Graphmill-Version"] == str(page["version"])
    assert response.headers["Graphmill-Published-At"] == page["published_at"]
    assert answer(get("user/rows/1"))["born"] == "1990-01-31"
    assert answer(get("far/rows/6"))["distance"] == FAR


def test_an_absent_row_and_an_unpublished_result_are_told_apart(get, social):
    assert "no row for 'user#2'" in refusal(get("cc/rows/user%232"), 404)
    social.publish("later", {"id": None})
    assert answer(get("later/rows/user%232"), 409)["error"]["code"] == "not_ready"


def test_a_key_may_hold_any_character(graph):
    keys = ["a", "a\n", "a\nb", "a/b", "a#b", "a%2Fb", "a?b=c", "a+b c", "é", '"\\']
    graph.configure(vertices=[{"label": "p", "key_type": "string", "properties": {"n": "int64"}}])
    graph.write(
        vertices=[{"label": "p", "key": key, "properties": {"n": n}} for n, key in enumerate(keys)]
    )
    for options in ({}, {"limit": 1}):
        assert [graph.row("p", f"p#{key}", **options)["n"] for key in keys] == list(range(10))


def test_a_lookup_keeps_the_order_asked_with_null_where_absent(lookup):
    data = answer(lookup("rank", ids=["user#4", "user#2", 1, "3", "user#4", "item#1"]))["data"]
    assert [row and row["score"] for row in data] == [0.2, None, 0.1, 0.3, 0.2, None]
    assert answer(lookup("rank", ids=[]))["data"] == []


@pytest.mark.parametrize(
    "given, message",
    [([1.5], "1.5 is not an id"), (["user#1", None], "None is not"), ([1] * 10_001, "10,000")],
)
def test_a_lookup_refuses_what_is_no_list_of_ids(lookup, given, message):
    assert message in refusal(lookup("rank", ids=given), 422)


def test_an_edge_table_gives_out_edges_best_first(get, lookup):
    first = answer(get("similar/rows/user%233", limit=1))
    rest = answer(get("similar/rows/user%233", cursor=first["next_cursor"]))
    assert (ids(first, "dst"), ids(rest, "dst")) == (users(10), users(5))
    found = answer(lookup("similar", ids=users(3, 5, 99), limit=1))
    assert (found["data"], found["truncated"]) == ([first["data"], [], None], users(3))
    refusal(get("similar/rows/user%2399"), 404)


def test_pages_match_filter_and_order(get):
    assert ids(answer(get("cc/rows", match="component_id:user#11"))) == users(11)
    assert ids(answer(get("rank/rows", order="-score", limit=3))) == users(3, 10, 4)
    assert ids(answer(get("user/rows", match=["city:Oslo"], filter="age > 30"))) == users(4)
    assert ids(answer(get("far/rows", order="-distance"))) == users(6, 3, 1)


@pytest.mark.parametrize(
    "params, message",
    [
        ({"match": "city"}, "field:value"),
        ({"match": "age:old"}, "whole number"),
        ({"order": "-agee"}, "Did you mean 'age'"),
        ({"filter": "agee > 1"}, "Did you mean 'age'"),
        ({"limit": 10_001}, "10000"),
        ({"cursor": "nonsense"}, "not a cursor"),
        ({"fliter": "x"}, "Did you mean 'filter'"),
    ],
)
def test_a_bad_parameter_is_named(get, params, message):
    assert message in refusal(get("user/rows", **params), 422)


def test_cursors_and_versions_outlive_a_publish_until_they_are_gone(get, social):
    first = answer(get("rank/rows", order="-score", limit=2))
    again = {"order": "-score", "cursor": first["next_cursor"]}
    social.publish("rank", {"id": users(3), "score": [9.0]})
    assert ids(answer(get("rank/rows", **again))) == users(4, 1, 11, 5, 6)
    assert answer(get("rank/rows/3", version=first["version"]))["score"] == 0.3
    assert answer(get("rank/rows/3"))["score"] == 9.0
    assert "another request" in refusal(get("rank/rows", **again | {"order": "score"}), 422)
    for _ in range(social.store.settings.keep_versions):
        social.publish("rank", {"id": users(3), "score": [9.0]})
    refusal(get("rank/rows", **again), 410)
    refusal(get("rank/export", version=first["version"]), 410)


def test_exports_spell_unreachable_as_each_format_does(get):
    def export(format, **params):
        return get("far/export", format=format, **params).content

    rows = list(csv.reader(io.StringIO(export("csv").decode())))
    assert (rows[0], rows[3], len(rows)) == (["id", "distance"], ["user#6", str(FAR)], 4)
    lines = export("jsonl", order="-distance", filter="distance > 0").splitlines()
    assert [json.loads(line)["distance"] for line in lines] == [FAR, 0.5]
    wanted = {"id": users(1, 3, 6), "distance": [0.0, 0.5, None]}
    assert pq.read_table(pa.BufferReader(export("parquet"))).to_pydict() == wanted
    assert pa.ipc.open_stream(export("arrow")).read_all().to_pydict() == wanted


def test_an_export_with_a_bad_filter_fails_before_it_starts(get):
    assert "Did you mean 'score'" in refusal(get("rank/export", filter="scor > 1"), 422)
