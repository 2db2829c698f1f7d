"""The job editor and runs, in a browser."""

from tests.console.browsing import Tab
from tests.driving import Graph, answer


def test_every_algorithm_has_a_field_for_each_parameter(tab, api, friends):
    tab.open(f"{friends.path}/new-job")
    for offer in answer(api.get("/algorithms"))["data"]:
        tab.page.select_option("#what select", offer["name"])
        shown = tab.page.locator("#parameters label").all_inner_texts()
        assert sorted(shown) == sorted(offer["parameters"].get("properties", ())), offer["name"]
        assert tab.page.locator("label:text-is('Weight'):visible").count() == offer["takes_weights"]
        engines = tab.page.locator(".field:has(label:text-is('Engine')) option").all_text_contents()
        assert engines == ["Automatic", *offer["engines"]]


def test_a_column_of_another_result_is_carried_into_a_new_one(tab, friends):
    friends.define("cc", "wcc", ["knows"])
    friends.run("cc")
    tab.open(f"{friends.path}/new-job")
    tab.click("Advanced settings")
    tab.tick("cc_result.component_size")
    tab.go("Save job")
    friends.run("pagerank")
    assert friends.row("pagerank_result", "user#8")["cc_result_component_size"] == 2


def test_refusals_are_shown_beside_their_fields(tab, friends):
    tab.open(f"{friends.path}/new-job")
    tab.choose("Runs", "On a cron schedule")
    tab.click("Advanced settings")
    for label, wrong, words in (
        ("Name", "my job", "is not a name"),
        ("dampingFactor", "1.5", "1.5"),
        ("maxIteration", "many", "many"),
        ("Only edges where", "scor > 1", "score"),
        ("Only user vertices where", "age >", "vertex_filter"),
        ("Publish only if", "edgs > 1", "edges"),
        ("Result table", "knows", "never overwrites"),
    ):
        tab.fill(label, wrong)
        tab.click("Save job")
        assert words in tab.fault(label)
        tab.fill(label, "")
    tab.fill("Cron expression", "61 * * * *")
    tab.sees("61", ".times .fell")
    tab.was_refused()
    assert answer(friends.get("/jobs"))["data"] == []


def test_lists_mappings_and_large_numbers_reach_the_api_as_written(tab, friends):
    tab.open(f"{friends.path}/new-job")
    tab.fill("maxIteration", "9223372036854775807")
    tab.fill("sourceIds", "user#1\n user#8 \n")
    tab.go("Save job")
    parameters = answer(friends.get("/jobs/pagerank"))["parameters"]
    assert (parameters["maxIteration"], parameters["sourceIds"]) == (
        2**63 - 1,
        ["user#1", "user#8"],
    )

    tab.open(f"{friends.path}/new-job")
    tab.page.select_option("#what select", "wcc")
    tab.fill("maxDegree", "user: 50")
    tab.choose("stableIds", "Yes")
    tab.go("Save job")
    parameters = answer(friends.get("/jobs/wcc"))["parameters"]
    assert (parameters["maxDegree"], parameters["stableIds"]) == ({"user": 50}, True)


def test_saving_a_job_untouched_changes_nothing(tab, friends):
    friends.load("likes", "src,dst\n1,2\n", source="user", target="user")
    heavy = {
        "label": "knows",
        "weight": "score",
        "default_weight": 2**60 + 1,
        "filter": "score > 0",
    }
    before = friends.define(
        "rank",
        "pagerank",
        ["likes", heavy, {"label": "knows", "direction": "reverse"}],
        parameters={"maxIteration": 2**63 - 1, "sourceIds": ["user#1"], "tolerance": 1e-7},
        schedule={"daily_at": "02:30:15", "timezone": "Europe/Berlin"},
        vertex_filter={"user": "id != 'user#9'"},
        after=["knows"],
        publish_if="edges > 0",
        engine="native",
        result="ranks",
        limits={"seconds": 90},
        paused=True,
    )
    tab.open(f"{friends.path}/jobs/rank/edit")
    tab.go("Save job")
    assert answer(friends.get("/jobs/rank")) == before
    tab.go("Resume")
    assert answer(friends.get("/jobs/rank"))["next_run_at"] is not None
    tab.go("Edit")
    tab.click("Delete job")
    tab.confirm("Delete job")
    tab.sees("No jobs yet")


def test_a_run_is_cancelled_and_another_is_followed_to_its_end(browser, own_server):
    server = own_server.start(run_slots=0)
    graph = Graph(server.api, "g", vertices=[{"label": "v"}])
    graph.configure(vertices=[{"label": "v"}], edges=[{"label": "e", "source": "v", "target": "v"}])
    graph.write(edges=[{"label": "e", "src": "a", "dst": "b"}])
    graph.define("cc", "wcc", ["e"])
    tab = Tab(browser, server.url).sign_in()
    tab.sees("No worker is running")
    tab.open("/graphs/g/jobs")
    tab.click("Run")
    tab.confirm("Start run")
    tab.click("Cancel run")
    tab.confirm("Cancel run")
    tab.sees("It was cancelled by hand")
    tab.click("Run again")
    tab.confirm("Start run")
    tab.sees("Waiting for a worker")

    server.stop()
    server.start(run_slots=1)
    tab.sees("Run succeeded", ".log")
    tab.sees("Largest component")
    assert [run["status"] for run in graph.runs("cc")] == ["succeeded", "cancelled"]


def test_a_job_is_saved_and_run_by_keyboard_alone(tab, friends):
    def press(name):
        tab.sees(name)
        for _ in range(80):
            if tab.page.evaluate("document.activeElement.innerText") == name:
                return tab.page.keyboard.press("Enter")
            tab.page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {name}")

    tab.open(f"{friends.path}/new-job")
    with tab.page.expect_navigation():
        press("Save job")
    press("Run")
    press("Start run")
    tab.sees("Succeeded", "h1")


def test_a_job_that_follows_an_import_reads_that_table_and_not_the_largest(tab, friends):
    run = friends.load("likes", "src,dst\n1,2\n", source="user", target="user")
    tab.open(f"/runs/{run['id']}")
    tab.go("New job")
    tab.go("Save job")
    edge_sets = answer(friends.get("/jobs/pagerank"))["edge_sets"]
    assert [each["label"] for each in edge_sets] == ["likes"]
