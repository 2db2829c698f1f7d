"""Saves, reads and deletes jobs. All that can be checked without the data is checked on saving."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from pydantic import Field
from sqlmodel import Session, col, select

from graphmill.algorithms.tasks import Plan, check_task
from graphmill.catalog import audit
from graphmill.catalog.database import Transaction
from graphmill.catalog.lookup import find_table, get_graph, get_job, get_table, jobs_of, tables_of
from graphmill.catalog.models import JobRecord, RunRecord, TableRecord, utc_now
from graphmill.catalog.paging import Page, Paging, read_page
from graphmill.errors import Conflict, Invalid, choices
from graphmill.graphs.evolution import drop_table, refuse_if_used
from graphmill.jobs.definition import JobDefinition
from graphmill.jobs.gates import Gate
from graphmill.jobs.pipelines import refuse_cycles
from graphmill.runs.history import Run, describe_run, page_of_runs
from graphmill.tables.layout import Layout
from graphmill.tables.publishing import create_table
from graphmill.tables.store import Store


class Job(JobDefinition):
    created_at: datetime
    next_run_at: datetime | None = Field(None, description="When its schedule next fires.")
    last_run: Run | None


def create_job(store: Store, graph: str, definition: JobDefinition) -> Job:
    with store.catalog.write() as transaction:
        graph_id = get_graph(transaction, graph).id
        named = JobRecord.graph_id == graph_id, JobRecord.name == definition.name
        if transaction.exec(select(JobRecord.id).where(*named)).first():
            raise Conflict(f"Job '{definition.name}' exists. Update it, or choose another name.")
        job = JobRecord(graph_id=graph_id, name=definition.name, definition={})
        transaction.add(job)
        _save(transaction, job, definition)
        audit.record(transaction, "job.created", graph, job.name, definition=job.definition)
        return _describe(transaction, graph, job)


def update_job(store: Store, graph: str, name: str, definition: JobDefinition) -> Job:
    if definition.name != name:
        raise Invalid(f"The definition is named '{definition.name}', but a job's name is fixed.")
    with store.catalog.write() as transaction:
        job = get_job(transaction, get_graph(transaction, graph).id, name)
        _save(transaction, job, definition)
        recheck_jobs(transaction, job.graph_id, reading=definition.result)
        audit.record(transaction, "job.updated", graph, job.name, definition=job.definition)
        return _describe(transaction, graph, job)


def set_paused(store: Store, graph: str, name: str, paused: bool) -> Job:
    with store.catalog.write() as transaction:
        job = get_job(transaction, get_graph(transaction, graph).id, name)
        _save(transaction, job, JobDefinition(**job.definition | {"paused": paused}))
        audit.record(transaction, "job.paused" if paused else "job.resumed", graph, name)
        return _describe(transaction, graph, job)


def read_job(store: Store, graph: str, name: str) -> Job:
    with store.catalog.read() as session:
        return _describe(session, graph, get_job(session, get_graph(session, graph).id, name))


def list_jobs(store: Store, graph: str, paging: Paging) -> Page[Job]:
    with store.catalog.read() as session:
        query = select(JobRecord).where(JobRecord.graph_id == get_graph(session, graph).id)
        return read_page(
            session, query, JobRecord.id, paging, lambda j: _describe(session, graph, j)
        )


def list_job_runs(store: Store, graph: str, name: str, paging: Paging) -> Page[Run]:
    with store.catalog.read() as session:
        job = get_job(session, get_graph(session, graph).id, name)
        return page_of_runs(session, paging, RunRecord.job_id == job.id)


def delete_job(store: Store, graph: str, name: str) -> None:
    """Its result goes with it. Its runs stay in the history."""
    with store.catalog.write() as transaction:
        job = get_job(transaction, get_graph(transaction, graph).id, name)
        drop_table(transaction, get_table(transaction, job.graph_id, job.definition["result"]))
        transaction.delete(job)
        audit.record(transaction, "job.deleted", graph, name)


def recheck_jobs(transaction: Transaction, graph_id: int, reading: str | None = None) -> None:
    """Refuse a change to the tables that would break a job; all jobs, or those that read one."""
    tables = tables_of(transaction, graph_id)
    layouts = _layouts(tables)
    for job in jobs_of(transaction, graph_id).values():
        if reading in (None, *job.uses):
            try:
                plan = _plan(JobDefinition(**job.definition), layouts)
            except Invalid as error:
                raise Conflict(f"That would break job '{job.name}'. {error}") from None
            job.uses = _uses(job.definition["after"], plan)
            tables[job.definition["result"]].layout = plan.layout.dict()


def _save(transaction: Transaction, job: JobRecord, definition: JobDefinition) -> None:
    tables = tables_of(transaction, job.graph_id)
    plan, before = _plan(definition, _layouts(tables)), job.definition
    result = tables.get(before.get("result", ""))
    if result is None or result.name != definition.result:
        if find_table(transaction, job.graph_id, definition.result):
            raise Conflict(
                f"Table '{definition.result}' exists, and a job never overwrites another's. Give "
                "the job another `result`."
            )
    if result is None:
        create_table(transaction, job.graph_id, definition.result, plan.layout, job.id)
    else:
        if result.name != definition.result:
            _rename(transaction, job, result, definition.result, plan)
        result.layout = plan.layout.dict()
    job.definition = _as_json(definition) | {"parameters": plan.parameters}
    job.uses = _uses(definition.after, plan)
    _arm(transaction, job, definition, before)
    refuse_cycles(transaction, job.graph_id)


def _rename(
    transaction: Transaction, job: JobRecord, result: TableRecord, name: str, plan: Plan
) -> None:
    refuse_if_used(transaction, result)
    if result.name in plan.uses:
        raise Invalid(f"Job '{job.name}' cannot read '{result.name}', which is its own result.")
    if transaction.exec(_latest_run(job).where(col(RunRecord.finished_at).is_(None))).first():
        raise Conflict(f"Job '{job.name}' has a run under way. Rename its result after that.")
    result.name = name


def _arm(
    transaction: Transaction, job: JobRecord, definition: JobDefinition, before: dict[str, Any]
) -> None:
    """Saving a job with the same triggers loses neither a due slot nor what it has waited for."""

    def changed(field: str) -> bool:
        return any(before.get(name) != job.definition[name] for name in (field, "paused"))

    seq = transaction.tick()
    if changed("schedule"):
        schedule = None if definition.paused else definition.schedule
        job.next_fire_at = schedule.next_after(utc_now()) if schedule else None
    if changed("after"):
        job.waiting_since = seq if definition.after and not definition.paused else None


def _plan(definition: JobDefinition, layouts: Mapping[str, Layout]) -> Plan:
    plan = check_task(definition, layouts)
    for name in set(definition.after) - layouts.keys():
        raise Invalid(f"after: the graph has no table '{name}'. {choices(name, layouts)}")
    if definition.publish_if is not None:
        Gate(definition.publish_if, plan.blank_summary)
    return plan


def _uses(after: Sequence[str], plan: Plan) -> dict[str, list[str]]:
    return {name: plan.uses.get(name, []) for name in (*plan.uses, *after)}


def _layouts(tables: Mapping[str, TableRecord]) -> dict[str, Layout]:
    return {name: Layout(**table.layout) for name, table in tables.items()}


def _as_json(definition: JobDefinition) -> dict[str, Any]:
    fields = definition.dict()
    return {name: fields[name] for name in ("name", "kind", "algorithm")} | fields


def _latest_run(job: JobRecord) -> Any:
    query = select(RunRecord).where(RunRecord.job_id == job.id)
    return query.order_by(col(RunRecord.number).desc()).limit(1)


def _describe(session: Session, graph: str, job: JobRecord) -> Job:
    run = session.exec(_latest_run(job)).first()
    times: dict[str, Any] = {"created_at": job.created_at, "next_run_at": job.next_fire_at}
    return Job.construct(**job.definition, **times, last_run=run and describe_run(run, graph))
