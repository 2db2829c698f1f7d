"""The `#` functions, judged by NetworkX."""

import itertools
import random

import networkx as nx
import pytest
from pytest import approx

from tests.rules.reasoning import derive, facts, failure, table

RING = "edge(7, 8). edge(8, 9). edge(9, 7)."


@pytest.fixture(params=["integers", "text", "vertices", "structs"])
def call(request):
    """Runs a function on a graph whose nodes take each form, and gives nodes back as numbers."""

    def number(value):
        if isinstance(value, list):
            return list(map(number, value))
        if isinstance(value, dict):
            assert value["name"] == f"n{value['id']}"
            return value["id"]
        return int(value.removeprefix("v#")) if isinstance(value, str) else value

    def run(graph, head, function, source=None):
        rows = [(*edge, *data.values()) for *edge, data in graph.edges(data=True)]
        rest, tables = ", W" * (len(rows[0]) - 2), None
        text = facts("edge", rows)
        if request.param == "text":
            text = facts("edge", [(f"{x:03}", f"{y:03}", *more) for x, y, *more in rows])
            source = source and f'"{source:03}"'
        if request.param == "vertices":
            tables = {"links": table(["v", "v"], rows, **({"w": "int64"} if rest else {}))}
            text, source = f'@bind("links") edge(X, Y{rest}).', source and f'"v#{source}"'
        if request.param == "structs":
            ends = (f'struct("id", {v}, "name", concat("n", as_string({v})))' for v in "XY")
            text = f"{facts('raw', rows)} edge({', '.join(ends)}{rest}) :- raw(X, Y{rest})."
        found = derive(f"{text} out({head}) :- {function.format(source)}.", tables)
        return sorted(tuple(map(number, row)) for row in found)

    return run


def sample(edges, weighted=False):
    graph = nx.DiGraph(nx.gnm_random_graph(25, edges, 3, directed=True).edges)
    if weighted:
        rng = random.Random(1)
        nx.set_edge_attributes(graph, {edge: rng.randint(0, 9) for edge in graph.edges}, "weight")
    return graph


@pytest.mark.parametrize("function", ["#TC(edge)", "#PATHS(edge)"])
def test_closure_has_a_loop_only_on_a_cycle(call, function):
    graph = sample(35)
    assert call(graph, "X, Y", function) == sorted(nx.transitive_closure(graph, False).edges)


def test_paths_with_their_nodes(call):
    graph = sample(35)
    every = [
        (x, y, path)
        for x, y in itertools.permutations(graph, 2)
        for path in nx.all_simple_paths(graph, x, y, 3)
    ]
    function = '#PATHS(edge, "visited=true, all_paths=true, max_depth=3")'
    assert call(graph, "X, Y, V", function) == sorted(every)


def test_the_options_of_paths():
    assert derive(RING + 'out(X, Y) :- #PATHS(edge, "max_depth=1").') == [(7, 8), (8, 9), (9, 7)]
    assert len(derive(RING + 'out(X, Y) :- #PATHS(edge, "self_loops=true").')) == 9
    assert derive(RING + 'out(8, Y, V) :- #PATHS(edge, "visited=true").') == [
        (8, 7, [8, 9, 7]),
        (8, 9, [8, 9]),
    ]
    assert derive(
        RING + 'out(X, X, V) :- #PATHS(edge, "visited=true,self_loops=true"), X < 8.'
    ) == [(7, 7, [7, 8, 9, 7])]


def test_all_shortest_paths(call):
    graph = sample(50, weighted=True)
    found = [row for row in call(graph, "X, Y, D", "#ASP(edge)") if row[0] != row[1]]
    lengths = nx.all_pairs_dijkstra_path_length(graph)
    assert found == sorted((x, y, d) for x, ends in lengths for y, d in ends.items() if x != y)


def test_shortest_paths_from_a_source(call):
    graph = sample(50, weighted=True)
    expected = sorted(nx.single_source_dijkstra_path_length(graph, 11).items())
    assert len(expected) > 10 and call(graph, "Y, D", "#SSSP(edge, {})", 11) == expected


def test_levels_start_at_a_source_or_else_the_lowest_node(call):
    graph = sample(60)
    for function, start in (("#BFS(edge, {})", 11), ("#BFS(edge)", min(graph))):
        levels = nx.single_source_shortest_path_length(graph, start)
        assert call(graph, "Y, L", function, 11) == sorted(levels.items())


