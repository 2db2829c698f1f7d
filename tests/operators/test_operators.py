"""Each operator gives what its SQL gives."""

from collections import Counter

import networkx as nx
import pytest

from graphmill.errors import Invalid
from tests.algorithms.graphs import layout, table
from tests.operators.worlds import rows, step, transform

TRIPLETS = "FROM everyone a JOIN pays b ON a.id = b.src JOIN everyone c ON c.id = b.dst"


def test_subgraph(world):
    edge_filter = "b.amount > 2 AND a.city = c.city"
    made = world.run(
        step("subgraph", edges="pays", vertex_filter="age > 9", edge_filter=edge_filter)
    )
    world.agrees(made["v"], "SELECT * FROM everyone WHERE age > 9")
    world.agrees(
        made["e"], f"SELECT b.* {TRIPLETS} WHERE a.age > 9 AND c.age > 9 AND {edge_filter}"
    )


def test_filter_vertices_sees_vertices_that_only_edges_name(world):
    made = world.run(step("filter_vertices", edges="pays", vertices="user", filter="city IS NULL"))
    world.agrees(made["v"], "SELECT * FROM everyone WHERE city IS NULL")
    world.agrees(made["e"], f"SELECT b.* {TRIPLETS} WHERE a.city IS NULL AND c.city IS NULL")


def test_filter_edges_compares_ids_in_their_own_order(world):
    key = world.data["pays"][5][1]
    condition = f"amount >= 1 AND srcid < dst OR dst = 'user#{key}' OR src = 'user#999'"
    made = world.run(step("filter_edges", edges="pays", filter=condition))
    world.agrees(made["out"], f"SELECT * FROM pays WHERE amount >= 1 AND src < dst OR dst = {key}")


def test_mask(world):
    made = world.run(
        step("map_vertices", vertices="updates", columns=["age"], result="few", view=True),
        step("mask", edges="pays", other_edges="calls", other_vertices="few"),
    )
    world.agrees(made["v"], "SELECT * FROM everyone WHERE id IN (SELECT id FROM updates)")
    world.agrees(
        made["e"],
        "SELECT * FROM pays WHERE (src, dst) IN (SELECT src, dst FROM calls) "
        "AND src IN (SELECT id FROM updates) AND dst IN (SELECT id FROM updates)",
    )
    assert "few" not in made


def test_map_vertices(world):
    columns = ["UPPER(city) AS big", "CASE WHEN age > 30 THEN 1 ELSE 0 END AS old", "NULL AS none"]
    made = world.run(step("map_vertices", vertices="user", columns=["*", *columns]))
    world.agrees(made["out"], "SELECT *, upper(city), age > 30, NULL FROM user")


def test_map_edges(world):
    made = world.run(step("map_edges", edges="pays", columns=["amount * 0.9 AS less", "rate"]))
    world.agrees(made["out"], "SELECT src, dst, amount * 0.9, rate FROM pays")
    world.agrees(world.run(step("map_edges", edges="pays"))["out"], "SELECT src, dst FROM pays")


def test_map_triplets(world):
    columns = ["b.amount + a.age - c.age AS sum", "c.city", "least(a.id, c.id) AS low"]
    made = world.run(step("map_triplets", edges="pays", columns=columns))
    query = f"SELECT src, dst, b.amount + a.age - c.age, c.city, min(a.id, c.id) {TRIPLETS}"
    world.agrees(made["out"], query)


def test_triplets_as_a_table_and_as_a_view(world):
    made = world.run(
        step("triplets", edges="pays", indexes=["src_id", "dest_city"]),
        step("triplets", edges="pays", result="seen", view=True),
        step("filter_edges", edges="seen", filter="src_age < dest_age", result="up"),
    )
    query = f"SELECT b.*, a.city, a.age, c.city, c.age {TRIPLETS}"
    world.agrees(made["out"], query)
    world.agrees(made["up"], f"{query} WHERE a.age < c.age")
    assert list(made["out"].fields)[4:] == ["src_city", "src_age", "dest_city", "dest_age"]
    assert (
        made["out"].layout.ranked_columns == list(made["out"].segments[0].orders) == ["dest_city"]
    )


def test_reverse_edges(world):
    made = world.run(
        step("reverse_edges", edges="pays"),
        step("map_edges", edges="pays", result="bare"),
        step("reverse_edges", edges="bare", result="bare_turned"),
    )
    world.agrees(made["out"], "SELECT dst, src, amount, rate FROM pays")
    world.agrees(made["bare_turned"], "SELECT dst, src FROM pays")


