"""Saves, reads and deletes jobs. All that can be checked without the data is checked on saving."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from pydantic import Extra, Field
from sqlmodel import Session, col, select

from graphmill.catalog import audit
from graphmill.catalog.database import Transaction
from graphmill.catalog.lookup import TablesByName, find_job, get_graph, get_job, results_of
from graphmill.catalog.models import JobRecord, RunRecord, TableRecord, utc_now
from graphmill.catalog.paging import Page, Paging, read_page
from graphmill.errors import Conflict, Invalid, choices
from graphmill.graphs.evolution import drop_table, refuse_if_used
from graphmill.jobs.definition import JobDefinition, JobFields, JobPlan
from graphmill.jobs.gates import Gate
from graphmill.jobs.inputs import Readable
from graphmill.jobs.kinds import read_definition
from graphmill.jobs.pipelines import jobs_in_order
from graphmill.jobs.reasoning import RulesJob
from graphmill.runs.history import Run, describe_run, page_of_runs
from graphmill.settings import Settings
from graphmill.tables.publishing import create_table, refuse_label_clash
from graphmill.tables.store import Store


class Job(JobFields, extra=Extra.allow):
    """It also has the fields of its kind, with their defaults filled in."""

    result: str = Field(..., description="The last of `results`.")
    results: list[str] = Field(..., description="The tables that it writes.")
    created_at: datetime
    next_run_at: datetime | None = Field(None, description="When its schedule next fires.")
    last_run: Run | None


def create_job(store: Store, graph: str, definition: JobDefinition, limited: bool) -> Job:
    """`limited` says that the caller's key reaches only some graphs.

    No job uses a new one's results, so it can neither break another nor close a cycle.
    """
    with store.catalog.write() as transaction:
        graph_id = get_graph(transaction, graph).id
        if find_job(transaction, graph_id, definition.name):
            raise Conflict(f"Job '{definition.name}' exists. Update it, or choose another name.")
        job = JobRecord(graph_id=graph_id, name=definition.name, definition={})
        transaction.add(job)
        _save(store, transaction, job, definition, graph if limited else None)
        audit.record(transaction, "job.created", graph, job.name, definition=job.definition)
        return _describe(transaction, graph, job)


def update_job(
    store: Store, graph: str, name: str, definition: JobDefinition, limited: bool
) -> Job:
    if definition.name != name:
        raise Invalid(f"The definition is named '{definition.name}', but a job's name is fixed.")
    with store.catalog.write() as transaction:
        job = get_job(transaction, get_graph(transaction, graph).id, name)
        _save(store, transaction, job, definition, graph if limited else None)
        recheck_jobs(transaction, job.graph_id, store.settings, reading=job.definition["results"])
        audit.record(transaction, "job.updated", graph, job.name, definition=job.definition)
        return _describe(transaction, graph, job)


def set_paused(store: Store, graph: str, name: str, paused: bool) -> Job:
    with store.catalog.write() as transaction:
        job = get_job(transaction, get_graph(transaction, graph).id, name)
        job.definition, before = job.definition | {"paused": paused}, job.definition
        _arm(transaction, job, before)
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
    """Its results go with it. Its runs stay in the history."""
    with store.catalog.write() as transaction:
        job = get_job(transaction, get_graph(transaction, graph).id, name)
        for table in results_of(transaction, job.id).values():
            drop_table(transaction, table)
        transaction.delete(job)
        audit.record(transaction, "job.deleted", graph, name)


def recheck_jobs(
    transaction: Transaction,
    graph_id: int,
    settings: Settings,
    reading: Iterable[str] | None = None,
) -> None:
    """Refuse a change to the tables that would break a job; all jobs, or those that it reaches."""
    tables = TablesByName(transaction, graph_id)
    changed = set(reading or ())
    for job in jobs_in_order(transaction, graph_id):
        if reading is None or changed & job.uses.keys():
            try:
                plan = _plan(settings, job, read_definition(job.definition), tables)
            except Invalid as error:
                raise Conflict(f"That would break job '{job.name}'. {error}") from None
            job.uses = plan.needs(job.definition["after"])
            for name, layout in plan.outputs.items():
                tables[name].layout = layout.dict()
                changed.add(name)


def _save(
    store: Store,
    transaction: Transaction,
    job: JobRecord,
    definition: JobDefinition,
    only_graph: str | None,
) -> None:
    transaction.flush()
    if isinstance(definition, RulesJob):
        definition = definition.replacing(job.definition, only_graph)
    tables = TablesByName(transaction, job.graph_id)
    plan, before = _plan(store.settings, job, definition, tables), job.definition
    _provide_results(transaction, job, plan, tables)
    results = {"result": plan.result, "results": list(plan.outputs)}
    job.definition = definition.dict() | plan.filled | results
    job.uses = plan.needs(definition.after)
    _arm(transaction, job, before)


def _provide_results(
    transaction: Transaction, job: JobRecord, plan: JobPlan, tables: Mapping[str, TableRecord]
) -> None:
    """A job's only result can be renamed. Any other that it no longer writes is dropped."""
    own = results_of(transaction, job.id)
    for name in plan.outputs:
        if name in tables and name not in own:
            raise Conflict(
                f"Table '{name}' exists, and a job never overwrites another's. Give the job's "
                "`result` another name."
            )
    if own and own.keys() != plan.outputs.keys():
        _refuse_while_running(transaction, job)
    if len(own) == len(plan.outputs) == 1 and plan.result not in own:
        _, table = own.popitem()
        refuse_if_used(transaction, table)
        refuse_label_clash(transaction, job.graph_id, plan.result, plan.outputs[plan.result])
        table.name, own[plan.result] = plan.result, table
    for name in own.keys() - plan.outputs.keys():
        drop_table(transaction, own[name])
    for name, layout in plan.outputs.items():
        if name in own:
            if own[name].layout["shape"] != layout.shape:
                refuse_label_clash(transaction, job.graph_id, name, layout)
            own[name].layout = layout.dict()
        else:
            create_table(transaction, job.graph_id, name, layout, job.id)


