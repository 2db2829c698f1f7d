"""Describes a graph's tables and their versions, and deletes tables and properties."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field
from sqlmodel import Session, select

from graphmill.catalog import audit
from graphmill.catalog.lookup import get_graph, get_table, tables_of
from graphmill.catalog.models import JobRecord, Manifest, TableRecord
from graphmill.catalog.paging import Page, Paging, read_page
from graphmill.datatypes import IdStrategy, KeyType
from graphmill.errors import Conflict, Damaged, NotFound, NotReady, choices, quoted
from graphmill.graphs.config import shape_of
from graphmill.graphs.evolution import drop_column, drop_table
from graphmill.graphs.identity import strategy_of
from graphmill.tables.labels import label_of
from graphmill.tables.layout import Layout
from graphmill.tables.publishing import Cause, kept_versions
from graphmill.tables.snapshot import Snapshot
from graphmill.tables.store import Store, find_served


class ColumnInfo(BaseModel, orm_mode=True):
    name: str
    type: str = Field(..., description="A property type, or `id` for a vertex id.")
    indexed: bool


class Table(BaseModel):
    name: str
    label: str = Field(..., description="Its name or, for one of an edge label's tables, that.")
    kind: Literal["vertex", "edge", "result"]
    index_type: Literal["kv", "inverted"]
    id_fields: list[str] = Field(..., description="`id`, or `src` and `dst`.")
    columns: list[ColumnInfo]
    row_count: int
    version: int | None = Field(None, description="Null for a result that is not published yet.")
    published_at: datetime | None
    job: str | None = Field(None, description="For a result, the job that computes it.")
    damaged: str | None = Field(None, description="Why its served version cannot be read.")
    key_type: KeyType | None
    source: str | None
    target: str | None
    directed: bool | None
    unique: bool | None
    id_strategy: IdStrategy | None


class TableVersion(BaseModel):
    version: int
    published_at: datetime
    cause: Cause
    row_count: int
    served: bool
    blocked: str | None = Field(None, description="Why it was not published. Restore releases it.")
    run_id: str | None
    restored_from: int | None
    damaged: str | None = Field(None, description="Why it cannot be read.")


def list_tables(store: Store, graph: str, paging: Paging) -> Page[Table]:
    with store.catalog.read() as session:
        query = select(TableRecord).where(TableRecord.graph_id == get_graph(session, graph).id)
        return read_page(
            session, query, TableRecord.id, paging, lambda table: _describe(store, session, table)
        )


def read_table(store: Store, graph: str, name: str) -> Table:
    with store.catalog.read() as session:
        return _describe(store, session, get_table(session, get_graph(session, graph).id, name))


def list_versions(store: Store, graph: str, name: str, paging: Paging) -> Page[TableVersion]:
    """Newest first. The small writes since the last import count as one version."""
    with store.catalog.read() as session:
        table = get_table(session, get_graph(session, graph).id, name)
        manifests, base = kept_versions(session, table), find_served(session, table)
        tail = base and store.tail(session, table, base)
        current = tail and tail.seq
        if base and tail and tail.batches:
            latest = Manifest(version=tail.seq, cause="writes", published_at=tail.written_at)
            manifests = [latest, *(m for m in manifests if m is not base or m.cause != "writes")]
        manifests = [m for m in manifests if not paging.cursor or m.version < int(paging.cursor)]
        versions = []
        for manifest in manifests[: paging.limit]:
            snapshot, damage = _readable(store, session, table, manifest.version)
            details = manifest.dict(include=set(TableVersion.__fields__))
            versions.append(
                TableVersion(
                    **details,
                    damaged=damage,
                    row_count=snapshot.row_count if snapshot else 0,
                    served=manifest.version == current,
                )
            )
    cursor = str(versions[-1].version) if len(manifests) > len(versions) else None
    return Page.construct(data=versions, next_cursor=cursor)


def delete_table(store: Store, graph: str, name: str) -> None:
    with store.catalog.write() as transaction:
        table = _stored_table(transaction, graph, name)
        for other in tables_of(transaction, table.graph_id).values():
            if other is not table and name in (end["label"] for end in other.layout["ends"]):
                raise Conflict(f"Edge table '{other.name}' ends at '{name}'. Delete that first.")
        drop_table(transaction, table)
        audit.record(transaction, "table.deleted", graph, name)


def delete_property(store: Store, graph: str, name: str, property: str) -> None:
    with store.catalog.write() as transaction:
        table = _stored_table(transaction, graph, name)
        known = [column["name"] for column in table.layout["columns"]]
        if property not in known:
            raise NotFound(
                f"'{name}' has no property {quoted(property)}. {choices(property, known)}"
            )
        drop_column(store, transaction, table, property)
        audit.record(transaction, "property.deleted", graph, name, property=property)


def refuse_result(table: TableRecord) -> None:
    if table.job_id is not None:
        raise Conflict(
            f"'{table.name}' is a job's result, which only that job writes. Deleting the job "
            "deletes it."
        )


def _stored_table(session: Session, graph: str, name: str) -> TableRecord:
    table = get_table(session, get_graph(session, graph).id, name)
    refuse_result(table)
    return table


def _readable(
    store: Store, session: Session, table: TableRecord, version: int | None = None
) -> tuple[Snapshot | None, str | None]:
    """A version, or else its damage, which must not keep the others from being listed."""
    try:
        return store.load(session, table, version), None
    except NotReady:
        return None, None
    except Damaged as damage:
        return None, str(damage)


def _describe(store: Store, session: Session, table: TableRecord) -> Table:
    served, damage = _readable(store, session, table)
    layout = served.layout if served else Layout(**table.layout)
    job = session.get(JobRecord, table.job_id) if table.job_id else None
    return Table(
        name=table.name,
        label=label_of(table.name, layout),
        kind=layout.kind,
        index_type="inverted" if any(column.indexed for column in layout.columns) else "kv",
        id_fields=layout.id_fields,
        columns=layout.columns,
        row_count=served.row_count if served else 0,
        version=served and served.version.number,
        published_at=served and served.version.published_at,
        damaged=damage,
        id_strategy=None if job else strategy_of(layout),
        **({"job": job.name} if job else shape_of(layout)),
    )
