"""Every change to a table's contents: write the files first, then add a manifest or a log entry."""

from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import bindparam, delete
from sqlmodel import Session, col, select

from graphmill.catalog.database import Transaction, update_where
from graphmill.catalog.lookup import find_table
from graphmill.catalog.models import LogEntry, Manifest, TableRecord, utc_now
from graphmill.errors import Conflict
from graphmill.tables.folders import FrozenTable
from graphmill.tables.labels import edge_tables_of, label_of
from graphmill.tables.layout import Layout
from graphmill.tables.log import Changes, Tail
from graphmill.tables.store import Store, manifest_under, served_manifest

Cause = Literal["created", "import", "writes", "deletion", "run", "restore"]

# How long a cursor can go on reading a state that small writes or compaction have left behind.
CURSOR_GRACE = timedelta(minutes=10)

_KEPT = (
    select(Manifest)
    .where(Manifest.table_id == bindparam("table"), col(Manifest.expires_at).is_(None))
    .order_by(col(Manifest.version).desc())
)
_DROP = delete(Manifest).where(
    Manifest.table_id == bindparam("table"), Manifest.version == bindparam("version")
)


def create_table(
    transaction: Transaction, graph_id: int, name: str, layout: Layout, job_id: int | None = None
) -> TableRecord:
    """A vertex or edge table starts with an empty version; a result has none until it is run."""
    refuse_label_clash(transaction, graph_id, name, layout)
    table = TableRecord(graph_id=graph_id, name=name, layout=layout.dict(), job_id=job_id)
    transaction.add(table)
    transaction.flush()
    version = transaction.tick()
    if job_id is None:
        transaction.add(Manifest(table_id=table.id, version=version, cause="created", segments=[]))
    return table


def refuse_edge_label(session: Session, graph_id: int, name: str) -> None:
    """For a name that a table is to take: it must not stand for an edge label's partitions."""
    longer = col(TableRecord.name).startswith(f"{name}_", autoescape=True)
    tables = session.exec(select(TableRecord).where(TableRecord.graph_id == graph_id, longer))
    first, *_ = edge_tables_of(name, {table.name: Layout(**table.layout) for table in tables})
    if first != name:
        raise Conflict(
            f"'{name}' is an edge label, and a table of that name would hide the label's own, such "
            f"as '{first}'. Choose another name or, to add edges to the label, load them into "
            f"'{first}' or import them into the whole graph."
        )


def refuse_label_clash(session: Session, graph_id: int, name: str, layout: Layout) -> None:
    """For a table that is to be so: an edge label has one table or partitions, and never both."""
    refuse_edge_label(session, graph_id, name)
    label = label_of(name, layout)
    whole = None if label == name else find_table(session, graph_id, label)
    if whole is not None and whole.layout["shape"] == "edges":
        raise Conflict(
            f"'{name}' would be a table of the edge label '{label}', but jobs and queries on that "
            f"label read only the table '{label}'. Choose another name."
        )


def publish(
    store: Store,
    transaction: Transaction,
    table: TableRecord,
    cause: Cause,
    segments: list[str],
    append: bool = False,
    **details: Any,
) -> Manifest:
    """Make a new version of these segments, or of the served ones and these.

    `details` are further fields of the manifest; with `blocked`, it is kept but not served.
    """
    if table.job_id is None:
        before = fold_log(store, transaction, table)
        segments = [*before.segments, *segments] if append else segments
        if before.cause == "created":
            transaction.delete(before)
    manifest = Manifest(
        table_id=table.id, version=transaction.tick(), cause=cause, segments=segments, **details
    )
    transaction.add(manifest)
    if manifest.blocked is None:
        table.refreshed = manifest.version
    _evict(store, transaction, table)
    return manifest


def restore(store: Store, transaction: Transaction, table: TableRecord, version: int) -> Manifest:
    """Serve a kept version again, or release a blocked one, as a new version."""
    old = _settled(store, transaction, table, version)
    details: dict[str, Any] = {"layout": old.layout, "run_id": old.run_id, "restored_from": version}
    return publish(store, transaction, table, "restore", old.segments, **details)


