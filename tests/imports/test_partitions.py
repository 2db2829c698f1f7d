"""Files of labelled rows become a table for each label."""

import csv
import io
import random
from collections import Counter

import pytest

from tests.driving import answer, refusal

PEOPLE = "id,label\n1,person\n2,person\n3,company\n"


def test_edges_are_grouped_by_label_source_and_destination(graph, load):
    run = load()
    sizes = {
        "person": 2,
        "company": 1,
        "city": 1,
        "likes_person_person": 1,
        "likes_person_company": 1,
        "likes_person_city": 1,
        "based_in_company_city": 1,
    }
    assert load.sizes() == run["summary"]["tables"] == sizes
    assert {table["version"] for table in load.tables().values()} == {run["version"]}
    assert graph.pairs("likes_person_company") == [("person#1", "company#3")]
    assert load.tables()["based_in_company_city"]["label"] == "based_in"


def test_each_label_has_its_own_properties_and_types(load):
    load()
    assert load.types("person") == {"name": "string", "age": "int64", "size": "string"}
    assert load.types("company") == {"name": "string", "size": "int64"}
    assert load.types("likes_person_company") == {"since": "int64"}
    assert load.types("based_in_company_city") == {}


@pytest.mark.parametrize("type_defaults, age", [(False, None), (True, 0)])
def test_a_missing_value_is_null_or_its_types_default(graph, load, type_defaults, age):
    load(type_defaults=type_defaults)
    assert graph.column("person", "age") == {"person#1": 31, "person#2": age}
    assert graph.rows("likes_person_company")[0]["since"] == age


def test_a_declared_table_gives_types_and_defaults(graph, load):
    properties = {"age": {"type": "double", "default": 18}, "code": "string", "born": "date"}
    graph.configure(vertices=[{"label": "person", "properties": properties}])
    run = load({"v.csv": "id,label,age,code,pin\n1,person,,1.50,7\n2,person,40,2.0,8\n3,lot,,3,\n"})
    first = {"id": "person#1", "label": "person", "age": 18.0, "code": "1.50", "born": None}
    assert graph.row("person", "1") == first
    assert load.types("lot") == {"code": "int64"}
    assert run["summary"]["ignored_columns"] == ["person.pin"]
    assert run["summary"]["missing_columns"] == ["person.born"]
    assert "Property 'age' of 'person': 'old' is not a number" in load.fault(
        {"v.csv": "id,label,age\n5,pet,\n1,person,old\n"}
    )


@pytest.mark.parametrize("seed", range(4))
def test_random_graphs_are_partitioned_as_a_loop_would(graph, load, seed):
    rng = random.Random(seed)
    keys = [rng.choice(["", "k", "é "][: seed + 1]) + str(n) for n in rng.sample(range(999), 60)]
    labels = {key: rng.choice("abc") for key in keys}
    edges = [(*rng.choices(keys, k=2), rng.choice("xy"), n) for n in range(400)]

    def text(header, rows):
        return "\n".join([header, *(",".join(map(str, row)) for row in rows)])

    load(
        {
            "e1.csv": text("src,dst,label,n", edges[:150]),
            "e2.csv": text("from,to,label,n", edges[150:]),
            "v.csv": text("id,label,own", [(key, labels[key], f"<{key}>") for key in keys]),
        }
    )
    found, owns = Counter(), {}
    for name, table in load.tables().items():
        if table["kind"] == "edge":
            found.update((name, row["src"], row["dst"], row["n"]) for row in graph.rows(name))
        else:
            owns |= graph.column(name, "own")
    assert owns == {f"{label}#{key}": f"<{key}>" for key, label in labels.items()}
    assert found == Counter(
        (f"{label}_{labels[a]}_{labels[b]}", f"{labels[a]}#{a}", f"{labels[b]}#{b}", n)
        for a, b, label, n in edges
    )


@pytest.mark.parametrize(
    "files, message",
    [
        ({"v.csv": PEOPLE + "1,company\n"}, "id 1 is given to two vertices, of 'person' and 'comp"),
        ({"v.csv": PEOPLE + "person#1,person\n"}, "Two vertices of 'person' have the key 1"),
        ({"v.csv": PEOPLE, "e.csv": "src,dst\n1,2\n2,9\n"}, "'e.csv', line 3: the end '9' is not"),
        ({"v.csv": PEOPLE, "e.csv": "id,src,dst\n7,1,2\n7,2,3\n"}, "id 7 is given to two edges"),
        ({"v.csv": PEOPLE, "e.csv": "id,src,dst\n7,1,2\n,2,3\n"}, "1 of the edges of 'edge' have"),
        ({"v.csv": ":ID,:LABEL\n1,Person;Actor\n"}, "'Person;Actor' is not a name"),
        ({"v.csv": "id,~label\n" + "".join(f"{n},v{n}\n" for n in range(2000))}, "1,000 labels"),
        ({"v.csv": PEOPLE, "e.csv": f"src,dst,label\n1,2,{'x' * 95}\n"}, "up to 100 characters"),
        ({"v.csv": PEOPLE + "4,edge_person_person\n", "e.csv": "src,dst\n1,2\n"}, "something else"),
        (
            {"v.csv": "id,label\n1,a\n2,b_a\n", "e.csv": "src,dst,label\n1,1,x_b\n2,1,x\n"},
            "would both go into 'x_b_a_a'",
        ),
        ({"a.csv": "1,2\n", "b.csv": "3,4\n"}, "could hold vertices or edges"),
    ],
)
def test_a_fault_names_its_cause_and_publishes_nothing(load, files, message):
    assert message in load.fault(files)


