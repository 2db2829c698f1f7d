"""What a kind of run supplies, so that a worker can carry it out."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from graphmill.catalog.database import Transaction
from graphmill.catalog.models import RunRecord
from graphmill.storage.segment import Segment
from graphmill.tables.folders import Folders
from graphmill.tables.store import Store

_Order = TypeVar("_Order")
_Product = TypeVar("_Product")


@dataclass(frozen=True)
class Attempt:
    """A run as its child process sees it. `stage` reports a stage's name and overall progress."""

    run_id: str
    folders: Folders
    scratch: Path
    stage: Callable[[str, float], None]
    _written: list[Path] = field(default_factory=list)

    def add_segment(self, segment: Segment) -> str:
        name = self.folders.add_segment(self.run_id, segment)
        self._written.append(self.folders.segments / name)
        return name

    def discard_segments(self) -> None:
        while self._written:
            shutil.rmtree(self._written.pop(), ignore_errors=True)

    @property
    def written_bytes(self) -> int:
        """Files that are only linked to do not count."""
        files = [file.stat() for folder in self._written for file in folder.glob("*")]
        return sum(file.st_size for file in files if file.st_nlink == 1)


@dataclass(frozen=True)
class Handler(Generic[_Order, _Product]):
    """`prepare` runs in the transaction that claims the run, and gives None if it has ended it.

    `execute` runs in a child process with no catalog, so its order and product are pickled.
    `commit` runs in the transaction that ends the run, and only if the claim still holds.
    `memory` estimates the bytes that `execute` will take, by which the run is admitted.
    """

    prepare: Callable[[Store, Transaction, RunRecord], _Order | None]
    execute: Callable[[_Order, Attempt], _Product]
    commit: Callable[[Store, Transaction, RunRecord, _Product], None]
    memory: Callable[[Store, RunRecord, _Order], int] = field(default=lambda *_: 0)
