"""The run that computes an algorithm job and publishes its result."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson
from sqlmodel import Session, col, select

from graphmill.algorithms.tasks import Context, Plan, check_task, estimate_task, run_task
from graphmill.catalog.database import Transaction
from graphmill.catalog.lookup import get_table
from graphmill.catalog.models import JobRecord, RunRecord, TableRecord
from graphmill.jobs.definition import JobDefinition
from graphmill.jobs.gates import Gate
from graphmill.jobs.pipelines import pinned_version
from graphmill.runs import queue
from graphmill.runs.handling import Attempt, Handler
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
    plan: Plan
    now: datetime
    inputs: list[FrozenTable]
    previous: FrozenTable | None
    next_entity_id: int


@dataclass(frozen=True)
class _Computed:
    segment: str
    layout: Layout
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
    definition = JobDefinition(**job.definition)
    tables = {name: get_table(transaction, run.graph_id, name) for name in job.uses}
    frozen = {
        name: freeze(store, transaction, table, pinned_version(transaction, run, table))
        for name, table in tables.items()
        if table.job_id is None or job.uses[name] or find_served(transaction, table)
    }
    plan = check_task(definition, {name: table.layout for name, table in frozen.items()})
    inputs = [frozen[name] for name in plan.uses]
    result = get_table(transaction, run.graph_id, run.table)
    run.definition, run.engine = job.definition, plan.engine
    run.inputs = [table.to_json() for table in inputs]
    run.fingerprint = _fingerprint(run, plan)
    if run.trigger != "manual" and _skipped(transaction, run, job, result):
        return None
    remembers = plan.stable_ids and find_served(transaction, result)
    previous = freeze(store, transaction, result) if remembers else None
    return _Order(definition, plan, run.started_at, inputs, previous, job.next_entity_id)


def _fingerprint(run: RunRecord, plan: Plan) -> str:
    """Compaction changes a table's segments but not its version, so only versions count."""
    what = {name: value for name, value in run.definition.items() if name not in _TIMING}
    inputs = [(table["table_id"], table["version"], table["layout"]) for table in run.inputs]
    facts = what, inputs, plan.revision, run.started_at if plan.uses_now else None
    return hashlib.sha256(orjson.dumps(facts, option=orjson.OPT_SORT_KEYS)).hexdigest()


def _skipped(transaction: Transaction, run: RunRecord, job: JobRecord, result: TableRecord) -> bool:
    last = last_success(transaction, job.id)
    if last is None or last.fingerprint != run.fingerprint:
        return False
    served = served_run(transaction, result)
    if last.blocked is None or served is last:
        # The result is as fresh as a new one would be, so jobs that follow it need not wait.
        result.refreshed = transaction.tick()
    reason = f"The definition and the inputs are the same as in run {last.id}."
    queue.end(transaction, run, "skipped", reason=reason)
    return True


def _execute(order: _Order, attempt: Attempt) -> _Computed:
    attempt.stage("project", 0)
    tables = {table.name: table.open(attempt.folders) for table in order.inputs}
    previous = order.previous.open(attempt.folders) if order.previous else None
    context = Context(order.now, attempt.scratch, attempt.stage, previous, order.next_entity_id)
    outcome = run_task(order.definition, tables, context)
    attempt.stage("write", 0.95)
    segment = attempt.add_segment(outcome.segment)
    blank = order.plan.blank_summary
    return _Computed(segment, outcome.layout, outcome.summary, blank, outcome.next_entity_id)


def _commit(store: Store, transaction: Transaction, run: RunRecord, computed: _Computed) -> None:
    result = get_table(transaction, run.graph_id, run.table)
    if (condition := run.definition["publish_if"]) is not None:
        served = served_run(transaction, result)
        gate = Gate(condition, computed.blank_summary, run.started_at)
        run.blocked = gate.objection(computed.summary, served.summary if served else {})
    if computed.next_entity_id is not None and (job := transaction.get(JobRecord, run.job_id)):
        job.next_entity_id = computed.next_entity_id
    details: dict[str, Any] = {
        "layout": computed.layout.dict(),
        "run_id": run.id,
        "blocked": run.blocked,
    }
    run.version = publish(store, transaction, result, "run", [computed.segment], **details).version
    run.summary = computed.summary


def _memory(store: Store, run: RunRecord, order: _Order) -> int:
    tables = {table.name: store.thaw(table) for table in order.inputs}
    return estimate_task(order.definition, tables).memory_bytes


ALGORITHM = Handler(_prepare, _execute, _commit, _memory)
