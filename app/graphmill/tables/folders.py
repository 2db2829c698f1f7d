"""Where things are in the data directory, and tables that can be read without the catalog."""

import errno
import secrets
import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
from pydantic import BaseModel

from graphmill.errors import Damaged, disk_full
from graphmill.storage.files import open_segment, write_segment
from graphmill.storage.segment import Segment
from graphmill.tables.layout import Layout
from graphmill.tables.snapshot import Snapshot, Version

# Kept free of new data, so that the catalog has room to record failures and deletions.
RESERVE_BYTES = 16 << 20
_NO_RESOURCES = (errno.ENOMEM, errno.EMFILE, errno.ENFILE)


@dataclass(frozen=True)
class Folders:
    """Everything under these folders is named `<owner>` or `<owner>.<anything>`.

    The owner is the run that made it. The sweep leaves an active run's files alone.
    """

    root: Path

    @property
    def segments(self) -> Path:
        return self.root / "segments"

    @property
    def uploads(self) -> Path:
        return self.root / "uploads"

    @property
    def scratch(self) -> Path:
        return self.root / "scratch"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    def create(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (self.segments, self.uploads, self.scratch, self.reports):
            folder.mkdir(mode=0o700, exist_ok=True)

    def require_room(self, size: int = 0) -> None:
        if shutil.disk_usage(self.root).free < RESERVE_BYTES + size:
            raise disk_full()

    def add_segment(self, owner: str, segment: Segment) -> str:
        """Store a segment under a new name. It is an orphan until a manifest lists that name."""
        name = f"{owner}.{secrets.token_hex(8)}"
        try:
            write_segment(self.segments / name, segment)
            self.require_room()
        except Exception:
            shutil.rmtree(self.segments / name, ignore_errors=True)
            raise
        return name

    def open_segment(self, name: str) -> Segment:
        try:
            return open_segment(self.segments / name)
        except (OSError, pa.ArrowException, LookupError, TypeError, ValueError) as error:
            if isinstance(error, MemoryError) or getattr(error, "errno", None) in _NO_RESOURCES:
                raise
            missing = isinstance(error, FileNotFoundError)
            raise damaged(name, "is missing a file" if missing else "cannot be read") from error


def damaged(segment: str, how: str) -> Damaged:
    return Damaged(
        f"The stored segment {segment} {how}. Restore another version of its table, import or "
        "compute it again, or restore a backup. `graphmill check` lists what is affected."
    )


class FrozenTable(BaseModel):
    """A version that is wholly in segments. While a run lists it, the sweep keeps its files."""

    name: str
    table_id: int
    layout: Layout
    version: int
    published_at: datetime
    manifest: int
    segments: list[str]

    def to_json(self) -> dict[str, Any]:
        """As a run's record lists it."""
        fields: dict[str, Any] = orjson.loads(orjson.dumps(self.dict()))
        return fields

    def open(self, folders: Folders) -> Snapshot:
        return self.over([folders.open_segment(name) for name in self.segments])

    def over(self, segments: list[Segment]) -> Snapshot:
        version = Version(self.version, self.published_at, self.manifest)
        return Snapshot(self.name, self.layout, version, segments)
