"""Imports, the schema, tables, versions and keys, in a browser."""

import gzip

from tests.console.browsing import Tab
from tests.driving import answer, connect, refusal

MARKUP = "<img src=x onerror=alert(1)>\"'</td></script>"
QUOTED = '"' + MARKUP.replace('"', '""') + '"'


def test_a_dropped_file_with_unclear_columns_is_mapped_by_hand(tab, graph):
    tab.open(f"{graph.path}/import")
    content = "a_id,b_id,c_id,note\n1,2,3,x\n4,5,6,y\n"
    transfer = tab.page.evaluate_handle(
        "text => { const t = new DataTransfer(); t.items.add(new File([text], 'my links.csv'));"
        " return t }",
        content,
    )
    tab.page.dispatch_event(".drop", "drop", {"dataTransfer": transfer})
    tab.sees("it is not clear which to take")
    tab.fill("Source column", "c_id")
    tab.fill("Target column", "a_id")
    tab.sees("2 rows", "#preview")
    tab.tick("note")
    tab.sees("left out", "#preview")
    tab.go("Import")
    tab.sees("Succeeded")
    assert graph.rows("my_links")[0] == {
        "src": "vertex#3",
        "dst": "vertex#1",
        "label": "my_links",
        "b_id": 2,
    }


def test_a_large_compressed_file_is_previewed_by_its_start_and_loaded_whole(tab, friends):
    rows = "".join(f"{n * 7919 % 1000003},{n**3 % 999983},1\n" for n in range(200_000))
    tab.open(f"{friends.path}/import?table=knows")
    tab.attach("more.csv.gz", gzip.compress(f"src,dst,score\n{rows}".encode(), 1))
    tab.sees("Judged by its first")
    tab.click("Import")
    tab.sees("Choose whether to add")
    tab.choose("There are rows already", "Add to them")
    tab.go("Import")
    tab.go("View table")
    tab.sees("200,005 rows")


def test_a_schema_is_declared_and_saved_again_without_rounding_a_default(tab, graph):
    tab.open(f"{graph.path}/schema")
    tab.click("Add vertex table")
    tab.fill("Label", "no spaces")
    tab.click("Save schema")
    assert "is not a name" in tab.fault("Label")
    tab.fill("Label", "user")
    tab.click("Add property")
    tab.page.fill("[aria-label='Property name']", "rank")
    tab.page.select_option("[aria-label=Type]", "int64")
    tab.page.fill("[aria-label=Default]", "9223372036854775807")
    tab.click("Add edge table")
    tab.fill("Label", "knows")
    tab.go("Save schema")
    tab.sees("knows", ".schema")
    graph.write(vertices=[{"label": "user", "key": "a"}])
    assert graph.row("user", "a")["rank"] == 2**63 - 1

    rank = {"type": "int64", "default": 2**63 - 3, "indexed": True}
    edges = answer(graph.get(""))["edges"]
    before = graph.configure(
        vertices=[{"label": "user", "properties": {"rank": rank}}], edges=edges
    )
    tab.go("Edit schema")
    tab.go("Save schema")
    assert answer(graph.get("")) == before


def test_a_graph_is_deleted_only_once_its_name_is_typed(tab, friends):
    tab.open(f"{friends.path}/schema")
    tab.click("Delete graph")
    tab.click("Delete graph")
    tab.sees("to confirm.", "dialog .notice")
    assert friends.get("").status_code == 200
    tab.fill(f"Type {friends.name} to confirm", friends.name)
    tab.confirm("Delete graph")
    assert friends.get("").status_code == 404


def test_a_result_is_searched_compared_and_rolled_back(tab, friends):
    friends.define("cc", "wcc", ["knows"])
    friends.run("cc")
    tab.open(f"{friends.path}/tables/cc_result")
    tab.go("user#8")
    assert [row[0] for row in tab.rows("#rows")] == ["user#8", "user#9"]
    tab.click("Export")
    with tab.page.expect_download() as download:
        tab.click("CSV, for programs")
    assert download.value.path().read_text().splitlines()[1:] == [
        "user#8,user#8,2",
        "user#9,user#8,2",
    ]
    tab.page.fill("[name=id]", "3")
    tab.go("Look up")
    assert tab.rows("#rows") == [["user#3", "user#1", "4"]]
    tab.page.fill("[name=filter]", "size > 2")
    tab.go("Filter")
    tab.sees("size", ".notice.failed")

    friends.write(edges=[{"label": "knows", "src": "4", "dst": "8"}])
    tab.go("Overview")
    tab.sees("knows changed after the last run")
    friends.run("cc")
    tab.open(f"{friends.path}/tables/cc_result/versions")
    tab.go("Compare")
    tab.sees("with 6 members, from 2 groups")
    tab.go("Versions")
    tab.click("Roll back")
    tab.confirm("Roll back")
    assert friends.row("cc_result", "user#9")["component_id"] == "user#8"


