"""The instance as a whole: its capacity, what it has used, and who changed what."""

from fastapi import Depends, Response

from graphmill.access.keys import Principal
from graphmill.api.routing import Json, admin, from_query, get_store, new_router, reader
from graphmill.catalog.audit import AuditEntry, AuditSearch, read_trail
from graphmill.catalog.paging import Page
from graphmill.runs.capacity import Instance, describe_instance
from graphmill.runs.metering import Period, Usage, read_usage
from graphmill.tables.store import Store

router = new_router("Instance")

_STORE, _READER = Depends(get_store), Depends(reader)


@router.get("/instance", response_model=Instance, dependencies=[_READER])
def get_instance(store: Store = _STORE) -> Response:
    """Workers, memory, disk, the queue, limits and prices."""
    return Json(describe_instance(store))


@router.get("/usage", response_model=Usage)
def get_usage(
    period: Period = from_query(Period), principal: Principal = _READER, store: Store = _STORE
) -> Response:
    """CPU time, memory, stored bytes and cost, for each graph that the key reaches and each job."""
    principal.require("reader", period.graph)
    return Json(read_usage(store, period, principal.graphs))


@router.get("/audit", response_model=Page[AuditEntry])
def list_audit_entries(
    search: AuditSearch = from_query(AuditSearch),
    principal: Principal = Depends(admin),
    store: Store = _STORE,
) -> Response:
    """Changes to graphs, jobs, keys and webhooks, newest first, each with the key that made it."""
    principal.require("admin", search.graph)
    with store.catalog.read() as session:
        return Json(read_trail(session, search, principal.graphs))