def test_a_table_with_the_labels_own_name_takes_its_edges(graph, load):
    graph.load("knows", "src,dst\n1,2\n", source="person", target="person")
    files = {"v.csv": PEOPLE, "e.csv": "src,dst,label\n1,2,knows\n1,3,knows\n"}
    assert "belong in table 'knows', which holds" in load.fault(files, mode="append")
    load(files | {"e.csv": "src,dst,label\n2,1,knows\n"}, mode="append")
    assert load.sizes() == {"person": 2, "company": 1, "knows": 2}


def test_bad_rows_can_be_set_aside(api, load):
    files = {"v.csv": PEOPLE + ",person\n", "e.csv": "src,dst\n1,2\n8,9\n1,2,3,4\n2,9\n"}
    run = load(files, on_error="skip")
    counts = "rows_read", "rows_loaded", "rows_with_empty_end", "bad_rows_skipped"
    assert [run["summary"][name] for name in counts] == [8, 4, 1, 3]
    rejected = csv.DictReader(io.StringIO(api.get(f"/runs/{run['id']}/rejected").text))
    places = sorted((row["file"], int(row["line"])) for row in rejected)
    assert places == [("e.csv", 3), ("e.csv", 4), ("e.csv", 5), ("v.csv", 5)]


def test_ends_are_found_among_stored_vertices(graph, load):
    load({"v.csv": PEOPLE})
    load({"e.csv": "src,dst,label\n1,3,owns\ncompany#3,person#77,pays\n"})
    assert graph.pairs("owns_person_company") == [("person#1", "company#3")]
    assert graph.pairs("pays_company_person") == [("company#3", "person#77")]
    load({"e.csv": "src,dst,label\n1,x,owns\n"}, mode="append", default_vertex_label="thing")
    assert graph.pairs("owns_person_thing") == [("person#1", "thing#x")]


def test_an_end_that_several_labels_have_is_refused(graph, load):
    for label in ("user", "item"):
        graph.load(label, "id\n1\n", kind="vertices")
    assert "line 2: the end '1' is a key of several" in load.fault({"e.csv": "src,dst\n1,1\n"})


def test_a_replace_empties_the_partitions_that_its_labels_no_longer_have(load):
    load()
    again = {"e.csv": "src,dst,label\n2,1,likes\n"}
    assert "mode=append" in refusal(load.send(again), 422)
    load(again, mode="replace")
    sizes = load.sizes()
    assert [sizes[f"likes_person_{end}"] for end in ("person", "company", "city")] == [1, 0, 0]
    assert (sizes["based_in_company_city"], sizes["person"]) == (1, 2)
    lost = {"e.csv": "src,dst,label\n2,9,likes\n3,4,based_in\n"}
    assert "no usable row of 'likes'" in load.fault(lost, mode="replace", on_error="skip")


def test_columns_are_chosen_by_option(graph, load):
    files = {
        "v.csv": "code,kind,label,pin\na,person,Ann,1\nb,pet,Rex,2\n",
        "e.csv": "owner,owned,how\na,b,owns\n",
    }
    roles = {"key": "code", "src": "owner", "dst": "owned"}
    load(files, **roles, vertex_label="kind", edge_label="how", exclude=["pin"], directed=False)
    assert graph.rows("pet") == [{"id": "pet#b", "label": "pet", "label_": "Rex"}]
    assert load.tables()["owns_person_pet"]["directed"] is False
    assert "Did you mean 'kind'?" in load.fault(files, **roles, vertex_label="knd", mode="append")


def test_neo4j_id_spaces_keep_equal_keys_apart(graph, load):
    load(
        {
            "1.csv": "id:ID(Person),name\n1,Ann\n",
            "2.csv": ":ID(Films),:LABEL,year:int\n1,Movie,1999\n",
            "3.csv": ":START_ID(Person),:END_ID(Films),:TYPE\n1,1,ACTED_IN\n",
        }
    )
    assert graph.pairs("ACTED_IN_Person_Movie") == [("Person#1", "Movie#1")]
    assert graph.row("Movie", "1")["year"] == 1999


