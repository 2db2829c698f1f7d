"""Idempotency keys: a repeated request gets the first answer again, and changes nothing."""

import hashlib
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from graphmill.catalog.database import Transaction
from graphmill.catalog.models import Receipt, utc_now
from graphmill.errors import Conflict, quoted

_KEPT_FOR = timedelta(days=1)


def answer_once(
    transaction: Transaction,
    graph_id: int,
    key: str | None,
    describe_request: Callable[[], str],
    act: Callable[[], dict[str, Any]],
) -> dict[str, Any]:
    """The answer of `act`, which is called only if `key` is new or absent."""
    if key is None:
        return act()
    digest = hashlib.sha256(describe_request().encode()).hexdigest()
    receipt = transaction.get(Receipt, (graph_id, key))
    if receipt is None:
        receipt = Receipt(
            graph_id=graph_id,
            key=key,
            request_digest=digest,
            answer=act(),
            expires_at=utc_now() + _KEPT_FOR,
        )
        transaction.add(receipt)
    elif receipt.request_digest != digest:
        raise Conflict(
            f"Idempotency-Key {quoted(key)} was first used for a different request. Use a new key."
        )
    return receipt.answer
