"""The audit trail. An entry is made in the transaction of its change, so neither exists alone."""

from collections.abc import Collection
from contextvars import ContextVar
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlmodel import Session, col, select

from graphmill.catalog.database import Transaction
from graphmill.catalog.models import AuditRecord
from graphmill.catalog.paging import Page, Paging, read_page
from graphmill.inputs import Name

# The name and id of the key behind the request in hand.
actor: ContextVar[tuple[str, int | None]] = ContextVar("actor", default=("graphmill", None))


class AuditEntry(BaseModel, orm_mode=True):
    id: int
    at: datetime
    actor: str = Field(..., description="The name of the key that made the change.")
    key_id: int | None = Field(None, description="Null for the first admin key.")
    action: str = Field(..., example="job.updated")
    graph: str | None
    subject: str = Field(..., description="The name of what was changed.")
    details: dict[str, Any] = Field(..., description="What it became, such as a job's definition.")


class AuditSearch(Paging):
    graph: Name | None = Field(None, description="Only the changes to this graph.")


def record(
    transaction: Transaction, action: str, graph: str | None, subject: str, **details: Any
) -> None:
    name, key_id = actor.get()
    what = {"action": action, "graph": graph, "subject": subject, "details": details}
    transaction.add(AuditRecord(actor=name, key_id=key_id, **what))


def read_trail(
    session: Session, search: AuditSearch, graphs: Collection[str] | None
) -> Page[AuditEntry]:
    """Newest first. With `graphs`, only the changes to those."""
    query = select(AuditRecord)
    if graphs is not None:
        query = query.where(col(AuditRecord.graph).in_(graphs))
    if search.graph is not None:
        query = query.where(AuditRecord.graph == search.graph)
    return read_page(session, query, AuditRecord.id, search, AuditEntry.from_orm, newest_first=True)
