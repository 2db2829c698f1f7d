"""Each page of the console in Chromium, from the request until its content is on the screen."""

import shutil
import time
from collections.abc import Iterator

from playwright.sync_api import sync_playwright

from benchmarks.errors import BenchmarkError
from benchmarks.load import Request
from benchmarks.plan import Plan
from benchmarks.results import Row
from benchmarks.service import PAGERANK, SSSP, WCC, Graph, graphmill
from benchmarks.workloads import Workload

_BUDGET_MS = 300


def measure(workload: Workload, plan: Plan) -> Iterator[Row]:
    chromium = shutil.which("chromium")
    if chromium is None:
        raise BenchmarkError("Chromium is not installed.")
    with graphmill(workload, verbose=False) as graph, sync_playwright() as playwright:
        for load in (graph.replace, graph.append):
            load()
            for job in (WCC, SSSP, PAGERANK):
                graph.compute(job)
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        root = f"{graph.target.url}/console"
        page.goto(f"{root}/sign-in")
        page.fill("input", graph.target.headers["Authorization"].split()[-1])
        with page.expect_navigation():
            page.click("button.primary")
        for title, (path, content) in _pages(graph, workload).items():
            samples = []
            for _ in range(plan.repeats):
                started = time.perf_counter()
                page.goto(root + path, wait_until="commit")
                page.wait_for_selector(content)
                samples.append(1000 * (time.perf_counter() - started))
            yield Row(
                f"Console: {title}", workload.name, "ms", samples, "its budget", _BUDGET_MS, 1, True
            )


def _pages(graph: Graph, workload: Workload) -> dict[str, tuple[str, str]]:
    """Each page's address, and a selector of the last thing that it shows."""
    own = f"/graphs/{workload.name}"
    run = graph.send(Request(f"/api/v1{own}/jobs/{WCC.name}"))["last_run"]["id"]
    results = {job: f"{own}/tables/{job.name}_result" for job in (WCC, SSSP, PAGERANK)}
    return {
        "overview": ("/", "#graphs"),
        "graph": (own, ".schema"),
        "schema editor": (f"{own}/schema", "#edges .entry"),
        "import": (f"{own}/import", ".drop"),
        "source editor": (f"{own}/new-source", "#editor"),
        "edge table": (f"{own}/tables/{workload.tables[0].label}", "#rows"),
        "jobs": (f"{own}/jobs", "#jobs"),
        "job": (f"{own}/jobs/{WCC.name}", "#job"),
        **{
            f"{kind} editor": (f"{own}/new-job?kind={kind}", "#editor")
            for kind in ("algorithm", "transform", "rules")
        },
        "runs": ("/runs", "#runs"),
        "run": (f"/runs/{run}", ".log"),
        **{f"{job.title} result": (path, "#rows") for job, path in results.items()},
        "versions": (f"{results[WCC]}/versions", "table"),
        **{f"{job.title} changes": (f"{results[job]}/diff", ".stats") for job in (WCC, PAGERANK)},
        "query": (f"{own}/query", ".examples"),
        "explorer": (f"{own}/explore", "#chosen h2"),
        "keys": ("/keys", "h1"),
    }