def test_markup_in_keys_properties_and_names_stays_text_on_every_page(tab, graph):
    graph.load("thing", f"id,{QUOTED}\n{QUOTED},{QUOTED}\n", kind="vertices", filename=MARKUP)
    edges = f"src,dst,{QUOTED}\n{QUOTED},b,1\n{QUOTED},,2\n"
    imported = graph.load("link", edges, source="thing", target="thing", filename=MARKUP)
    graph.define("cc", "wcc", ["link"])
    graph.run("cc")
    graph.write(edges=[{"label": "link", "src": "b", "dst": "c"}])
    run = graph.run("cc")
    source = {"sourceIdLabel": "thing", "sourceIdValue": f"{MARKUP}?"}
    graph.define("lost", "bfs", ["link"], parameters=source)
    graph.attempt("lost")
    tables = ("thing", "link", "cc_result", "cc_result/diff")
    pages = ["", "/explore", "/jobs/lost", *(f"/tables/{table}" for table in tables)]

    def check():
        tab.sees("<img src=x onerror=alert(1)>")
        assert tab.page.locator("main img").count() == 0

    for path in ("/", f"/runs/{imported['id']}", f"/runs/{run['id']}"):
        tab.open(path)
        check()
    for path in pages:
        tab.open(graph.path + path)
        check()
    tab.open(f"{graph.path}/import")
    tab.attach("a.csv", edges.encode())
    check()
    tab.open(f"{graph.path}/schema")
    assert tab.page.locator("[aria-label='Property name']").first.input_value() == MARKUP
    tab.open(f"{graph.path}/query")
    for example in ("One vertex", "The members of a group", "A vertex's edges"):
        tab.page.reload()
        tab.click(example)
        assert tab.rows("#answer")[0][0] == f"thing#{MARKUP}"


def test_a_key_is_issued_used_with_its_own_rights_and_revoked(tab, browser, server, friends):
    friends.define("cc", "wcc", ["knows"])
    tab.go("Keys")
    tab.click("New key")
    tab.fill("Name", f"of_{friends.name}")
    tab.page.check(f"dialog input[value={friends.name}]")
    tab.click("Issue key")
    key = tab.page.inner_text(".secret")
    tab.click("Close")

    reader = Tab(browser, server.url).sign_in(key)
    assert [row[0] for row in reader.rows("#graphs")] == [friends.name]
    reader.open(f"{friends.path}/jobs")
    reader.sees("cc_result")
    assert reader.page.locator("[data-run], a:text('Keys'), a:text('New job')").count() == 0

    tab.page.click(f"tr:has-text('of_{friends.name}') button")
    tab.confirm("Revoke")
    assert "revoked" in refusal(connect(server.url, key).get("/graphs"), 401)
    reader.page.reload()
    reader.sees("Access key")


def test_no_page_is_wider_than_a_phone(tab, friends):
    friends.define("a_long_name_for_a_job_that_finds_components", "wcc", ["knows"], result="cc")
    run = [friends.run("a_long_name_for_a_job_that_finds_components") for _ in range(2)][0]
    tab.page.set_viewport_size({"width": 360, "height": 700})
    pages = "/schema /import /jobs /new-job /runs /query /explore /tables/cc /tables/cc/diff"
    pages += " /new-job?kind=transform /new-job?kind=rules /new-source"
    for path in ("/", f"/runs/{run['id']}", *(friends.path + p for p in ("", *pages.split()))):
        tab.open(path)
        tab.page.wait_for_selector("form#editor[hidden]", state="detached")
        assert tab.page.evaluate("document.documentElement.scrollWidth") == 360, path


def test_a_file_in_another_encoding_points_at_the_option_that_reads_it(tab, graph):
    tab.open(f"{graph.path}/import")
    tab.attach("cities.csv", "src,dst\nKöln,Genève\n".encode("cp1252"))
    tab.page.wait_for_selector("[name=encoding].remedy")
    tab.fill("Encoding", "cp1252")
    assert tab.rows("#preview") == [["Köln", "Genève"]]
    tab.go("Import")
    tab.sees("Succeeded", "h1")
    assert graph.pairs("cities") == [("vertex#Köln", "vertex#Genève")]
