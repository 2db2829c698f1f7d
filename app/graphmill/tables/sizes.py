"""Which segments each table holds on to, and how much of the disk that takes."""

import os
from collections import Counter, defaultdict
from contextlib import suppress

from sqlmodel import Session, col, func, or_, select

from graphmill.catalog.models import ACTIVE_STATUSES, LogEntry, Manifest, RunRecord
from graphmill.tables.store import Store

# The runs whose inputs are kept: those under way, and those behind kept results.
PINNING = or_(
    col(RunRecord.status).in_(ACTIVE_STATUSES), col(RunRecord.id).in_(select(Manifest.run_id))
)


def segments_in_use(session: Session) -> dict[int, set[str]]:
    """By the id of their table: those of every version, and of every input that is kept."""
    used: dict[int, set[str]] = defaultdict(set)
    for table_id, names in session.exec(select(Manifest.table_id, Manifest.segments)):
        used[table_id].update(names)
    for inputs in session.exec(select(RunRecord.inputs).where(PINNING)):
        for table in inputs:
            used[table["table_id"]].update(table["segments"])
    return used


def stored_bytes(store: Store, session: Session) -> dict[int, int]:
    """By table id. A file that several tables link to counts for the oldest."""
    size = func.sum(func.length(LogEntry.changes))
    logged = select(LogEntry.table_id, size).group_by(LogEntry.table_id)  # type: ignore
    sizes, counted = Counter(dict(session.exec(logged).all())), set()
    for table_id, names in sorted(segments_in_use(session).items()):
        for name in names:
            with suppress(FileNotFoundError):
                for file in os.scandir(store.folders.segments / name):
                    if file.inode() not in counted:
                        counted.add(file.inode())
                        sizes[table_id] += file.stat().st_size
    return sizes
