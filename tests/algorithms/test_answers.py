"""Small graphs whose answers are known, above all those that other systems have got wrong."""

from itertools import permutations

import pytest

from graphmill.algorithms.catalogue import ALGORITHMS
from graphmill.errors import Invalid
from tests.algorithms.graphs import UNREACHABLE, layout, links, run, snapshot, source, table

pytestmark = pytest.mark.usefixtures("threads")

FROM_A = source("v#a")
WEIGHED = [{"label": "e", "weight": "w"}]
ENGINES = pytest.mark.parametrize("engine", ["networkit", "native"])
EVERY_ENGINE = pytest.mark.parametrize(
    "name, engine",
    [
        (name, engine)
        for name, each in ALGORITHMS.items()
        for engine in each.engines
        if engine != "spark"
    ],
)


def required(name):
    return {"sssp": FROM_A, "bfs": FROM_A, "landmark_distances": {"landmarks": ["v#a"]}}.get(
        name, {}
    )


def distances(rows, type="int64"):
    return run(links(rows, w=type), "sssp", WEIGHED, parameters=FROM_A)["distance"]


@EVERY_ENGINE
@pytest.mark.parametrize("tables", [links([]), {"e": snapshot("e", layout("v", "v"))}])
def test_an_empty_edge_table_gives_an_empty_result(name, engine, tables):
    result = run(tables, name, engine=engine, parameters=required(name))
    assert (result.table.size, result.summary["vertices"], result.summary["hubs"]) == (0, 0, [])


@EVERY_ENGINE
def test_vertices_without_any_edge_get_a_row(name, engine):
    tables = links([], w="double") | table("v", layout("v"), [("a",), ("b",)])
    edge_sets = WEIGHED if ALGORITHMS[name].takes_weights else ["e"]
    result = run(tables, name, edge_sets, engine=engine, parameters=required(name))
    if ALGORITHMS[name].shape == "vertices":
        assert list(result["id"]) == ["v#a", "v#b"]
    assert result.summary["isolated_vertices"] == 2


@ENGINES
def test_pagerank_drops_or_hands_on_the_score_of_a_sink(engine):
    chain = links(["ab", "bc"])
    dropped = run(chain, "pagerank", engine=engine, parameters={"maxIteration": 30})
    assert list(dropped["score"].values()) == pytest.approx([0.05, 0.0925, 0.128625], rel=1e-12)
    assert dropped.summary["dangling_vertices"] == 1
    kept = run(chain, "pagerank", engine=engine, parameters={"dangling": "redistribute"})
    assert list(kept["score"].values()) == pytest.approx([0.1844, 0.3412, 0.4744], abs=5e-5)
    assert kept.summary["total_score"] == pytest.approx(1)


@ENGINES
def test_pagerank_says_whether_it_converged(engine):
    def ending(**parameters):
        summary = run(links(["ab", "bc"]), "pagerank", engine=engine, parameters=parameters).summary
        return summary["rounds"], summary["converged"]

    assert ending() == (4, True)
    assert ending(maxIteration=2) == (2, False)
    assert ending(maxIteration=9, tolerance=0) == (9, False)


@ENGINES
@pytest.mark.parametrize("weight", [5e-324, 1.7e308])
def test_pagerank_splits_evenly_between_equal_weights_of_any_size(engine, weight):
    tables = links([("a", "b", weight), ("a", "c", weight)], w="double")
    scores = run(tables, "pagerank", WEIGHED, engine=engine)["score"]
    assert list(scores.values()) == pytest.approx([0.05, 0.07125, 0.07125])


def test_pagerank_personalised_on_a_sink_stays_there():
    parameters = {"sourceIds": ["v#2"], "dangling": "redistribute"}
    scores = run(links(["12"]), "pagerank", parameters=parameters)["score"]
    assert scores == pytest.approx({"v#1": 0, "v#2": 1})


@pytest.mark.parametrize("weights", [(1, 9), (9, 1)])
def test_the_lightest_parallel_edge_counts(weights):
    assert distances([("a", "b", weight) for weight in weights])["v#b"] == 1


def test_an_edge_set_without_a_weight_weighs_one():
    tables = links([("a", "b", 5)], w="int64") | links(["bc"], "plain")
    assert run(tables, "sssp", [*WEIGHED, "plain"], parameters=FROM_A)["distance"]["v#c"] == 6


def test_whole_distances_are_exact_and_unreachable_is_the_largest_integer():
    found = distances([("a", "b", 2**52), ("b", "c", 2**52 - 1), ("d", "a", 2**62)])
    assert found == {"v#a": 0, "v#b": 2**52, "v#c": 2**53 - 1, "v#d": UNREACHABLE}
    assert {type(value) for value in found.values()} == {int}


@pytest.mark.parametrize(
    "type, weight", [("int64", 2**53 - 1), ("double", 1.7976931348623157e308)]
)
def test_a_distance_that_cannot_be_held_fails_the_run(type, weight):
    with pytest.raises(Invalid, match="distance of v#c reaches 2.*Scale the weights"):
        distances([("a", "b", 2), ("b", "c", weight)], type)


@pytest.mark.parametrize(
    "name, parameters", [("sssp", FROM_A), ("pagerank", {"sourceIds": ["v#a"]})]
)
def test_an_unknown_source_fails_the_run_and_is_named(name, parameters):
    with pytest.raises(Invalid, match="'v#a' is not in the graph"):
        run(links(["bc"]), name, parameters=parameters)


@pytest.mark.parametrize("rows", permutations(["ab", "cb"]))
def test_components_ignore_direction_and_row_order(rows):
    assert set(run(links(rows), "wcc")["component_id"].values()) == {"v#a"}


def test_the_lowest_integer_id_is_found_by_value_and_kept_exact():
    keys = [(259663873303379968, 1259663873303379969), (10, 9)]
    found = run(table("e", layout("user", "user"), keys), "wcc")["component_id"]
    assert set(found.values()) == {"user#259663873303379968", "user#9"}


def test_a_hub_counts_distinct_neighbours_against_its_own_label_s_limit():
    rows = [(user, "dummy") for user in (1, 2, 3)] + [(1, "home"), (2, "home")] * 3
    tables = table("e", layout("user", "phone"), rows + [(1, "x"), (1, "y")])
    result = run(tables, "wcc", parameters={"memberLabel": "user", "maxDegree": {"phone": 2}})
    assert result["component_id"] == {"user#1": "user#1", "user#2": "user#1", "user#3": "user#3"}
    assert result["component_size"] == {"user#1": 2, "user#2": 2, "user#3": 1}
    assert (result.summary["ignored_hubs"], result.summary["singletons"]) == (1, 1)


def test_a_member_label_with_no_vertices_gives_an_empty_result():
    tables = table("e", layout("user", "phone"), []) | table("phone", layout("phone"), [("x",)])
    result = run(tables, "wcc", parameters={"memberLabel": "user"})
    assert (result["component_id"], result.summary["components"]) == ({}, 0)
