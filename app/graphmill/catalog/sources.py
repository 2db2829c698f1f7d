"""The catalog's tables for sources, and for the files that they have loaded."""

from datetime import date, datetime
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, SQLModel, select

from graphmill.catalog.models import (
    _NEVER_REUSE_IDS,
    Text,
    UtcTime,
    _BigInteger,
    _id,
    _optional,
    _owner,
    _required,
    utc_now,
)


class SourceRecord(SQLModel, table=True):
    """It goes by its table's name, since its first refresh may be what declares the table."""

    __tablename__ = "sources"
    __table_args__ = (sa.UniqueConstraint("graph_id", "table"), _NEVER_REUSE_IDS)
    id: int = _id()
    graph_id: int = _owner("graphs.id")
    table: str = _required(Text)
    definition: dict[str, Any] = _required(sa.JSON)
    # Set by a key that is limited to some graphs, and so held to the places of its own graph.
    confined: bool = _required(sa.Boolean, factory=bool)
    next_fire_at: datetime | None = _optional(UtcTime, index=True)
    # Of the options and the table's layout, when it last loaded.
    fingerprint: str | None = _optional(Text)
    # The days that it has covered. An append makes up for those missed since, and a reload for all.
    first_day: date | None = _optional(sa.Date)
    last_day: date | None = _optional(sa.Date)
    created_at: datetime = _required(UtcTime, factory=utc_now)


class LoadedFileRecord(SQLModel, table=True):
    """It belongs to the table, so that deleting and setting a source again doubles no row."""

    __tablename__ = "loaded_files"
    __table_args__ = _NEVER_REUSE_IDS
    id: int = _id()
    table_id: int = _owner("tables.id", index=True)
    name: str = _required(Text)
    stamp: str = _required(Text)
    size: int = _required(_BigInteger)
    checksum: int = _required(_BigInteger)
    version: int = _required(_BigInteger)
    loaded_at: datetime = _required(UtcTime, factory=utc_now)


_SOURCES = (
    select(SourceRecord)
    .where(SourceRecord.graph_id == sa.bindparam("graph"))
    .order_by(SourceRecord.id)
)


def find_source(session: Session, graph_id: int, table: str) -> SourceRecord | None:
    named = SourceRecord.graph_id == graph_id, SourceRecord.table == table
    return session.exec(select(SourceRecord).where(*named)).first()


def sources_of(session: Session, graph_id: int) -> list[SourceRecord]:
    return session.exec(_SOURCES, params={"graph": graph_id}).all()
