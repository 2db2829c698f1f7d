"""`graphmill demo`: the service, with a generated friend graph and three daily jobs."""

import os
import shlex
import shutil
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

import click
from typer import Option

from graphmill.cli import shell
from graphmill.cli.display import counted, note, say, show_rows
from graphmill.cli.runs import duration
from graphmill.cli.serving import settings_from, start_service
from graphmill.locations import ADMIN_KEY_FILE

if TYPE_CHECKING:
    import pyarrow as pa

    from graphmill.client import Client

_GRAPH = "friends"
_USERS, _FRIENDSHIPS, _TRIOS = 20_000, 200_000, 100
_SOURCE = {"sourceIdLabel": "user", "sourceIdValue": "1"}
_JOBS: dict[str, dict[str, Any]] = {
    "distance": {
        "algorithm": "sssp",
        "edge_sets": [{"label": "knows", "weight": "days_apart"}],
        "parameters": _SOURCE,
    },
    "circles": {"algorithm": "wcc", "edge_sets": ["knows"]},
    "influence": {"algorithm": "pagerank", "edge_sets": ["knows"]},
}
_QUERIES = {
    "How far is user 42 from user 1?": 'V("user#42").hasLabel("distance_result")',
    f"Who is in the circle of user {_USERS + 1}?": (
        f'V().hasLabel("circles_result").has("component_id","user#{_USERS + 1}")'
    ),
    "Who are the most influential friends of user 42?": (
        'V("user#42").out("knows").dedup().hasLabel("influence_result")'
        '.order().by("score",Order.decr).limit(5)'
    ),
}
_TO_TRY = (
    "top influence_result",
    "explain distance_result 1 42",
    "job list",
    "run pagerank -p dampingFactor=0.5",
    "export circles_result circles.csv",
)


def demo(
    port: Optional[int] = Option(None, help="The port; 0 takes a free one.  [default: 8000]"),
    data_dir: Path = Option(Path(".demo"), metavar="DIR", help="Where the demo's data is kept."),
) -> None:
    """Serve a sample graph with three daily jobs."""
    settings = settings_from(data_dir=data_dir, port=port)
    # The environment may name a real catalog and key, which are not the demo's to use.
    settings = settings.copy(update={"database_url": None, "admin_key": None})
    from graphmill.client import Client, Unreachable

    context = click.get_current_context()
    failures: list[Exception] = []

    def present(url: str) -> None:
        key = (data_dir / ADMIN_KEY_FILE).read_text()
        with context.scope(cleanup=False), Client(url, key) as client, suppress(Unreachable):
            try:
                shell.answer(_play(client), lambda shown: _show(shown, data_dir))
            except Exception as error:
                # After Ctrl-C this request is refused too, and then nothing has gone wrong.
                client.graphs()
                failures.append(error)
                os.kill(os.getpid(), signal.SIGTERM)

    def begin(url: str) -> None:
        threading.Thread(target=present, args=(url,), daemon=True).start()

    start_service(settings, begin)
    if failures:
        note(f"The demo could not be set up. To start it afresh, delete {data_dir}.")
        raise failures[0]


def _friendships() -> "pa.Table":
    """A few users have very many friends, and some trios know only each other."""
    import numpy as np
    import pyarrow as pa

    random = np.random.default_rng(7)
    one = random.integers(1, _USERS + 1, _FRIENDSHIPS)
    other = 1 + (_USERS * random.random(_FRIENDSHIPS) ** 3).astype(np.int64)
    firsts = _USERS + 1 + 3 * np.arange(_TRIOS)
    ends = np.hstack([(one, other), (firsts, firsts + 1), (firsts, firsts + 2)])
    src, dst = np.unique(np.sort(ends[:, ends[0] != ends[1]], axis=0), axis=1)
    return pa.table({"src": src, "dst": dst, "days_apart": random.integers(1, 31, len(src))})


def _play(client: "Client") -> dict[str, Any]:
    """A second start finds the graph and jobs as the user left them, and runs them again."""
    graph = client.create_graph(_GRAPH, exist_ok=True)
    knows = graph.table("knows")
    if not any(table["name"] == knows.name and table["row_count"] for table in graph.tables()):
        knows.load(_friendships(), mode="replace", source="user", target="user", directed=False)
    saved = [job["name"] for job in graph.jobs()]
    for name in (name for name in _JOBS if name not in saved):
        graph.create_job(name, **_JOBS[name], schedule={"daily_at": "02:30"})
    return {
        "url": client.url,
        "edges": knows.info()["row_count"],
        "runs": [graph.job(name).run() for name in _JOBS],
        "answers": {
            question: client.query(f'g("{_GRAPH}").{steps}') for question, steps in _QUERIES.items()
        },
    }


def _show(shown: dict[str, Any], data_dir: Path) -> None:
    say()
    say(f"Graph {_GRAPH} has {counted(shown['edges'], 'friendship')}.", bold=True)
    for run in shown["runs"]:
        algorithm = run["definition"]["algorithm"]
        say(f"Job {run['job']} ran {algorithm} on {run['engine']} in {duration(run)}.")
    say("Each is scheduled daily at 02:30 UTC.")
    for question, rows in shown["answers"].items():
        say()
        say(question, bold=True)
        say(f'g("{_GRAPH}").{_QUERIES[question]}')
        show_rows(rows)
    say()
    say("Try these in another terminal:", bold=True)
    scripts = Path(sys.executable).parent
    if shutil.which("graphmill") != shutil.which("graphmill", path=scripts):
        say(f'  export PATH={shlex.quote(str(scripts))}:"$PATH"')
    say(f"  export GRAPHMILL_DATA_DIR={shlex.quote(str(data_dir.resolve()))}")
    for command in _TO_TRY:
        say(f"  graphmill {command}")
    say()
    say(f"The console is at {shown['url']}, and the API's docs are at {shown['url']}/docs.")
    say(f"The admin key is in {data_dir / ADMIN_KEY_FILE}. Ctrl-C stops the demo.")
