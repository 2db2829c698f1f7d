"""The validation graphs of LDBC Graphalytics, from file to served result over HTTP."""

import csv
import json
from pathlib import Path

import pytest

CASES = Path(__file__).parents[3] / "shared" / "cases" / "graphalytics"
FORMS = ["{}-dir", "{}-undir", "example-directed-{}", "example-undirected-{}"]
UNREACHABLE = 2**63 - 1

pytestmark = [
    pytest.mark.skipif(not CASES.is_dir(), reason="../shared/cases/graphalytics is absent"),
    pytest.mark.parametrize("form", FORMS),
]


def load(graph, name):
    """Imports a case, and gives its parameters and its published value for each id."""
    case = json.loads((CASES / name / "case.json").read_text())
    graph.load("vertex", (CASES / name / "vertices.csv").read_bytes(), kind="vertices")
    graph.load("e", (CASES / name / "edges.csv").read_bytes(), directed=case["directed"])
    with (CASES / name / "expected.csv").open() as file:
        expected = {f"vertex#{row['id']}": row["value"] for row in csv.DictReader(file)}
    return case["parameters"], expected


def compute(graph, algorithm, column, edge_set="e", **definition):
    graph.define("job", algorithm, [edge_set], **definition)
    graph.run("job")
    return graph.column("job_result", column)


def source(given):
    return {"sourceIdLabel": "vertex", "sourceIdValue": given["source_vertex"]}


@pytest.mark.parametrize("engine", ["networkit", "native"])
def test_pagerank(graph, form, engine):
    given, expected = load(graph, form.format("pr"))
    parameters = {
        "dampingFactor": given["damping"],
        "maxIteration": given["iterations"],
        "tolerance": 0,
        "dangling": "redistribute",
    }
    scores = compute(graph, "pagerank", "score", engine=engine, parameters=parameters)
    assert scores == pytest.approx({id: float(value) for id, value in expected.items()}, rel=1e-4)


def test_wcc(graph, form):
    _, expected = load(graph, form.format("wcc"))
    lowest = {id: f"vertex#{value}" for id, value in expected.items()}
    assert compute(graph, "wcc", "component_id") == lowest


def test_sssp(graph, form):
    given, expected = load(graph, form.format("sssp"))
    weighted = {"label": "e", "weight": "weight"}
    distances = compute(graph, "sssp", "distance", weighted, parameters=source(given))
    wanted = {id: min(float(value), UNREACHABLE) for id, value in expected.items()}
    assert distances == pytest.approx(wanted, rel=1e-4)


def test_bfs(graph, form):
    given, expected = load(graph, form.format("bfs"))
    hops = {id: int(value) for id, value in expected.items()}
    assert compute(graph, "bfs", "distance", parameters=source(given)) == hops
