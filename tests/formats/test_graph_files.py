"""GraphML, Matrix Market and DIMACS, which hold vertices as well as edges."""

import io

import networkx as nx
import pytest

from graphmill.errors import Invalid, TooLarge

MATRIX = "%%MatrixMarket matrix coordinate {}\n% A comment\n{}\n"


def graphml(body, top="", keys=""):
    return f'{top}<graphml>{keys}<graph edgedefault="directed">\n{body}</graph></graphml>'


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_graphml_from_networkx_gives_edges_vertices_and_direction(load, kind):
    graph = kind([("a", "Zoë", {"w": 1}), ("Zoë", "c", {"w": 0.5})])
    graph.add_node("alone", zip="12", ok=True)
    nx.write_graphml(graph, file := io.BytesIO())
    edges = load(file.getvalue(), name="")
    assert edges.rows == list(graph.edges(data="w"))
    assert (edges.reader.properties, edges.reader.directed) == (
        {"w": "double"},
        graph.is_directed(),
    )
    vertices = load(file.getvalue(), name="", labels=["user"])
    assert [row[0] for row in vertices.rows] == list(graph)
    assert dict(zip(vertices.reader.properties, vertices.rows[-1][1:])) == graph.nodes["alone"]


def test_a_graphml_keys_default_fills_in(load):
    keys = '<key id="k" for="edge" attr.name="w" attr.type="int"><default>9</default></key>'
    body = '<edge source="1" target="2"/><edge source="2" target="3"><data key="k">4</data></edge>'
    assert load(graphml(body, keys=keys)).rows == [(1, 2, 9), (2, 3, 4)]


@pytest.mark.parametrize(
    "text, problem",
    [
        (graphml("<hyperedge/>"), "line 2: a hyperedge"),
        (graphml("</graph><graph>"), "a second graph"),
        (graphml("", '<!DOCTYPE graphml [<!ENTITY a "b">]>'), "entities"),
        (graphml("<node id='1'/>")[:-5], "not whole XML"),
        ('<?xml version="1.0"?><gexf/>', "XML of 'gexf'"),
        (
            graphml('<edge source="1" target="2"/><edge source="1" target="3" directed="false"/>'),
            "both directed and undirected",
        ),
    ],
)
def test_graphml_that_is_no_plain_graph_is_refused(load, text, problem):
    with pytest.raises(Invalid, match=problem):
        load(text)


@pytest.mark.parametrize(
    "text, rows, directed",
    [
        (MATRIX.format("real general", "4 4 2\n1 2 3\n2 3 1e-1"), [(1, 2, 3), (2, 3, 0.1)], True),
        (MATRIX.format("pattern symmetric", "4 4 1\n2 1"), [(2, 1)], False),
        ("c Roads\np sp 4 2\nc Arcs\na 1 2 5\nc More\na 2 3 6\n", [(1, 2, 5), (2, 3, 6)], True),
        ("p edge 4 1\ne 1 2\n", [(1, 2)], False),
        ("p max 4 1\nn 1 s\nn 4 t\na 1 4 7\n", [(1, 4, 7)], True),
    ],
)
def test_a_line_of_sizes_is_no_edge_but_counts_the_vertices(load, text, rows, directed):
    edges = load(text, name="")
    assert (edges.rows, edges.reader.directed) == (rows, directed)
    assert load(text, labels=["user"]).rows == [(1,), (2,), (3,), (4,)]


@pytest.mark.parametrize(
    "text, problem",
    [
        (MATRIX.format("pattern general", "4 4 2\n1 2"), "has 2 edges, but has 1"),
        (MATRIX.format("complex general", "4 4 1\n1 2 3 4"), "'complex general' matrix"),
        (MATRIX.format("pattern general", "4 9 1\n1 2"), "source= and target="),
        ("%%MatrixMarket matrix array real general\n1 1\n5\n", "sparse matrix"),
        ("p sp 4 2\na 1 2 5\n", "has 2 edges, but has 1"),
        ("p sp 4 2\na 1 2 5\ne 2 3 4\n", "line 3: the line does not begin with 'a'"),
    ],
)
def test_a_numbered_file_that_is_cut_short_or_no_graph_is_refused(load, text, problem):
    with pytest.raises(Invalid, match=problem):
        load(text, guessed=True)


def test_a_count_of_vertices_cannot_pass_the_size_limit(load):
    with pytest.raises(TooLarge):
        load("p sp 1000000000000 0\n", labels=["user"])
