"""Transforms and rules, and the tables that they make, in a browser."""

import json

from tests.driving import answer


def test_every_operator_has_a_field_for_each_setting(tab, api, friends):
    tab.open(f"{friends.path}/new-job?kind=transform")
    for operator in answer(api.get("/operators"))["data"]:
        tab.choose("Operator", operator["op"])
        shown = {label.lower() for label in tab.page.locator(".step label").all_inner_texts()}
        assert shown >= operator["schema"]["properties"].keys() - {"op", "parameters"}


def test_a_transform_is_built_corrected_and_run(tab, friends):
    tab.open(f"{friends.path}/new-job")
    tab.go("Transform")
    tab.fill("filter", "scor < 5")
    tab.fill("result", "light")
    tab.click("Save job")
    assert "score" in tab.fault("filter")
    tab.fill("filter", "score < 5")

    tab.click("Add step")
    tab.choose("Operator", "collect_edges")
    tab.fill("edges", "lihgt")
    tab.click("Save job")
    assert "required" in tab.fault("result").lower()
    tab.fill("result", "lists")
    tab.choose("direction", "out")
    tab.click("Save job")
    tab.sees("lihgt", ".step:nth-child(2) .fault")
    tab.was_refused()
    tab.fill("edges", "light")

    tab.click("Add step")
    tab.choose("Operator", "algorithm")
    tab.fill("result", "ranks")
    tab.fill("dampingFactor", "7")
    tab.page.locator("[aria-label='Move up']").last.click()
    tab.click("Save job")
    assert "7" in tab.fault("dampingFactor")
    tab.fill("dampingFactor", "0.5")
    tab.go("Save job")
    assert answer(friends.get("/jobs/transform"))["results"] == ["light", "ranks", "lists"]

    tab.run_job()
    tab.sees("Outcome of ranks")
    tab.go("lists")
    id, edges = tab.rows("#rows")[0]
    assert (id, json.loads(edges)) == ("user#1", friends.row("lists", "user#1")["edges"])
    assert tab.page.locator("#rows th a").all_inner_texts() == ["id"]
    tab.go("user#1")
    tab.sees('"score":1', "#chosen")


def test_saving_a_transform_untouched_changes_nothing(tab, friends):
    ends = {"result_vertices": "v", "result_edges": "e"}
    steps = [
        {"op": "subgraph", "edges": ["knows"], "edge_filter": "score\n> 0", "view": True, **ends},
        {"op": "map_edges", "edges": "e", "columns": ["score\n* 2 AS w"], "result": "doubled"},
        {"op": "algorithm", "algorithm": "wcc", "edges": "doubled", "result": "groups"},
    ]
    before = answer(friends.post("/jobs", {"name": "t", "kind": "transform", "steps": steps}))
    tab.open(f"{friends.path}/jobs/t/edit")
    tab.go("Save job")
    after = answer(friends.get("/jobs/t"))
    # The form spells out the algorithm's defaults that it shows.
    assert not any(after["steps"][2].pop("parameters").values())
    del before["steps"][2]["parameters"]
    assert after == before


def test_rules_are_corrected_at_their_line_and_give_plain_rows(tab, friends):
    tab.open(f"{friends.path}/new-job?kind=rules")
    program = tab.control("Program").input_value()
    tab.fill("Program", program.replace("mutual(X, Y) :-", "mutual(X, Loose) :-"))
    tab.click("Save job")
    assert tab.fault("Program").startswith("Line 3, column")
    assert tab.page.evaluate("String(getSelection())") == "Loose"
    tab.fill("Program", program + 'big("<b>", 9223372036854775807). @output("big").')
    tab.go("Save job")
    tab.run_job()
    tab.sees("0 rows", "#written")
    tab.go("big")
    assert tab.rows("#rows")[0][:2] == ["<b>", "9223372036854775807"]
    assert tab.button("Look up").count() == 0
    tab.click("Export")
    with tab.page.expect_download() as download:
        tab.click("Spreadsheet")
    assert download.value.suggested_filename.endswith(".xlsx")

    friends.run("rules")
    for path in ("", "/jobs", "/query", "/explore", "/tables/big/diff", "/tables/big/versions"):
        tab.open(friends.path + path)
        assert tab.page.locator("main .failed:visible").count() == 0
