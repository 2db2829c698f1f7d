"""Webhooks, and the outbox that a run's end fills in its own transaction."""

import secrets
from datetime import datetime
from typing import Literal, get_args

import httpx
import sqlalchemy as sa
from pydantic import BaseModel, Field, validator
from sqlmodel import Session, select

from graphmill.catalog import audit
from graphmill.catalog.database import Transaction
from graphmill.catalog.models import DeliveryRecord, GraphRecord, RunRecord, WebhookRecord, utc_now
from graphmill.catalog.paging import Page, Paging, read_page
from graphmill.errors import NotFound, TooMany
from graphmill.inputs import Input, Name
from graphmill.tables.store import Store

Event = Literal["run.succeeded", "run.failed", "run.blocked"]

MAX_WEBHOOKS = 100
_LISTENING = sa.select(WebhookRecord.id, WebhookRecord.events, WebhookRecord.graphs)


class WebhookRequest(Input):
    url: str = Field(..., max_length=2000, example="https://hooks.example.com/graphmill")
    events: list[Event] = Field(list(get_args(Event)), min_items=1, max_items=3)
    graphs: list[Name] | None = Field(
        None, min_items=1, max_items=1000, description="Whose runs to tell of; by default all."
    )

    @validator("url")
    def _web_address(cls, url: str) -> str:  # noqa: B902
        try:
            parts = httpx.URL(url)
            if parts.scheme in ("http", "https") and parts.host and 0 < (parts.port or 1) < 2**16:
                return url
        except (httpx.InvalidURL, ValueError):
            pass
        raise ValueError("give an address such as https://hooks.example.com/graphmill")


class Webhook(BaseModel):
    id: int
    url: str = Field(..., description="Without its password and query, which may be secret.")
    events: list[Event]
    graphs: list[str] | None
    created_at: datetime


class NewWebhook(Webhook):
    secret: str = Field(..., description="Signs each delivery. It is shown only this once.")


class Delivery(BaseModel, orm_mode=True):
    id: int
    event: Event
    run_id: str
    attempts: int
    delivered_at: datetime | None
    due_at: datetime | None = Field(None, description="The next try; null once there is none.")
    error: str | None = Field(None, description="Why the last try failed.")


def create_webhook(store: Store, request: WebhookRequest) -> NewWebhook:
    with store.catalog.write() as transaction:
        if len(transaction.execute(_LISTENING).all()) >= MAX_WEBHOOKS:
            raise TooMany(f"There are {MAX_WEBHOOKS} webhooks already. Delete one first.")
        hook = WebhookRecord(**request.dict(), secret=secrets.token_urlsafe(32))
        transaction.add(hook)
        _record(transaction, "webhook.created", hook)
    return NewWebhook(**_describe(hook).dict(), secret=hook.secret)


def list_webhooks(store: Store, paging: Paging) -> Page[Webhook]:
    with store.catalog.read() as session:
        return read_page(session, select(WebhookRecord), WebhookRecord.id, paging, _describe)


def delete_webhook(store: Store, id: int) -> None:
    with store.catalog.write() as transaction:
        hook = _find(transaction, id)
        _record(transaction, "webhook.deleted", hook)
        transaction.delete(hook)


def list_deliveries(store: Store, id: int, paging: Paging) -> Page[Delivery]:
    with store.catalog.read() as session:
        query = select(DeliveryRecord).where(DeliveryRecord.webhook_id == _find(session, id).id)
        return read_page(
            session, query, DeliveryRecord.id, paging, Delivery.from_orm, newest_first=True
        )


def announce(transaction: Transaction, run: RunRecord, outcome: str) -> None:
    event = f"run.{outcome}"
    if event not in get_args(Event) or (run.kind, outcome) == ("compaction", "succeeded"):
        return
    for id, events, graphs in transaction.connection().execute(_LISTENING).all():
        graph = transaction.get(GraphRecord, run.graph_id)
        if event in events and graph and (graphs is None or graph.name in graphs):
            transaction.add(
                DeliveryRecord(webhook_id=id, run_id=run.id, event=event, due_at=utc_now())
            )


def _find(session: Session, id: int) -> WebhookRecord:
    hook = session.get(WebhookRecord, id)
    if hook is None:
        raise NotFound(f"There is no webhook {id}. GET /webhooks lists them.")
    return hook


def _describe(hook: WebhookRecord) -> Webhook:
    url = httpx.URL(hook.url)
    shown = f"{url.scheme}://{url.netloc.decode()}{url.path}"
    return Webhook(**hook.dict() | {"url": shown})


def _record(transaction: Transaction, action: str, hook: WebhookRecord) -> None:
    host = httpx.URL(hook.url).host
    audit.record(transaction, action, None, host, events=hook.events, graphs=hook.graphs)
