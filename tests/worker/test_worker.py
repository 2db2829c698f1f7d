"""What happens to runs when their processes, or the service, are stopped."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import datetime, timedelta, timezone

import pytest

from tests.driving import START_SECONDS, answer, eventually
from tests.processes import (
    COMMAND,
    Worker,
    descendants,
    files_held,
    is_gone,
    is_stopped,
    run_processes,
)
from tests.worker.ranking import change, log_of, start_endless, wait_for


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


def test_a_run_that_keeps_being_killed_is_retried_after_longer_pauses_and_then_fails(
    own_server, ranked
):
    path = start_endless(ranked)
    for attempt in range(1, 5):
        wait_for(ranked, path, attempt=attempt, stage="compute")
        os.kill(*run_processes(own_server), signal.SIGKILL)
    run = wait_for(ranked, path, status="failed")
    assert "killed" in run["error"] and "attempt 4, the last" in run["error"]
    lines = answer(ranked.api.get(f"{path}/log"))["data"]
    turns = [
        line for line in lines if "tried again" in line["message"] or "Attempt" in line["message"]
    ]
    times = [datetime.fromisoformat(line["time"][:-1]) for line in turns]
    for pause, line, killed, again in zip((0.05, 0.2, 0.8), turns[1::2], times[1::2], times[2::2]):
        assert f"in {pause} s" in line["message"]
        assert (again - killed).total_seconds() > pause - 0.01


def test_a_stopped_service_lets_a_run_finish_if_it_can(own_server, ranked):
    own_server.stop()
    own_server.start(shutdown_seconds=50)
    change(ranked, {"maxIteration": 10**5, "tolerance": 0})
    path = "/runs/" + answer(ranked.post("/jobs/ranks/runs"), 202)["id"]
    eventually(lambda: answer(ranked.api.get(path))["status"] != "queued")
    own_server.stop()
    assert own_server.process.returncode == 0
    own_server.start(run_slots=0)
    run = answer(ranked.api.get(path))
    assert (run["status"], run["attempt"]) == ("succeeded", 1)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "terminated"])
def test_a_signal_to_the_whole_group_ends_a_starting_worker_quietly(own_server, how):
    options = {"env": own_server.environment, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "worker"], start_new_session=True, **options) as worker:
        # The second is the forkserver, which then spends seconds on its imports.
        eventually(lambda: len(descendants(worker.pid)) > 1, START_SECONDS)
        time.sleep(0.2)
        os.killpg(worker.pid, how)
        assert worker.stderr.read().splitlines() == [
            f"Graphmill is working on {own_server.data_dir}"
        ]
    assert worker.returncode == 0


def test_a_worker_stops_in_good_order_wherever_a_signal_interrupts_it(own_server):
    line = [sys.executable, "-c", SIGNALLED_AT_EVERY_LINE, "worker"]
    done = subprocess.run(line, env=own_server.environment, stderr=subprocess.PIPE, timeout=120)
    assert done.stderr.decode() == f"Graphmill is working on {own_server.data_dir}\n"
    assert done.returncode == 0


SIGNALLED_AT_EVERY_LINE = """
import runpy, signal, sys

def interrupt(*_):
    signal.raise_signal(signal.SIGTERM)
    return interrupt

def install(number, handler, original=signal.signal):
    original(number, handler)
    if number == signal.SIGTERM:
        sys.settrace(interrupt)

signal.signal = install
try:
    runpy.run_module("graphmill", run_name="__main__")
finally:
    sys.settrace(None)
"""


def test_a_worker_that_lost_its_lease_cannot_publish(own_server, ranked):
    own_server.stop()
    own_server.start(run_slots=0)
    with Worker(own_server, "stalled") as stalled:
        (child,) = eventually(lambda: run_processes(stalled))
        ranked.run("ranks")
        versions = len(answer(ranked.get("/tables/ranks_result/versions"))["data"])
        os.kill(child, signal.SIGSTOP)
        path = "/runs/" + answer(ranked.post("/jobs/ranks/runs"), 202)["id"]
        wait_for(ranked, path, status="running")
        # Held so that the worker is not stopped in the middle of a transaction.
        with closing(sqlite3.connect(own_server.data_dir / "catalog.db", 60)) as catalog:
            catalog.execute("BEGIN IMMEDIATE")
            stalled.process.send_signal(signal.SIGSTOP)
            eventually(lambda: is_stopped(stalled.process.pid))
        os.kill(child, signal.SIGCONT)
        try:
            with Worker(own_server, "fresh") as fresh:
                run = wait_for(ranked, path, status="succeeded")
        finally:
            stalled.process.send_signal(signal.SIGCONT)
    assert run["attempt"] == 2 and run["worker"].endswith(f":{fresh.process.pid}")
    assert "stopped answering" in log_of(ranked, run)
    assert answer(ranked.api.get(path)) == run
    assert len(answer(ranked.get("/tables/ranks_result/versions"))["data"]) == versions + 1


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
        return sum(map(files_held, [own_server.process.pid, *run_processes(own_server)]))

    def footprint_after(runs):
        for _ in range(runs):
            ranked.run("ranks")
            ranked.row("ranks_result", "1")
        return footprint()

    allowed = footprint_after(10) + 10
    footprint_after(40)
    eventually(lambda: footprint() <= allowed, 10)