def _refuse_while_running(transaction: Transaction, job: JobRecord) -> None:
    if transaction.exec(_latest_run(job).where(col(RunRecord.finished_at).is_(None))).first():
        raise Conflict(
            f"Job '{job.name}' has a run under way. Change which tables it writes after that."
        )


def _arm(transaction: Transaction, job: JobRecord, before: dict[str, Any]) -> None:
    """Saving a job with the same triggers loses neither a due slot nor what it has waited for."""

    def changed(field: str) -> bool:
        return any(before.get(name) != job.definition[name] for name in (field, "paused"))

    definition, seq = read_definition(job.definition), transaction.tick()
    if changed("schedule"):
        schedule = None if definition.paused else definition.schedule
        job.next_fire_at = schedule.next_after(utc_now()) if schedule else None
    if changed("after"):
        job.waiting_since = seq if definition.after and not definition.paused else None


def _plan(
    settings: Settings, job: JobRecord, definition: JobDefinition, tables: Mapping[str, TableRecord]
) -> JobPlan:
    plan = definition.check(Readable(job, tables), settings)
    for name in definition.after:
        if name not in tables:
            raise Invalid(f"after: the graph has no table '{name}'. {choices(name, tables)}")
        if tables[name].job_id == job.id:
            raise Invalid(f"That would make a cycle: '{name}' is the job's own result.")
    if definition.publish_if is not None:
        Gate(definition.publish_if, definition.blank_summary(plan))
    return plan


def _latest_run(job: JobRecord) -> Any:
    query = select(RunRecord).where(RunRecord.job_id == job.id)
    return query.order_by(col(RunRecord.number).desc()).limit(1)


def _describe(session: Session, graph: str, job: JobRecord) -> Job:
    run = session.exec(_latest_run(job)).first()
    times: dict[str, Any] = {"created_at": job.created_at, "next_run_at": job.next_fire_at}
    return Job.construct(**job.definition, **times, last_run=run and describe_run(run, graph))