def test_components_give_every_node_its_sorted_members(call):
    graph = sample(14)
    groups = [sorted(group) for group in nx.weakly_connected_components(graph)]
    expected = sorted((node, group[0], group) for group in groups for node in group)
    options = '"component_id=true,sort_component=true"'
    assert call(graph.to_undirected().to_directed(), "X, I, C", f"#CC(edge, {options})") == expected
    assert call(graph, "X, C", "#WCC(edge)") == [(node, group) for node, _, group in expected]


def test_triangles_come_once_each(call):
    graph = sample(90)
    cliques = nx.enumerate_all_cliques(graph.to_undirected())
    expected = sorted(tuple(sorted(clique)) for clique in cliques if len(clique) == 3)
    assert expected and call(graph, "X, Y, Z", "#TRI(edge)") == expected


@pytest.mark.parametrize(
    "function, judge, within",
    [
        ("#DC(edge)", nx.degree_centrality, 1e-12),
        ('#DC(edge, "type=in")', nx.in_degree_centrality, 1e-12),
        ('#DC(edge, "type=out")', nx.out_degree_centrality, 1e-12),
        ("#BC(edge)", nx.betweenness_centrality, 1e-12),
        ('#BC(edge, "sample=100")', nx.betweenness_centrality, 1e-12),
        ("#PR(edge)", nx.pagerank, 1e-3),
        (
            '#PR(edge, "damping=0.5,tolerance=1e-12")',
            lambda g: nx.pagerank(g, 0.5, tol=1e-13),
            1e-9,
        ),
    ],
)
def test_centralities(call, function, judge, within):
    graph = sample(50)
    assert dict(call(graph, "X, S", function)) == approx(judge(graph), abs=within)


def test_structs_with_the_same_first_field_are_one_node():
    program = """
    edge(struct("id", 1, "tag", "a"), struct("id", 2, "tag", "y")).
    edge(struct("id", 1, "tag", "a"), struct("id", 2, "tag", "x")).
    edge(struct("id", 2, "tag", "z"), struct("id", 3, "tag", "b")).
    scored(N, S) :- #DC(edge). out(N.tag, S) :- scored(N, S).
    """
    assert derive(program) == [("a", 0.5), ("b", 0.5), ("x", 1.0)]


def test_functions_and_rules_build_on_each_other():
    program = """
    rail(1, 2, 4.5). rail(2, 3, 1.0). walk(3, 4). walk(1, 3). walk(9, null).
    edge(X, Y, W) :- rail(X, Y, W). edge(X, Y, 6) :- walk(X, Y).
    trip(X, Y, D) :- #ASP(edge).
    out(X, M) :- trip(X, _, D), M = mmax(D).
    """
    assert derive(program) == [(1, 11.5), (2, 7.0), (3, 6.0)]


@pytest.mark.parametrize("function", ["#TC(none)", "#CC(none)", "#PR(none)", "#BFS(none)"])
def test_no_edges_give_no_facts(function):
    assert derive(f"{RING} none(X, Y) :- edge(X, Y), X > 99. out(A, B) :- {function}.") == []


@pytest.mark.parametrize(
    "program, fault",
    [
        ('e("a", "b", -2). out(Y, D) :- #SSSP(e, "a").', "from 'a' to 'b' weighs -2"),
        ('e("a", "b", null). out(X, Y, D) :- #ASP(e).', "from 'a' to 'b' weighs null"),
        ('e("a", "b", 1). out(Y, D) :- #SSSP(e, "c").', "the source 'c' is not"),
        ('e("a", "b", 9007199254740993). out(Y, D) :- #SSSP(e, "a").', "distance of 'b'"),
    ],
)
def test_a_fault_is_told_in_the_programs_own_values(program, fault):
    assert fault in failure(program)


def test_a_large_component_is_stored_once_but_not_published_for_every_node():
    chain = "e(0, 1). e(Y, Y + 1) :- e(_, Y), Y < 20000. c(X, C) :- #CC(e). "
    assert derive(chain + "out(size(C)) :- c(_, C).", max_facts=100_000) == [(20_001,)]
    assert "more than max_facts" in failure(chain + "out(X, C) :- c(X, C).")
