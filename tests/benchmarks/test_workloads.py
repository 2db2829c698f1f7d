import networkx as nx
import pandas as pd
import pytest

from benchmarks.workloads import NAMES, define

SCALES = {"social": 2**-10, "accounts": 0.002, "roads": 0.0001, "small": 0.1}


def frames(workload, extra=False):
    return [pd.read_csv(workload.file(table, extra), dtype=str) for table in workload.tables]


def graph_of(workload, kind):
    return kind(edge for frame in frames(workload) for edge in frame.iloc[:, :2].values.tolist())


@pytest.mark.parametrize("name", NAMES)
def test_the_seed_alone_decides_the_files(name, tmp_path):
    def content(seed, folder):
        paths = define(name, seed, SCALES[name], tmp_path / folder).generate()
        return [path.read_bytes() for path in paths]

    assert content(1, "a") == content(1, "b")
    assert not set(content(1, "a")) & set(content(2, "a"))


def test_standard_sizes(tmp_path):
    assert {name: define(name, 1, 1, tmp_path).edges for name in NAMES} == {
        "social": 16_777_216,
        "accounts": 10_000_000,
        "roads": 4 * 2_000 * 1_999,
        "small": 100_000,
    }


def test_social_is_skewed_with_wide_keys_and_its_source_reaches_most_of_it(tmp_path):
    workload = define("social", 1, SCALES["social"], tmp_path)
    (edges,), graph = frames(workload), graph_of(workload, nx.DiGraph)
    assert len(edges) == 16_384
    assert set(edges.weight.astype(int)) == set(range(1, 256))
    assert edges.src.astype("int64").min() < -(2**62) < 2**62 < edges.src.astype("int64").max()
    # The first vertex starts an edge when all ten levels pick an upper quadrant.
    assert (edges.src == workload.source[1]).mean() == pytest.approx(0.76**10, rel=0.1)
    assert len(nx.descendants(graph, workload.source[1])) > 0.8 * len(graph)


def test_ten_times_the_edges_have_about_ten_times_the_vertices(tmp_path):
    workload = define("social", 1, 2**-9, tmp_path)
    (before,), (after,) = frames(workload), frames(workload.resized(10))
    assert len(after) == pytest.approx(10 * len(before), abs=5)
    assert 7 < after.src.nunique() / before.src.nunique() < 11


def test_roads_is_a_grid_with_arcs_both_ways(tmp_path):
    workload = define("roads", 1, SCALES["roads"], tmp_path)
    grid = nx.grid_2d_graph(20, 20).to_directed()
    grid = nx.relabel_nodes(grid, lambda place: str(20 * place[0] + place[1]))
    assert sorted(graph_of(workload, nx.MultiDiGraph).edges()) == sorted(grid.edges())


def test_accounts_has_many_small_components_and_one_around_the_hubs(tmp_path):
    workload = define("accounts", 1, SCALES["accounts"], tmp_path)
    phones, devices = frames(workload)
    assert phones.user.str.fullmatch(r"u\d{9}").all()
    assert phones.phone.str.fullmatch(r"\+1\d{10}").all()
    assert devices.device.str.fullmatch("[0-9a-f]{16}").all()
    graph = graph_of(workload, nx.Graph)
    *others, largest = sorted(nx.connected_components(graph), key=len)
    assert len(others) > 0.2 * workload.edges
    assert len(others[-1]) == 4
    assert workload.source[1] in largest and len(largest) > 0.1 * len(graph)


def test_the_extra_file_adds_one_percent(tmp_path):
    (extra,) = frames(define("small", 1, 0.1, tmp_path), extra=True)
    assert len(extra) == 100
