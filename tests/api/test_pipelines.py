"""Runs that start by themselves, and results that are held back."""

import pytest

from tests.driving import answer, eventually, refusal


@pytest.fixture(autouse=True)
def day_one(graph):
    graph.load("knows", "src,dst\n1,2\n2,3\n7,8\n")


def ended(graph, job, count):
    """The job's runs, oldest first, once that many have ended."""
    eventually(lambda: sum(bool(run["finished_at"]) for run in graph.runs(job)) >= count)
    return graph.runs(job)[::-1]


def new_day(graph, edges, table="knows"):
    return graph.load(table, f"src,dst\n{edges}", mode="replace")


def test_a_job_filters_on_another_jobs_result_and_follows_it(graph):
    graph.define("parts", "wcc", ["knows"], after=["knows"])
    large = {"vertex": "parts_result.component_size >= 3"}
    graph.define("ranks", "pagerank", ["knows"], vertex_filter=large, after=["parts_result"])
    assert "'parts_result' has not been published" in graph.attempt("ranks")["error"]
    new_day(graph, "1,2\n4,5\n5,6\n")
    run = ended(graph, "ranks", 2)[-1]
    assert (run["status"], run["trigger"]) == ("succeeded", "upstream")
    assert graph.column("ranks_result", "score").keys() == {"vertex#4", "vertex#5", "vertex#6"}
    assert "'ranks'" in refusal(graph.delete("/jobs/parts"), 409)


def test_a_follower_waits_for_all_of_its_tables(graph):
    new_day(graph, "3,4\n", "likes")
    graph.define("parts", "wcc", ["knows", "likes"], after=["knows", "likes"])
    new_day(graph, "1,2\n")
    knows = new_day(graph, "1,3\n")["version"]
    graph.write(edges=[{"label": "likes", "src": 1, "dst": 9}])
    assert graph.runs("parts") == []
    likes = new_day(graph, "3,5\n", "likes")["version"]
    (run,) = ended(graph, "parts", 1)
    assert (run["inputs"]["knows"], run["inputs"]["likes"]) == (knows, likes)
    new_day(graph, "3,6\n", "likes")
    assert len(graph.runs("parts")) == 1


def test_a_paused_job_runs_only_by_hand(graph):
    graph.define("parts", "wcc", ["knows"], after="knows", schedule={"daily_at": "02:30"})
    assert answer(graph.post("/jobs/parts/pause"))["next_run_at"] is None
    new_day(graph, "1,2\n")
    assert graph.runs("parts") == []
    graph.run("parts")
    assert answer(graph.post("/jobs/parts/resume"))["next_run_at"].endswith("T02:30:00Z")
    new_day(graph, "1,3\n")
    assert ended(graph, "parts", 2)[-1]["trigger"] == "upstream"


def test_cycles_are_refused(graph):
    first = graph.define("a", "wcc", ["knows"])
    graph.define("b", "wcc", ["knows"], vertex_filter={"vertex": "a_result.component_size > 1"})
    graph.define("c", "wcc", ["knows"], after=["b_result"])
    for table in ("c_result", "a_result"):
        assert "cycle" in refusal(graph.put("/jobs/a", first | {"after": [table]}), 422)
    other_algorithm = first | {"algorithm": "pagerank", "parameters": {}}
    assert "break job 'b'" in refusal(graph.put("/jobs/a", other_algorithm), 409)


def test_an_unchanged_job_is_skipped_so_a_restored_version_stays(graph):
    new_day(graph, "1,2\n", "signal")
    graph.define("parts", "wcc", ["knows"], after=["signal"])
    graph.define("next", "wcc", ["knows"], after=["parts_result"], paused=True)
    old = graph.run("parts")["version"]
    new_day(graph, "1,8\n")
    last = graph.run("parts")
    answer(graph.post(f"/tables/parts_result/versions/{old}/restore"))
    answer(graph.post("/jobs/next/resume"))
    new_day(graph, "1,2\n", "signal")
    skipped = ended(graph, "parts", 3)[-1]
    assert skipped["status"] == "skipped" and last["id"] in skipped["reason"]
    assert graph.row("parts_result", "8")["component_id"] == "vertex#7"
    assert ended(graph, "next", 1)[0]["status"] == "succeeded"


def test_a_filter_on_the_current_time_is_never_skipped(graph):
    graph.load("seen", "src,dst,at\n1,2,2001-01-01\n3,4,2999-01-01\n")
    window = {"label": "seen", "filter": "at > now() - INTERVAL 30 DAY"}
    graph.define("recent", "wcc", [window], after=["knows"])
    graph.run("recent")
    new_day(graph, "1,2\n")
    run = ended(graph, "recent", 2)[-1]
    assert (run["status"], run["summary"]["filtered_edges"]) == ("succeeded", 1)


def test_a_blocked_result_is_kept_unserved_until_it_is_released(graph):
    graph.define("parts", "wcc", ["knows"], publish_if="vertices >= 0.8 * previous.vertices")
    good = graph.run("parts")
    graph.define("next", "wcc", ["knows"], after=["parts_result"])
    new_day(graph, "1,2\n")
    bad = [graph.run("parts") for _ in range(8)][-1]
    assert good["blocked"] is None
    assert "previous.vertices = 5, vertices = 2" in bad["blocked"]
    versions = answer(graph.get("/tables/parts_result/versions"))["data"]
    assert [version["version"] for version in versions if version["served"]] == [good["version"]]
    assert len(graph.rows("parts_result")) == 5
    assert len(graph.rows("parts_result", version=bad["version"])) == 2
    assert graph.runs("next") == []
    answer(graph.post(f"/tables/parts_result/versions/{bad['version']}/restore"))
    assert len(graph.rows("parts_result")) == 2
    assert ended(graph, "next", 1)[0]["status"] == "succeeded"
    assert graph.run("parts")["blocked"] is None


def test_a_condition_that_cannot_be_decided_blocks(graph):
    graph.define("parts", "wcc", ["knows"], publish_if="edges / self_loops > 1")
    assert "self_loops = 0" in graph.run("parts")["blocked"]
    assert graph.get("/tables/parts_result/rows").status_code == 409
