"""Sets, reads and deletes the source of a table."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlmodel import Session, col, select

from graphmill.catalog import audit
from graphmill.catalog.lookup import find_table, get_graph
from graphmill.catalog.models import RunRecord, utc_now
from graphmill.catalog.paging import Page, Paging, read_page
from graphmill.catalog.sources import LoadedFileRecord, SourceRecord, find_source
from graphmill.errors import NotFound, quoted
from graphmill.imports.options import find_target
from graphmill.runs import queue
from graphmill.runs.history import Run, describe_run, page_of_runs
from graphmill.sources.definition import SourceDefinition, SourceTrigger
from graphmill.sources.reach import input_of
from graphmill.tables.store import Store

# The parts of a definition that decide where it reads, and what.
_PLACE = ("files", "connection")
_REACH = (*_PLACE, "marker", "query", "options")


class Source(SourceDefinition):
    table: str
    triggers: list[SourceTrigger] = Field(..., description="What refreshes it, other than by hand.")
    created_at: datetime
    next_run_at: datetime | None = Field(None, description="When its schedule next fires.")
    last_run: Run | None


class LoadedFile(BaseModel, orm_mode=True):
    name: str
    size: int = Field(..., description="In bytes.")
    version: int = Field(..., description="The version of the table that it went into.")
    loaded_at: datetime


def set_source(
    store: Store, graph: str, table: str, definition: SourceDefinition, limited_key: bool
) -> Source:
    """A key that is limited to some graphs can retime any source, but not point it elsewhere."""
    with store.catalog.write() as transaction:
        graph_id = get_graph(transaction, graph).id
        find_target(transaction, graph_id, table, definition.options)
        found = find_source(transaction, graph_id, table)
        source = found or SourceRecord(graph_id=graph_id, table=table, definition={})
        before, source.definition = source.definition, definition.to_json()

        def changed(*fields: str) -> bool:
            return any(before.get(name) != source.definition[name] for name in fields)

        if changed(*(_REACH if limited_key else _PLACE)):
            source.confined = limited_key
        input_of(store.settings, definition, graph if source.confined else None)
        if changed("schedule", "paused"):
            schedule = None if definition.paused else definition.schedule
            source.next_fire_at = schedule.next_after(utc_now()) if schedule else None
        transaction.add(source)
        transaction.flush()
        audit.record(transaction, "source.set", graph, table, definition=source.definition)
        return _describe(transaction, graph, source)


def read_source(store: Store, graph: str, table: str) -> Source:
    with store.catalog.read() as session:
        return _describe(session, graph, get_source(session, get_graph(session, graph).id, table))


def describe_source(store: Store, graph: str, table: str) -> Source | None:
    with store.catalog.read() as session:
        source = find_source(session, get_graph(session, graph).id, table)
        return _describe(session, graph, source) if source else None


def list_sources(store: Store, graph: str, paging: Paging) -> Page[Source]:
    with store.catalog.read() as session:
        query = select(SourceRecord).where(SourceRecord.graph_id == get_graph(session, graph).id)
        return read_page(
            session, query, SourceRecord.id, paging, lambda each: _describe(session, graph, each)
        )


def list_refreshes(store: Store, graph: str, table: str, paging: Paging) -> Page[Run]:
    with store.catalog.read() as session:
        source = get_source(session, get_graph(session, graph).id, table)
        return page_of_runs(session, paging, *_refreshes_of(source))


def list_loaded_files(store: Store, graph: str, table: str, paging: Paging) -> Page[LoadedFile]:
    with store.catalog.read() as session:
        source = get_source(session, get_graph(session, graph).id, table)
        record = find_table(session, source.graph_id, table)
        query = select(LoadedFileRecord).where(LoadedFileRecord.table_id == (record and record.id))
        return read_page(
            session, query, LoadedFileRecord.id, paging, LoadedFile.from_orm, newest_first=True
        )


def delete_source(store: Store, graph: str, table: str) -> None:
    """The table keeps its rows, and the record of the files that they came from."""
    with store.catalog.write() as transaction:
        source = get_source(transaction, get_graph(transaction, graph).id, table)
        for run in refreshes_under_way(transaction, source):
            queue.end(transaction, run, "cancelled", reason="Its source was deleted.")
        transaction.delete(source)
        audit.record(transaction, "source.deleted", graph, table)


def get_source(session: Session, graph_id: int, table: str) -> SourceRecord:
    source = find_source(session, graph_id, table)
    if source is None:
        raise NotFound(f"Table {quoted(table)} has no source. GET .../sources lists the graph's.")
    return source


def refreshes_under_way(session: Session, source: SourceRecord) -> list[RunRecord]:
    """Oldest first."""
    return sorted(queue.active_runs(session, *_refreshes_of(source)), key=lambda run: run.number)


def lane_of(source: SourceRecord) -> str:
    """Not that of the table's imports, which a refresh that waits for input would hold up."""
    return f"source:{source.id}"


def _refreshes_of(source: SourceRecord) -> tuple[Any, ...]:
    return RunRecord.graph_id == source.graph_id, RunRecord.lane == lane_of(source)


def _describe(session: Session, graph: str, source: SourceRecord) -> Source:
    latest = select(RunRecord).where(*_refreshes_of(source)).order_by(col(RunRecord.number).desc())
    run = session.exec(latest.limit(1)).first()
    facts: dict[str, Any] = {
        "table": source.table,
        "triggers": SourceDefinition(**source.definition).list_triggers(),
        "created_at": source.created_at,
        "next_run_at": source.next_fire_at,
        "last_run": run and describe_run(run, graph),
    }
    return Source.construct(**source.definition, **facts)