def test_group_edges_over_several_tables(world):
    sums = ["count(*)", "count(DISTINCT amount)", "sum(amount)", "avg(amount)", "max(rate) + 1"]
    columns = [f"{each} AS c{place}" for place, each in enumerate(sums)]
    made = world.run(step("group_edges", edges=["pays", "calls"], columns=columns))
    both = "SELECT * FROM pays UNION ALL SELECT * FROM calls"
    world.agrees(made["out"], f"SELECT src, dst, {', '.join(sums)} FROM ({both}) GROUP BY 1, 2")


@pytest.mark.parametrize(
    "op, ends",
    [
        ("in_degrees", "SELECT dst id FROM pays"),
        ("out_degrees", "SELECT src id FROM pays"),
        ("degrees", "SELECT src id FROM pays UNION ALL SELECT dst FROM pays"),
    ],
)
def test_degrees(world, op, ends):
    made = world.run(step(op, edges="pays"))["out"]
    world.agrees(made, f"SELECT id, count(*) FROM ({ends}) GROUP BY id")
    assert list(made.fields) == ["id", op[:-1]]


def test_from_edges(world):
    columns = ["CAST(key(ids.id) AS int) % 10 AS bucket", "label(id) AS kind"]
    made = world.run(step("from_edges", edges="pays", columns=columns))
    ends = "SELECT src id FROM pays UNION SELECT dst FROM pays"
    world.agrees(made["out"], f"SELECT id, id % 10, 'user' FROM ({ends})")


def test_join_vertices_changes_only_the_rows_that_match(world):
    columns = ["a.age + b.age AS age", "'new' AS note"]
    made = world.run(step("join_vertices", vertices="user", other="updates", columns=columns))
    world.agrees(
        made["out"],
        "SELECT id, a.city, a.age + coalesce(b.age, 0), iif(b.age IS NULL, NULL, 'new') "
        "FROM user a LEFT JOIN updates b USING (id)",
    )


@pytest.mark.parametrize("op, join", [("inner", "JOIN"), ("outer", "LEFT JOIN")])
def test_inner_and_outer_joins(world, op, join):
    columns = ["a.id AS id", "a.city", "b.age - a.age AS gap", "b.id AS theirs"]
    made = world.run(step(f"{op}_join_vertices", vertices="user", other="updates", columns=columns))
    query = f"SELECT a.id, a.city, b.age - a.age, b.id FROM user a {join} updates b ON a.id = b.id"
    world.agrees(made["out"], query)


@pytest.mark.parametrize("direction", ["IN", "out", "both"])
@pytest.mark.parametrize("op", ["collect_neighbors", "collect_edges"])
def test_collect(world, op, direction):
    items = ("c.*", "a.*") if op == "collect_neighbors" else ("b.*", "b.*")
    queries = [f"SELECT a.id, {items[0]} {TRIPLETS}", f"SELECT c.id, {items[1]} {TRIPLETS}"]
    query = " UNION ALL ".join({"out": queries[:1], "IN": queries[1:], "both": queries}[direction])
    found = dict(rows(world.run(step(op, edges="pays", direction=direction))["out"]))
    assert [(id,) for id in found] == sorted(world.sql("SELECT id FROM everyone"))
    listed = [(id, *item) for id, items in found.items() for item in items]
    assert Counter(listed) == Counter(world.sql(query))


def test_collect_edges_of_some_vertices(world):
    made = world.run(
        step("map_vertices", vertices="updates", columns=["age"], result="few"),
        step("collect_edges", edges="pays", vertices="few", direction="out"),
    )
    counts = [(id, len(edges)) for id, edges in rows(made["out"])]
    query = "SELECT id, count(src) FROM updates LEFT JOIN pays ON id = src GROUP BY 1 ORDER BY 1"
    assert counts == world.sql(query)


def test_an_algorithm_sees_the_vertices_and_edges_of_earlier_steps(world):
    made = world.run(
        step(
            "subgraph", edges="pays", vertex_filter="age > 9", edge_filter="amount = 1", view=True
        ),
        step("algorithm", algorithm="wcc", edges="e", keep_columns=True),
        step("map_vertices", vertices="out", columns=["id = component_id AS head"], result="heads"),
    )
    model = nx.Graph(
        world.sql(f"SELECT src, dst {TRIPLETS} WHERE min(a.age, c.age) > 9 AND amount = 1")
    )
    ages = dict(world.sql("SELECT id, age FROM everyone WHERE age > 9"))
    model.add_nodes_from(ages)
    expected = {id: min(part) for part in nx.connected_components(model) for id in part}
    assert [(row[0], *row[2:4]) for row in rows(made["out"])] == [
        (id, ages[id], expected[id]) for id in sorted(ages)
    ]
    assert dict(rows(made["heads"])) == {id: id == low for id, low in expected.items()}
    assert made[None]["steps"]["out"]["vertices"] == len(ages)


