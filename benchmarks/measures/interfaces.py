"""Each feature through REST, the Python client and the command line, on a small and a large graph.

REST is the floor: the standard library on one open connection. Each command is a new process, as
in a shell. All three must give the same answer.
"""

import hashlib
import http.client
import itertools
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import orjson

from benchmarks import answers
from benchmarks.errors import BenchmarkError
from benchmarks.plan import Plan
from benchmarks.results import Row, progress
from benchmarks.servers import HOST, Server
from benchmarks.service import new_server
from benchmarks.workloads import Workload, define
from graphmill.client import Client
from graphmill.locations import ADMIN_KEY_FILE

_GRAPH, _WAIT_SECONDS, _BATCH = "g", 600, 1_000
_LARGE_SHARE = 0.25
_FACES = ("REST", "client", "CLI")
# What an interface may add to REST, for the median feature.
_BUDGETS_MS = {"client": 1, "CLI": 250}
# A first call that is quicker than this is taken as a warm-up, and is not counted.
_QUICK_SECONDS = 0.02


class _Feature(NamedTuple):
    """One use through each interface. `gist` is the part of the answer that they must share."""

    rest: Callable[[], Any]
    client: Callable[[], Any]
    cli: Callable[[], Any]
    gist: Callable[[Any], Any] = lambda answer: answer


class _Rest:
    """Paths follow the graph's own, unless they begin with /api."""

    def __init__(self, server: Server, folder: Path) -> None:
        self._connection = http.client.HTTPConnection(HOST, server.port, blocksize=1 << 20)
        self._headers = {"Authorization": f"Bearer {(folder / ADMIN_KEY_FILE).read_text().strip()}"}

    def close(self) -> None:
        self._connection.close()

    def get(self, path: str, **query: Any) -> Any:
        return orjson.loads(self._open("GET", path, query).read())

    def data(self, path: str, **query: Any) -> Any:
        return self.get(path, **query)["data"]

    def post(self, path: str, body: object, **query: Any) -> Any:
        return orjson.loads(self._open("POST", path, query, orjson.dumps(body)).read())

    def upload(self, path: str, file: Path, **query: Any) -> Any:
        with file.open("rb") as body:
            size = {"Content-Length": str(file.stat().st_size)}
            return orjson.loads(self._open("POST", path, query, body, **size).read())

    def save(self, path: str, file: Path, **query: Any) -> None:
        with file.open("wb") as output:
            output.writelines(iter(partial(self._open("GET", path, query).read, 1 << 20), b""))

    def _open(
        self, method: str, path: str, query: dict[str, Any], body: Any = None, **headers: str
    ) -> http.client.HTTPResponse:
        url = path if path.startswith("/api") else f"/api/v1/graphs/{_GRAPH}{path}"
        url += f"?{urlencode(query)}" if query else ""
        self._connection.request(method, url, body, self._headers | headers)
        if (response := self._connection.getresponse()).status >= 300:
            raise BenchmarkError(f"{url} answered {response.status}: {response.read().decode()}")
        return response


