"""Graphmill's side: a real server with one workload's graph and jobs, driven over HTTP."""

import http.client
import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import httpx
import pyarrow as pa

from benchmarks import memory
from benchmarks.baselines.edge_list import DAMPING, ROUNDS
from benchmarks.errors import BenchmarkError
from benchmarks.load import Request, Target
from benchmarks.results import progress, stages
from benchmarks.servers import HOST, Server, serve
from benchmarks.workloads import EdgeTable, Workload, define
from graphmill.client.connection import open_http
from graphmill.locations import ADMIN_KEY_FILE

_WAIT_SECONDS = 600


@dataclass(frozen=True)
class Job:
    name: str
    title: str
    algorithm: str
    engine: str = "networkit"


WCC = Job("wcc", "WCC", "wcc")
SSSP = Job("sssp", "SSSP", "sssp")
PAGERANK = Job("pagerank", "PageRank", "pagerank")
NATIVE_PAGERANK = Job("pagerank_native", "PageRank on native", "pagerank", "native")
JOBS = (WCC, SSSP, PAGERANK, NATIVE_PAGERANK)


class Graph:
    def __init__(
        self, server: Server, client: httpx.Client, name: str, workload: Workload, verbose: bool
    ) -> None:
        self.target = Target(server.url, {"Authorization": client.headers["Authorization"]})
        self._server, self._client, self._workload = server, client, workload
        self._name, self._path, self._verbose = name, f"/api/v1/graphs/{name}", verbose
        workload.generate()
        self.send(Request("/api/v1/graphs", _config(name, workload)))
        for job in JOBS:
            self.define(_definition(job, workload))
        self._idle_bytes = memory.anonymous_bytes(server.pid)

    def replace(self) -> memory.Cost:
        return self._import("replace")

    def append(self) -> memory.Cost:
        return self._import("append")

    def run(self, job: Job) -> memory.Cost:
        return memory.cost_of(lambda: self.compute(job), self._server.pid, self._idle_bytes)

    def compute(self, job: Job) -> None:
        """From the request until a row of the result has been read."""
        run = self.send(Request(f"{self._path}/jobs/{job.name}/runs?wait={_WAIT_SECONDS}", {}))
        self._finish(job.title, run)
        self.send(self.point(job, "#".join(self._workload.source)))

    def define(self, job: dict[str, Any]) -> None:
        self.send(Request(f"{self._path}/jobs", job))

    def time_job(self, name: str) -> float:
        """The seconds from the request until a row of the job's last result has been read."""
        started = time.perf_counter()
        run = self.send(Request(f"{self._path}/jobs/{name}/runs?wait={_WAIT_SECONDS}", {}))
        self._finish(name, run)
        self.send(Request(f"{self._path}/tables/{run['table']}/rows?limit=1"))
        return time.perf_counter() - started

    def export(self, job: Job) -> pa.Table:
        answer = self._answer(Request(f"{self._result(job)}/export?format=arrow"))
        return pa.ipc.open_stream(answer.content).read_all()

    def point(self, job: Job, vertex: str) -> Request:
        return Request(f"{self._result(job)}/rows/{quote(vertex, safe='')}")

    def batch(self, job: Job, vertices: list[str]) -> Request:
        return Request(f"{self._result(job)}/lookup", {"ids": vertices})

    def dialect(self, job: Job, vertex: str) -> Request:
        query = f'g("{self._name}").V("{vertex}").hasLabel("{job.name}_result")'
        return Request("/api/v1/query", {"query": query})

    def members(self, component: str) -> Request:
        match = quote(f"component_id:{component}", safe="")
        return Request(f"{self._result(WCC)}/rows?match={match}&limit=10")

    def top_ten(self) -> Request:
        return Request(f"{self._result(PAGERANK)}/rows?order=-score&limit=10")

    def small_write(self, src: str, dst: str) -> Request:
        label = self._workload.tables[0].label
        edge = {"label": label, "src": src, "dst": dst, "properties": {"weight": 1}}
        return Request(f"{self._path}/writes", {"edges": [edge]})

    def send(self, request: Request) -> Any:
        return self._answer(request).json()

    def _result(self, job: Job) -> str:
        return f"{self._path}/tables/{job.name}_result"

    def _answer(self, request: Request) -> httpx.Response:
        answer = self._client.request(request.method, request.path, json=request.body)
        if not answer.is_success:
            raise BenchmarkError(f"{request.path} answered {answer.status_code}: {answer.text}")
        return answer

    def _import(self, mode: str) -> memory.Cost:
        def work() -> None:
            for table in self._workload.tables:
                file = self._workload.file(table, extra=mode == "append")
                self._finish(f"{mode} {table.label}", self._upload(table, file, mode))

        return memory.cost_of(work, self._server.pid, self._idle_bytes)

    def _upload(self, table: EdgeTable, path: Path, mode: str) -> Any:
        """The kernel sends the file, since httpx would take a core from the server to copy it."""
        options = {"mode": mode, "filename": path.name, "wait": _WAIT_SECONDS}
        options |= {"src": table.header[0], "dst": table.header[1]}
        url = f"{self._path}/tables/{table.label}/imports?{urlencode(options)}"
        headers = self.target.headers | {"Content-Length": str(path.stat().st_size)}
        with closing(http.client.HTTPConnection(HOST, self._server.port)) as connection:
            connection.request("POST", url, headers=headers)
            with path.open("rb") as file:
                connection.sock.sendfile(file)
            answer = connection.getresponse()
            body = answer.read()
        if answer.status >= 300:
            raise BenchmarkError(f"{url} answered {answer.status}: {body.decode()}")
        return json.loads(body)

    def _finish(self, title: str, run: dict[str, Any]) -> None:
        if run["status"] != "succeeded":
            raise BenchmarkError(f"The run '{title}' is {run['status']}: {run['error']}")
        if self._verbose:
            progress(f"    {title}: {stages(run['timings'])}")


