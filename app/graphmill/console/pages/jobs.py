"""A graph's jobs: the list, one job with its history, and the editor."""

from typing import Literal

from fastapi import APIRouter, Response

from graphmill.catalog.paging import Paging
from graphmill.console.charts import trend
from graphmill.console.inventory import Inventory
from graphmill.console.pages.runs import CURSOR, RUNS_IN_PAGE
from graphmill.console.rendering import VISIT, Visit
from graphmill.jobs.jobs import list_job_runs, read_job

router = APIRouter(prefix="/graphs/{graph}")

_Kind = Literal["algorithm", "transform", "rules"]


@router.get("/jobs")
def jobs(graph: str, visit: Visit = VISIT) -> Response:
    return visit.page("jobs.html", graph, inventory=Inventory.of(visit.store, graph))


@router.get("/new-job")
def new_job(graph: str, kind: _Kind = "algorithm", visit: Visit = VISIT) -> Response:
    visit.principal.require("writer")
    inventory = Inventory.of(visit.store, graph)
    return visit.page("job_editor.html", graph, inventory=inventory, job=None, kind=kind)


@router.get("/jobs/{name}/edit")
def edit_job(graph: str, name: str, visit: Visit = VISIT) -> Response:
    visit.principal.require("writer")
    inventory, job = Inventory.of(visit.store, graph), read_job(visit.store, graph, name)
    return visit.page("job_editor.html", graph, inventory=inventory, job=job, kind=job.kind)


@router.get("/jobs/{name}")
def job(graph: str, name: str, cursor: str | None = CURSOR, visit: Visit = VISIT) -> Response:
    found, inventory = read_job(visit.store, graph, name), Inventory.of(visit.store, graph)
    runs = list_job_runs(visit.store, graph, name, Paging(limit=RUNS_IN_PAGE, cursor=cursor))
    return visit.page(
        "job.html",
        graph,
        job=found,
        results=[inventory.tables[name] for name in found.results],
        concern=inventory.concern(found),
        runs=runs,
        trend=trend(runs.data),
    )
