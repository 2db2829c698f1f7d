import pytest

from tests.driving import answer, refusal

TABLE = "/tables/accounts_result"
JOB = {"name": "accounts", "algorithm": "wcc", "edge_sets": ["uses"]}
PARAMETERS = {"memberLabel": "user", "stableIds": True}


@pytest.fixture
def accounts(graph):
    graph.configure(
        vertices=[{"label": label, "key_type": "int64"} for label in ("user", "phone")],
        edges=[{"label": "uses", "source": "user", "target": "phone"}],
    )
    answer(graph.post("/jobs", JOB | {"parameters": PARAMETERS}))
    return graph


def run_on(graph, *groups):
    """The users of each group share one phone."""
    lines = [f"{user},{phone}\n" for phone, group in enumerate(groups) for user in group]
    graph.load("uses", "src,dst\n" + "".join(lines), mode="replace")
    return graph.attempt("accounts")


def entity_ids(graph, **params):
    return list(graph.column("accounts_result", "entity_id", **params).values())


def entity(graph, id, **params):
    found = answer(graph.get(f"{TABLE}/entities/{id}", **params))
    return found["status"], found["successor"], found["size"], found["traced_from"]


def test_an_entity_outlives_its_component_id_and_a_merged_one_leads_to_it(accounts):
    first = run_on(accounts, [1], [2, 3], [4])
    second = run_on(accounts, [1, 2, 3], [5])
    assert entity_ids(accounts) == [2, 2, 2, 4]
    assert entity_ids(accounts, match="entity_id:2") == [2, 2, 2]
    assert [second["summary"][f"entities_{kind}"] for kind in ("kept", "new", "retired")] == [
        1,
        1,
        2,
    ]
    assert entity(accounts, 1) == ("retired", 2, 3, None)
    assert entity(accounts, 2) == ("live", 2, 3, None)
    assert entity(accounts, 3) == ("retired", None, 0, None)
    assert entity(accounts, 3, version=first["version"]) == ("live", 3, 1, None)
    moved = answer(accounts.get(f"{TABLE}/diff/rows", columns="entity_id", change="changed"))
    assert [row["id"] for row in moved["data"]] == ["user#1"]


def test_a_rollback_brings_back_the_old_ids_and_never_reissues_the_later_ones(accounts):
    first = run_on(accounts, [1, 2, 3], [4], [5])
    second = run_on(accounts, [1, 2], [3], [4, 5])
    assert entity_ids(accounts) == [1, 1, 4, 2, 2]
    answer(accounts.post(f"{TABLE}/versions/{first['version']}/restore"))
    assert entity(accounts, 3) == ("live", 3, 1, None)
    assert entity(accounts, 4) == ("retired", 1, 3, second["version"])
    run_on(accounts, [1, 2, 3], [4], [5], [6])
    assert entity_ids(accounts) == [1, 1, 1, 2, 3, 5]


def test_a_blocked_run_can_be_compared_and_its_ids_are_not_reissued(accounts):
    gated = JOB | {"parameters": PARAMETERS, "publish_if": "largest_component < 3"}
    answer(accounts.put("/jobs/accounts", gated))
    run_on(accounts, [1, 2], [3])
    blocked = run_on(accounts, [1, 2, 3], [4])
    assert blocked["blocked"]
    diff = answer(accounts.get(f"{TABLE}/diff", to=blocked["version"]))
    assert diff["groups"]["component_id"]["merges"]["count"] == 1
    run_on(accounts, [1, 2], [3], [4])
    assert entity_ids(accounts) == [1, 1, 2, 4]
    assert entity(accounts, 3) == ("retired", 4, 1, blocked["version"])


def test_lookups_that_have_no_answer_say_why(accounts):
    assert "Run its job" in refusal(accounts.get(f"{TABLE}/entities/1"), 409)
    run_on(accounts, [1])
    assert "never had" in refusal(accounts.get(f"{TABLE}/entities/{2**63 - 1}"), 404)
    assert "stableIds" in refusal(accounts.get("/tables/user/entities/1"), 409)
    for id in (0, -1, 2**63, "x"):
        assert "entity_id" in refusal(accounts.get(f"{TABLE}/entities/{id}"), 422)
    ranks = JOB | {"name": "ranks", "algorithm": "pagerank", "parameters": {"stableIds": True}}
    assert "stableIds" in refusal(accounts.post("/jobs", ranks), 422)
