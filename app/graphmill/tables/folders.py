"""Where things are in the data directory, and tables that can be read without the catalog."""

import secrets
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson
from pydantic import BaseModel

from graphmill.storage.files import open_segment, write_segment
from graphmill.storage.segment import Segment
from graphmill.tables.layout import Layout
from graphmill.tables.snapshot import Snapshot, Version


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

    def add_segment(self, owner: str, segment: Segment) -> str:
        """Store a segment under a new name. It is an orphan until a manifest lists that name."""
        name = f"{owner}.{secrets.token_hex(8)}"
        write_segment(self.segments / name, segment)
        return name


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
        segments = [open_segment(folders.segments / name) for name in self.segments]
        version = Version(self.version, self.published_at, self.manifest)
        return Snapshot(self.name, self.layout, version, segments)
