"""Webhooks."""

from fastapi import Depends, Path, Response

from graphmill.api.routes.keys import OWNER
from graphmill.api.routing import Json, from_query, get_store, new_router
from graphmill.catalog.paging import Page, Paging
from graphmill.datatypes import INT64_MAX
from graphmill.runs import webhooks
from graphmill.runs.webhooks import Delivery, NewWebhook, Webhook, WebhookRequest
from graphmill.tables.store import Store

router = new_router("Webhooks")

_STORE, _PAGING, _ID = Depends(get_store), from_query(Paging), Path(..., ge=1, le=INT64_MAX)


@router.post("/webhooks", status_code=201, response_model=NewWebhook, dependencies=OWNER)
def create_webhook(request: WebhookRequest, store: Store = _STORE) -> Response:
    """Have runs that succeed, fail or are blocked posted to a URL, signed with a new secret."""
    return Json(webhooks.create_webhook(store, request), 201, {"Cache-Control": "no-store"})


@router.get("/webhooks", response_model=Page[Webhook], dependencies=OWNER)
def list_webhooks(paging: Paging = _PAGING, store: Store = _STORE) -> Response:
    """Every webhook, without its secret."""
    return Json(webhooks.list_webhooks(store, paging))


@router.delete("/webhooks/{id}", status_code=204, response_class=Response, dependencies=OWNER)
def delete_webhook(id: int = _ID, store: Store = _STORE) -> None:
    """Events that it has not been sent yet are dropped."""
    webhooks.delete_webhook(store, id)


@router.get("/webhooks/{id}/deliveries", response_model=Page[Delivery], dependencies=OWNER)
def list_deliveries(id: int = _ID, paging: Paging = _PAGING, store: Store = _STORE) -> Response:
    """Its events, newest first, and how each has fared."""
    return Json(webhooks.list_deliveries(store, id, paging))
