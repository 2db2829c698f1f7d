import pytest

from graphmill.algorithms.explanations import MAX_HOPS_SHOWN, Explainer
from graphmill.algorithms.tasks import Task
from tests.algorithms.graphs import NOW, layout, links, source, table

PHONES = table(
    "e",
    layout("user", "phone", verified="bool"),
    [(1, "home", True), (2, "home", True), (9, "home", False)]
    + [(user, "dummy", True) for user in (1, 2, 3, 4)]
    + [(5, "own", True)],
)
MERGING = Task(
    algorithm="wcc", edge_sets=[{"label": "e", "filter": "verified"}], parameters={"maxDegree": 3}
)


def explain(task, tables, now, source, target):
    return Explainer(task, tables, now).explain(source, target)


def test_merged_accounts_are_explained_by_the_phone_that_they_share():
    answer = explain(MERGING, PHONES, NOW, "user#1", "user#2")
    assert answer.vertices == ["user#1", "phone#home", "user#2"]
    assert [edge.dict() for edge in answer.edges] == [
        {"label": "e", "src": user, "dst": "phone#home", "weight": None}
        for user in ("user#1", "user#2")
    ]


@pytest.mark.parametrize(
    "target, reason, named",
    [
        ("user#3", "hub", "phone#dummy"),
        ("phone#dummy", "hub", "phone#dummy"),
        ("user#5", "no_path", "user#5"),
        ("user#9", "filtered_vertex", "user#9"),
        ("user#77", "unknown_vertex", "user#77"),
        ("2", "unknown_vertex", "label#key"),
        ("phone#\ud800", "unknown_vertex", "phone#"),
    ],
)
def test_the_lack_of_a_path_has_a_reason(target, reason, named):
    answer = explain(MERGING, PHONES, NOW, "user#1", target)
    assert (answer.found, answer.reason, answer.vertices) == (False, reason, [])
    assert named in answer.message


def test_a_vertex_reaches_itself_by_no_edge():
    answer = explain(MERGING, PHONES, NOW, "phone#dummy", "phone#dummy")
    assert (answer.vertices, answer.edges, answer.distance) == (["phone#dummy"], [], 0)


@pytest.mark.parametrize(
    "algorithm, parameters, weights", [("sssp", source("v#a"), [1, 2]), ("pagerank", {}, [None])]
)
def test_only_shortest_paths_are_explained_by_weight(algorithm, parameters, weights):
    tables = links([("a", "c", 9), ("a", "b", 5), ("a", "b", 1), ("b", "c", 2)], w="int64")
    edge_sets = [{"label": "e", "weight": "w"}]
    task = Task(algorithm=algorithm, edge_sets=edge_sets, parameters=parameters)
    assert [edge.weight for edge in explain(task, tables, NOW, "v#a", "v#c").edges] == weights
    assert explain(task, tables, NOW, "v#c", "v#a").reason == "no_path"


def test_a_very_long_path_is_cut_off_and_says_so():
    hops = MAX_HOPS_SHOWN + 5
    tables = table("e", layout("user", "user"), [(key, key + 1) for key in range(hops)])
    answer = explain(Task(algorithm="wcc", edge_sets=["e"]), tables, NOW, "user#0", f"user#{hops}")
    assert (answer.truncated, answer.hops, len(answer.edges)) == (True, hops, MAX_HOPS_SHOWN)
