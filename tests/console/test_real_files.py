"""Public graphs, imported by clicking, show the figures that come with them."""

from tests.cli.test_real_files import REAL, figures, pytestmark  # noqa: F401


def start(tab, graph, *names):
    tab.open(graph.path)
    tab.go("Import a file")
    tab.drop(*(REAL / name for name in names))


def finish(tab):
    tab.go("Import")
    tab.sees("Succeeded", "h1")


def as_vertices(tab):
    tab.choose("Each row is", "A vertex")
    tab.fill("Table", "vertex")


def check_components(tab, expected):
    tab.go("New job")
    tab.page.select_option("#what select", "wcc")
    tab.go("Save job")
    tab.run_job()
    names = {"Vertices": "vertices", "Edges": "edge_rows", "Largest component": "largest_wcc"}
    for label, name in {**names, "Components": "wcc_count"}.items():
        assert tab.fact(label) == expected[name], label


def test_air_routes_into_a_table_for_each_label(tab, graph):
    expected = figures("air-routes")
    start(tab, graph, *(f"air-routes/air-routes-latest-{kind}.csv" for kind in ("nodes", "edges")))
    tab.choose("Load into", "A table for each label in the files")
    finish(tab)
    assert tab.fact("Rows loaded") == expected["all"]["vertices"] + expected["all"]["edge_rows"]
    tab.sees("route_airport_airport", "#written")

    # The largest edge label, which is `route`, starts out chosen.
    check_components(tab, expected["airports_and_routes"])
    for path, editor, save in (("/jobs/wcc", "/edit", "Save job"), ("", "/schema", "Save schema")):
        saved = graph.get(path).json()
        tab.open(graph.path + path + editor)
        tab.go(save)
        assert graph.get(path).json() == saved


def test_ldbc(tab, graph):
    start(tab, graph, "ldbc-snb/person_0_0.csv")
    as_vertices(tab)
    finish(tab)
    start(tab, graph, "ldbc-snb/person_knows_person_0_0.csv")
    tab.choose("Edges lead", "Both ways")
    finish(tab)
    check_components(tab, figures("ldbc-snb"))


def test_openflights(tab, graph):
    expected = figures("openflights")
    start(tab, graph, "openflights/routes.dat")
    tab.sees("src= and dst=", "#preview")
    tab.fill("Source column", "4")
    tab.fill("Target column", "6")
    finish(tab)
    tab.sees(f"{expected['rows_with_null_airport_id']} rows set aside")
    check_components(tab, expected["by_id_columns_4_6_nulls_dropped"])


def test_parquet_follows(tab, graph):
    start(tab, graph, "parquet-follows/persons.parquet")
    as_vertices(tab)
    tab.sees("exclude=isMarried", "#preview")
    tab.tick("isMarried")
    tab.sees("1,000 rows", "#preview")
    finish(tab)
    start(tab, graph, "parquet-follows/follows.parquet")
    finish(tab)
    check_components(tab, figures("parquet-follows"))
