"""Every built-in algorithm is a job like any other: scheduled, estimated, run and read."""

import pytest

from graphmill.algorithms.catalogue import BUILT_IN
from tests.driving import answer

SOURCE = {"sourceIdLabel": "vertex", "sourceIdValue": 1}
REQUIRED = {"sssp": SOURCE, "bfs": SOURCE, "landmark_distances": {"landmarks": ["vertex#1"]}}


@pytest.mark.parametrize("algorithm", BUILT_IN, ids=lambda algorithm: algorithm.name)
def test_an_algorithm_is_served_as_it_is_declared(graph, algorithm):
    graph.load("vertex", "id,city\n1,Oslo\n", kind="vertices")
    graph.load("e", "src,dst\n1,2\n2,3\n3,1\n3,4\n")
    options = {"parameters": REQUIRED.get(algorithm.name, {}), "include": ["city"]}
    graph.define("job", algorithm.name, ["e"], schedule={"cron": "0 0 1 1 *"}, **options)
    assert answer(graph.get("/jobs/job/estimate"))["memory_bytes"] > 0
    assert graph.run("job")["summary"].keys() >= algorithm.summary.__fields__.keys()
    is_pairs = algorithm.shape == "edges"
    first = graph.rows("job_result", filter=f"{'src_' * is_pairs}city = 'Oslo'")[0]
    assert first["src" if is_pairs else "id"] == "vertex#1"
    assert first.keys() >= {column.name for column in algorithm.usual_columns}
    found = graph.query(f'{"E" if is_pairs else "V"}("vertex#1").hasLabel("job_result")')
    assert any(row.items() >= first.items() for row in found)


def test_a_path_is_served_as_a_list_of_ids(graph):
    graph.load("e", "src,dst\n1,2\n2,3\n")
    graph.define("job", "paths", ["e"], parameters={"visited": True})
    graph.run("job")
    paths = [row["visited"] for row in graph.row("job_result", "vertex#1")["data"]]
    assert paths == [["vertex#1", "vertex#2"], ["vertex#1", "vertex#2", "vertex#3"]]
