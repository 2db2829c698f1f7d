"""What every kind of source provides: the entries that it has for a day, and copies of them."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Protocol

from graphmill.errors import NotReady


class Absent(NotReady):
    """Input that is not there, or not whole. A scheduled refresh may wait for it."""


@dataclass(frozen=True)
class Entry:
    """A file, a folder, or the answer to a query.

    It was found at `path`, and `name` is what it is, whichever link led to it. Its `stamp` changes
    whenever its content may have, and is empty if only reading it can tell.
    """

    path: str
    name: str
    stamp: str = ""
    size: int | None = None
    modified: float = 0
    is_folder: bool = False


@dataclass(frozen=True)
class Found:
    """`unmarked` are the files whose folders do not have the marker yet."""

    ready: list[Entry]
    unmarked: list[Entry]


class Input(Protocol):
    @property
    def threads(self) -> int:
        """How many entries to copy at once."""

    def find(self, day: date) -> Found:
        """In order of path."""

    def copy(self, entry: Entry, target: Path, max_bytes: int) -> bool:
        """`target` becomes a file that an import can read. False if that is sure to have no row."""

    def describe_absence(self, day: date) -> str:
        """The sentence that says that there is nothing for this day."""
