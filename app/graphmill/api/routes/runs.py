"""Runs of every kind."""

from fastapi import Depends, Request, Response
from fastapi.responses import FileResponse

from graphmill.access.keys import Principal
from graphmill.api.routing import Json, from_query, get_store, new_router, reader, writer
from graphmill.api.waiting import WAIT, await_run
from graphmill.catalog.paging import Page
from graphmill.errors import NotFound
from graphmill.formats.report import REJECTED_FILE
from graphmill.runs import history
from graphmill.runs.history import Run, RunSearch
from graphmill.runs.journal import LogLine
from graphmill.tables.store import Store

router = new_router("Runs")

_STORE, _READER = Depends(get_store), Depends(reader)


@router.get("/runs", response_model=Page[Run])
def list_runs(
    search: RunSearch = from_query(RunSearch), principal: Principal = _READER, store: Store = _STORE
) -> Response:
    """Newest first, over the graphs that the key reaches."""
    principal.require("reader", search.graph)
    return Json(history.list_runs(store, search, principal.graphs))


@router.get("/runs/{id}", response_model=Run, dependencies=[_READER])
async def get_run(request: Request, id: str, wait: float = WAIT) -> Response:
    """A run's status, progress, timings and summary."""
    return Json(await await_run(request, id, wait))


@router.get("/runs/{id}/log", response_model=Page[LogLine])
def get_run_log(id: str, principal: Principal = _READER, store: Store = _STORE) -> Response:
    """Its attempts, stages and warnings, oldest first."""
    return Json({"data": history.read_log(store, id, principal.graphs), "next_cursor": None})


@router.post("/runs/{id}/cancel", response_model=Run)
def cancel_run(id: str, principal: Principal = Depends(writer), store: Store = _STORE) -> Response:
    """End a queued or running run. It publishes nothing."""
    return Json(history.cancel_run(store, id, principal.graphs))


@router.get(
    "/runs/{id}/rejected",
    response_class=FileResponse,
    responses={200: {"content": {"text/csv": {}}}},
)
def download_rejected(id: str, principal: Principal = _READER, store: Store = _STORE) -> Response:
    """The rows that an import set aside, each with its line and the reason. Kept for 30 days."""
    path = store.folders.reports / history.get_run(store, id, principal.graphs).id / REJECTED_FILE
    if not path.exists():
        raise NotFound(f"Run {id} has no rejected rows, or they are no longer kept.")
    return FileResponse(path, media_type="text/csv", filename=REJECTED_FILE)