def append_changes(
    store: Store, transaction: Transaction, table: TableRecord, changes: Changes
) -> bool:
    """Log one batch. Returns whether that filled the log, which is then a new segment."""
    base = served_manifest(transaction, table)
    before = store.tail(transaction, table, base)
    if before.seq == transaction.tick():
        # Two changes with one seq have no order, and readers would never see the second.
        raise RuntimeError(f"This transaction has already changed '{table.name}'.")
    entry = LogEntry(
        table_id=table.id, seq=transaction.tick(), base=base.version, changes=changes.encode()
    )
    transaction.add(entry)
    tail = before.extended([entry])
    if tail.is_full:
        _fold(store, transaction, base, tail)
    return tail.is_full


def fold_log(store: Store, transaction: Transaction, table: TableRecord) -> Manifest:
    """The served manifest, once the log's entries, if any, are a segment of it."""
    base = served_manifest(transaction, table)
    if base.layout is not None:
        return base
    tail = store.tail(transaction, table, base)
    return _fold(store, transaction, base, tail) if tail.batches else base


def freeze(
    store: Store, transaction: Transaction, table: TableRecord, version: int | None = None
) -> FrozenTable:
    """The served version or a given one, in a form that a child process can open."""
    if version is None:
        manifest = fold_log(store, transaction, table)
    else:
        manifest = _settled(store, transaction, table, version)
    return FrozenTable(
        name=table.name,
        table_id=table.id,
        layout=manifest.layout or table.layout,
        version=manifest.version,
        published_at=manifest.published_at,
        manifest=manifest.id,
        segments=manifest.segments,
    )


def swap_segments(transaction: Transaction, table: TableRecord, old: list[str], new: str) -> bool:
    """Put a segment in the place of the neighbours that it was merged from, if they are served."""
    served = served_manifest(transaction, table)
    start = served.segments.index(old[0]) if old[0] in served.segments else 0
    if served.segments[start : start + len(old)] != old:
        return False
    segments = [*served.segments[:start], new, *served.segments[start + len(old) :]]
    transaction.add(Manifest(**served.dict(exclude={"id", "segments"}), segments=segments))
    served.expires_at = _grace_end()
    transaction.tick()
    return True


def kept_versions(session: Session, table: TableRecord) -> list[Manifest]:
    """Newest first."""
    return session.exec(_KEPT, params={"table": table.id}).all()


def _settled(store: Store, transaction: Transaction, table: TableRecord, version: int) -> Manifest:
    """The whole of a version in one manifest. For a version in the log, that is not saved."""
    base = manifest_under(transaction, table, version)
    if base.version == version:
        return base
    manifest = _with_tail(store, base, store.tail(transaction, table, base, version))
    manifest.id = base.id
    return manifest


def _with_tail(store: Store, base: Manifest, tail: Tail) -> Manifest:
    # No run owns this segment. The sweep spares it because it waits for this transaction.
    segments = [*base.segments, store.folders.add_segment("log", tail.segment)]
    return Manifest(
        table_id=base.table_id,
        version=tail.seq,
        cause="writes",
        segments=segments,
        published_at=tail.written_at,
    )


def _fold(store: Store, transaction: Transaction, base: Manifest, tail: Tail) -> Manifest:
    manifest = _with_tail(store, base, tail)
    transaction.add(manifest)
    transaction.flush()
    transaction.tick()
    # A stream of small writes counts as one version, so that it cannot push out the last import.
    if base.cause in ("writes", "created"):
        base.expires_at = _grace_end()
    folded = LogEntry.table_id == base.table_id, LogEntry.seq > base.version
    update_where(transaction, LogEntry, *folded, expires_at=_grace_end())
    return manifest


def _evict(store: Store, transaction: Transaction, table: TableRecord) -> None:
    """Blocked versions are counted apart, so that they never push out a published one."""
    kept, limit = kept_versions(transaction, table), store.settings.keep_versions
    published = [manifest.version for manifest in kept if manifest.blocked is None]
    blocked = [manifest.version for manifest in kept if manifest.blocked is not None]
    for version in published[limit:] + blocked[limit:]:
        transaction.connection().execute(_DROP, {"table": table.id, "version": version})


def _grace_end() -> datetime:
    return utc_now() + CURSOR_GRACE
