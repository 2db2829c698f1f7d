"""Checksums of stored segments, which tell a file that has changed on disk.

They are taken once a segment has lasted a while, so that no import or run waits for them.
"""

import json
import secrets
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel
from sqlmodel import select

from graphmill.catalog.models import GraphRecord, Manifest, TableRecord
from graphmill.errors import Damaged
from graphmill.storage.files import flush
from graphmill.tables.folders import Folders, damaged
from graphmill.tables.sizes import segments_in_use
from graphmill.tables.store import Store

_FILE = "checksums.json"
_SETTLED_SECONDS = 60
_CHUNK_BYTES = 4 << 20


class Damage(BaseModel):
    """With no `versions`, it is only in the input that a kept result was computed from."""

    graph: str
    table: str
    versions: list[int]
    segment: str


def checksum(path: Path, also: Callable[[bytes], object] = len) -> int:
    """A file's CRC-32. `also` is given its contents, piece by piece."""
    total = 0
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(_CHUNK_BYTES):
            total = zlib.crc32(chunk, total)
            also(chunk)
    return total


def take_checksums(store: Store, settled_seconds: float = _SETTLED_SECONDS) -> None:
    with store.catalog.read() as session:
        names = {name for names in segments_in_use(session).values() for name in names}
    for folder in (store.folders.segments / name for name in names):
        # The sweep may remove the segment, or the draft, at any moment.
        with suppress(FileNotFoundError):
            if (folder / _FILE).exists() or time.time() - folder.stat().st_mtime < settled_seconds:
                continue
            draft = store.folders.scratch / secrets.token_hex(8)
            draft.write_text(json.dumps(_checksums(folder)))
            flush(draft)
            draft.replace(folder / _FILE)


def verify(folders: Folders, name: str) -> None:
    """Raise `Damaged` unless the segment opens, and matches its checksums if it has any."""
    stored = folders.segments / name / _FILE
    try:
        if stored.exists() and json.loads(stored.read_bytes()) != _checksums(stored.parent):
            raise damaged(name, "has changed since it was written")
    except (OSError, ValueError) as error:
        raise damaged(name, "cannot be read") from error
    folders.open_segment(name)


def find_damage(store: Store) -> list[Damage]:
    """Reads every segment that is in use."""
    with store.catalog.read() as session:
        names = {name for names in segments_in_use(session).values() for name in names}
    bad = set()
    for name in names:
        try:
            verify(store.folders, name)
        except Damaged:
            bad.add(name)
    return locate_damage(store, bad)


def locate_damage(store: Store, segments: set[str]) -> list[Damage]:
    """Where these are used. One that has been swept meanwhile is no loss."""
    found = []
    with store.catalog.read() as session:
        used = segments_in_use(session)
        owned = select(TableRecord, GraphRecord).where(TableRecord.graph_id == GraphRecord.id)
        for table, graph in session.exec(owned.order_by(TableRecord.id)).all():
            for name in sorted(segments & used.get(table.id, set())):
                manifests = session.exec(select(Manifest).where(Manifest.table_id == table.id))
                versions = sorted({each.version for each in manifests if name in each.segments})
                found.append(
                    Damage(graph=graph.name, table=table.name, versions=versions, segment=name)
                )
    return found


def _checksums(folder: Path) -> dict[str, int]:
    return {path.name: checksum(path) for path in folder.iterdir() if path.name != _FILE}
