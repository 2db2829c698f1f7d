"""Changes a table's layout, or removes a table or property, without losing data unasked."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
from sqlmodel import Session, select

from graphmill.catalog.database import Transaction, delete_where
from graphmill.catalog.lookup import jobs_of
from graphmill.catalog.models import LogEntry, Manifest, RunRecord, TableRecord
from graphmill.catalog.sources import find_source
from graphmill.errors import Conflict, quoted
from graphmill.formats.values import EXACT
from graphmill.runs import queue
from graphmill.storage.segment import Segment
from graphmill.tables.layout import Column, Layout
from graphmill.tables.publishing import fold_log, refuse_label_clash
from graphmill.tables.store import Store


def change_layout(store: Store, transaction: Transaction, table: TableRecord, new: Layout) -> None:
    """Refuses whatever would lose or misread a row of any kept version."""
    old = Layout(**table.layout)
    before = {column.name: column for column in old.columns}
    new = new.copy(update={"columns": tuple(_carried(c, before.get(c.name)) for c in new.columns)})
    if new == old:
        return
    if new.ends != old.ends:
        refuse_label_clash(transaction, table.graph_id, table.name, new)
    segments = _settle(store, transaction, table)
    if segments and not keeps_rows(old, new):
        raise Conflict(
            f"Table '{table.name}' holds data, so its kind, ends, key types and `unique` (and then "
            "`directed`) are fixed. Export it, delete it, and declare it again."
        )
    if segments and new.id_strategy != old.id_strategy:
        raise Conflict(
            f"Table '{table.name}' holds data, so its ids are fixed. Keep its id_strategy at "
            f"{old.id_strategy}."
        )
    for name, column in before.items():
        stored = [s.columns.get(name, pa.array([column.backfill])) for s in segments if len(s)]
        stored = [values for values in stored if values.null_count < len(values)]
        if name not in new.fields:
            refuse_if_used(transaction, table, name)
        if stored:
            _check_column(table.name, column, new.fields.get(name), stored)
    table.layout, table.implied = new.dict(), False
    transaction.tick()


def keeps_rows(old: Layout, new: Layout) -> bool:
    """Whether rows stored under one layout are the same vertices or edges under the other."""
    same_direction = old.directed == new.directed or not new.unique
    return (old.ends, old.unique) == (new.ends, new.unique) and same_direction


def widens(old: str, new: str) -> bool:
    return new in (old, "string") or (old, new) == ("int64", "double")


def drop_if_empty(store: Store, transaction: Transaction, table: TableRecord) -> None:
    if any(map(len, _settle(store, transaction, table))):
        raise Conflict(
            f"The config leaves out table '{table.name}', which holds data. Keep it in the config, "
            f"or first DELETE .../tables/{table.name}."
        )
    drop_table(transaction, table)


def drop_table(transaction: Transaction, table: TableRecord) -> None:
    if find_source(transaction, table.graph_id, table.name):
        raise Conflict(
            f"Table '{table.name}' has a source, which would fill it again. Delete that first."
        )
    refuse_if_used(transaction, table)
    writing = RunRecord.graph_id == table.graph_id, RunRecord.table == table.name
    for run in queue.active_runs(transaction, *writing):
        queue.end(transaction, run, "cancelled", reason="Its table was deleted.")
    transaction.delete(table)
    transaction.flush()
    transaction.tick()


def drop_column(store: Store, transaction: Transaction, table: TableRecord, name: str) -> None:
    """Rewrites every kept version, so that a later property of that name starts empty."""
    refuse_if_used(transaction, table, name)
    _settle(store, transaction, table)
    rewritten: dict[str, str] = {}
    for manifest in _manifests(transaction, table):
        for stored in set(manifest.segments) - rewritten.keys():
            segment = store.segment(stored)
            if name in segment.columns:
                columns, orders = (
                    {other: values for other, values in arrays.items() if other != name}
                    for arrays in (segment.columns, segment.orders)
                )
                without = replace(segment, columns=columns, orders=orders)
                rewritten[stored] = store.folders.add_segment("config", without)
        manifest.segments = [rewritten.get(stored, stored) for stored in manifest.segments]
    layout = Layout(**table.layout)
    kept = tuple(column for column in layout.columns if column.name != name)
    table.layout = layout.copy(update={"columns": kept}).dict()
    transaction.tick()


def refuse_if_used(session: Session, table: TableRecord, column: str | None = None) -> None:
    for job in jobs_of(session, table.graph_id).values():
        needed = job.uses.get(table.name)
        if job.id != table.job_id and needed is not None and column in (None, *needed):
            what = "table" if column is None else f"property {quoted(column)} of"
            raise Conflict(
                f"Job '{job.name}' uses {what} '{table.name}'. Change or delete the job first."
            )


def _carried(new: Column, old: Column | None) -> Column:
    """Rows from before a property existed read as its first default, whatever that becomes."""
    backfill = new.default if old is None else old.backfill
    if old is not None and not widens(old.type, new.type):
        backfill = None
    return new.copy(update={"backfill": backfill})


def _check_column(table: str, old: Column, new: Column | None, stored: list[pa.Array]) -> None:
    subject = f"Property {quoted(old.name)} of '{table}' holds data"
    remedy = f"or first DELETE .../tables/{table}/properties/{old.name}."
    if new is None:
        raise Conflict(f"{subject}, but the config leaves it out. Keep it, {remedy}")
    if not widens(old.type, new.type):
        raise Conflict(f"{subject} of type {old.type}, not {new.type}. Keep its type, {remedy}")
    if (old.type, new.type) == ("int64", "double"):
        for values in stored:
            bounds = pc.min_max(values).as_py().values() if values.type == pa.int64() else ()
            if largest := next((bound for bound in bounds if abs(bound) > EXACT), None):
                raise Conflict(f"{subject} that a double would round, such as {largest}.")


def _settle(store: Store, transaction: Transaction, table: TableRecord) -> list[Segment]:
    """Every kept segment, once the log is one too. Its rows fit only the layout that they had."""
    fold_log(store, transaction, table)
    delete_where(transaction, LogEntry, LogEntry.table_id == table.id)
    names = {name for manifest in _manifests(transaction, table) for name in manifest.segments}
    return [store.segment(name) for name in names]


def _manifests(session: Session, table: TableRecord) -> list[Manifest]:
    return session.exec(select(Manifest).where(Manifest.table_id == table.id)).all()
