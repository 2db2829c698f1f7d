"""The sources from which tables refresh themselves."""

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool

from graphmill.access.keys import Principal
from graphmill.api.routing import Json, from_query, get_store, new_router, reader, writer
from graphmill.api.waiting import STARTED, WAIT, answer_started
from graphmill.catalog.paging import Page, Paging
from graphmill.inputs import Name
from graphmill.runs.history import Run
from graphmill.sources import sources
from graphmill.sources.definition import RefreshOptions, SourceDefinition
from graphmill.sources.sources import LoadedFile, Source
from graphmill.sources.starting import refresh_now
from graphmill.tables.store import Store

router = new_router("Sources")

_SOURCE = "/graphs/{graph}/tables/{table}/source"
_STORE, _PAGING, _OPTIONS = Depends(get_store), from_query(Paging), from_query(RefreshOptions)
_READER, _WRITER = Depends(reader), Depends(writer)


@router.get("/graphs/{graph}/sources", response_model=Page[Source], dependencies=[_READER])
def list_sources(graph: str, paging: Paging = _PAGING, store: Store = _STORE) -> Response:
    """The graph's sources, each with its latest refresh."""
    return Json(sources.list_sources(store, graph, paging))


@router.put(_SOURCE, response_model=Source)
def set_source(
    graph: str,
    table: Name,
    definition: SourceDefinition,
    principal: Principal = _WRITER,
    store: Store = _STORE,
) -> Response:
    """Say where a table's rows come from. Its first refresh declares a table that is new."""
    return Json(sources.set_source(store, graph, table, definition, principal.graphs is not None))


@router.get(_SOURCE, response_model=Source, dependencies=[_READER])
def get_source(graph: str, table: str, store: Store = _STORE) -> Response:
    """The definition, with what triggers it, the next scheduled time and the latest run."""
    return Json(sources.read_source(store, graph, table))


@router.delete(_SOURCE, status_code=204, response_class=Response, dependencies=[_WRITER])
def delete_source(graph: str, table: str, store: Store = _STORE) -> None:
    """Stop refreshing the table. It keeps its rows."""
    sources.delete_source(store, graph, table)


@router.post(f"{_SOURCE}/refreshes", responses=STARTED, dependencies=[_WRITER])
async def refresh_source(
    request: Request,
    graph: str,
    table: str,
    options: RefreshOptions = _OPTIONS,
    wait: float = WAIT,
    store: Store = _STORE,
) -> Response:
    """Refresh now. The run is skipped if there is nothing new."""
    id = await run_in_threadpool(refresh_now, store, graph, table, options)
    return await answer_started(request, id, wait)


@router.get(f"{_SOURCE}/refreshes", response_model=Page[Run], dependencies=[_READER])
def list_refreshes(
    graph: str, table: str, paging: Paging = _PAGING, store: Store = _STORE
) -> Response:
    """The source's history, newest first."""
    return Json(sources.list_refreshes(store, graph, table, paging))


@router.get(f"{_SOURCE}/files", response_model=Page[LoadedFile], dependencies=[_READER])
def list_loaded_files(
    graph: str, table: str, paging: Paging = _PAGING, store: Store = _STORE
) -> Response:
    """The files, or the days of a query, that the table holds; newest first."""
    return Json(sources.list_loaded_files(store, graph, table, paging))
