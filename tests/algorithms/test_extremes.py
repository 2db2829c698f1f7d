"""The further algorithms at their limits: hubs, long chains, too many rows, and no answer."""

import networkx as nx
import numpy as np
import pytest

from graphmill.errors import Invalid
from tests.algorithms.graphs import layout, links, run, table

LEAVES = 100_000
CYCLE = links(["12", "23", "31"])


def numbered(pairs):
    return table("e", layout("user", "user"), list(pairs))


@pytest.fixture(scope="module")
def star():
    """The hub is in the middle of the id order, so that neither end of it is spared."""
    return numbered((leaf, LEAVES // 2) for leaf in range(LEAVES + 1) if leaf != LEAVES // 2)


@pytest.mark.parametrize(
    "name, field, value",
    [
        ("triangle_count", "triangles", 0),
        ("triangles", "rows", 0),
        ("clustering_coefficient", "max_score", 0),
        ("similar_vertices", "ignored_hubs", 1),
        ("k_core", "max_core", 1),
        ("louvain", "communities", 1),
        ("transitive_closure", "rows", LEAVES),
        ("harmonic", "max_score", LEAVES),
    ],
)
def test_a_star_of_many_leaves_is_answered(star, name, field, value):
    assert run(star, name).summary[field] == value


def test_a_long_cycle_is_one_strong_component():
    cycle = numbered((key, (key + 1) % 300_000) for key in range(300_000))
    assert run(cycle, "scc").summary["components"] == 1


@pytest.mark.parametrize(
    "name, parameters, rows",
    [
        ("transitive_closure", {}, 16),
        ("all_shortest_paths", {}, 16),
        ("paths", {"visited": True}, 12),
        ("paths", {"visited": True, "allPaths": True}, 60),
        ("triangles", {}, 4),
    ],
)
def test_a_listing_fits_its_limit_exactly_or_fails(name, parameters, rows, threads):
    clique = numbered(nx.complete_graph(4, nx.DiGraph).edges)
    assert run(clique, name, parameters=parameters | {"maxRows": rows}).table.size == rows
    with pytest.raises(Invalid, match=f"more than {rows - 1} rows"):
        run(clique, name, parameters=parameters | {"maxRows": rows - 1})


def test_listing_more_paths_than_could_ever_be_counted_fails_early():
    parameters = {"visited": True, "allPaths": True, "maxRows": 1000}
    with pytest.raises(Invalid, match="more than 1,000 rows"):
        run(numbered(nx.complete_graph(50, nx.DiGraph).edges), "paths", parameters=parameters)


@pytest.mark.parametrize(
    "parameters, rows",
    [
        ({}, 9),
        ({"visited": True}, 6),
        ({"selfLoops": True}, 9),
        ({"maxDepth": 1}, 3),
        ({"visited": True, "maxDepth": 2}, 6),
    ],
)
def test_paths_round_a_cycle_are_as_many_as_vadalog_lists(parameters, rows):
    assert run(CYCLE, "paths", parameters=parameters).table.size == rows


def test_sampled_betweenness_repeats_and_is_unbiased():
    tables = numbered(nx.gnm_random_graph(12, 30, seed=1, directed=True).edges)

    def scores(**parameters):
        return list(run(tables, "betweenness", parameters=parameters)["score"].values())

    samples = [scores(sample=6, seed=seed) for seed in range(100)]
    assert samples[0] == scores(sample=6, seed=0) != samples[1]
    errors = np.abs(np.mean(samples, axis=0) - scores())
    assert (errors <= 4 * np.std(samples, axis=0) / np.sqrt(len(samples)) + 1e-12).all()


def test_betweenness_survives_more_paths_than_a_double_can_count():
    """Each of 1,100 diamonds in a row doubles the paths."""
    steps = (0, 1), (0, 2), (1, 3), (2, 3)
    tables = numbered((at + a, at + b) for at in range(0, 3300, 3) for a, b in steps)
    scores = run(tables, "betweenness", parameters={"normalized": False})["score"]
    assert scores["user#1650"] == pytest.approx(1650 * 1650)
    assert scores["user#1651"] == pytest.approx(1651 * 1648 / 2)


def test_a_katz_series_that_diverges_fails_with_an_alpha_that_works():
    clique = numbered(nx.complete_graph(21, nx.DiGraph).edges)
    with pytest.raises(Invalid, match="below about 0.05; try") as refusal:
        run(clique, "katz")
    scores = run(clique, "katz", parameters={"alpha": float(str(refusal.value).split()[-1][:-1])})
    assert scores.summary["max_score"] == pytest.approx(21**-0.5)
