"""Posts the webhook events that are due. Each arrives at least once, unless every try fails."""

import hashlib
import hmac
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from functools import cache

import httpx
import orjson
from sqlmodel import Session, col, select

from graphmill.catalog.models import DeliveryRecord, WebhookRecord, utc_now
from graphmill.runs.history import describe_run, find_run
from graphmill.runs.queue import back_off
from graphmill.tables.store import Store

MAX_TRIES = 10
_BATCH = 32
_TIMEOUT_SECONDS = 10
# If the sender dies, another takes the delivery up after this long.
_LEASE = timedelta(seconds=6 * _TIMEOUT_SECONDS)

_log = logging.getLogger(__name__)
_tls = cache(httpx.create_ssl_context)


@dataclass(frozen=True)
class _Post:
    id: int
    url: str
    secret: str
    body: bytes


def deliver_due(store: Store) -> None:
    while posts := _claim(store):
        with ThreadPoolExecutor(len(posts), "webhook") as senders:
            errors = list(senders.map(_send, posts))
        with store.catalog.write() as transaction:
            for post, error in zip(posts, errors):
                if delivery := transaction.get(DeliveryRecord, post.id):
                    _settle(delivery, error, store.settings.retry_seconds)


def _claim(store: Store) -> list[_Post]:
    due = select(DeliveryRecord).where(col(DeliveryRecord.due_at) <= utc_now())
    due = due.order_by(DeliveryRecord.due_at).limit(_BATCH)
    with store.catalog.read() as session:
        if session.exec(due).first() is None:
            return []
    with store.catalog.write() as transaction:
        deliveries = transaction.exec(due).all()
        for delivery in deliveries:
            delivery.attempts, delivery.due_at = delivery.attempts + 1, utc_now() + _LEASE
        return [_compose(transaction, delivery) for delivery in deliveries]


def _compose(session: Session, delivery: DeliveryRecord) -> _Post:
    hook = session.get(WebhookRecord, delivery.webhook_id)
    assert hook is not None
    run = describe_run(*find_run(session, delivery.run_id))
    content = {"id": delivery.id, "event": delivery.event, "run": dict(run)}
    return _Post(delivery.id, hook.url, hook.secret, orjson.dumps(content, option=orjson.OPT_UTC_Z))


def _send(post: _Post) -> str | None:
    """Why it failed, if it did. The answer's body is not read, nor is a redirect followed."""
    now = int(time.time())
    signature = hmac.new(post.secret.encode(), b"%d.%b" % (now, post.body), hashlib.sha256)
    headers = {
        "Content-Type": "application/json",
        "Graphmill-Signature": f"t={now},v1={signature.hexdigest()}",
    }
    try:
        with httpx.stream(
            "POST",
            post.url,
            content=post.body,
            headers=headers,
            timeout=_TIMEOUT_SECONDS,
            verify=_tls(),
            trust_env=False,
        ) as response:
            return None if response.is_success else f"It answered {response.status_code}."
    except (httpx.HTTPError, OSError, ValueError) as error:
        return f"It could not be reached: {type(error).__name__}."


def _settle(delivery: DeliveryRecord, error: str | None, retry_seconds: float) -> None:
    delivery.error, delivery.due_at = error, None
    if error is None:
        delivery.delivered_at = utc_now()
        return
    if delivery.attempts < MAX_TRIES:
        delivery.due_at = utc_now() + back_off(retry_seconds, delivery.attempts)
    facts = delivery.attempts, MAX_TRIES, delivery.webhook_id, error
    _log.warning("Try %d of %d at webhook %d failed. %s", *facts, extra={"run_id": delivery.run_id})
