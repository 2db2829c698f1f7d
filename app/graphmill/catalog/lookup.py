"""Finds catalog records by the names that users give them."""

from sqlmodel import Session, select

from graphmill.catalog.models import GraphRecord, JobRecord, TableRecord
from graphmill.errors import NotFound, choices, quoted


def get_graph(session: Session, name: str) -> GraphRecord:
    graph = session.exec(select(GraphRecord).where(GraphRecord.name == name)).first()
    if graph is None:
        # Other graphs are not named, since the caller's key may not reach them.
        raise NotFound(f"There is no graph {quoted(name)}. GET /graphs lists those that exist.")
    return graph


def tables_of(session: Session, graph_id: int) -> dict[str, TableRecord]:
    query = select(TableRecord).where(TableRecord.graph_id == graph_id).order_by(TableRecord.id)
    return {table.name: table for table in session.exec(query)}


def jobs_of(session: Session, graph_id: int) -> dict[str, JobRecord]:
    query = select(JobRecord).where(JobRecord.graph_id == graph_id).order_by(JobRecord.id)
    return {job.name: job for job in session.exec(query)}


def find_table(session: Session, graph_id: int, name: str) -> TableRecord | None:
    query = select(TableRecord).where(TableRecord.graph_id == graph_id, TableRecord.name == name)
    return session.exec(query).first()


def get_table(session: Session, graph_id: int, name: str) -> TableRecord:
    table = find_table(session, graph_id, name)
    if table is None:
        known = tables_of(session, graph_id)
        raise NotFound(f"The graph has no table {quoted(name)}. {choices(name, known)}")
    return table


def get_job(session: Session, graph_id: int, name: str) -> JobRecord:
    query = select(JobRecord).where(JobRecord.graph_id == graph_id, JobRecord.name == name)
    job = session.exec(query).first()
    if job is None:
        known = jobs_of(session, graph_id)
        raise NotFound(f"The graph has no job {quoted(name)}. {choices(name, known)}")
    return job
