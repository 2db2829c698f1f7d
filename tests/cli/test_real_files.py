"""Public graphs, as their owners ship them, give the figures that come with them."""

import json
import re
from collections import Counter
from pathlib import Path
from statistics import mean

import pytest

REAL = Path(__file__).parents[3] / "shared" / "cases" / "real"
pytestmark = pytest.mark.skipif(not REAL.is_dir(), reason="../shared/cases/real is absent")

RESAVED = {
    "as shipped": (lambda text: text.encode(), []),
    "by Excel": (lambda text: text.replace("|", ",").replace("\n", "\r\n").encode("utf-8-sig"), []),
    "as Unicode text": (
        lambda text: text.replace("|", "\t").replace("\n", "\r\n").encode("utf-16"),
        ["--encoding", "utf-16"],
    ),
}


def figures(name):
    return json.loads(re.search("```json(.*)```", (REAL / name / "SOURCE.md").read_text(), re.S)[1])


def check(cli, graph, expected, table, filter=None, vertex_filter=None):
    """Measure every figure that is expected of an edge table."""

    def result(algorithm, column, **edge_set):
        name = f"job{len(graph.get('/jobs').json()['data'])}"
        edges = [{"label": table, "filter": filter, **edge_set}]
        graph.define(name, algorithm, edges, vertex_filter=vertex_filter or {})
        graph.run(name)
        return list(graph.column(f"{name}_result", column).values())

    def exported(name, *options):
        return map(json.loads, cli("export", name, "--format", "jsonl", *options).splitlines())

    chosen = exported(table, *(["--filter", filter] if filter else []))
    pairs = [(edge["src"], edge["dst"]) for edge in chosen]
    weak = Counter(result("wcc", "component_id"))
    strong = Counter(result("scc", "component_id"))
    listed = {row["id"] for row in exported("vertex")}
    found = {
        "directed": cli.json("graph", "show", graph.name)["edges"][0]["directed"],
        "vertices": weak.total(),
        "edge_rows": len(pairs),
        "distinct_edges": len(set(pairs)),
        "self_loops": len({src for src, dst in pairs if src == dst}),
        "wcc_count": len(weak),
        "largest_wcc": max(weak.values()),
        "scc_count": len(strong),
        "largest_scc": max(strong.values()),
        "endpoints_missing_from_vertex_file": len(set().union(*pairs) - listed),
        "triangles": sum(result("triangle_count", "triangle_count")) / 3,
        "mean_undirected_lcc": mean(
            result("clustering_coefficient", "score", direction="undirected")
        ),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_air_routes(cli, graph):
    nodes, edges = (
        REAL / f"air-routes/air-routes-latest-{kind}.csv" for kind in ("nodes", "edges")
    )
    assert "--kind vertices" in cli.error("import", nodes, "-t", "vertex_")
    cli("import", nodes, "-t", "vertex", "--kind", "vertices")
    cli("import", edges, "-t", "link")
    expected, routes = figures("air-routes"), "label_ = 'route'"
    check(cli, graph, expected["all"], "link")
    airports = {"vertex": "label_ = 'airport'"}
    check(cli, graph, expected["airports_and_routes"], "link", routes, airports)
    miles = cli("export", "link", "--filter", routes, "--format", "jsonl").splitlines()
    assert mean(json.loads(row)["dist"] for row in miles) == pytest.approx(1212.918, abs=1e-3)


@pytest.mark.parametrize("save, options", RESAVED.values(), ids=RESAVED)
def test_ldbc(cli, graph, save, options):
    for name in ("person", "person_knows_person"):
        text = (REAL / "ldbc-snb" / f"{name}_0_0.csv").read_text("utf-8")
        Path(f"{name}.csv").write_bytes(save(text))
    if options:
        assert "--encoding utf-16" in cli.error("import", "person_knows_person.csv")
    cli("import", "person.csv", "-t", "vertex", "--kind", "vertices", *options)
    cli("import", "person_knows_person.csv", "--undirected", *options)
    check(cli, graph, figures("ldbc-snb"), "person_knows_person")


def test_ldbc_with_ids_that_a_spreadsheet_has_rounded_is_refused(cli):
    text = (REAL / "ldbc-snb" / "person_knows_person_0_0.csv").read_text()
    Path("knows.csv").write_text(re.sub(r"\d{12,}", lambda id: f"{int(id[0]):.5E}", text))
    assert "'4.39805E+12' is a number that may have been rounded" in cli.error(
        "import", "knows.csv"
    )


def test_openflights_by_code(cli, graph):
    assert "--src and --dst" in cli.error("import", REAL / "openflights/routes.dat")
    cli("import", REAL / "openflights/routes.dat", "--src", 3, "--dst", 5)
    check(cli, graph, figures("openflights")["by_code_columns_3_5"], "routes")


def test_openflights_by_id(cli, graph):
    expected = figures("openflights")
    run = cli.json("import", REAL / "openflights/routes.dat", "--src", 4, "--dst", 6)
    assert run["summary"]["rows_with_empty_end"] == expected["rows_with_null_airport_id"]
    check(cli, graph, expected["by_id_columns_4_6_nulls_dropped"], "routes")


def test_parquet_follows(cli, graph):
    persons = ["import", REAL / "parquet-follows/persons.parquet", "-tvertex", "--kind=vertices"]
    assert "--exclude isMarried" in cli.error(*persons)
    cli(*persons, "--exclude", "isMarried")
    cli("import", REAL / "parquet-follows/follows.parquet")
    check(cli, graph, figures("parquet-follows"), "follows")
