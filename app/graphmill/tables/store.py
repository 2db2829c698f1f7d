"""Opens versions of tables, and keeps the served ones open until the clock moves."""

from typing import Any

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from graphmill.catalog.database import Catalog
from graphmill.catalog.lookup import get_graph, get_table
from graphmill.catalog.models import LogEntry, Manifest, TableRecord
from graphmill.errors import Damaged, Gone, NotFound, NotReady
from graphmill.settings import Settings
from graphmill.storage.segment import Segment
from graphmill.tables.folders import Folders, FrozenTable
from graphmill.tables.layout import Layout
from graphmill.tables.log import Tail
from graphmill.tables.snapshot import Snapshot, Version

_NEWEST = (
    select(Manifest)
    .where(Manifest.table_id == bindparam("table"))
    .order_by(col(Manifest.id).desc())
    .limit(1)
)
_SERVED = _NEWEST.where(col(Manifest.blocked).is_(None))
_LOGGED_AFTER = LogEntry.table_id == bindparam("table"), LogEntry.seq > bindparam("after")
_ENTRIES = (
    select(LogEntry).where(*_LOGGED_AFTER, LogEntry.seq <= bindparam("last")).order_by(LogEntry.seq)
)
_LAST_SEQ = select(LogEntry.seq).where(*_LOGGED_AFTER).order_by(col(LogEntry.seq).desc()).limit(1)


class Store:
    """A process's way into one Graphmill instance: its settings, catalog, files and tables.

    Threads share it. Its caches hold only immutable values, so a race merely repeats work.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folders = Folders(settings.data_dir.resolve())
        self.folders.create()
        self.catalog = Catalog(settings.catalog_url)
        self._served: dict[tuple[str, str], tuple[int, Snapshot]] = {}
        self._segments: dict[str, Segment] = {}
        self._tails: dict[int, Tail] = {}

    def cached(self, graph: str, table: str, clock: int) -> Snapshot | None:
        """The served version, if it is known at this clock value. This never blocks."""
        seen_at, snapshot = self._served.get((graph, table), (None, None))
        return snapshot if seen_at == clock else None

    def snapshot(
        self, graph: str, table: str, version: int | None = None, manifest: int | None = None
    ) -> Snapshot:
        """The served version, or a given one. A cursor also gives the manifest that it is on."""
        clock = self.catalog.clock()
        found = self.cached(graph, table, clock)
        if found is not None and (
            version in (None, found.version.number) and manifest in (None, found.version.manifest)
        ):
            return found
        try:
            found = self._read(graph, table, version, manifest)
        except Damaged:
            # It may have been swept between our reading its manifest and opening its files.
            found = self._read(graph, table, version, manifest)
        if version is None:
            self._served[graph, table] = clock, found
        return found

    def load(
        self,
        session: Session,
        table: TableRecord,
        version: int | None = None,
        manifest: int | None = None,
    ) -> Snapshot:
        """As `snapshot`, but as a session sees the table."""
        if version is None:
            base = served_manifest(session, table)
        else:
            base = manifest_under(session, table, version, manifest)
        segments = [self.segment(name) for name in base.segments]
        if base.layout is not None:
            seen = Version(base.version, base.published_at, base.id)
            return Snapshot(table.name, Layout(**base.layout), seen, segments)
        tail = self.tail(session, table, base, version)
        if tail.batches:
            segments.append(tail.segment)
        return Snapshot(
            table.name, tail.layout, Version(tail.seq, tail.written_at, base.id), segments
        )

    def tail(
        self, session: Session, table: TableRecord, base: Manifest, version: int | None = None
    ) -> Tail:
        """The log after a manifest, up to a version or to its end. Only new entries are read."""
        layout = Layout(**table.layout)
        # This process may know of later entries than the session can see.
        last = version or _last_seq(session, table, base)
        tail = self._tails.get(table.id)
        if tail is None or (tail.base, tail.layout) != (base.version, layout) or tail.seq > last:
            tail = Tail(layout, base.version, base.version, base.published_at)
        if tail.seq < last:
            unread = {"table": table.id, "after": tail.seq, "last": last}
            tail = tail.extended(session.exec(_ENTRIES, params=unread).all())
        # An entry past the committed clock is the session's own, and may yet be rolled back.
        if version is None and tail.seq <= self.catalog.clock():
            self._tails[table.id] = tail
        return tail

    def thaw(self, table: FrozenTable) -> Snapshot:
        return table.over([self.segment(name) for name in table.segments])

    def segment(self, name: str) -> Segment:
        segment = self._segments.get(name)
        if segment is None:
            segment = self._segments[name] = self.folders.open_segment(name)
        return segment

    def release_swept(self) -> None:
        """Let go of what has been deleted, since a mapped file keeps its disk space."""
        clock = self.catalog.clock()
        self._served = {key: seen for key, seen in self._served.copy().items() if seen[0] == clock}
        present = {path.name for path in self.folders.segments.iterdir()}
        for name in self._segments.copy().keys() - present:
            self._segments.pop(name, None)

    def _read(self, graph: str, table: str, version: int | None, manifest: int | None) -> Snapshot:
        with self.catalog.read() as session:
            record = get_table(session, get_graph(session, graph).id, table)
            return self.load(session, record, version, manifest)


def newest_manifest(session: Session, table: TableRecord, *conditions: Any) -> Manifest | None:
    return session.exec(_NEWEST.where(*conditions), params={"table": table.id}).first()


def find_served(session: Session, table: TableRecord) -> Manifest | None:
    return session.exec(_SERVED, params={"table": table.id}).first()


def served_manifest(session: Session, table: TableRecord) -> Manifest:
    manifest = find_served(session, table)
    if manifest is None:
        raise NotReady(f"'{table.name}' has not been published yet. Run its job first.")
    return manifest


def manifest_under(
    session: Session, table: TableRecord, version: int, manifest: int | None = None
) -> Manifest:
    """The manifest that is this version or, for a version in the log, that comes before it."""
    entry = session.get(LogEntry, (table.id, version))
    bases = [version] if entry is None else [version, entry.base]
    chosen = [] if manifest is None else [Manifest.id == manifest]
    found = newest_manifest(session, table, col(Manifest.version).in_(bases), *chosen)
    if found is not None:
        return found
    if manifest is None and newest_manifest(session, table, Manifest.version > version) is None:
        raise NotFound(f"'{table.name}' has no version {version}. See its list of versions.")
    raise Gone(
        f"Version {version} of '{table.name}' is not kept. Read the current one, or see its list "
        "of versions."
    )


def _last_seq(session: Session, table: TableRecord, base: Manifest) -> int:
    logged = {"table": table.id, "after": base.version}
    return session.exec(_LAST_SEQ, params=logged).first() or base.version
