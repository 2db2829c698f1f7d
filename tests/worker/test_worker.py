"""What happens to runs when their processes, or the service, are stopped."""

import os
import signal
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from tests.driving import Graph, answer, eventually

ENDLESS = {"maxIteration": 10**9, "tolerance": 0}


def descendants(pid):
    found = []
    for file in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, file.read_text().split()):
            found += [child, *descendants(child)]
    return found


def run_processes(server):
    """A run's process leads a process group."""
    return [pid for pid in descendants(server.process.pid) if os.getpgid(pid) == pid]


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def change(graph, parameters):
    job = answer(graph.get("/jobs/ranks"))
    answer(graph.put("/jobs/ranks", job | {"parameters": parameters}))


def start_endless(graph):
    change(graph, ENDLESS)
    path = "/runs/" + answer(graph.post("/jobs/ranks/runs"), 202)["id"]
    eventually(lambda: answer(graph.api.get(path))["stage"] == "compute")
    return path


@pytest.fixture
def ranked(own_server):
    graph = Graph(own_server.start(run_slots=1, lease_seconds=2).api, "g")
    graph.load("knows", "src,dst\n1,2\n2,1\n2,3\n")
    graph.define("ranks", "pagerank", ["knows"])
    graph.run("ranks")
    return graph


def test_a_cancel_or_a_crash_ends_that_run_and_nothing_else(own_server, ranked):
    served = ranked.row("ranks_result", "1")
    path = start_endless(ranked)
    waiting = [answer(ranked.post("/jobs/ranks/runs"), 202)["id"] for _ in range(2)]
    assert waiting[0] == waiting[1] and waiting[0] not in path
    answer(ranked.api.post(f"/runs/{waiting[0]}/cancel"))
    (pid,) = run_processes(own_server)
    assert answer(ranked.api.post(f"{path}/cancel"))["status"] == "cancelled"
    eventually(lambda: is_gone(pid))

    path = start_endless(ranked)
    os.kill(*run_processes(own_server), signal.SIGSEGV)
    run = answer(ranked.api.get(path, params={"wait": 60}))
    assert run["status"] == "failed" and "SIGSEGV" in run["error"]
    assert ranked.row("ranks_result", "1") == served
    change(ranked, {})
    ranked.run("ranks")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
def test_a_run_that_the_service_took_down_with_it_is_tried_again(own_server, ranked, how):
    path = start_endless(ranked)
    change(ranked, {})
    processes = descendants(own_server.process.pid)
    own_server.stop(how)
    eventually(lambda: all(map(is_gone, processes)))
    own_server.start()
    run = answer(ranked.api.get(path, params={"wait": 60}))
    assert (run["status"], run["attempt"]) == ("succeeded", 2)


def test_a_slot_that_passed_while_the_service_was_down_gives_one_run(own_server, ranked):
    slot = datetime.now(timezone.utc) + timedelta(seconds=3)
    ranked.define("daily", "wcc", ["knows"], schedule={"daily_at": slot.strftime("%H:%M:%S")})
    own_server.stop(signal.SIGKILL)
    time.sleep(3)
    own_server.start()
    eventually(lambda: ranked.get("/tables/daily_result/rows").is_success)
    assert [run["trigger"] for run in ranked.runs("daily")] == ["schedule"]


def test_fifty_runs_leave_no_more_files_or_descriptors_than_ten(own_server, ranked):
    def footprint():
        eventually(lambda: len(list((own_server.data_dir / "segments").iterdir())) == 1 + 7)
        pids = [own_server.process.pid, *run_processes(own_server)]
        maps = [Path(f"/proc/{pid}/maps").read_text().count("/segments/") for pid in pids]
        return sum(maps) + sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids)

    def footprint_after(runs):
        for _ in range(runs):
            ranked.run("ranks")
            ranked.row("ranks_result", "1")
        return footprint()

    allowed = footprint_after(10) + 10
    footprint_after(40)
    eventually(lambda: footprint() <= allowed, 10)