def test_an_undirected_edge_runs_both_ways():
    pairs = [(1, 2, 5), (2, 1, 7), (3, 2, 1), (3, 3, 9)]
    tables = table("knows", layout("user", "user", directed=False, w="int64"), pairs)
    tables |= table("asks", layout("user", "user"), [(2, 3)])

    def made(op, name="out", **fields):
        return transform(tables, step(op, **{"edges": "knows"} | fields))[name]

    assert rows(made("in_degrees")) == rows(made("out_degrees")) == [(1, 2), (2, 3), (3, 2)]
    assert rows(made("group_edges", columns=["sum(w) AS w"])) == [(1, 2, 12), (2, 3, 1), (3, 3, 9)]
    assert rows(made("mask", "e", other_edges="asks")) == [(3, 2, 1)]
    assert rows(made("mask", "e", edges="asks", other_edges="knows")) == [(2, 3)]
    assert rows(made("collect_neighbors", direction="in"))[2] == (3, [(2,), (3,)])
    assert not made("filter_edges", filter="w > 1").layout.directed


def test_two_labels_are_one_graph():
    tables = table("has", layout("user", "phone"), [(1, "p"), (2, "p"), (2, "q")])
    tables |= table("user", layout("user", age="int64"), [(1, 30), (2, 40)])
    tables |= table("phone", layout("phone", maker="string"), [("p", "acme")])
    made = transform(tables, step("map_triplets", edges="has", columns=["a.age", "c.maker"]))
    assert rows(made["out"]) == [
        (1, "phone#p", 30, "acme"),
        (2, "phone#p", 40, "acme"),
        (2, "phone#q", 40, None),
    ]
    with pytest.raises(Invalid, match="an end in 'phone', which `vertices` lacks"):
        transform(tables, step("triplets", edges="has", vertices="user"))


@pytest.mark.parametrize(
    "fields, message",
    [
        (step("degrees", edges="pay"), "step 1 \\(degrees\\).*Did you mean 'pays'"),
        (step("degrees", edges="user"), "no.* table of edges named 'user'|table of edges named"),
        (step("degrees", edges="pays", indexes=["degre"]), "Did you mean 'degree'"),
        (step("degrees", edges="pays", view=True), "would publish nothing"),
        (step("filter_edges", edges="pays", filter="amount"), "needs a condition"),
        (step("map_edges", edges="pays", columns=["amount + 1"]), "End it with AS"),
        (step("map_edges", edges="pays", columns=["1 AS src"]), "Every row has a field 'src'"),
        (step("map_edges", edges="pays", columns=["*", "1 AS rate"]), "two columns named 'rate'"),
        (step("map_edges", edges="pays", columns=["sum(rate) AS r"]), "cannot use an aggregate"),
        (step("group_edges", edges="pays", columns=["rate"]), "inside an aggregate"),
        (step("collect_edges", edges="pays", direction="in", indexes=["edges"]), "is a list"),
        (step("subgraph", edges="pays", result_edges="v"), "makes 'v' twice"),
        (step("algorithm", edges="pays", algorithm="sssp"), "needs the parameter"),
        (
            step("algorithm", edges="pays", algorithm="wcc", parameters={"stableIds": True}),
            "stableIds",
        ),
        (step("map_edges", edges="pays", columns=[f"amount * {2**62} AS big"]), "big.*overflow"),
    ],
)
@pytest.mark.parametrize("world", [0], indirect=True)
def test_a_fault_names_its_step_and_cause(world, fields, message):
    with pytest.raises(Invalid, match=message):
        world.run(fields)


def test_a_vertex_in_several_listed_tables_keeps_the_columns_of_each():
    tables = table("user", layout("user", city="string", age="int64"), [(1, "a", 30), (2, "b", 40)])
    tables |= table("later", layout("user", age="int64", rank="double"), [(2, 41, 0.5), (3, 9, 1)])
    made = transform(tables, step("map_vertices", vertices=["user", "later"], columns=["*"]))
    assert rows(made["out"]) == [(1, "a", 30, None), (2, "b", 41, 0.5), (3, None, 9, 1)]