class _Trial:
    """One graph, with two versions of a WCC result, and the uses that are made of it."""

    def __init__(self, rest: _Rest, client: Client, folder: Path, workload: Workload) -> None:
        self._rest, self._client, self._folder = rest, client, folder
        self._graph, self._file = client.create_graph(_GRAPH), workload.file(workload.tables[0])
        groups = self._graph.table("groups")
        for extra in (False, True):
            file = workload.file(workload.tables[0], extra)
            self._graph.table("knows").load(file, mode="append")
            self._graph.create_job("wcc", "wcc", "knows", result="groups", replace=True).run()
        self._graph.create_job("rank", "pagerank", "knows", result="ranks").run()
        self._hub = f"vertex#{workload.source[1]}"
        self._component = groups.row(self._hub)["component_id"]
        self._ids = [row["id"] for row in groups.rows(limit=_BATCH)]

    def changes(self, turn: int) -> dict[str, _Feature]:
        rest, graph, cli, file = self._rest, self._graph, self._cli, self._file
        batch = {"edges": [{"label": "copy", "src": turn, "dst": turn + 1}]}
        job = {"name": f"job{turn}", "algorithm": "wcc", "edge_sets": ["knows"]}
        load = {"mode": "replace", "filename": file.name}
        return {
            "Import": _Feature(
                partial(rest.upload, "/tables/copy/imports", file, wait=_WAIT_SECONDS, **load),
                partial(graph.table("copy").load, file, **load),
                partial(cli, "import", file, "--table", "copy", "--mode", "replace"),
                lambda run: run["summary"]["rows_loaded"],
            ),
            "Write one edge": _Feature(
                partial(rest.post, "/writes", batch),
                partial(graph.write, **batch),
                partial(cli, "write", "-", input=json.dumps(batch).encode()),
                itemgetter("tables"),
            ),
            "Save a job": _Feature(
                partial(rest.post, "/jobs", job),
                lambda: graph.create_job(**job).info(),
                partial(cli, "job", "create", job["name"], "wcc", "--edges", "knows"),
                itemgetter("algorithm", "edge_sets", "parameters"),
            ),
            "Run WCC": _Feature(
                partial(rest.post, "/jobs/wcc/runs", {}, wait=_WAIT_SECONDS),
                graph.job("wcc").run,
                partial(cli, "run", "wcc"),
                itemgetter("status", "summary"),
            ),
        }

    def reads(self, turn: int) -> dict[str, _Feature]:
        rest, graph, cli, hub, ids = self._rest, self._graph, self._cli, self._hub, self._ids
        groups, ranks, knows = map(graph.table, ("groups", "ranks", "knows"))
        member, heavy = f"component_id={self._component}", "weight > 250"
        query = f'g("{_GRAPH}").V("{hub}").out("knows").dedup().hasLabel("ranks")'
        query += '.order().by("score",Order.decr).limit(10)'
        # The server keeps its last comparisons, so each diff asks for one that it has not made.
        tolerance = turn * 1e-12
        return {
            "One row": _Feature(
                lambda: [rest.get(f"/tables/groups/rows/{quote(hub)}")],
                lambda: [groups.row(hub)],
                partial(cli, "get", "groups", hub),
            ),
            f"Lookup of {_BATCH:,}": _Feature(
                lambda: rest.post("/tables/groups/lookup", {"ids": ids})["data"],
                partial(groups.lookup, ids),
                partial(cli, "get", "groups", *ids),
            ),
            "Index match": _Feature(
                partial(rest.data, "/tables/groups/rows", match=member.replace("=", ":"), limit=20),
                lambda: list(groups.rows({"component_id": self._component}, limit=20)),
                partial(cli, "rows", "groups", "--match", member),
            ),
            "Top 10": _Feature(
                partial(rest.data, "/tables/ranks/rows", order="-score", limit=10),
                ranks.top,
                partial(cli, "top", "ranks"),
            ),
            "Filtered page of 1,000": _Feature(
                partial(rest.data, "/tables/knows/rows", filter=heavy, limit=1000),
                lambda: list(knows.rows(filter=heavy, limit=1000)),
                partial(cli, "rows", "knows", "--filter", heavy, "--limit", 1000),
            ),
            "A hub's best neighbours": _Feature(
                lambda: rest.post("/api/v1/query", {"query": query})["data"],
                partial(self._client.query, query),
                partial(cli, "query", query),
            ),
            "Export a result, CSV": self._export("ranks", "csv"),
            "Export the edges, CSV": self._export("knows", "csv"),
            "Export the edges, Parquet": self._export("knows", "parquet"),
            "Versions": _Feature(
                partial(rest.data, "/tables/groups/versions"),
                groups.versions,
                partial(cli, "versions", "groups"),
            ),
            "Diff": _Feature(
                partial(rest.get, "/tables/groups/diff", tolerance=tolerance, examples=5),
                partial(groups.diff(tolerance=tolerance).summary, 5),
                partial(cli, "diff", "groups", "--tolerance", tolerance),
            ),
            "Explanation": _Feature(
                partial(rest.get, "/tables/groups/explanation", source=hub, target=self._component),
                partial(groups.explain, hub, self._component),
                partial(cli, "explain", "groups", hub, self._component),
            ),
            "Estimate": _Feature(
                partial(rest.get, "/jobs/rank/estimate"),
                graph.job("rank").estimate,
                partial(cli, "job", "estimate", "rank"),
                itemgetter("vertices", "edges"),
            ),
            "List tables": _Feature(
                partial(rest.data, "/tables"), graph.tables, partial(cli, "table", "list")
            ),
            "List runs": _Feature(
                partial(rest.data, "/api/v1/runs", graph=_GRAPH, job="wcc", limit=20),
                lambda: list(self._client.runs(graph=_GRAPH, job="wcc", limit=20)),
                partial(cli, "runs", "list", "--job", "wcc"),
            ),
        }

    def _export(self, table: str, format: str) -> _Feature:
        file = self._folder / f"export.{format}"

        def digest(_: object) -> str:
            content = file.read_bytes()
            file.unlink()
            return hashlib.sha1(content).hexdigest()

        return _Feature(
            partial(self._rest.save, f"/tables/{table}/export", file, format=format),
            partial(self._graph.table(table).export, file),
            partial(self._cli, "export", table, file),
            digest,
        )

    def _cli(self, *words: object, input: bytes = b"") -> Any:
        command = [sys.executable, "-m", "graphmill", *map(str, words)]
        command += ["--json", "--graph", _GRAPH, "--data-dir", str(self._folder)]
        clean = {name: text for name, text in os.environ.items() if "GRAPHMILL_" not in name}
        ended = subprocess.run(command, input=input, capture_output=True, env=clean)
        if ended.returncode:
            raise BenchmarkError(f"graphmill {words[0]} failed: {ended.stderr.decode()}")
        return json.loads(ended.stdout)


