"""The instance at a glance, and its access keys."""

from functools import partial

from fastapi import APIRouter, Response

from graphmill.access.issuing import list_keys
from graphmill.console.inventory import Inventory
from graphmill.console.rendering import VISIT, Visit, every
from graphmill.graphs.graphs import list_graphs
from graphmill.runs.capacity import describe_instance
from graphmill.runs.history import RunSearch, list_runs
from graphmill.runs.metering import Period, read_usage

router = APIRouter()

_LISTED = 6


def _graph_names(visit: Visit) -> list[str]:
    configs = every(partial(list_graphs, visit.store, only=visit.principal.graphs))
    return [config["name"] for config in configs]


@router.get("/")
def overview(visit: Visit = VISIT) -> Response:
    store, reached = visit.store, visit.principal.graphs
    graphs = [Inventory.of(store, name) for name in _graph_names(visit)]
    jobs = [(graph, job) for graph in graphs for job in graph.jobs]
    concerns = [(g.name, job, concern) for g, job in jobs if (concern := g.concern(job))]
    concerns.sort(key=lambda found: found[2].kind == "stale")
    sources = [(graph.name, source) for graph in graphs for source in graph.sources]
    due = [(job.next_run_at, g.name, "jobs", str(job.name)) for g, job in jobs if job.next_run_at]
    due += [(s.next_run_at, name, "sources", s.table) for name, s in sources if s.next_run_at]
    running, queued, latest = (
        list_runs(store, RunSearch(status=status, limit=_LISTED), reached).data
        for status in ("running", "queued", None)
    )
    runs = {run.id: run for run in (*running, *queued, *latest)}
    return visit.page(
        "overview.html",
        graphs=graphs,
        instance=describe_instance(store),
        usage=read_usage(store, Period(), reached),
        concerns=concerns,
        failing=[(g, s) for g, s in sources if s.last_run and s.last_run.status == "failed"],
        upcoming=sorted(due)[:_LISTED],
        runs=list(runs.values())[: max(_LISTED, len(running))],
    )


@router.get("/keys")
def keys(visit: Visit = VISIT) -> Response:
    visit.principal.require_instance("admin")
    issued = every(partial(list_keys, visit.store))[::-1]
    return visit.page("keys.html", keys=issued, graph_names=_graph_names(visit))
