"""A dry run of an import into a whole graph."""

from tests.imports.conftest import EDGES, VERTICES


def test_it_plans_the_tables_that_the_import_makes_and_stores_nothing(server, load):
    run = load(dry_run=True)
    assert load.tables() == {}
    assert not list(server.data_dir.glob(f"segments/{run['id']}.*"))
    assert (run["version"], run["summary"]["rows_loaded"]) == (None, 0)
    assert run["summary"]["tables"] == {}
    assert "Usable rows: 8." in run["summary"]["notes"][-1]
    load()
    assert run["summary"]["planned_tables"] == load.sizes()


def test_it_replaces_nothing(load):
    load()
    before = load.tables()
    files = {"e.csv": "src,dst,label\n2,1,likes\n2,99,likes\n"}
    summary = load(files, mode="replace", on_error="skip", dry_run=True)["summary"]
    assert load.tables() == before
    assert summary["bad_rows_skipped"] == 1
    assert summary["planned_tables"] == {
        "likes_person_person": 1,
        "likes_person_company": 0,
        "likes_person_city": 0,
    }


def test_it_fails_where_the_import_would(load):
    load({"v.csv": VERTICES, "e.csv": EDGES})
    for text, cause in {
        "src,dst,label\n1,99,likes\n": "is not among the vertices",
        "src,dst,label,since\n1,2,likes,soon\n": "is not a whole number",
        "id,label\n9,likes\n": "is an edge label",
    }.items():
        error = load.fault({"more.csv": text}, mode="append", dry_run=True)
        assert cause in error
        assert error == load.fault({"more.csv": text}, mode="append")
