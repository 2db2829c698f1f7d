import random

import networkx as nx
import pytest

from tests.rules.reasoning import derive, facts, failure, refused, table

SALES = """
sale("north", "tea", 1, 10). sale("north", "tea", 2, 10). sale("north", "jam", 3, 4).
sale("south", "jam", 4, 7). sale("south", "oil", 5, null).
"""


@pytest.mark.parametrize(
    "aggregate, north, south",
    [
        ("mmax(P)", 10, 7),
        ("mmin(P)", 4, 7),
        ("min(What)", "jam", "jam"),
        ("max(upper(What))", "TEA", "OIL"),
        ("mmin(-P / 2)", -5.0, -3.5),
        ("msum(P)", 24, 7),
        ("msum(P, <What>)", 14, 7),
        ("sum(P * 0.5)", 12.0, 3.5),
        ("mcount()", 3, 2),
        ("mcount(What)", 2, 2),
        ("mcount(P)", 2, 1),
        ("count(What, P)", 2, 1),
        ("mavg(P)", 8.0, 7.0),
        ("avg(P, <What>)", 7.0, 7.0),
        ("median(P)", 10.0, 7.0),
        ("variance(P)", 12.0, None),
        ("bool_and(P > 5)", False, True),
        ("munion(What)", ["jam", "tea"], ["jam", "oil"]),
        ("munion(P)", [4, 10], [7]),
        ("mmax(P) - mmin(P)", 6, 0),
    ],
)
def test_an_aggregate_groups_by_the_rest_of_the_head(aggregate, north, south):
    expected = [("north", north), ("south", south)]
    assert derive(f"{SALES} out(R, V) :- sale(R, What, _, P), V = {aggregate}.") == expected
    assert derive(f"{SALES} out(R, {aggregate}) :- sale(R, What, _, P).") == expected


def test_with_no_group_there_is_one_fact_or_none():
    assert derive(SALES + "out(msum(P), mcount()) :- sale(_, _, _, P).") == [(31, 5)]
    assert derive(SALES + 'out(mcount()) :- sale("west", _, _, _).') == []
    assert derive(SALES + 'out(munion(P), mavg(P)) :- sale("west", _, _, P).') == []


def test_null_is_a_group_and_the_value_of_a_group_with_nothing_else():
    assert derive(SALES + "out(P, mcount(), mmax(N)) :- sale(_, _, N, P), N > 3.") == [
        (7, 1, 4),
        (None, 1, 5),
    ]
    assert derive(SALES + 'out(msum(P), mcount(P)) :- sale(_, "oil", _, P).') == [(None, 0)]


def test_conditions_on_an_aggregate_see_its_final_value():
    assert derive(SALES + "out(R) :- sale(R, _, _, P), T = msum(P), T < 20.") == [("south",)]
    assert derive(SALES + "odd(3). out(R) :- sale(R, _, _, _), not odd(mcount()).") == [("south",)]


def test_a_condition_may_compare_single_matches_with_their_groups_value():
    program = "out(R) :- sale(R, _, _, P), T = msum(P), P * 2 > T."
    assert derive(SALES + program) == [("south",)]


def test_a_minimum_spans_all_the_rules_of_its_predicate():
    program = "a(1, 5). b(1, 3). out(1, 4). out(K, mmin(V)) :- a(K, V). out(K, mmin(V)) :- b(K, V)."
    assert derive(program) == [(1, 3)]
    assert derive("a(1). a(2). out(mmin(V)) :- a(V). out(mmax(V)) :- a(V).") == [(1,), (2,)]


@pytest.mark.parametrize("texts", [["nan", "-1", "2"], ["-1", "2", "nan"]])
def test_nan_is_the_best_value_only_of_a_group_with_nothing_else(texts):
    given = facts("p", enumerate(texts)) + "n(K, as_double(T)) :- p(K, T)."
    assert derive(given + "out(mmin(V), mmax(V)) :- n(_, V).") == [(-1.0, 2.0)]
    assert derive(given + "m(K, mmax(V)) :- n(K, V). out(K) :- m(K, V), isnan(V).") == [
        (texts.index("nan"),)
    ]


def test_a_sum_that_overflows_fails():
    assert "too large" in failure("n(9223372036854775807). n(1). out(msum(X)) :- n(X).")


