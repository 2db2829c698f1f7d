"""A damaged file or a full disk gives a clear error, and costs nothing else."""

import json
import shutil
import subprocess

import pytest

from graphmill.settings import Settings
from graphmill.tables.checksums import take_checksums
from graphmill.tables.folders import RESERVE_BYTES
from graphmill.tables.opening import open_store
from tests.driving import Graph, answer, eventually, refusal
from tests.processes import command

HARMS = {
    "cut": lambda file: file.write_bytes(file.read_bytes()[:200]),
    "emptied": lambda file: file.write_bytes(b""),
    "removed": lambda file: file.unlink(),
}


def test_a_damaged_version_is_named_and_the_one_before_can_be_restored(own_server):
    graph = Graph(own_server.start().api, "g")
    graph.load("sound", "src,dst\n1,2\n")
    for table in HARMS:
        graph.load(table, "src,dst\n1,2\n")
        graph.load(table, "src,dst\n2,3\n", mode="replace")
        graph.define(f"{table}_parts", "wcc", [table])
    runs, segments = answer(graph.api.get("/runs"))["data"], {}
    own_server.stop()
    for table, harm in HARMS.items():
        second, first = (run for run in runs if run["table"] == table)
        (file,) = own_server.data_dir.glob(f"segments/{second['id']}.*/edges.arrow")
        harm(file)
        segments[table] = file.parent.name, first["version"]
    own_server.start(run_slots=1)
    listed = answer(graph.get("/tables"))["data"]
    assert [table["name"] for table in listed if table["damaged"]] == list(HARMS)
    for table, (segment, version) in segments.items():
        assert segment in refusal(graph.get(f"/tables/{table}/rows"), 500)
        assert segment in graph.attempt(f"{table}_parts")["error"]
        kept = answer(graph.get(f"/tables/{table}/versions"))["data"]
        assert [bool(each["damaged"]) for each in kept] == [True, False]
        answer(graph.post(f"/tables/{table}/versions/{version}/restore"))
        assert graph.pairs(table) == graph.pairs("sound")
    assert "Traceback" not in own_server.log.read_text()


def test_a_changed_byte_is_found_by_check_and_by_backup(own_server, tmp_path):
    with own_server:
        run = Graph(own_server.api, "g").load("knows", "src,dst\namy,bob\n")
    take_checksums(open_store(Settings(data_dir=own_server.data_dir)), settled_seconds=0)
    assert command(own_server, "check").returncode == 0
    (file,) = own_server.data_dir.glob("segments/*/keys-0.arrow")
    file.write_bytes(file.read_bytes().replace(b"amy", b"any"))
    where = {
        "graph": "g",
        "table": "knows",
        "versions": [run["version"]],
        "segment": file.parent.name,
    }
    for arguments in (["check"], ["backup", tmp_path / "backup"]):
        done = command(own_server, *arguments, "--json")
        assert (done.returncode, json.loads(done.stdout)["damage"]) == (1, [where])


@pytest.fixture
def small_disk(own_server):
    own_server.data_dir.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", own_server.data_dir]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("Mounting a small file system needs root on Linux.")
    yield own_server.data_dir
    own_server.stop()
    subprocess.run(["umount", "--lazy", own_server.data_dir], check=True)


def test_a_full_disk_refuses_changes_serves_reads_and_recovers(own_server, small_disk):
    def leave_free(size):
        ballast.unlink(missing_ok=True)
        ballast.write_bytes(bytes(shutil.disk_usage(small_disk).free - size))

    graph, ballast = Graph(own_server.start().api, "g"), small_disk / "ballast"
    graph.load("knows", "src,dst\n" + "".join(f"{n},{n + 1}\n" for n in range(200_000)))
    graph.load("spare", "src,dst\n1,2\n")
    graph.define("ranks", "pagerank", ["knows"])
    version, edge = graph.run("ranks")["version"], {"label": "knows", "src": -1, "dst": 1}
    eventually(lambda: not any((small_disk / "uploads").iterdir()))
    for free in (RESERVE_BYTES + 2**20, 2**20):
        leave_free(free)
        assert "disk is full" in graph.attempt("ranks")["error"]
        assert "disk is full" in refusal(
            graph.upload("knows", "1,2\n" * 10**6, mode="append"), 507
        )
    assert "disk is full" in refusal(graph.post("/writes", {"edges": [edge]}), 507)
    answer(graph.delete("/tables/spare"))

    leave_free(0)
    statuses = {graph.api.post("/graphs", json={"name": f"g{n}"}).status_code for n in range(400)}
    assert 507 in statuses and statuses <= {201, 507}
    assert answer(graph.get("/tables/ranks_result"))["version"] == version
    assert graph.row("ranks_result", "7")["score"] > 0

    ballast.unlink()
    graph.write(edges=[edge])
    assert graph.run("ranks")["summary"]["edges"] == 200_001
    assert "Traceback" not in own_server.log.read_text()
