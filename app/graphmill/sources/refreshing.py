"""The run that loads what a source has as one new version of its table, or changes nothing."""

import hashlib
import logging
from dataclasses import asdict, dataclass
from datetime import date, timedelta
from typing import Any

import orjson
import sqlalchemy as sa
from sqlmodel import Session

from graphmill.catalog.database import Transaction, delete_where, update_where
from graphmill.catalog.lookup import find_table, get_table
from graphmill.catalog.models import GraphRecord, RunRecord, TableRecord, utc_now
from graphmill.catalog.sources import LoadedFileRecord, SourceRecord
from graphmill.errors import Conflict
from graphmill.imports import loading
from graphmill.places import Absent
from graphmill.runs import queue
from graphmill.runs.handling import Attempt, Handler
from graphmill.runs.journal import note
from graphmill.sources.days import days_from
from graphmill.sources.definition import SourceDefinition
from graphmill.sources.gathering import Gathered, Need, Seen, gather
from graphmill.sources.reach import input_of
from graphmill.sources.sources import get_source
from graphmill.sources.starting import postpone, wake_jobs
from graphmill.tables.store import Store

_files: Any = LoadedFileRecord.__table__  # type: ignore[attr-defined]


@dataclass(frozen=True)
class _Order:
    need: Need
    load: loading.Order


@dataclass(frozen=True)
class _Refreshed:
    """With nothing `loaded`, nothing was new."""

    gathered: Gathered
    loaded: loading.Loaded | None


def _prepare(store: Store, transaction: Transaction, run: RunRecord) -> _Order:
    source = get_source(transaction, run.graph_id, run.table)
    graph = transaction.get(GraphRecord, run.graph_id)
    assert graph is not None
    run.definition = run.definition | source.definition
    definition, reload = SourceDefinition(**source.definition), run.definition["reload"]
    append = definition.mode == "append" and not reload
    table = find_table(transaction, run.graph_id, run.table)
    remembers = append or (not reload and source.fingerprint == _fingerprint(run, table))
    need = Need(
        input=input_of(store.settings, definition, graph.name if source.confined else None),
        days=_days(source, definition, run.definition),
        loaded=_loaded_files(transaction, table) if table and remembers else {},
        append=append,
        marker=definition.marker,
        allow_empty=definition.options.allow_empty,
        max_bytes=store.settings.max_upload_bytes,
    )
    options = definition.options.copy(update={"mode": "append" if append else "replace"})
    return _Order(need, loading.plan_import(store, transaction, graph.id, run.table, options))


def _days(source: SourceRecord, definition: SourceDefinition, asked: dict[str, Any]) -> list[date]:
    """An append goes back to the last day that it covered, so that an outage loses none."""
    day = date.fromisoformat(asked["date"])
    if source.last_day is None and not asked["backfill"]:
        # Its first day is owed from now on, even if this refresh fails.
        source.first_day, source.last_day = min(source.first_day or day, day), day
    since = source.first_day if asked["reload"] else None if asked["backfill"] else source.last_day
    if definition.mode == "append" and definition.is_dated and since:
        return days_from(min(since, day), day)
    return [day]


def _execute(order: _Order, attempt: Attempt) -> _Refreshed | Absent:
    try:
        gathered = gather(order.need, attempt)
    except Absent as absence:
        return absence
    files = list(gathered.files.values())
    return _Refreshed(gathered, loading.load_files(order.load, files, attempt) if files else None)


