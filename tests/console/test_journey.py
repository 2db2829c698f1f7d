"""From an empty service to a queried result, by clicking alone."""

import re

from tests.console.browsing import Tab
from tests.driving import answer, eventually

SOURCE, NEAR, APART = "-9222864281912809073", "259663873303379969", "9223372036854775806"
EDGES = f"src,dst,score\n{SOURCE},{NEAR},9007199254740991\n{APART},{SOURCE},1\n{NEAR},7,x,y\n"


def test_a_new_user_goes_from_the_sign_in_link_to_an_exact_answer(browser, own_server):
    server = own_server.start()
    link = eventually(lambda: re.search(r"http\S+sign-in#[\w-]+", server.log.read_text()))[0]
    tab = Tab(browser, server.url)
    tab.page.goto(link)
    tab.sees("Start with a graph")
    tab.click("New graph")
    tab.fill("Name", "social")
    tab.confirm("Create graph")

    tab.go("Import a file")
    tab.attach("relation.csv", EDGES.encode())
    assert tab.rows("#preview")[0] == [SOURCE, NEAR, "9007199254740991"]
    tab.sees("1 bad row would fail the import")
    tab.fill("Source label", "user")
    tab.fill("Target label", "user")
    tab.tick("Set bad rows aside")
    tab.sees("1 bad row will be set aside")
    tab.go("Import")
    tab.sees("1 row set aside")
    with tab.page.expect_download() as download:
        tab.click("Download all")
    assert f"{NEAR},7,x,y" in download.value.path().read_text()

    tab.go("New job")
    tab.page.select_option("#what select", "sssp")
    tab.fill("Name", "sssp_1017")
    tab.choose("Weight", "score")
    tab.fill("sourceIdValue", SOURCE)
    tab.choose("Runs", "Every day")
    tab.fill("At", "03:45")
    tab.fill("Time zone", "Asia/Shanghai")
    tab.sees("03:45 GMT+8")
    tab.go("Save job")
    tab.sees("Daily at 03:45 Asia/Shanghai")
    job = answer(server.api.get("/graphs/social/jobs/sssp_1017"))
    assert job["parameters"]["sourceIdValue"] == SOURCE
    assert "T19:45:00" in job["next_run_at"]

    tab.click("Run")
    tab.sees("Memory", "dialog")
    assert answer(server.api.get("/graphs/social/jobs/sssp_1017/runs"))["data"] == []
    tab.confirm("Start run")
    tab.go("View result")
    expected = [
        [f"user#{SOURCE}", "0"],
        [f"user#{NEAR}", "9007199254740991"],
        [f"user#{APART}", "unreachable 9223372036854775807"],
    ]
    assert [row[:2] for row in tab.rows("#rows")] == expected

    tab.go("Query")
    tab.click("The ten nearest by distance")
    assert [[row[0], row[2]] for row in tab.rows("#answer")] == expected

    tab.go("Overview")
    tab.sees("sssp_1017", "section:has-text('Upcoming')")
    tab.go("Sign out")
    tab.open("/graphs/social")
    assert "/sign-in" in tab.page.url
    assert tab.errors == []

    tab.page.goto(link)
    tab.sees("This sign-in link has been used")
