"""What every kind of source provides: the entries that it has for a day, and copies of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Protocol

from graphmill.places import Entry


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

    def gone(self, names: Iterable[str]) -> set[str]:
        """Those of these entries, of any day, that are no longer to be had."""

    def copy(self, entry: Entry, target: Path, max_bytes: int) -> bool:
        """`target` becomes a file that an import can read. False if that is sure to have no row."""

    def describe_absence(self, day: date) -> str:
        """The sentence that says that there is nothing for this day."""
