"""Removes what nothing needs any more: old versions' files, and whatever a crash left behind."""

import secrets
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sqlmodel import col, select

from graphmill.catalog.database import Transaction, delete_where
from graphmill.catalog.models import (
    ACTIVE_STATUSES,
    LogEntry,
    Manifest,
    Receipt,
    RunRecord,
    utc_now,
)
from graphmill.tables.sizes import segments_in_use
from graphmill.tables.store import Store

# An upload belongs to no run until it is complete, so it is judged by how long it has been still.
_ABANDONED_UPLOAD_SECONDS = 3600
_REPORT_SECONDS = 30 * 86400
_BATCH = 10_000


def sweep(store: Store) -> None:
    """Readers are not disturbed: a file that is mapped stays readable after it is removed."""
    folders = store.folders
    # Listed first: whatever is here already is in the catalog by the time that we hold its lock,
    # or belongs to an active run, or is an orphan.
    segments, scratch, uploads, reports = (
        list(folder.iterdir())
        for folder in (folders.segments, folders.scratch, folders.uploads, folders.reports)
    )
    with store.catalog.write() as transaction:
        now = utc_now()
        delete_where(transaction, Manifest, col(Manifest.expires_at) < now)
        delete_where(transaction, LogEntry, col(LogEntry.expires_at) < now)
        delete_where(transaction, Receipt, col(Receipt.expires_at) < now)
        active = _run_ids(transaction, col(RunRecord.status).in_(ACTIVE_STATUSES))
        used = {name for names in segments_in_use(transaction).values() for name in names}
        known, names = set(), [path.name for path in uploads + reports]
        for start in range(0, len(names), _BATCH):
            known |= _run_ids(transaction, col(RunRecord.id).in_(names[start : start + _BATCH]))

    def unowned(paths: Iterable[Path]) -> list[Path]:
        return [path for path in paths if path.name.partition(".")[0] not in active]

    doomed = [path for path in unowned(segments) if path.name not in used] + unowned(scratch)
    doomed += [
        path
        for path in unowned(uploads)
        if path.name in known
        or path.stem == "swept"
        or _idle_seconds(path) > _ABANDONED_UPLOAD_SECONDS
    ]
    doomed += [p for p in reports if p.name not in known or _idle_seconds(p) > _REPORT_SECONDS]
    for path in doomed:
        _remove(path)
    store.release_swept()


def _remove(path: Path) -> None:
    """Under its own name a folder is whole or absent. Another sweep may be at it too."""
    with suppress(OSError):
        path = path.rename(path.with_name(f"swept.{secrets.token_hex(8)}"))
    with suppress(OSError):
        shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()


def _run_ids(transaction: Transaction, condition: object) -> set[str]:
    return set(transaction.exec(select(RunRecord.id).where(condition)))


def _idle_seconds(folder: Path) -> float:
    try:
        return time.time() - max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
    except (FileNotFoundError, NotADirectoryError):
        return 0
