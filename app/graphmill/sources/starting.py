"""Queues refreshes: by hand, on a source's schedule, and before the jobs that read its table."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from sqlmodel import Session, col, select

from graphmill.catalog.database import Transaction, update_where
from graphmill.catalog.lookup import get_graph, jobs_of
from graphmill.catalog.models import JobRecord, RunRecord, utc_now
from graphmill.catalog.sources import SourceRecord, sources_of
from graphmill.errors import Conflict, Invalid
from graphmill.jobs.triggers import fire_due_schedules
from graphmill.runs import queue
from graphmill.runs.handling import Handler
from graphmill.sources.definition import RefreshOptions, SourceDefinition
from graphmill.sources.sources import get_source, lane_of, refreshes_under_way
from graphmill.tables.store import Store

_Order = TypeVar("_Order")
_Product = TypeVar("_Product")

# A run that waits looks again after a tenth of the time that it has waited, within these bounds.
_SHORTEST_PAUSE, _LONGEST_PAUSE = timedelta(seconds=0.5), timedelta(minutes=1)


def refresh_now(store: Store, graph: str, table: str, options: RefreshOptions) -> str:
    """The id of the run."""
    with store.catalog.write() as transaction:
        source = get_source(transaction, get_graph(transaction, graph).id, table)
        if options.date and not SourceDefinition(**source.definition).is_dated:
            raise Invalid(f"The source of '{table}' has no {{date}} in it. Leave date= out.")
        return _trigger(transaction, source, "manual", options).id


def fire_due_sources(store: Store) -> None:
    fire_due_schedules(store, SourceRecord, _trigger)


def after_refreshes(handler: Handler[_Order, _Product]) -> Handler[_Order, _Product]:
    """The handler, with a job's runs first waiting until the tables they read are refreshed."""

    def prepare(store: Store, transaction: Transaction, run: RunRecord) -> _Order | None:
        run.reason = None
        if reason := _reason_to_wait(transaction, run):
            postpone(run, reason)
            return None
        return handler.prepare(store, transaction, run)

    return replace(handler, prepare=prepare)


def postpone(run: RunRecord, reason: str) -> None:
    """Give up the slot, and be tried again later."""
    now = utc_now()
    queue.put_back(run)
    run.reason = reason
    run.retry_at = now + min(max((now - run.created_at) / 10, _SHORTEST_PAUSE), _LONGEST_PAUSE)


def wake_jobs(transaction: Transaction, graph_id: int) -> None:
    postponed = RunRecord.status == "queued", col(RunRecord.reason).is_not(None)
    jobs = RunRecord.graph_id == graph_id, col(RunRecord.job_id).is_not(None)
    update_where(transaction, RunRecord, *postponed, *jobs, retry_at=utc_now())


def _reason_to_wait(transaction: Transaction, run: RunRecord) -> str | None:
    """A run that a table set off refreshes nothing, or jobs could set each other off for ever."""
    if run.job_id is None or run.trigger == "upstream":
        return None
    sources, awaited = sources_of(transaction, run.graph_id), []
    job = transaction.get(JobRecord, run.job_id) if sources else None
    for source in sources:
        if job is not None and source.table in job.uses:
            if "jobs" in SourceDefinition(**source.definition).list_triggers():
                is_fresh = _refresh_for(transaction, source, run, job).finished_at is not None
            else:
                is_fresh = not _is_behind(transaction, source, run)
            awaited += [] if is_fresh else [source.table]
    return f"It waits for table '{awaited[0]}' to be refreshed." if awaited else None


def _refresh_for(
    transaction: Transaction, source: SourceRecord, run: RunRecord, job: JobRecord
) -> RunRecord:
    """Only a refresh that was queued after the job's run is fresh enough for it."""
    later = select(RunRecord).where(
        RunRecord.number > run.number, RunRecord.lane == lane_of(source)
    )
    refreshes = transaction.exec(later.order_by(RunRecord.number)).all()
    refresh = next((each for each in refreshes if not each.definition["backfill"]), None)
    if refresh is None:
        request = _request(transaction, source, RefreshOptions(), run.created_at, job)
        cause: Any = run.trigger
        return _enqueue(transaction, source, cause, request, scheduled_for=run.scheduled_for)
    if refresh.status in ("failed", "cancelled"):
        raise Conflict(
            f"Table '{source.table}' could not be refreshed in run {refresh.id}, so the job did "
            f"not run on old data. {refresh.error or refresh.reason}"
        )
    return refresh


def _is_behind(session: Session, source: SourceRecord, run: RunRecord) -> bool:
    """Whether a refresh that was due no later than this scheduled run has yet to end."""
    if run.trigger != "schedule" or run.scheduled_for is None:
        return False
    slots = [each.scheduled_for for each in refreshes_under_way(session, source)]
    return any(slot and slot <= run.scheduled_for for slot in (source.next_fire_at, *slots))


def _trigger(
    transaction: Transaction,
    source: SourceRecord,
    cause: queue.Trigger,
    options: RefreshOptions | None = None,
    **fields: Any,
) -> RunRecord:
    """A queued refresh has loaded nothing yet, so a like request joins it and has it look now."""
    request = _request(transaction, source, options or RefreshOptions(), utc_now())
    under_way = refreshes_under_way(transaction, source)
    for run in under_way:
        is_like = request.items() <= run.definition.items() and cause in ("manual", run.trigger)
        if is_like and run.status == "queued":
            run.retry_at, transaction.runs_changed = run.retry_at and utc_now(), True
            return run
    if under_way:
        fields["reason"] = f"It waits until run {under_way[0].id} ends, or is cancelled."
    return _enqueue(transaction, source, cause, request, **fields)


def _enqueue(
    transaction: Transaction,
    source: SourceRecord,
    cause: queue.Trigger,
    request: dict[str, Any],
    **fields: Any,
) -> RunRecord:
    place = {"graph_id": source.graph_id, "table": source.table, "lane": lane_of(source)}
    what = {"kind": "refresh", "definition": source.definition | request}
    return queue.enqueue(transaction, cause, **place, **what, **fields)


def _request(
    session: Session,
    source: SourceRecord,
    options: RefreshOptions,
    moment: datetime,
    job: JobRecord | None = None,
) -> dict[str, Any]:
    """The day is fixed now, so that waiting past midnight does not change it."""
    return {
        "date": str(options.date or _day_at(session, source, moment, job)),
        "backfill": options.date is not None,
        "reload": options.reload,
        "max_loss_once": options.max_loss,
    }


def _day_at(
    session: Session, source: SourceRecord, moment: datetime, job: JobRecord | None
) -> date:
    """In the zone of the source's schedule, or else of a job that reads its table, or else UTC."""

    def owners() -> Iterator[SourceRecord | JobRecord]:
        yield source
        if job:
            yield job
        jobs = jobs_of(session, source.graph_id).values()
        yield from (each for each in jobs if source.table in each.uses)

    schedules = (each.definition["schedule"] for each in owners())
    zone = next((schedule["timezone"] for schedule in schedules if schedule), "UTC")
    return moment.astimezone(ZoneInfo(zone)).date()
