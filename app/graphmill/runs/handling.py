"""What a kind of run supplies, so that a worker can carry it out."""

from collections.abc import Callable
from dataclasses import dataclass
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

    def add_segment(self, segment: Segment) -> str:
        return self.folders.add_segment(self.run_id, segment)


@dataclass(frozen=True)
class Handler(Generic[_Order, _Product]):
    """`prepare` runs in the transaction that claims the run, and gives None if it has ended it.

    `execute` runs in a child process with no catalog, so its order and product are pickled.
    `commit` runs in the transaction that ends the run, and only if the claim still holds.
    """

    prepare: Callable[[Store, Transaction, RunRecord], _Order | None]
    execute: Callable[[_Order, Attempt], _Product]
    commit: Callable[[Store, Transaction, RunRecord, _Product], None]