def test_one_graphml_file_gives_vertices_and_edges(graph, load):
    text = """<graphml><key id="k" for="node" attr.name="labelV"/><graph edgedefault="undirected">
    <node id="a"><data key="k">town</data></node><node id="b"/><edge source="a" target="b"/>
    </graph></graphml>"""
    load({"map.graphml": text})
    assert load.sizes() == {"town": 1, "vertex": 1, "edge_town_vertex": 1}
    assert load.tables()["edge_town_vertex"]["directed"] is False
    alone = graph.load("roads", text, filename="map.graphml")
    assert "Only the edges were loaded" in alone["summary"]["notes"][0]


def test_a_bare_label_selects_all_its_tables_in_a_job(graph, load):
    load()
    graph.define("groups", "wcc", ["likes"])
    assert graph.run("groups")["summary"]["edges"] == 3
    load({"v.csv": "id,label\n5,pet\n", "e.csv": "src,dst,label\n3,5,likes\n"}, mode="append")
    graph.run("groups")
    assert graph.row("groups_result", "pet#5")["component_size"] == 5
    path = answer(graph.get("/tables/groups_result/explanation", source="pet#5", target="person#1"))
    assert path["vertices"] == ["pet#5", "company#3", "person#1"]
    twice = {"name": "twice", "algorithm": "wcc", "edge_sets": ["likes", "likes_person_city"]}
    assert "listed twice" in refusal(graph.post("/jobs", twice), 422)


def test_a_bare_label_selects_all_its_tables_in_a_query(graph, load):
    load()
    assert sorted(graph.query('V("person#1").out("likes").values("name")')) == ["Acme", "Bo"]
    assert graph.query('E().hasLabel("likes").count()') == [3]
    assert graph.query('E().hasLabel("likes_person_city").count()') == [1]


def test_a_write_under_a_bare_label_goes_to_the_table_of_its_ends(graph, load):
    load()
    written = graph.write(
        edges=[{"label": "likes", "src": 2, "dst": "company#3"}],
        delete_edges=[{"label": "based_in", "src": 3, "dst": 4}],
    )
    assert sorted(written["tables"]) == ["based_in_company_city", "likes_person_company"]
    unclear = {"edges": [{"label": "likes", "src": 2, "dst": 3}]}
    assert "must fit one table" in refusal(graph.post("/writes", unclear), 422)


def test_no_table_or_result_can_hide_a_labels_partitions(graph, load):
    load()
    before = load.sizes()
    message = refusal(graph.upload("likes", "src,dst\n1,2\n", mode="append"), 409)
    assert "load them into 'likes_person_city'" in message
    config = answer(graph.get(""))
    config["edges"].append({"label": "likes", "source": "person", "target": "person"})
    assert refusal(graph.put("", config), 409) == message

    def job(output):
        return {"name": "j", "kind": "rules", "program": f'{output}(1). @output("{output}").'}

    assert refusal(graph.post("/jobs", job("likes")), 409) == message
    assert load.sizes() == before
    answer(graph.post("/jobs", job("likes_person")))
    assert refusal(graph.put("/jobs/j", job("likes")), 409) == message


def test_no_partition_can_hide_behind_a_table_of_its_label(graph):
    graph.load("pays", "src,dst\n1,2\n", source="A", target="A")
    upload = graph.upload("pays_A_B", "src,dst\n1,2\n", source="A", target="B")
    assert "read only the table 'pays'" in upload.text
    assert [table["name"] for table in answer(graph.get("/tables"))["data"]] == ["A", "pays"]


def test_gephis_captions_are_not_taken_for_labels(graph, load):
    files = {
        "nodes.csv": "Id,Label,timeset\n0,Ann,\n1,Bo,\n2,Cy Twombly,\n",
        "edges.csv": "Source,Target,Type,Id,Label,timeset,Weight\n"
        "0,1,Undirected,0,,,1.5\n2,1,Undirected,1,,,2\n",
    }
    assert "vertex_label= to ''" in load.fault(files)
    load(files, vertex_label="")
    assert load.sizes() == {"vertex": 3, "edge_vertex_vertex": 2}
    assert list(graph.column("vertex", "Label").values()) == ["Ann", "Bo", "Cy Twombly"]
    assert [edge["Weight"] for edge in graph.rows("edge_vertex_vertex")] == [1.5, 2]


@pytest.mark.parametrize("ends, option", [("id", "vertex_label"), ("src,dst", "edge_label")])
def test_mostly_distinct_labels_must_be_asked_for(load, ends, option):
    keys = ",".join("{0}" for _ in ends.split(","))
    files = {"a.csv": f"{ends},label\n" + "".join(f"{keys.format(n)},n{n}\n" for n in range(10))}
    assert f"{option}= to ''" in load.fault(files)
    assert len(load(files, **{option: "label"})["summary"]["tables"]) == 10
