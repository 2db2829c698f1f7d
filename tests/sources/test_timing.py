"""When sources refresh, and how jobs wait for them and follow them."""

import signal
import time

import pytest

from tests.driving import Graph, answer, eventually
from tests.sources.feeding import Feed, Folder, edges, soon


def has_ended(run):
    return run["finished_at"]


def is_waiting(run):
    return run["status"] == "queued" and run["reason"]


@pytest.fixture
def files(feed, folder):
    """The pattern of a source that has loaded one edge, and has another waiting."""
    folder.put("1.csv", edges(1))
    feed.set(files=folder / "*.csv")
    feed.refresh()
    folder.put("2.csv", edges(2))
    return folder / "*.csv"


def ended_run(graph, job):
    (run,) = eventually(lambda: list(filter(has_ended, graph.runs(job))))
    return run


def test_a_schedule_refreshes_the_table_which_sets_off_its_followers(graph, feed, files):
    graph.define("groups", "wcc", ["knows"], after="knows")
    slot = feed.set(files=files, schedule=soon())["next_run_at"]
    run = ended_run(graph, "groups")
    refresh, _ = feed.runs()
    assert (refresh["trigger"], refresh["scheduled_for"]) == ("schedule", slot)
    assert (run["trigger"], run["inputs"]["knows"]) == ("upstream", refresh["version"])
    assert len(graph.rows("groups_result")) == 3
    assert answer(graph.get(feed.path))["next_run_at"] > slot


def test_a_failed_refresh_sets_off_no_job(graph, feed, folder, files):
    graph.define("groups", "wcc", ["knows"], after="knows")
    folder.put("2.csv", edges("two"))
    feed.failure()
    assert graph.runs("groups") == []


def test_a_job_first_refreshes_every_table_that_it_reads(graph, feed, folder, files):
    vertices, other = Feed(graph, "vertex"), Feed(graph, "other")
    folder.put("vertices.txt", "id\n7\n")
    vertices.set(files=folder / "vertices.txt")
    other.set(files=files)
    graph.define("groups", "wcc", ["knows"], after="knows")
    assert graph.run("groups")["reason"] is None
    assert set(graph.column("groups_result", "id")) == {f"vertex#{key}" for key in (0, 1, 2, 7)}
    assert (len(graph.runs("groups")), other.runs()) == (1, [])


def test_a_job_does_not_run_on_old_data_if_its_refresh_fails(graph, feed, folder, files):
    graph.define("groups", "wcc", ["knows"])
    version = graph.run("groups")["version"]
    folder.remove("1.csv")
    run = graph.attempt("groups")
    assert run["status"] == "failed" and "would leave 1 of the 2 rows" in run["error"]
    assert answer(graph.get("/tables/groups_result"))["version"] == version


@pytest.mark.parametrize(
    "timing, rows",
    [
        ({"paused": True}, 2),
        ({"before_jobs": False}, 2),
        ({"schedule": {"cron": "0 0 29 2 *"}}, 2),
        ({"schedule": {"cron": "0 0 29 2 *"}, "before_jobs": True}, 3),
    ],
)
def test_whether_a_job_refreshes_a_source(graph, feed, files, timing, rows):
    feed.set(files=files, **timing)
    graph.define("groups", "wcc", ["knows"])
    graph.run("groups")
    assert len(graph.rows("groups_result")) == rows


@pytest.mark.parametrize("own_schedule", [False, True])
def test_scheduled_jobs_share_one_refresh_and_wait_with_it_for_the_marker(
    graph, feed, folder, files, own_schedule
):
    schedule, jobs = soon(6), ("one", "two", "three")
    feed.set(files=files, marker="_SUCCESS", schedule=schedule if own_schedule else None)
    for job in jobs:
        graph.define(job, "wcc", ["knows"], schedule=schedule)
    assert "has no _SUCCESS yet" in feed.latest(is_waiting)["reason"]
    for job in jobs:
        (run,) = eventually(lambda job=job: list(filter(is_waiting, graph.runs(job))))
        assert run["reason"] == "It waits for table 'knows' to be refreshed."
    # What waits holds no slot.
    graph.load("other", edges(1))
    folder.put("_SUCCESS")
    inputs = [ended_run(graph, job)["inputs"]["knows"] for job in jobs]
    refresh, _ = feed.runs()
    assert inputs == [refresh["version"]] * 3 and refresh["attempt"] == 1


def test_a_wait_ends_in_failure(feed, files):
    feed.set(files=files, marker="_SUCCESS", schedule=soon(), wait_minutes=0.01)
    run = feed.latest(lambda run: run["status"] == "failed")
    assert "has no _SUCCESS yet. That is after waiting for 0.01 minutes" in run["error"]
    assert feed.sources() == [1]


def test_a_refresh_behind_one_that_waits_says_so_and_deleting_the_source_ends_both(
    api, feed, files
):
    feed.set(files=files, marker="_SUCCESS", schedule=soon())
    first = feed.latest(is_waiting)
    second = answer(feed.graph.post(f"{feed.path}/refreshes", reload=True), 202)
    assert first["id"] in second["reason"]
    answer(feed.graph.delete(feed.path))
    for run in (first, second):
        assert answer(api.get(f"/runs/{run['id']}"))["status"] == "cancelled"


def test_refreshes_asked_for_at_once_append_a_file_once(feed, folder):
    feed.set("append", files=folder / "*.csv")
    for number in range(8):
        folder.put(f".{number}", edges(number)).rename(folder.path / f"{number}.csv")
        answer(feed.graph.post(f"{feed.path}/refreshes"))
    eventually(lambda: all(map(has_ended, feed.runs())))
    assert feed.sources() == list(range(8))


def test_a_crash_loses_no_slot_and_doubles_no_file(own_server, tmp_path):
    own_server.start(source_dir=tmp_path, retry_seconds=0, lease_seconds=2)
    feed, folder = Feed(Graph(own_server.api, "crashing"), "knows"), Folder(tmp_path, "in")
    folder.put("1.csv", edges(1))
    feed.set("append", files=folder / "*.csv")
    feed.refresh()
    # A file this new holds the refresh up for a moment.
    folder.put("2.csv", edges(2)).touch()
    answer(feed.graph.post(f"{feed.path}/refreshes"))
    feed.latest(lambda run: run["status"] != "queued")
    feed.set("append", files=folder / "*.csv", schedule=soon(4))
    own_server.stop(signal.SIGKILL)
    time.sleep(4)
    own_server.start()
    feed.latest(lambda run: has_ended(run) and run["trigger"] == "schedule")
    assert [run["status"] for run in feed.runs()] == ["skipped", "succeeded", "succeeded"]
    assert feed.sources() == [1, 2]
