import json
import os
import pty
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

import networkx as nx
import pytest

from graphmill.client import Client
from tests.driving import START_SECONDS, eventually

GRAPHMILL = [sys.executable, "-m", "graphmill"]
ENVIRONMENT = {name: text for name, text in os.environ.items() if "GRAPHMILL_" not in name}


@contextmanager
def demo(folder, last_words, *options):
    """Gives what the demo printed, and at the end presses Ctrl-C as a terminal does."""
    printed, log = folder / "printed", folder / "log"
    with printed.open("w") as stdout, log.open("w") as stderr:
        process = subprocess.Popen(
            [*GRAPHMILL, "demo", "--port", "0", *options],
            cwd=folder,
            env=ENVIRONMENT | {"GRAPHMILL_DATABASE_URL": f"sqlite:///{folder}/real.db"},
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
    try:
        eventually(lambda: last_words in printed.read_text() or process.poll(), START_SECONDS)
        assert process.poll() is None, log.read_text()
        yield printed.read_text()
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 0
    finally:
        process.kill()
    assert "Traceback" not in log.read_text()
    assert not (folder / ".demo" / "server.url").exists() and not (folder / "real.db").exists()


def on_a_terminal(command, folder):
    """What a command writes to a terminal, where it draws its progress bars."""
    ours, theirs = pty.openpty()
    environment = ENVIRONMENT | {"GRAPHMILL_DATA_DIR": ".demo", "TERM": "xterm"}
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=theirs, stderr=theirs)
    os.close(theirs)
    written = b""
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while chunk := terminal.read(4096):
            written += chunk
    assert process.wait(60) == 0, written
    return written.decode()


def test_the_demo_answers_rightly_its_advice_works_and_it_starts_again(tmp_path):
    with demo(tmp_path, "Ctrl-C") as printed, Client(data_dir=tmp_path / ".demo") as client:
        graph = client.graph("friends")
        assert [job["schedule"]["daily_at"] for job in graph.jobs()] == ["02:30"] * 3
        edges = graph.table("knows").to_pandas()
        reference = nx.from_pandas_edgelist(edges, "src", "dst", "days_apart")
        distance = nx.shortest_path_length(reference, "user#1", "user#42", "days_apart")
        assert ["user#42", str(distance), "true"] in map(str.split, printed.splitlines())
        advice = [line.split()[1:] for line in printed.splitlines() if line[:12] == "  graphmill "]
        shown = "".join(on_a_terminal([*GRAPHMILL, *words], tmp_path) for words in advice)
        assert len(advice) > 3 and "Running pagerank" in shown
    with demo(tmp_path, "}\n", "--json") as printed:
        again = json.loads(printed)
    assert again["edges"] == len(edges)
    *_, friends = again["answers"].values()
    scores = nx.pagerank(reference, weight=None, tol=1e-12)
    best = sorted(reference["user#42"], key=scores.get, reverse=True)[:5]
    assert {row["id"]: row["score"] for row in friends} == pytest.approx(
        {id: scores[id] for id in best}, rel=1e-4
    )


def test_a_bad_setting_is_one_message(tmp_path):
    command = [*GRAPHMILL, "serve", "--port", "70000"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 1 and ended.stderr.startswith("Error: port:")
    assert len(ended.stderr.splitlines()) == 1


def test_a_command_waits_for_a_server_that_was_launched_just_before_it(tmp_path):
    (tmp_path / "edges.csv").write_text("src,dst\n1,2\n2,3\n")
    options = {"cwd": tmp_path, "env": ENVIRONMENT, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*GRAPHMILL, "serve", "--port", "0"], **options) as server:
        try:
            eventually((tmp_path / "graphmill-data").exists)
            ended = subprocess.run([*GRAPHMILL, "import", "edges.csv"], **options)
        finally:
            server.terminate()
    assert ended.stdout.startswith("Loaded 2 rows into table edges")


def test_a_command_does_not_wait_for_a_server_that_failed_to_start(tmp_path):
    options = {"cwd": tmp_path, "env": ENVIRONMENT, "capture_output": True, "text": True}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        failed = subprocess.run([*GRAPHMILL, "serve", "--port", port], **options)
    assert "Cannot listen" in failed.stderr
    ended = subprocess.run([*GRAPHMILL, "status"], timeout=START_SECONDS, **options)
    assert ended.returncode == 1 and ended.stderr.startswith("Error: No server is running")