@contextmanager
def new_server(root: Path) -> Iterator[tuple[Server, Path]]:
    """A server with its data directory, which is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="server-", dir=root) as folder:
        with serve("graphmill", ["serve", "--data-dir", folder, "--port"], {}) as server:
            yield server, Path(folder)


@contextmanager
def graphmill(workload: Workload, verbose: bool) -> Iterator[Graph]:
    with new_server(workload.root) as (server, folder):
        key = (folder / ADMIN_KEY_FILE).read_text().strip()
        with open_http(server.url, key, 2 * _WAIT_SECONDS) as client:
            client.base_url = server.url
            # A service runs for months, so what it loads on first use is neither timed nor counted.
            tiny = define(workload.name, workload.seed, 0.001, workload.root)
            warm_up = Graph(server, client, "warm_up", tiny, verbose=False)
            for load in (warm_up.replace, warm_up.append):
                load()
                for job in JOBS:
                    warm_up.run(job)
            yield Graph(server, client, workload.name, workload, verbose)


def _config(name: str, workload: Workload) -> dict[str, object]:
    weight = {"weight": "int64"}
    return {
        "name": name,
        "vertices": [{"label": label, "key_type": workload.key_type} for label in workload.labels],
        "edges": [
            {
                "label": edges.label,
                "source": edges.source,
                "target": edges.target,
                "properties": weight,
            }
            for edges in workload.tables
        ],
    }


def _definition(job: Job, workload: Workload) -> dict[str, object]:
    edge_set: dict[str, str] = {}
    parameters: dict[str, object] = {}
    if job.algorithm == "sssp":
        direction = "undirected" if workload.undirected_paths else "natural"
        edge_set = {"weight": "weight", "direction": direction}
        parameters = dict(zip(("sourceIdLabel", "sourceIdValue"), workload.source))
    elif job.algorithm == "pagerank":
        parameters = {"maxIteration": ROUNDS, "dampingFactor": DAMPING, "tolerance": 0}
    return {
        "name": job.name,
        "algorithm": job.algorithm,
        "engine": job.engine,
        "edge_sets": [{"label": table.label, **edge_set} for table in workload.tables],
        "parameters": parameters,
    }
