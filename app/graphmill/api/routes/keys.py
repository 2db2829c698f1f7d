"""Access keys."""

from fastapi import Depends, Path, Response

from graphmill.access import issuing
from graphmill.access.issuing import AccessKey, IssuedKey, KeyRequest
from graphmill.access.keys import Principal
from graphmill.api.routing import Json, admin, from_query, get_store, new_router
from graphmill.catalog.paging import Page, Paging
from graphmill.datatypes import INT64_MAX
from graphmill.tables.store import Store

router = new_router("Keys")


async def _owner(principal: Principal = Depends(admin)) -> None:
    principal.require_instance("admin")


# An admin of the whole instance.
OWNER = [Depends(_owner)]


@router.post("/keys", status_code=201, response_model=IssuedKey, dependencies=OWNER)
def create_key(request: KeyRequest, store: Store = Depends(get_store)) -> Response:
    """Issue a key. Only its digest is stored, so keep the answer."""
    return Json(issuing.issue_key(store, request), 201, {"Cache-Control": "no-store"})


@router.get("/keys", response_model=Page[AccessKey], dependencies=OWNER)
def list_keys(paging: Paging = from_query(Paging), store: Store = Depends(get_store)) -> Response:
    """Every issued key, without its secret."""
    return Json(issuing.list_keys(store, paging))


@router.delete("/keys/{id}", status_code=204, response_class=Response, dependencies=OWNER)
def revoke_key(id: int = Path(..., ge=1, le=INT64_MAX), store: Store = Depends(get_store)) -> None:
    """The key is refused from the next request on, by every process."""
    issuing.revoke_key(store, id)
