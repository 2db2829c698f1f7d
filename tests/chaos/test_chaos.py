"""Kills the parts of a busy instance at random. `make chaos` runs the long form.

The seed fixes the draws. What each kill interrupts also depends on the machine's timing.
"""

import os
import random
from concurrent.futures import ThreadPoolExecutor

from graphmill.runs.metering import totals
from graphmill.settings import Settings
from graphmill.tables.checksums import find_damage
from graphmill.tables.opening import open_store
from graphmill.tables.sizes import segments_in_use
from graphmill.tables.sweep import sweep
from tests.chaos.cluster import Cluster
from tests.chaos.workload import Workload
from tests.driving import answer, eventually
from tests.processes import is_gone


def test_kills_lose_tear_and_double_nothing(request, tmp_path, database_url):
    kills, seed = (request.config.getoption(name) for name in ("kills", "seed"))
    postgresql = database_url and request.getfixturevalue("postgresql")
    draws = random.Random(seed)
    with Cluster(tmp_path, database_url, postgresql) as cluster:
        load = Workload([cluster.api.url, cluster.server.url], seed)
        with ThreadPoolExecutor(len(load.clients), "client") as pool:
            clients = [pool.submit(client) for client in load.clients]
            try:
                while cluster.kills.total() < kills and not load.stop.wait(draws.uniform(0, 1.5)):
                    cluster.kill_one(draws)
            finally:
                load.stop.set()
        for client in clients:
            client.result()
        cluster.settle()
        check_schedules(load)
        eventually(lambda: is_idle(load), 120)
        load.read()
        assert load.batches("left").keys() == load.batches("right").keys() == load.written
        assert load.batches("imported").keys() == load.imported - load.absent
    assert load.written and load.imported and load.done["read"]
    eventually(lambda: all(map(is_gone, cluster.pids)))
    for member in cluster.members.values():
        assert "Traceback" not in member.log.read_text(), member.log.read_text()
    outcomes = check_files(Settings(data_dir=cluster.api.data_dir, database_url=database_url))
    print(f"\nseed {seed}\nkills {dict(cluster.kills)}\nsteps {dict(load.done)}\nruns {outcomes}")


def is_idle(load):
    instance = answer(load.send("GET", "/instance"))
    return instance["queued_runs"] == instance["running_runs"] == 0


def check_schedules(load):
    """A job that was saved only after its time of day waits for tomorrow."""

    def runs(job):
        return answer(load.send("GET", f"/graphs/g/jobs/{job}/runs"))["data"]

    for job, in_time in load.saved_in_time.items():
        eventually(lambda job=job, in_time=in_time: runs(job) or not in_time)
        assert len(runs(job)) <= 1


def check_files(settings):
    """All that is listed is sound, and all else is swept. Gives how the attempts ended."""
    store = open_store(settings, upgrade=False)
    # An upload that was cut off is left for an hour, in case it is only slow.
    for path in store.folders.uploads.rglob("*"):
        os.utime(path, (0, 0))
    sweep(store)
    assert find_damage(store) == []
    with store.catalog.read() as session:
        used = {name for names in segments_in_use(session).values() for name in names}
        rows = totals(session, ("kind", "outcome"))
    assert set(os.listdir(store.folders.segments)) == used
    assert os.listdir(store.folders.scratch) == os.listdir(store.folders.uploads) == []
    store.catalog.close()
    return {f"{row['kind']} {row['outcome']}": row["runs"] for row in rows}
