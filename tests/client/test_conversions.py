"""Whole graphs to and from pandas and NetworkX."""

from datetime import date

import networkx as nx
import pandas as pd
import pytest
from networkx.utils import graphs_equal

from graphmill.client import Invalid, NotFound

BIG = 2**62 + 1


@pytest.fixture
def other(client, handle):
    return client.create_graph(f"{handle.name}_copy")


@pytest.fixture
def shop(handle):
    """Users and items share keys, and a property's name. Item 9 has no row."""
    users = pd.DataFrame({"id": [1, 2], "size": [BIG, 2], "born": [date(1990, 1, 2), None]})
    handle.table("user").load(users, kind="vertices")
    items = pd.DataFrame({"id": [1], "size": ["XL"], "new": [True]})
    handle.table("item").load(items, kind="vertices")
    bought = pd.DataFrame({"src": [1, 1, 2], "dst": [1, 1, 9], "cents": [BIG, 5, 7]})
    handle.table("bought").load(bought, source="user", target="item")
    handle.table("knows").load(pd.DataFrame({"src": [1], "dst": [2]}), source="user", target="user")
    return handle


def test_a_graph_becomes_two_frames_and_comes_back(shop, other):
    vertices, edges = shop.to_pandas()
    assert list(vertices.id) == ["user#1", "user#2", "item#1", "item#9"]
    assert list(vertices["size"][:3]) == [BIG, 2, "XL"]
    assert list(edges.label) == ["bought"] * 3 + ["knows"]
    assert edges.cents[0] == BIG and edges.cents[3] is pd.NA
    other.load_pandas(vertices, edges)
    for sent, back in zip((vertices, edges), other.to_pandas()):
        order = list(sent.columns[:2])
        sent, back = (f.sort_values(order, ignore_index=True) for f in (sent, back[sent.columns]))
        pd.testing.assert_frame_equal(sent, back)


def test_edge_sets_choose_a_part_of_the_graph(shop):
    vertices, edges = shop.to_pandas("knows")
    assert (set(vertices.label), len(edges)) == ({"user"}, 1)
    with pytest.raises(NotFound, match="Did you mean 'knows'"):
        shop.to_pandas(["know"])


def test_frames_can_be_given_by_label(handle):
    people = pd.DataFrame({"name": ["Ann", "Bo"], "source": "web", "target": 1}).set_index("name")
    pays = pd.DataFrame({"payer": ["Ann"], "payee": ["Bo"]})
    with pytest.raises(Invalid, match="The vertices have no column 'id'"):
        handle.load_pandas({"person": people})
    run = handle.load_pandas(
        {"person": people}, {"pays": pays}, key="name", src="payer", dst="payee"
    )
    assert run["summary"]["tables"] == {"person": 2, "pays_person_person": 1}
    assert handle.vertex("Bo")["source"] == "web"


def test_an_empty_graph_gives_empty_frames_and_networks(handle):
    assert [list(frame) for frame in handle.to_pandas()] == [
        ["id", "label"],
        ["src", "dst", "label"],
    ]
    assert len(handle.to_networkx()) == 0


def test_a_graph_becomes_a_network_and_comes_back(shop, other):
    network = shop.to_networkx()
    assert type(network) is nx.MultiDiGraph
    assert network.nodes["user#1"] == {"label": "user", "size": BIG, "born": date(1990, 1, 2)}
    assert network.nodes["item#9"] == {"label": "item"}
    assert network.number_of_edges("user#1", "item#1") == 2
    other.load_networkx(network)
    assert graphs_equal(other.to_networkx(), network)
    with pytest.raises(Invalid, match="shares keys"):
        shop.to_networkx(bare_keys=True)


@pytest.mark.parametrize("make", [nx.karate_club_graph, nx.les_miserables_graph])
def test_a_network_comes_back_with_its_own_nodes(handle, make):
    network = make()
    network.graph.clear()
    network.add_node(99 if 0 in network else "Nobody")
    handle.load_networkx(network)
    nx.set_node_attributes(network, "vertex", "label")
    nx.set_edge_attributes(network, "edge", "label")
    assert graphs_equal(handle.to_networkx(bare_keys=True, create_using=nx.Graph), network)


def test_an_attribute_labels_the_nodes_and_a_job_sees_them_all(handle):
    network = nx.karate_club_graph()
    nx.set_node_attributes(network, {n: c[-2:] for n, c in network.nodes(data="club")}, "side")
    handle.load_networkx(network, vertex_label="side", default_edge_label="knows")
    job = handle.create_job("count", "triangle_count", "knows")
    job.run()
    counts = {int(row["id"][3:]): row["triangle_count"] for row in job.result().rows()}
    assert counts == nx.triangles(network)


def test_undirected_edges_go_both_ways_among_directed_ones(handle):
    handle.table("near").load(b"src,dst\n1,2\n3,3\n", directed=False)
    handle.table("to").load(b"src,dst\n2,3\n")
    assert sorted(handle.to_networkx(bare_keys=True).edges()) == [(1, 2), (2, 1), (2, 3), (3, 3)]


def test_captions_of_nodes_do_not_become_tables(handle):
    network = nx.path_graph(12)
    nx.set_node_attributes(network, {node: f"Stop{node}" for node in network}, "label")
    with pytest.raises(Invalid, match="mostly distinct.*vertex_label=''"):
        handle.load_networkx(network)
    handle.load_networkx(network, vertex_label="")
    assert handle.table("vertex").row(3)["label_"] == "Stop3"


def test_an_end_that_equals_a_node_is_that_node(handle):
    network = nx.DiGraph([(1, 2), (2.0, 1.0)])
    handle.load_networkx(network)
    assert set(handle.to_networkx(bare_keys=True).edges()) == {(1, 2), (2, 1)}


def test_a_label_of_zero_is_not_taken_for_no_label(handle):
    with pytest.raises(Invalid, match="A label is text, unlike 0"):
        handle.load_networkx(nx.DiGraph([(1, 2, {"label": 0})]))
