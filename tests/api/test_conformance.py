"""Published answers, from file to served result over HTTP: LDBC Graphalytics and GraphX."""

import csv
import json
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[3] / "shared" / "cases"
CASES, SUITE = SHARED / "graphalytics", SHARED / "graphx-suite.json"
FORMS = ["{}-dir", "{}-undir", "example-directed-{}", "example-undirected-{}"]
GRAPHX = json.loads(SUITE.read_text()) if SUITE.exists() else []
UNREACHABLE = 2**63 - 1

pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/cases is absent")


@pytest.fixture(params=FORMS)
def form(request):
    return request.param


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


def test_label_propagation(graph, form):
    given, expected = load(graph, form.format("cdlp"))
    parameters = {"maxIteration": given["iterations"]}
    found = compute(graph, "label_propagation", "community_id", parameters=parameters)
    assert found == {id: f"vertex#{value}" for id, value in expected.items()}


def test_clustering_coefficient(graph, form):
    _, expected = load(graph, form.format("lcc"))
    wanted = {id: float(value) for id, value in expected.items()}
    assert compute(graph, "clustering_coefficient", "score") == pytest.approx(wanted, rel=1e-4)


def graphx(*algorithms):
    cases = [case for case in GRAPHX if case["algorithm"] in algorithms]
    return pytest.mark.parametrize("case", cases, ids=lambda case: case["name"])


def ids(keys):
    return [f"vertex#{key}" for key in keys]


def load_graphx(graph, case):
    """Imports a case, and gives its published value for each id."""
    graph.load("vertex", "\n".join(["id", *map(str, case["vertices"])]), kind="vertices")
    lines = ["src,dst", *(f"{src},{dst}" for src, dst in case["edges"])]
    graph.load("e", "\n".join(lines), directed=case["directed"], allow_empty=True)
    return dict(zip(ids(case["expected"]), case["expected"].values()))


@graphx("pagerank")
def test_graphx_pagerank(graph, case):
    expected, given = load_graphx(graph, case), case["parameters"]
    parameters = {"dampingFactor": given["damping"], "dangling": "redistribute"}
    if "sources" in given:
        parameters["sourceIds"] = ids(given["sources"])
    scores = compute(graph, "pagerank", "score", parameters=parameters)
    assert scores == pytest.approx(expected, abs=case["tolerance"]["absolute"])


@graphx("triangle_count")
def test_graphx_triangle_count(graph, case):
    expected = load_graphx(graph, case)
    assert compute(graph, "triangle_count", "triangle_count") == expected


@graphx("shortest_paths_to_landmarks")
def test_graphx_landmark_distances(graph, case):
    expected, landmarks = load_graphx(graph, case), ids(case["parameters"]["landmarks"])
    graph.define("job", "landmark_distances", ["e"], parameters={"landmarks": landmarks})
    graph.run("job")
    found = {(row["src"], row["dst"]): row["distance"] for row in graph.rows("job_result")}
    assert found == {
        (id, f"vertex#{landmark}"): hops
        for id, reached in expected.items()
        for landmark, hops in reached.items()
    }


@graphx("scc", "wcc", "label_propagation")
def test_graphx_groups(graph, case):
    expected, rounds = load_graphx(graph, case), case["parameters"].get("iterations")
    column, given = ("community_id", {"maxIteration": rounds}) if rounds else ("component_id", {})
    found = compute(graph, case["algorithm"], column, parameters=given)
    assert found == dict(zip(expected, ids(expected.values())))


def test_no_published_case_is_left_out():
    kinds = ("pr", "wcc", "sssp", "bfs", "cdlp", "lcc")
    names = {form.format(kind) for form in FORMS for kind in kinds}
    assert names == {case.name for case in CASES.iterdir() if case.is_dir()}
    tests = [test for name, test in globals().items() if name.startswith("test_graphx_")]
    assert sum(len(test.pytestmark[0].args[1]) for test in tests) == len(GRAPHX)
