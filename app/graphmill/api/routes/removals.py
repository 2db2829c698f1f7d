"""Taking data out: rows by filter, and vertices for good."""

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool

from graphmill.api.routing import admin, get_store, new_router, writer
from graphmill.api.waiting import STARTED, WAIT, answer_started
from graphmill.removals.deleting import Deletion, request_deletion
from graphmill.removals.erasing import Erasure, request_erasure
from graphmill.tables.store import Store

router = new_router("Deletion and erasure")

_STORE = Depends(get_store)


@router.post(
    "/graphs/{graph}/tables/{table}/deletions", responses=STARTED, dependencies=[Depends(writer)]
)
async def delete_rows(
    request: Request,
    graph: str,
    table: str,
    deletion: Deletion,
    wait: float = WAIT,
    store: Store = _STORE,
) -> Response:
    """Publish a version without the rows that pass a filter. Earlier ones can still be restored."""
    id = await run_in_threadpool(request_deletion, store, graph, table, deletion)
    return await answer_started(request, id, wait)


@router.post("/graphs/{graph}/erasures", responses=STARTED, dependencies=[Depends(admin)])
async def erase_vertices(
    request: Request, graph: str, erasure: Erasure, wait: float = WAIT, store: Store = _STORE
) -> Response:
    """Remove vertices from every table, result, kept version and report. It cannot be undone."""
    id = await run_in_threadpool(request_erasure, store, graph, erasure)
    return await answer_started(request, id, wait)
