"""Finds the files that a pattern names, in the allowed folder or a bucket alike."""

import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import BinaryIO, Protocol

from graphmill.errors import TooLarge, quoted
from graphmill.places import Entry
from graphmill.sources.days import filled
from graphmill.sources.inputs import Found

MAX_ENTRIES = 1_000_000
_WILD = re.compile(r"[*?\[]")
_ANY_DEPTH = "**"
_CHUNK_BYTES = 8 << 20


class Place(Protocol):
    """Every path in it starts with `base`, which is empty or ends in a slash."""

    base: str
    threads: int

    def list_folder(self, folder: str, wanted: Callable[[str], bool]) -> list[Entry]:
        """The files and folders in it with wanted names; none if it does not exist."""

    def open(self, entry: Entry) -> AbstractContextManager[BinaryIO]:
        """Failures to read it are explained."""


@dataclass(frozen=True)
class _Visit:
    """A folder, the parts of the pattern that are left for it, and whether a marker covers it."""

    folder: str
    parts: tuple[str, ...]
    marked: bool


@dataclass(frozen=True)
class Files:
    """A folder that the pattern matches stands for all the files under it."""

    place: Place
    pattern: str
    marker: str | None

    @property
    def threads(self) -> int:
        return self.place.threads

    def find(self, day: date) -> Found:
        marker = self.marker and filled(self.marker, day)
        visits, seen = [self._first_visit(day)], set[tuple[str, tuple[str, ...]]]()
        files: dict[str, tuple[Entry, bool]] = {}
        with ThreadPoolExecutor(self.threads) as pool:
            while visits:
                steps, visits = pool.map(partial(self._look, marker), visits), []
                for entry, rest, marked in (step for some in steps for step in some):
                    if not entry.is_folder:
                        files.setdefault(entry.name, (entry, marked))
                    elif (entry.name, rest) not in seen:
                        seen.add((entry.name, rest))
                        visits.append(_Visit(f"{entry.path}/", rest, marked))
                    if len(files) + len(seen) > MAX_ENTRIES:
                        raise TooLarge(
                            f"{quoted(self.pattern)} matches over {MAX_ENTRIES:,} files and "
                            "folders. Narrow it, with {date} for example."
                        )
        listed = sorted(files.values(), key=lambda file: file[0].path)
        return Found(
            [entry for entry, marked in listed if marked],
            [entry for entry, marked in listed if not marked],
        )

    def gone(self, names: Iterable[str]) -> set[str]:
        """A file that the pattern does not match may still be there."""
        missing, folders = set(names), defaultdict(set)
        for name in missing:
            folder, slash, file = name.rpartition("/")
            if name.startswith(self.place.base):
                folders[folder + slash].add(file)
        for folder, files in folders.items():
            missing -= {entry.name for entry in self.place.list_folder(folder, files.__contains__)}
        return missing

    def copy(self, entry: Entry, target: Path, max_bytes: int) -> bool:
        """A file that is mapped while its producer rewrites it would crash the run."""
        with self.place.open(entry) as stream, target.open("wb") as output:
            shutil.copyfileobj(stream, output, _CHUNK_BYTES)
        return True

    def describe_absence(self, day: date) -> str:
        return f"No file with data matches '{filled(self.pattern, day)}'."

    def _first_visit(self, day: date) -> _Visit:
        folder = self.place.base
        below = f"{filled(self.pattern, day)}/".removeprefix(folder)
        parts = [part for part in below.split("/") if part not in ("", ".")]
        while len(parts) > 1 and not _WILD.search(parts[0]):
            folder += f"{parts.pop(0)}/"
        return _Visit(folder, tuple(parts or [_ANY_DEPTH]), self.marker is None)

    def _look(self, marker: str | None, visit: _Visit) -> list[tuple[Entry, tuple[str, ...], bool]]:
        """What matches in one folder, each with the pattern's rest and whether it is marked."""

        def wanted(name: str) -> bool:
            return name == marker or next(_rests(name, visit.parts), None) is not None

        entries = self.place.list_folder(visit.folder, wanted)
        named = {entry.path.removeprefix(visit.folder): entry for entry in entries}
        marked = named.pop(marker or "", None) is not None or visit.marked
        steps = []
        for name, entry in sorted(named.items()):
            # Beside a folder that is named outright, a marker speaks of other files.
            inherited = visit.marked if entry.is_folder and visit.parts == (name,) else marked
            for rest in _rests(name, visit.parts):
                if entry.is_folder or not rest:
                    steps.append((entry, rest or (_ANY_DEPTH,), inherited))
        return steps


def _rests(name: str, parts: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """What is left of a pattern, for each way in which it can begin with this name.

    Wildcards pass over bookkeeping, such as `_SUCCESS`, `_temporary` and `.part-0.crc`.
    """
    hidden = name[0] in "._"
    for at, part in enumerate(parts):
        if part == _ANY_DEPTH and not hidden:
            yield parts[at:] if parts[at + 1 :] else ()
        elif part != _ANY_DEPTH:
            if name == part or (fnmatchcase(name, part) and (not hidden or part[0] == name[0])):
                yield parts[at + 1 :]
            return
