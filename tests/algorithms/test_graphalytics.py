"""The validation graphs of LDBC Graphalytics, with their published outputs."""

import csv
import json
from pathlib import Path

import pytest

from tests.algorithms.graphs import UNREACHABLE, layout, run, source, table

CASES = Path(__file__).parents[3] / "shared" / "cases" / "graphalytics"
FORMS = ["{}-dir", "{}-undir", "example-directed-{}", "example-undirected-{}"]

pytestmark = [
    pytest.mark.skipif(not CASES.is_dir(), reason="../shared/cases/graphalytics is absent"),
    pytest.mark.usefixtures("threads"),
    pytest.mark.parametrize("form", FORMS),
]


def load(name):
    def rows(file):
        return list(csv.reader((CASES / name / file).read_text().splitlines()))[1:]

    case = json.loads((CASES / name / "case.json").read_text())
    edges = [(int(src), int(dst), float(*rest)) for src, dst, *rest in rows("edges.csv")]
    tables = table("e", layout("user", "user", directed=case["directed"], w="double"), edges)
    tables |= table("user", layout("user"), [(int(key),) for key, in rows("vertices.csv")])
    return tables, case["parameters"], {f"user#{key}": value for key, value in rows("expected.csv")}


@pytest.mark.parametrize("engine", ["networkit", "native"])
def test_pagerank(form, engine):
    tables, given, expected = load(form.format("pr"))
    parameters = {
        "dampingFactor": given["damping"],
        "maxIteration": given["iterations"],
        "tolerance": 0,
        "dangling": "redistribute",
    }
    scores = run(tables, "pagerank", engine=engine, parameters=parameters)["score"]
    assert scores == pytest.approx({id: float(value) for id, value in expected.items()}, rel=1e-4)


def test_wcc(form):
    tables, _, expected = load(form.format("wcc"))
    assert run(tables, "wcc")["component_id"] == {id: f"user#{v}" for id, v in expected.items()}


def test_sssp(form):
    tables, given, expected = load(form.format("sssp"))
    start = source(f"user#{given['source_vertex']}")
    distances = run(tables, "sssp", [{"label": "e", "weight": "w"}], parameters=start)["distance"]
    wanted = {id: min(float(value), UNREACHABLE) for id, value in expected.items()}
    assert distances == pytest.approx(wanted, rel=1e-4)


def test_bfs(form):
    tables, given, expected = load(form.format("bfs"))
    distances = run(tables, "bfs", parameters=source(f"user#{given['source_vertex']}"))["distance"]
    assert distances == {id: int(value) for id, value in expected.items()}
