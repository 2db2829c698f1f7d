"""A table's source, in a browser."""

from tests.console.browsing import Tab
from tests.driving import Graph, answer


def test_a_source_is_set_refreshed_paused_and_deleted(browser, own_server, tmp_path):
    (folder := tmp_path / "exports").mkdir()
    file = folder / "day.csv"
    file.write_text("to;from;note\nJosé;b;x\nb;c;y\n", "cp1252")
    server = own_server.start(source_dir=folder)
    graph, tab = Graph(server.api, "g"), Tab(browser, server.url).sign_in()
    tab.open(graph.path)
    tab.go("Add a source")
    tab.fill("Table", "pays")
    tab.choose("Read from", "A PostgreSQL query")
    tab.fill("Connection", "shop")
    tab.fill("Query", "SELECT 1")
    tab.click("Save source")
    assert "operator" in tab.fault("Connection")
    tab.choose("Read from", "Files in a folder or bucket")
    tab.fill("Files", "../*.csv")
    tab.click("Save source")
    assert "'..'" in tab.fault("Files")
    tab.fill("Files", "*.csv")
    tab.choose("Runs", "Every day")
    tab.go("Save source")
    tab.go("Refresh now")
    tab.sees("The last refresh failed")

    tab.go("Overview")
    tab.sees("Refresh of pays", "section:has-text('Upcoming')")
    tab.go("Source of pays")
    tab.go("Edit")
    tab.click("More options")
    tab.fill("Encoding", "cp1252")
    tab.choose("Separator", "Semicolon")
    tab.fill("Leave out columns", "note")
    tab.fill("Source label", "user")
    tab.go("Save source")
    tab.go("Refresh now")
    tab.sees("day.csv", "#files")
    assert graph.pairs("pays") == [("user#b", "vertex#José"), ("user#c", "vertex#b")]

    before = answer(graph.get("/tables/pays/source"))
    tab.go("Edit")
    tab.go("Save source")
    assert answer(graph.get("/tables/pays/source")) == before
    tab.go("Pause")
    assert answer(graph.get("/tables/pays/source"))["triggers"] == []

    file.write_text("to;from;note\na;b;x\n")
    tab.click("Reload")
    tab.confirm("Reload")
    tab.sees("1 row", "#source")
    tab.go("Refresh of pays")
    tab.go("View table")
    tab.go("Source")
    tab.go("Edit")
    tab.click("Delete source")
    tab.confirm("Delete source")
    assert tab.page.locator("#sources").count() == 0
    assert graph.pairs("pays") == [("user#b", "vertex#a")]
    assert tab.errors == []