def weighted(seed, nodes=40, edges=120):
    rng = random.Random(seed)
    graph = nx.gnm_random_graph(nodes, edges, seed, directed=True)
    nx.set_edge_attributes(graph, {edge: rng.randint(0, 20) for edge in graph.edges}, "weight")
    return graph, facts("edge", graph.edges(data="weight"))


@pytest.mark.parametrize("seed", range(5))
def test_shortest_paths_by_a_minimum_in_recursion(seed):
    graph, edges = weighted(seed)
    expected = sorted(nx.single_source_dijkstra_path_length(graph, 0).items())
    direct = "out(0, 0). out(Y, M) :- out(X, D), edge(X, Y, W), M = mmin(D + W)."
    assert derive(edges + direct) == expected
    near = "out(0, 0). out(Y, M) :- out(X, D), edge(X, Y, W), M = mmin(D + W), M <= 20."
    assert derive(edges + near) == [pair for pair in expected if pair[1] <= 20]


@pytest.mark.parametrize("seed", range(5))
def test_a_predicate_beside_an_aggregate_keeps_no_passing_value(seed):
    graph, edges = weighted(seed)
    program = (
        "out(0, 0). out(Y, D + W) :- best(X, D), edge(X, Y, W). best(Y, mmin(D)) :- out(Y, D)."
    )
    best = nx.single_source_dijkstra_path_length(graph, 0)
    offers = {(y, best[x] + w) for x, y, w in graph.edges(data="weight") if x in best}
    assert derive(edges + program) == sorted(offers | {(0, 0)})


def test_components_by_the_lowest_vertex_and_by_the_lowest_text():
    graph = nx.gnm_random_graph(60, 45, 1)
    groups = [group for group in nx.connected_components(graph) if len(group) > 1]
    rules = """
    link(X, Y) :- edge(X, Y). link(Y, X) :- edge(X, Y).
    out(X, X) :- link(X, _). out(Y, mmin(C)) :- out(X, C), link(X, Y).
    """
    tables = {"edge": table(["v", "v"], list(graph.edges))}
    assert set(derive('@bind("edge") edge(X, Y).' + rules, tables)) == {
        (f"v#{node}", f"v#{min(group)}") for group in groups for node in group
    }
    assert set(derive(facts("edge", [map(str, edge) for edge in graph.edges]) + rules)) == {
        (str(node), min(map(str, group))) for group in groups for node in group
    }


def test_control_of_companies_by_a_sum_in_recursion():
    program = """
    owns("a", "b", 0.6). owns("a", "c", 0.3). owns("b", "c", 0.3). owns("c", "d", 0.4).
    owns("b", "d", 0.2). owns("d", "e", 0.5). owns("d", "a", 0.1).
    controls(X, X) :- owns(X, _, _).
    controls(X, Z) :- controls(X, Y), owns(Y, Z, Share), msum(Share, <Y>) > 0.5.
    out(X, Y) :- controls(X, Y), X != Y.
    """
    assert derive(program) == [("a", "b"), ("a", "c"), ("a", "d")]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("total", ["msum(N)", "msum(N, <X>)", "msum(N * 1.0)"])
def test_a_running_sum_of_running_sums_counts_each_once(seed, total):
    graph = nx.DiGraph([e for e in weighted(seed, 14, 70)[0].edges if e[0] < e[1]] + [(0, 1)])
    program = f"out(0, 1). out(Y, {total}) :- out(X, N), edge(X, Y)."
    counts = {
        end: len(list(nx.all_simple_paths(graph, 0, end))) for end in nx.descendants(graph, 0)
    }
    assert derive(facts("edge", graph.edges) + program) == sorted((counts | {0: 1}).items())


def test_a_threshold_spreads_by_a_count_in_recursion():
    program = """
    knows(3, 1). knows(3, 2). knows(4, 3). knows(4, 1). knows(5, 4). knows(5, 6).
    out(1). out(2). out(X) :- knows(X, Y), out(Y), mcount(Y) >= 2.
    """
    assert derive(program) == [(1,), (2,), (3,), (4,)]


