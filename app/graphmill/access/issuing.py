"""Creates, lists and revokes access keys. Only their digests are stored."""

from datetime import datetime

from pydantic import BaseModel, Field
from sqlmodel import select

from graphmill.access.keys import Role, digest_of, new_key
from graphmill.catalog import audit
from graphmill.catalog.models import KeyRecord, utc_now
from graphmill.catalog.paging import Page, Paging, read_page
from graphmill.errors import NotFound
from graphmill.inputs import Input, Name
from graphmill.tables.store import Store


class KeyRequest(Input):
    name: Name = Field(..., description="Who or what will use it.", example="search-frontend")
    role: Role = Field("reader", description="A writer also loads data and runs jobs.")
    graphs: list[Name] | None = Field(
        None, min_items=1, max_items=1000, description="The graphs it reaches; by default all."
    )


class AccessKey(BaseModel):
    id: int
    name: str
    role: Role
    graphs: list[str] | None
    created_at: datetime
    revoked_at: datetime | None

    class Config:
        orm_mode = True


class IssuedKey(AccessKey):
    key: str = Field(..., description="The secret. It is shown only this once.")


def issue_key(store: Store, request: KeyRequest) -> IssuedKey:
    key = new_key()
    with store.catalog.write() as transaction:
        record = KeyRecord(**request.dict(), digest=digest_of(key))
        transaction.add(record)
        transaction.flush()
        details = {"id": record.id, "role": record.role, "graphs": record.graphs}
        audit.record(transaction, "key.created", None, record.name, **details)
        transaction.tick()
    return IssuedKey(**AccessKey.from_orm(record).dict(), key=key.decode())


def list_keys(store: Store, paging: Paging) -> Page[AccessKey]:
    with store.catalog.read() as session:
        return read_page(session, select(KeyRecord), KeyRecord.id, paging, AccessKey.from_orm)


def revoke_key(store: Store, id: int) -> None:
    with store.catalog.write() as transaction:
        record = transaction.get(KeyRecord, id)
        if record is None:
            raise NotFound(f"There is no key {id}. GET /keys lists them.")
        if record.revoked_at is None:
            record.revoked_at = utc_now()
            audit.record(transaction, "key.revoked", None, record.name, id=id)
            transaction.tick()