def _commit(
    store: Store, transaction: Transaction, run: RunRecord, outcome: _Refreshed | Absent
) -> None:
    source = get_source(transaction, run.graph_id, run.table)
    if isinstance(outcome, Absent):
        return _wait_or_fail(run, SourceDefinition(**source.definition), outcome)
    gathered = outcome.gathered
    if outcome.loaded is not None:
        _publish(store, transaction, run, outcome.loaded)
    if table := find_table(transaction, run.graph_id, run.table):
        # Even if nothing was new it is as fresh as can be, so jobs that follow it need not wait.
        table.refreshed = transaction.tick()
        source.fingerprint = _fingerprint(run, table)
        _record_files(transaction, table, outcome)
    missing = [day for day in gathered.days_missing if day != str(source.last_day)]
    if missing:
        note(run, f"There was no input for {', '.join(missing)}.", logging.WARNING)
    run.summary = run.summary | {"days_missing": missing}
    _record_day(source, run.definition)
    wake_jobs(transaction, run.graph_id)
    if outcome.loaded is None:
        queue.end(transaction, run, "skipped", reason="The source has nothing new.")


def _wait_or_fail(run: RunRecord, source: SourceDefinition, absence: Absent) -> None:
    minutes = source.patience_minutes if run.trigger == "schedule" else 0
    if not minutes or utc_now() >= run.created_at + timedelta(minutes=minutes):
        waited = f" That is after waiting for {minutes:g} minutes." if minutes else ""
        raise Absent(f"{absence}{waited} The table is left as it was; refresh once that is ready.")
    postpone(run, f"It waits for input. {absence}")


def _publish(
    store: Store, transaction: Transaction, run: RunRecord, loaded: loading.Loaded
) -> None:
    """The rows are counted once published, when repeated keys have merged. Raising undoes it."""
    table = None if loaded.append else find_table(transaction, run.graph_id, run.table)
    before = store.load(transaction, table).row_count if table else 0
    loading.publish_import(store, transaction, run, loaded)
    if not before:
        return
    after = store.load(transaction, get_table(transaction, run.graph_id, run.table)).row_count
    once = run.definition["max_loss_once"]
    allowed = run.definition["max_loss"] if once is None else once
    if (before - after) / before > allowed:
        raise Conflict(
            f"The refresh would leave {after:,} of the {before:,} rows of '{run.table}', a loss "
            f"of over {allowed * 100:g}%, so the table is left as it was. If the input is right, "
            "refresh with max_loss=1, or raise the source's max_loss."
        )


def _loaded_files(session: Session, table: TableRecord) -> dict[str, Seen]:
    query = sa.select(_files.c.name, _files.c.stamp, _files.c.size, _files.c.checksum)
    rows = session.connection().execute(query.where(_files.c.table_id == table.id))
    return {name: Seen(*facts) for name, *facts in rows}


def _record_files(transaction: Transaction, table: TableRecord, outcome: _Refreshed) -> None:
    own, gathered = _files.c.table_id == table.id, outcome.gathered
    if outcome.loaded is not None and not outcome.loaded.append:
        delete_where(transaction, LoadedFileRecord, own)
    for name in gathered.seen.keys() - gathered.files.keys():
        known, stamp = _files.c.name == gathered.moved.get(name, name), gathered.seen[name].stamp
        update_where(transaction, LoadedFileRecord, own, known, name=name, stamp=stamp)
    shared = {"table_id": table.id, "version": table.refreshed, "loaded_at": utc_now()}
    if rows := [dict(shared, name=name, **asdict(gathered.seen[name])) for name in gathered.files]:
        transaction.connection().execute(sa.insert(_files), rows)


def _record_day(source: SourceRecord, asked: dict[str, Any]) -> None:
    """A day that was named by hand says nothing of the days before it."""
    day = date.fromisoformat(asked["date"])
    if asked["mode"] == "replace":
        source.first_day = source.last_day = day
        return
    source.first_day = min(source.first_day or day, day)
    if asked["reload"] or not asked["backfill"]:
        source.last_day = day


def _fingerprint(run: RunRecord, table: TableRecord | None) -> str:
    """The same files give the same table only if they are read alike."""
    facts = run.definition["options"], table and table.layout
    return hashlib.sha256(orjson.dumps(facts, option=orjson.OPT_SORT_KEYS)).hexdigest()


REFRESH = Handler(_prepare, _execute, _commit)
