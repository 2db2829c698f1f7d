import random
from collections import defaultdict

import networkx as nx
import pytest

from graphmill.errors import Invalid
from tests.algorithms.graphs import layout, table
from tests.operators.worlds import rows, step, transform

LEAST = "LEAST(a.state, COALESCE(m.aggregated_message, a.state)) AS state"


def pregel(tables, **fields):
    made = transform(tables, step("pregel", edges="e", **fields))
    return dict(rows(made["out"])), made[None]["steps"]["out"]


@pytest.fixture(params=range(4))
def edges(request):
    """Sparse, with a long way across, so that most rounds have few active vertices."""
    pick = random.Random(request.param)
    starts = [pick.randrange(150) for _ in range(260)]
    return [(0, 1, 1), *((a, max(a + pick.randint(-2, 4), 0), pick.randint(1, 9)) for a in starts)]


def stored(edges, directed=True):
    return table("e", layout("user", "user", directed=directed, w="int64"), edges)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("update", [LEAST, "least(state + 0, aggregated_message)"])
def test_shortest_paths_equal_the_built_in_ones(edges, directed, update):
    tables = stored(edges, directed)
    found, summary = pregel(
        tables,
        initial="CASE WHEN id = 'user#0' THEN 0 END",
        send_to_destination="a.state + b.w",
        aggregate="MIN(msg) AS aggregated_message",
        update=update,
    )
    source = {"sourceIdLabel": "user", "sourceIdValue": 0}
    built_in = step("algorithm", algorithm="sssp", edges="e", weight="w", parameters=source)
    expected = rows(transform(tables, built_in)["out"])
    assert found == {id: distance if reached else None for id, distance, reached in expected}
    model = nx.MultiDiGraph() if directed else nx.MultiGraph()
    model.add_weighted_edges_from(edges)
    reached = {id: distance for id, distance in found.items() if distance is not None}
    assert reached == nx.single_source_dijkstra_path_length(model, 0)
    assert summary["converged"]


def test_components_equal_the_built_in_ones(edges):
    found, _ = pregel(
        stored(edges),
        initial="id",
        send_to_source="c.state",
        send_to_destination="a.state",
        aggregate="min(msg)",
        update=LEAST,
    )
    built_in = transform(stored(edges), step("algorithm", algorithm="wcc", edges="e"))["out"]
    assert found == {id: component for id, component, _ in rows(built_in)}


def every_round(edges, initial, to_source, to_destination, aggregate, update, most):
    """The definition, with no shortcuts."""
    states = {id: initial(id) for edge in edges for id in edge[:2]}
    for done in range(1, most + 1):
        inbox = defaultdict(list)
        for a, c, w in edges:
            for receiver, send in ((a, to_source), (c, to_destination)):
                if send and (message := send(states[a], w, states[c])) is not None:
                    inbox[receiver].append(message)
        new = {
            id: update(s, aggregate(inbox[id]) if id in inbox else None) for id, s in states.items()
        }
        if not inbox or new == states:
            return states, {"iterations": done, "converged": True}
        states = new
    return states, {"iterations": most, "converged": False}


SEEDS = "CASE WHEN id IN ('user#0', 'user#70') THEN 12 ELSE 0 END"
PROGRAMS = {
    "a sum needs its unchanged messages too": (
        (SEEDS, None, "a.state", "sum(msg)", "least(greatest(state, aggregated_message), 40)"),
        (None, lambda a, w, c: a, sum, lambda s, m: min(max(s, m or 0), 40)),
    ),
    "a state changes with no message": (
        (
            SEEDS,
            "nullif(c.state, 0)",
            None,
            "count(*)",
            "greatest(state - 1, aggregated_message, 0)",
        ),
        (lambda a, w, c: c or None, None, len, lambda s, m: max(s - 1, m or 0, 0)),
    ),
    "a minimum can rise again": (
        (SEEDS, "c.state", "a.state", "max(msg)", "greatest(aggregated_message - 2, 0)"),
        (lambda a, w, c: c, lambda a, w, c: a, max, lambda s, m: max(m - 2, 0)),
    ),
    "it ends when nothing is sent": (
        (SEEDS, None, "CASE WHEN a.state > 8 THEN w END", "max(msg)", "greatest(state - 1, 0)"),
        (None, lambda a, w, c: w if a > 8 else None, max, lambda s, m: max(s - 1, 0)),
    ),
    "the best is kept, reading both ends": (
        (
            SEEDS,
            None,
            "a.state - 1 + c.state % 2",
            "max(msg)",
            "greatest(state, aggregated_message)",
        ),
        (None, lambda a, w, c: a - 1 + c % 2, max, lambda s, m: s if m is None else max(s, m)),
    ),
    "messages that read no state": (
        (SEEDS, "b.w", None, "SUM(msg) AS total", "state + COALESCE(total, 0) AS state"),
        (lambda a, w, c: w, None, sum, lambda s, m: s + (m or 0)),
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_skipping_idle_vertices_changes_nothing(edges, name):
    texts, functions = PROGRAMS[name]
    fields = ("initial", "send_to_source", "send_to_destination", "aggregate", "update")
    found = pregel(stored(edges), **dict(zip(fields, texts)), max_iterations=30)
    assert found == every_round(edges, lambda id: 12 * (id in (0, 70)), *functions, 30)


@pytest.mark.parametrize(
    "initial, message, aggregate, update, expected",
    [
        ("0", "w / 2", "sum(msg)", "coalesce(aggregated_message, state)", [0.0, 2.5, 3.0]),
        ("NULL", "w", "max(msg)", "aggregated_message", [None, 5, 6]),
        ("city", "a.state", "min(msg)", LEAST, ["b", "b", "a"]),
        ("city = 'b'", "a.state", "bool_or(msg)", "state OR aggregated_message", [True] * 3),
        ("id", "a.city", "min(msg)", "coalesce(aggregated_message, state)", [1, "b", 3]),
    ],
)
def test_a_state_has_any_type_that_holds_its_updates(initial, message, aggregate, update, expected):
    tables = stored([(1, 2, 5), (2, 3, 6)])
    tables |= table("user", layout("user", city="string"), [(1, "b"), (3, "a")])
    fields = dict(initial=initial, send_to_destination=message, aggregate=aggregate, update=update)
    assert list(pregel(tables, **fields)[0].values()) == expected


@pytest.mark.parametrize(
    "change, message",
    [
        ({"max_iterations": 0}, "give 1 or more"),
        ({"send_to_source": None}, "give send_to_source"),
        ({"aggregate": "msg"}, "In aggregate: .*inside an aggregate"),
        ({"update": "'text'"}, "In update: .*one type"),
        ({"send_to_source": "c.stat"}, "In send_to_source: .*'c.state'"),
    ],
)
def test_faults_are_named(change, message):
    fields = dict(initial="0", send_to_source="1", aggregate="sum(msg)", update="state")
    with pytest.raises((Invalid, ValueError), match=message):
        pregel(stored([(1, 2, 5)]), **fields | change)
