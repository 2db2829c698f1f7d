"""The history of runs, and one run as it goes."""

from typing import get_args

from fastapi import APIRouter, Query, Response

from graphmill.console.rendering import VISIT, Visit
from graphmill.formats.report import REJECTED_FILE
from graphmill.graphs.graphs import read_graph
from graphmill.imports.previews import first_rejected
from graphmill.projection.census import Census
from graphmill.runs.history import RunSearch, Status, get_run, list_runs, read_log

router = APIRouter()

RUNS_IN_PAGE = 30
_OF_INPUT = {*Census.__fields__, "input_rows"}
CURSOR = Query(None, regex=r"^[0-9]{1,18}$")


@router.get("/runs")
def runs(
    status: Status | None = None, cursor: str | None = CURSOR, visit: Visit = VISIT
) -> Response:
    return _history(visit, None, status, cursor)


@router.get("/graphs/{graph}/runs")
def runs_of_graph(
    graph: str, status: Status | None = None, cursor: str | None = CURSOR, visit: Visit = VISIT
) -> Response:
    return _history(visit, read_graph(visit.store, graph)["name"], status, cursor)


@router.get("/runs/{id}")
def run(id: str, visit: Visit = VISIT) -> Response:
    found = get_run(visit.store, id, visit.principal.graphs)
    rejected = first_rejected(visit.store.folders.reports / found.id / REJECTED_FILE)
    figures = {} if found.kind in ("import", "refresh") else dict(found.summary)
    written, steps = found.summary.get("tables", {}) if found.kind == "import" else {}, {}
    if found.kind in ("transform", "rules"):
        written, steps = figures.pop("rows", {}), figures.pop("steps", {})
    return visit.page(
        "run.html",
        found.graph,
        run=found,
        log=read_log(visit.store, id),
        rejected=rejected,
        written=written,
        steps=steps,
        census={name: figures[name] for name in Census.__fields__ if name in figures},
        own={name: value for name, value in figures.items() if name not in _OF_INPUT},
    )


def _history(
    visit: Visit, graph: str | None, status: Status | None, cursor: str | None
) -> Response:
    search = RunSearch(graph=graph, status=status, cursor=cursor, limit=RUNS_IN_PAGE)
    page = list_runs(visit.store, search, visit.principal.graphs)
    return visit.page("runs.html", graph, runs=page, status=status, statuses=get_args(Status))
