"""Finds catalog records by the names that users give them.

Statements that every write or run needs are built once, here and elsewhere, since building one
takes longer than executing it.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property

from sqlalchemy import bindparam
from sqlmodel import Session, select

from graphmill.catalog.models import GraphRecord, JobRecord, TableRecord
from graphmill.errors import NotFound, choices, quoted

_GRAPH = select(GraphRecord).where(GraphRecord.name == bindparam("name"))
_TABLES = select(TableRecord).where(TableRecord.graph_id == bindparam("graph"))
_JOBS = select(JobRecord).where(JobRecord.graph_id == bindparam("graph"))
_TABLE = _TABLES.where(TableRecord.name == bindparam("name"))
_JOB = _JOBS.where(JobRecord.name == bindparam("name"))
_RESULTS = select(TableRecord).where(TableRecord.job_id == bindparam("job"))


class TablesByName(Mapping[str, TableRecord]):
    """Reads each table when it is first asked for, and all of them only if they are listed.

    So work on a few tables costs the same however many the graph has. It ends with its session.
    """

    def __init__(self, session: Session, graph_id: int) -> None:
        self._session, self._graph_id = session, graph_id
        self._found: dict[str, TableRecord | None] = {}

    def __getitem__(self, name: str) -> TableRecord:
        if name not in self._found:
            self._found[name] = find_table(self._session, self._graph_id, name)
        if (table := self._found[name]) is None:
            raise KeyError(name)
        return table

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    @cached_property
    def _all(self) -> dict[str, TableRecord]:
        tables = tables_of(self._session, self._graph_id)
        self._found.update(tables)
        return tables


def get_graph(session: Session, name: str) -> GraphRecord:
    graph = find_graph(session, name)
    if graph is None:
        # Other graphs are not named, since the caller's key may not reach them.
        raise NotFound(f"There is no graph {quoted(name)}. GET /graphs lists those that exist.")
    return graph


def find_graph(session: Session, name: str) -> GraphRecord | None:
    return session.exec(_GRAPH, params={"name": name}).first()


def tables_of(session: Session, graph_id: int) -> dict[str, TableRecord]:
    tables = session.exec(_TABLES.order_by(TableRecord.id), params={"graph": graph_id})
    return {table.name: table for table in tables}


def jobs_of(session: Session, graph_id: int) -> dict[str, JobRecord]:
    jobs = session.exec(_JOBS.order_by(JobRecord.id), params={"graph": graph_id})
    return {job.name: job for job in jobs}


def results_of(session: Session, job_id: int) -> dict[str, TableRecord]:
    return {table.name: table for table in session.exec(_RESULTS, params={"job": job_id})}


def find_table(session: Session, graph_id: int, name: str) -> TableRecord | None:
    return session.exec(_TABLE, params={"graph": graph_id, "name": name}).first()


def get_table(session: Session, graph_id: int, name: str) -> TableRecord:
    table = find_table(session, graph_id, name)
    if table is None:
        known = tables_of(session, graph_id)
        raise NotFound(f"The graph has no table {quoted(name)}. {choices(name, known)}")
    return table


def find_job(session: Session, graph_id: int, name: str) -> JobRecord | None:
    return session.exec(_JOB, params={"graph": graph_id, "name": name}).first()


def get_job(session: Session, graph_id: int, name: str) -> JobRecord:
    job = find_job(session, graph_id, name)
    if job is None:
        known = jobs_of(session, graph_id)
        raise NotFound(f"The graph has no job {quoted(name)}. {choices(name, known)}")
    return job
