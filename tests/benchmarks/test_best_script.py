import networkx as nx
import pandas as pd
import pyarrow as pa
import pytest

from benchmarks import answers
from benchmarks.baselines import script
from benchmarks.best_script import winners
from benchmarks.workloads import define


def networkx_answers(workload):
    graph = nx.MultiDiGraph()
    for table in workload.tables:
        for extra in (False, True):
            for src, dst, weight in pd.read_csv(workload.file(table, extra), dtype=str).values:
                graph.add_edge(f"{table.source}#{src}", f"{table.target}#{dst}", weight=int(weight))

    def id_order(vertex):
        return int(vertex.partition("#")[2]) if workload.key_type == "int64" else vertex

    lowest = {}
    for members in nx.weakly_connected_components(graph):
        lowest |= dict.fromkeys(members, min(members, key=id_order))
    paths = graph.to_undirected() if workload.undirected_paths else graph
    distances = nx.single_source_dijkstra_path_length(paths, "#".join(workload.source))
    scores = dict.fromkeys(graph, 1 / len(graph))
    for _ in range(20):
        shares = {vertex: scores[vertex] / max(degree, 1) for vertex, degree in graph.out_degree}
        scores = dict.fromkeys(graph, 0.15 / len(graph))
        for src, dst in graph.edges():
            scores[dst] += 0.85 * shares[src]
    return list(graph), {"wcc": lowest, "sssp": distances, "pagerank": scores}


@pytest.mark.parametrize("library", ["scipy", "networkit"])
@pytest.mark.parametrize("name, scale", [("small", 0.02), ("accounts", 0.0002), ("roads", 0.0001)])
def test_the_script_writes_what_networkx_finds(library, name, scale, tmp_path):
    workload, database = define(name, 3, scale, tmp_path), tmp_path / "answers.sqlite"
    script.run(workload, [f"{library}:{each}" for each in script.COLUMNS], True, database)
    ids, expected = networkx_answers(workload)
    for algorithm, column in script.COLUMNS.items():
        right = pa.table({"id": ids, column: [expected[algorithm].get(vertex) for vertex in ids]})
        written = answers.from_sqlite(database, algorithm, workload)
        assert answers.compare(written, right) == answers.SAME


def test_the_best_combination_counts_a_shared_graph_once():
    survey = {
        "a:wcc": {"read": 9, "a graph": 2, "a wcc": 2},
        "b:wcc": {"read": 1, "b graph": 5, "b wcc": 1},
        "b:sssp": {"read": 1, "b graph": 5, "b sssp": 1},
        "b:pagerank": {"read": 1, "b graph": 5, "b pagerank": 1},
    }
    best = winners(survey)
    assert best["wcc"] == ("a:wcc",)
    assert best["all"] == ("b:wcc", "b:sssp", "b:pagerank")