def test_a_negative_share_in_a_recursive_sum_fails():
    program = "e(1, 2, -1). out(1). out(Y) :- out(X), e(X, Y, W), msum(W) > 0."
    assert "cannot take a negative value" in failure(program)


# Vertex 1 is first reached at the cost of the direct edge, and a round later at 2.
DETOUR = """
e(0, 1, {direct}). e(0, 2, 1). e(2, 1, 1). f(1, 9, {factor}).
out(0, 0). out(Y, mmin(D + W)) :- out(X, D), e(X, Y, W).
out(Y, mmin({term})) :- out(X, D), f(X, Y, F){guard}.
"""


def detour(term, factor, direct=10, guard=""):
    return DETOUR.format(term=term, factor=factor, direct=direct, guard=guard)


@pytest.mark.parametrize("term", ["D * F", "F * D", "D / F", "D * (F + 0.5)"])
def test_a_negative_factor_of_a_running_value_fails_unless_it_is_left_out(term):
    assert failure(detour(term, -1)).startswith("Line 4, column 8: an aggregate that is still")
    assert "cannot be scaled by -" in failure(detour(term, -1.5))
    assert derive(detour(term, -1, guard=", F >= 0")) == [(0, 0), (1, 2), (2, 1)]


@pytest.mark.parametrize(
    "term, best", [("D * F", 8), ("D / F", 0.5), ("D * D", 4), ("greatest(D, F)", 4)]
)
def test_a_running_value_may_be_scaled_or_bounded(term, best):
    assert derive(detour(term, 4))[-1] == (9, best)


@pytest.mark.parametrize("direct", ["null", 'as_double("nan")'])
def test_greatest_does_not_skip_a_minimum_that_has_no_value_yet(direct):
    assert "null or NaN" in failure(detour("greatest(D, F)", 1, direct))
    assert derive(detour("least(D, F)", 3, "null"))[-1] == (9, 2)


def test_a_sum_in_recursion_needs_facts_that_differ_in_more_than_a_running_value():
    given = "e(1, 3). e(2, 3). out(1, 2). out(2, 5)."
    rules = "share({0}, N) :- out(X, N), e(X, Y). out(Y, msum(N)) :- share({0}, N)."
    assert "facts of 'share' differ only in" in failure(given + rules.format("Y"))
    assert derive(given + rules.format("X, Y")) == [(1, 2), (2, 5), (3, 7)]


@pytest.mark.parametrize(
    "rules",
    [
        'out(Y, mmin(C)) :- out(X, C), e(X, Y), C < "v#2x".',
        'out(Y, mmin(C)) :- out(X, C), e(X, Y), t(X, _). t(X, C) :- out(X, C). t("v#1", "a").',
    ],
)
def test_a_running_vertex_cannot_be_ordered_as_text(rules):
    program = f'@bind("e") e(X, Y). out(X, X) :- e(X, _). {rules}'
    assert "as text is not monotonic" in refused(program, {"e": table(["v", "v"], [(9, 10)])})


@pytest.mark.parametrize(
    "rule, fault",
    [
        ("out(Y, mmin(D + W)) :- out(X, D), e(X, Y, W), D > 3.", "this condition"),
        ("out(Y, mmin(W - D)) :- out(X, D), e(X, Y, W).", "argument 2 of 'out'"),
        ("out(Y, mmax(D * -2)) :- out(X, D), e(X, Y, _).", "argument 2 of 'out'"),
        ("out(Y, mmin(abs(D))) :- out(X, D), e(X, Y, _).", "this term"),
        ("out(D, mmin(W)) :- out(X, D), e(X, _, W).", "argument 1 of 'out'"),
        ("out(Y, mmin(W)) :- out(X, W), e(X, Y, W).", "the join on 'W'"),
        ("out(Y, mmin(D)) :- out(X, D), e(X, Y, _), not e(D, _, _).", "this negation"),
        ("out(Y, 1) :- out(X, _), e(X, Y, W), msum(W) < 5.", "this condition"),
        ("out(Y, mavg(D)) :- out(X, D), e(X, Y, _).", "not stratified"),
    ],
)
def test_a_recursion_must_use_its_aggregates_monotonically(rule, fault):
    message = refused(f"e(1, 2, 3). out(1, 0).\n{rule}")
    assert message.startswith("Line 2, ") and fault in message
