import pytest

from tests.driving import answer, refusal

USER = {"label": "user", "key_type": "int64", "properties": {"age": "int64"}}
KNOWS = {"label": "knows", "source": "user", "target": "user", "properties": {"w": "int64"}}


def put(graph, vertices=(USER,), edges=(KNOWS,)):
    return graph.put("", {"name": graph.name, "vertices": vertices, "edges": edges})


def user_with(**properties):
    return [USER | {"properties": properties}]


@pytest.fixture
def filled(graph):
    answer(put(graph))
    graph.load("user", "id,age\n1,30\n")
    graph.write(edges=[{"label": "knows", "src": 1, "dst": 2, "properties": {"w": 5}}])
    return graph


def test_a_config_reads_back_in_a_form_that_can_be_sent_again(graph):
    city = {"type": "string", "default": "Oslo", "indexed": True}
    config = answer(put(graph, user_with(age="int64", city=city)))
    assert config["vertices"] == user_with(age="int64", city=city)
    assert config["edges"] == [KNOWS | {"directed": True, "unique": False}]
    assert answer(graph.put("", config)) == answer(graph.get("")) == config


@pytest.mark.parametrize(
    "config, cause",
    [
        ({"name": "a/b"}, "is not a name"),
        ({"vertexes": []}, "vertexes: there is no such field"),
        ({"vertices": [USER, USER]}, "declared twice"),
        ({"edges": [KNOWS]}, "ends at 'user'"),
        ({"vertices": user_with(age="integer")}, "vertices[0].properties.age.type"),
        ({"vertices": user_with(label="string")}, "its own 'label'"),
        ({"vertices": user_with(age={"type": "int64", "default": 1.5})}, "'1.5' is not a whole"),
        ({"vertices": user_with(age={"type": "int64", "default": [1]})}, "not a single value"),
    ],
)
def test_a_bad_config_is_refused_with_its_cause(api, config, cause):
    assert cause in refusal(api.post("/graphs", json={"name": "refused", **config}), 422)
    assert api.get("/graphs/refused").status_code == 404


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"edges": []}, "leaves out table 'knows'"),
        ({"vertices": user_with()}, "'age' of 'user' holds data"),
        ({"vertices": user_with(age="bool")}, "type int64, not bool"),
        ({"edges": [KNOWS | {"properties": {}}]}, "'w' of 'knows' holds data"),
        ({"edges": [KNOWS | {"unique": True}]}, "are fixed"),
        ({"vertices": [USER | {"key_type": "string"}]}, "are fixed"),
    ],
)
def test_a_change_that_would_lose_data_is_refused_whole(filled, change, cause):
    before = answer(filled.get(""))
    assert cause in refusal(put(filled, **change), 409)
    assert answer(filled.get("")) == before
    assert (filled.row("user", "1")["age"], filled.rows("knows")[0]["w"]) == (30, 5)


def test_types_widen_and_old_rows_keep_a_new_propertys_first_default(filled):
    answer(put(filled, user_with(age="double", city={"type": "string", "default": "Oslo"})))
    filled.write(vertices=[{"label": "user", "key": 2, "properties": {"age": 0.5}}])
    answer(put(filled, user_with(age="string", city={"type": "string", "default": "Rome"})))
    filled.write(vertices=[{"label": "user", "key": 3}])
    rows = [(row["age"], row["city"]) for row in filled.rows("user", order="id")]
    assert rows == [("30", "Oslo"), ("0.5", "Oslo"), (None, "Rome")]


def test_integers_that_a_double_would_round_are_not_widened(filled):
    filled.write(vertices=[{"label": "user", "key": 2, "properties": {"age": 2**53 + 1}}])
    assert str(2**53 + 1) in refusal(put(filled, user_with(age="double")), 409)


def test_what_holds_no_data_can_be_left_out(graph):
    answer(put(graph))
    graph.load("user", "id\n1\n")
    assert answer(put(graph, user_with(), []))["edges"] == []


def test_a_deleted_property_does_not_come_back_with_its_name(filled):
    first = answer(filled.get("/tables/user"))["version"]
    filled.load("user", "id,age\n2,40\n")
    answer(filled.delete("/tables/user/properties/age"))
    answer(put(filled, user_with(age="date")))
    assert filled.column("user", "age") == {"user#1": None, "user#2": None}
    assert filled.column("user", "age", version=first) == {"user#1": None}


def test_what_a_job_uses_cannot_be_deleted_or_broken(graph):
    answer(put(graph))
    graph.define("ranks", "pagerank", [{"label": "knows", "weight": "w"}])
    for response in (
        put(graph, edges=[]),
        put(graph, edges=[KNOWS | {"properties": {}}]),
        put(graph, edges=[KNOWS | {"properties": {"w": "string"}}]),
        graph.delete("/tables/knows"),
        graph.delete("/tables/knows/properties/w"),
    ):
        assert "'ranks'" in refusal(response, 409)
    assert "job's result" in refusal(graph.delete("/tables/ranks_result"), 409)
    answer(graph.delete("/jobs/ranks"))
    assert "'knows' ends at" in refusal(graph.delete("/tables/user"), 409)
    answer(graph.delete("/tables/knows"))
    assert [table["name"] for table in answer(graph.get("/tables"))["data"]] == ["user"]


def test_a_graph_made_again_under_a_deleted_name_is_empty(filled, api):
    assert filled.row("user", "1")
    answer(filled.delete(""))
    assert filled.get("/tables/user/rows/1").status_code == 404
    answer(api.post("/graphs", json={"name": filled.name, "vertices": [USER]}))
    assert filled.rows("user") == []


def test_lists_are_paged(graph):
    graph.configure(vertices=[{"label": f"v{number}"} for number in range(5)])
    names, params = [], {"limit": 2}
    while params.get("cursor", True):
        page = answer(graph.get("/tables", **params))
        names += [table["name"] for table in page["data"]]
        params["cursor"] = page["next_cursor"]
    assert names == [f"v{number}" for number in range(5)]


def test_versions_list_imports_and_count_small_writes_as_one(filled):
    for age in (1, 2):
        filled.write(vertices=[{"label": "user", "key": 7, "properties": {"age": age}}])
    versions = answer(filled.get("/tables/user/versions"))["data"]
    seen = [(version["cause"], version["row_count"], version["served"]) for version in versions]
    assert seen == [("writes", 2, True), ("import", 1, False)]
    answer(filled.post(f"/tables/user/versions/{versions[1]['version']}/restore"))
    assert filled.column("user", "age") == {"user#1": 30}
