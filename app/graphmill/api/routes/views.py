"""Bounded views of large tables, for plots and drawings."""

from fastapi import Depends, Query, Response

from graphmill.api.routes.rows import VERSION
from graphmill.api.routing import Json, get_store, new_router, reader
from graphmill.query.distributions import Distribution, distribution_of
from graphmill.query.neighbourhoods import Neighbourhood, Wanted, find_neighbourhood
from graphmill.tables.store import Store

router = new_router("Rows")

_READER = [Depends(reader)]


@router.get(
    "/graphs/{graph}/tables/{table}/distribution", response_model=Distribution, dependencies=_READER
)
def get_distribution(
    graph: str,
    table: str,
    column: str = Query(..., description="A numeric column, or a group's id.", example="score"),
    version: int | None = VERSION,
    store: Store = Depends(get_store),
) -> Response:
    """A histogram of a column's numbers or, for a column such as `component_id`, of group sizes."""
    return Json(distribution_of(store.snapshot(graph, table, version), column))


@router.post("/graphs/{graph}/neighbourhood", response_model=Neighbourhood, dependencies=_READER)
def get_neighbourhood(graph: str, wanted: Wanted, store: Store = Depends(get_store)) -> Response:
    """Up to 500 vertices and the edges among them. Send them back as `ids` to get further ones."""
    return Json(find_neighbourhood(store, graph, wanted))
