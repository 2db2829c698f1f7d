"""Why a result is what it is."""

from fastapi import Depends, Query, Response

from graphmill.api.routes.rows import VERSION
from graphmill.api.routing import Json, get_store, new_router, reader
from graphmill.jobs.explaining import ResultExplanation, explain_result
from graphmill.tables.store import Store

router = new_router("History")


@router.get(
    "/graphs/{graph}/tables/{table}/explanation",
    response_model=ResultExplanation,
    dependencies=[Depends(reader)],
)
def explain(
    graph: str,
    table: str,
    source: str = Query(..., description="An id, or a bare key.", example="user#7"),
    target: str = Query(..., description="An id, or a bare key.", example="user#8"),
    version: int | None = VERSION,
    store: Store = Depends(get_store),
) -> Response:
    """A shortest path between two vertices over the edges that this result's run saw."""
    return Json(explain_result(store, graph, table, source, target, version))
