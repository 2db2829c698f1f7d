import json
import os
import pty
import signal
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
