"""The run that computes a job of any kind, and publishes its results together."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson
from sqlmodel import Session, col, select

from graphmill.algorithms.tasks import Context
from graphmill.catalog.database import Transaction
from graphmill.catalog.lookup import TablesByName, get_table
from graphmill.catalog.models import JobRecord, RunRecord, TableRecord
from graphmill.jobs.definition import JobDefinition, JobPlan
from graphmill.jobs.gates import Gate
from graphmill.jobs.inputs import Readable
from graphmill.jobs.kinds import read_definition
from graphmill.jobs.pipelines import fire_followers, pinned_version
from graphmill.runs import queue
from graphmill.runs.handling import Attempt, Handler
from graphmill.settings import Settings
from graphmill.tables.folders import FrozenTable
from graphmill.tables.layout import Layout
from graphmill.tables.publishing import freeze, publish
from graphmill.tables.store import Store, find_served

# The parts of a definition that say when and how a job runs, and not what it gives.
_TIMING = {"schedule", "after", "paused", "limits"}


@dataclass(frozen=True)
class _Order:
    """`previous` is the served result, for a job with stable ids."""

    definition: JobDefinition
    plan: JobPlan
    settings: Settings
    now: datetime
    inputs: list[FrozenTable]
    previous: FrozenTable | None
    next_entity_id: int


@dataclass(frozen=True)
class _Product:
    """`outputs` has each table's segment and layout."""

    outputs: dict[str, tuple[str, Layout]]
    summary: dict[str, Any]
    blank_summary: dict[str, Any]
    next_entity_id: int | None


def last_success(session: Session, job_id: int) -> RunRecord | None:
    query = select(RunRecord).where(RunRecord.job_id == job_id, RunRecord.status == "succeeded")
    return session.exec(query.order_by(col(RunRecord.number).desc()).limit(1)).first()


def served_run(session: Session, result: TableRecord) -> RunRecord | None:
    """The run that computed the served version."""
    manifest = find_served(session, result)
    query = select(RunRecord).where(RunRecord.id == (manifest and manifest.run_id))
    return session.exec(query).first()


def _prepare(store: Store, transaction: Transaction, run: RunRecord) -> _Order | None:
    job = transaction.get(JobRecord, run.job_id)
    assert job is not None and run.started_at is not None
    definition, tables = read_definition(job.definition), TablesByName(transaction, run.graph_id)

    def frozen(name: str) -> FrozenTable:
        table = tables[name]
        return freeze(store, transaction, table, pinned_version(transaction, run, table))

    # A result is read with the columns that it was computed with.
    served = {
        name: frozen(name)
        for name in job.uses
        if tables[name].job_id is None or find_served(transaction, tables[name])
    }
    layouts = Readable(job, tables, {name: table.layout for name, table in served.items()})
    plan = definition.check(layouts, store.settings)
    inputs = [served.get(name) or frozen(name) for name in plan.uses]
    # An edge label may have gained tables since the job was saved.
    job.uses = plan.needs(definition.after)
    run.kind, run.table, run.engine = definition.kind, plan.result, plan.engine
    run.definition, run.inputs = job.definition, [table.to_json() for table in inputs]
    run.fingerprint = _fingerprint(run, plan)
    if run.trigger != "manual" and _skipped(transaction, run, [tables[n] for n in plan.outputs]):
        return None
    remembers = plan.stable_ids and find_served(transaction, tables[run.table])
    previous = freeze(store, transaction, tables[run.table]) if remembers else None
    return _Order(
        definition, plan, store.settings, run.started_at, inputs, previous, job.next_entity_id
    )


def _fingerprint(run: RunRecord, plan: JobPlan) -> str:
    """Compaction changes a table's segments but not its version, so only versions count."""
    what = {name: value for name, value in run.definition.items() if name not in _TIMING}
    inputs = [(table["table_id"], table["version"], table["layout"]) for table in run.inputs]
    facts = what, inputs, plan.revision, run.started_at if plan.uses_now else None
    return hashlib.sha256(orjson.dumps(facts, option=orjson.OPT_SORT_KEYS)).hexdigest()


def _skipped(transaction: Transaction, run: RunRecord, results: list[TableRecord]) -> bool:
    assert run.job_id is not None
    last = last_success(transaction, run.job_id)
    if last is None or last.fingerprint != run.fingerprint:
        return False
    if last.blocked is None and not all(find_served(transaction, each) for each in results):
        return False
    if last.blocked is None or served_run(transaction, results[-1]) is last:
        # The results are as fresh as new ones would be, so jobs that follow them need not wait.
        for result in results:
            result.refreshed = transaction.tick()
        fire_followers(transaction, run.graph_id, *(result.name for result in results))
    reason = f"The definition and the inputs are the same as in run {last.id}."
    queue.end(transaction, run, "skipped", reason=reason)
    return True


def _execute(order: _Order, attempt: Attempt) -> _Product:
    attempt.stage("project", 0)
    tables = {table.name: table.open(attempt.folders) for table in order.inputs}
    previous = order.previous.open(attempt.folders) if order.previous else None
    context = Context(order.now, attempt.scratch, attempt.stage, previous, order.next_entity_id)
    computed = order.definition.execute(tables, context, order.settings)
    summary = computed.summary
    if order.definition.counts_rows:
        rows = {name: len(output.segment) for name, output in computed.outputs.items()}
        summary = {"input_rows": sum(t.row_count for t in tables.values()), "rows": rows} | summary
    attempt.stage("write", 0.95)
    outputs = {
        name: (attempt.add_segment(output.segment), output.layout)
        for name, output in computed.outputs.items()
    }
    blank = order.definition.blank_summary(order.plan)
    return _Product(outputs, summary, blank, computed.next_entity_id)


def _commit(store: Store, transaction: Transaction, run: RunRecord, product: _Product) -> None:
    results = {name: get_table(transaction, run.graph_id, name) for name in product.outputs}
    if (condition := run.definition["publish_if"]) is not None:
        served = served_run(transaction, results[run.table])
        gate = Gate(condition, product.blank_summary, run.started_at)
        run.blocked = gate.objection(product.summary, served.summary if served else {})
    if product.next_entity_id is not None and (job := transaction.get(JobRecord, run.job_id)):
        job.next_entity_id = product.next_entity_id
    for name, (segment, layout) in product.outputs.items():
        details: dict[str, Any] = dict(layout=layout.dict(), run_id=run.id, blocked=run.blocked)
        manifest = publish(store, transaction, results[name], "run", [segment], **details)
        run.version = manifest.version
    run.summary = product.summary
    fire_followers(transaction, run.graph_id, *results)


def _memory(store: Store, run: RunRecord, order: _Order) -> int:
    tables = {table.name: store.thaw(table) for table in order.inputs}
    return order.definition.estimate(tables, store.settings).memory_bytes


JOB = Handler(_prepare, _execute, _commit, _memory)