def measure(workload: Workload, plan: Plan) -> Iterator[Row]:
    large = define("social", workload.seed, _LARGE_SHARE * workload.scale, workload.root)
    sizes = {f"{each.edges:,} edges": _time_all(each, plan.repeats) for each in (workload, large)}
    _print_table({size: times for size, (times, _) in sizes.items()})
    for size, (times, answer) in sizes.items():
        for face, budget in _BUDGETS_MS.items():
            added = [by_face[face] - by_face["REST"] for by_face in times.values()]
            title = f"What the {face} adds to REST"
            yield Row(title, size, "ms", added, "its budget", budget, 1, True, answer=answer)


def _time_all(workload: Workload, repeats: int) -> tuple[dict[str, dict[str, float]], str]:
    """Each feature's median milliseconds through each interface, and whether they agreed."""
    times, verdict, turns = {}, answers.SAME, itertools.count(1)
    with new_server(workload.root) as (server, folder), Client(data_dir=folder) as client:
        with closing(_Rest(server, folder)) as rest:
            trial = _Trial(rest, client, folder, workload)
            for features in (trial.reads, trial.changes):
                for title in features(0):
                    uses = (features(turn) for turn in turns)
                    times[title], gists = _time(map(itemgetter(title), uses), repeats)
                    if any(gist != gists[0] for gist in gists):
                        verdict = f"the interfaces disagree on: {title}"
    return times, verdict


def _time(uses: Iterator[_Feature], repeats: int) -> tuple[dict[str, float], list[Any]]:
    gists = []

    def seconds(face: str) -> float:
        feature, started = next(uses), time.perf_counter()
        answer = getattr(feature, face.lower())()
        elapsed = time.perf_counter() - started
        gists.append(feature.gist(answer))
        return elapsed

    def median_ms(face: str) -> float:
        samples = [seconds(face)]
        if samples[0] < _QUICK_SECONDS:
            samples = [seconds(face) for _ in range(5 * repeats)]
        samples += [seconds(face) for _ in range(repeats - len(samples))]
        return 1000 * statistics.median(samples)

    return {face: median_ms(face) for face in _FACES}, gists


def _print_table(sizes: dict[str, dict[str, dict[str, float]]]) -> None:
    headings = ["Milliseconds", *(f"{face}, {size}" for size in sizes for face in _FACES)]
    lines = [headings, ["---"] * len(headings)]
    for title in next(iter(sizes.values())):
        figures = (ms for times in sizes.values() for ms in times[title].values())
        lines.append([title, *(f"{ms:,.0f}" if ms >= 10 else f"{ms:.2g}" for ms in figures)])
    progress("\n".join(f"| {' | '.join(line)} |" for line in lines))
