"""What becomes of the ids in labelled files, and how lookups then behave."""

from urllib.parse import quote

import pytest

from tests.driving import answer, refusal

FILES = {
    "v.csv": "~id,~label,name\n10,person,Ann\n20,account,NO-1\n",
    "e.csv": "~id,~from,~to,~label\n7,10,20,owns\n8,20,10,pays\n",
}


@pytest.fixture
def find(graph):
    return lambda kind, id: graph.get(f"/{kind}/{quote(id, safe='')}")


def test_retained_ids_are_found_without_their_label(graph, load, find):
    load(FILES)
    assert {table["id_strategy"] for table in load.tables().values()} == {"KEYS_AS_IDS"}
    assert answer(find("vertices", "20")) == {
        "id": "account#20",
        "label": "account",
        "name": "NO-1",
    }
    assert (
        answer(find("edges", "8"))["src"] == answer(find("edges", "pays#8"))["src"] == "account#20"
    )
    assert graph.query('V("10;20;30").values("name")') == ["Ann", "NO-1"]
    for kind, id in [("vertices", "7"), ("vertices", "person#20"), ("edges", "owns#8")]:
        assert "The graph has no" in refusal(find(kind, id), 404)


def test_partitioned_ids_need_their_label(graph, load, find):
    load(FILES, partition_vertex_ids=True, partition_edge_ids=True)
    assert answer(find("vertices", "person#10"))["name"] == "Ann"
    assert answer(find("edges", "owns#7"))["dst"] == "account#20"
    assert "PARTITIONED_IDS" in refusal(find("vertices", "10"), 422)
    assert "as in 'owns#7'" in refusal(find("edges", "7"), 422)
    more = {"v.csv": "id,label\n10,account\n", "e.csv": "id,src,dst,label\n7,10,10,pays\n"}
    load(more, mode="append")
    assert answer(find("edges", "pays#7"))["src"] == "account#10"
    assert "already an edge of 'pays_account_account'" in load.fault(more, mode="append")


def test_ids_that_are_not_retained_find_nothing(graph, load, find):
    load(FILES, retain_vertex_ids=False, retain_edge_ids=False)
    assert {t["id_strategy"] for t in load.tables().values()} == {"UNSTABLE_GENERATED_IDS"}
    assert graph.pairs("owns_person_account") == [("person#0", "account#1")]
    assert load.types("owns_person_account") == {}
    assert "UNSTABLE_GENERATED_IDS" in refusal(find("vertices", "10"), 422)
    assert "UNSTABLE_GENERATED_IDS" in refusal(find("edges", "7"), 422)
    assert answer(find("vertices", "account#1"))["name"] == "NO-1"


@pytest.mark.parametrize("option", ["partition_vertex_ids", "retain_vertex_ids"])
@pytest.mark.parametrize("value", [True, False])
def test_user_ids_are_unique_whatever_the_strategy(load, option, value):
    twice = {"v.csv": "id,label\n1,person\n1,account\n"}
    assert "given to two vertices" in load.fault(twice, **{option: value})


def test_repeated_edge_ids_can_be_left_out(load):
    twice = FILES | {"e.csv": FILES["e.csv"].replace("8,", "7,")}
    assert "exclude=" in load.fault(twice)
    assert load(twice, exclude=["~id"])["summary"]["rows_loaded"] == 4
    assert load.types("owns_person_account") == {}


def test_generated_ids_follow_those_that_stay(graph, load, find):
    generated = {"vertex_ids": "AUTO_GENERATED", "edge_ids": "AUTO_GENERATED"}
    load(FILES, **generated)
    summary = load(FILES, **generated, mode="append")["summary"]
    assert (summary["first_vertex_id"], summary["first_edge_id"]) == (2, 2)
    edge = answer(find("edges", "3"))
    assert (edge["src"], edge["dst"]) == ("account#3", "person#2")
    load(FILES, **generated, mode="replace")
    assert graph.pairs("owns_person_account") == [("person#0", "account#1")]


def test_vertices_are_not_numbered_anew_under_edges_that_stay(load):
    load(FILES, retain_vertex_ids=False)
    assert "under the edges of" in load.fault({"v.csv": FILES["v.csv"]}, mode="replace")
    assert "has UNSTABLE_GENERATED_IDS" in load.fault(FILES, mode="append", retain_vertex_ids=True)


def test_keys_that_serve_as_ids_stay_unique(graph, load):
    load(FILES)
    message = "10 of 'account' is already a vertex of 'person'"
    assert message in load.fault({"v.csv": "id,label\n10,account\n"}, mode="append")
    assert message in answer(graph.upload("account", "id\n10\n"))["error"]
    write = {"vertices": [{"label": "account", "key": 10}]}
    assert message in refusal(graph.post("/writes", write), 409)
    both = {"vertices": [{"label": label, "key": 30} for label in ("account", "person")]}
    assert "unique across labels" in refusal(graph.post("/writes", both), 409)
    graph.write(**write, delete_vertices=[{"label": "person", "key": 10}])
    assert load.sizes()["account"] == 2


def test_ids_written_with_their_labels_are_partitioned(graph, load):
    files = {"v.csv": "id,label\nuser#1,user\nitem#1,item\n", "e.csv": "src,dst\nuser#1,item#1\n"}
    assert "partition_vertex_ids=true" in load.fault(files, partition_vertex_ids=False)
    assert load(files)["summary"]["id_strategies"]["user"] == "PARTITIONED_IDS"
    assert graph.pairs("edge_user_item") == [("user#1", "item#1")]


def test_a_vertex_that_only_edges_name_is_found(load, find):
    load({"e.csv": "src,dst\nC#,F#\n"})
    assert answer(find("vertices", "C#")) == {"id": "vertex#C#", "label": "vertex"}


def test_the_config_keeps_the_strategy(graph, load):
    load(FILES)
    config = answer(graph.get(""))
    assert answer(graph.put("", config)) == config
    del config["vertices"][0]["id_strategy"]
    assert "Keep its id_strategy at KEYS_AS_IDS" in refusal(graph.put("", config), 409)


def test_spaces_around_an_edges_id_are_no_part_of_it(load):
    files = {"e.csv": "id,src,dst\n7\xa0,1,2\n7,2,1\n"}
    assert "7 is given to two edges" in load.fault(files)
