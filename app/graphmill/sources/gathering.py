"""Chooses what one refresh has to load, and copies it to where nothing else can change it."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date

from graphmill.errors import Conflict, TooLarge
from graphmill.formats.options import InputFile
from graphmill.imports.archives import MAX_MEMBERS
from graphmill.places import Absent, Entry
from graphmill.runs.handling import Attempt
from graphmill.sources.inputs import Input
from graphmill.tables.checksums import checksum

# A file that was written this lately may still be growing. S3 gives times in whole seconds.
_SETTLE_SECONDS = 2


@dataclass(frozen=True)
class Seen:
    """What a file was like when it was loaded."""

    stamp: str
    size: int
    checksum: int

    @property
    def content(self) -> tuple[int, int]:
        return self.size, self.checksum


@dataclass(frozen=True)
class Need:
    """The last of `days` must have input, and the others may. `loaded` is by name."""

    input: Input
    days: Sequence[date]
    loaded: Mapping[str, Seen]
    append: bool
    marker: str | None
    allow_empty: bool
    max_bytes: int


@dataclass
class Gathered:
    """`seen` has all that was copied, and `files` those of them that are to be loaded.

    `moved` has the name under which a file was loaded, by its new one.
    """

    files: dict[str, InputFile] = field(default_factory=dict)
    seen: dict[str, Seen] = field(default_factory=dict)
    moved: dict[str, str] = field(default_factory=dict)
    empty: set[str] = field(default_factory=set)
    days_missing: list[str] = field(default_factory=list)


def gather(need: Need, attempt: Attempt) -> Gathered:
    attempt.stage("find", 0)
    by_day, unmarked = _survey(need)
    entries = _distinct(by_day)
    changed = {name: entry for name, entry in entries.items() if _may_differ(need, entry)}
    whole = not need.append and bool(changed or entries.keys() != need.loaded.keys())
    chosen = entries if whole else changed
    gathered = _copy(need, chosen, attempt)
    if chosen:
        _require_still(need, chosen)
    empty = gathered.empty
    if all(entry.name in empty for entry in by_day[need.days[-1]]) and not need.allow_empty:
        raise Absent(need.input.describe_absence(need.days[-1]))
    gathered.days_missing = [
        str(day) for day in need.days if all(entry.name in empty for entry in by_day[day])
    ]
    for name in empty if need.append else ():
        del gathered.files[name], gathered.seen[name]
    _drop_unchanged(need, gathered)
    if need.append:
        _drop_moved(need, gathered)
    if unmarked and not gathered.files:
        raise _no_marker(need, unmarked[0])
    return gathered


def _survey(need: Need) -> tuple[dict[date, list[Entry]], list[Entry]]:
    """Each day's entries, and the new ones that an append can leave until they have a marker."""
    by_day, unmarked = {}, []
    for day in need.days:
        found = need.input.find(day)
        by_day[day] = [entry for entry in found.ready if entry.size != 0]
        if need.append:
            by_day[day] += [entry for entry in found.unmarked if entry.name in need.loaded]
        unmarked += [e for e in found.unmarked if not need.append or e.name not in need.loaded]
    today = by_day[need.days[-1]]
    if unmarked and (not need.append or (not today and found.unmarked)):
        raise _no_marker(need, unmarked[-1])
    if not today and not (need.append and need.allow_empty):
        raise Absent(need.input.describe_absence(need.days[-1]))
    return by_day, unmarked


def _distinct(by_day: Mapping[date, list[Entry]]) -> dict[str, Entry]:
    return {entry.name: entry for entries in by_day.values() for entry in entries}


def _may_differ(need: Need, entry: Entry) -> bool:
    """A day's query is appended once, whatever it would give later."""
    seen = need.loaded.get(entry.name)
    return seen is None or seen.stamp != entry.stamp or not (entry.stamp or need.append)


def _copy(need: Need, entries: Mapping[str, Entry], attempt: Attempt) -> Gathered:
    size = sum(entry.size or 0 for entry in entries.values())
    if len(entries) > MAX_MEMBERS or size > need.max_bytes:
        raise TooLarge(
            f"There are {len(entries):,} files of {size:,} bytes to load, and one refresh takes "
            f"{MAX_MEMBERS:,} files and {need.max_bytes:,} bytes (GRAPHMILL_MAX_UPLOAD_GB). "
            "Narrow the pattern; an append can then be widened step by step."
        )
    attempt.folders.require_room(size)
    newest = max((entry.modified for entry in entries.values()), default=0)
    if 0 < (young := newest + _SETTLE_SECONDS - time.time()):
        time.sleep(min(young, _SETTLE_SECONDS))

    gathered = Gathered()

    def copy(number: int, entry: Entry) -> tuple[InputFile, Seen]:
        target = attempt.scratch / f"fetched-{number}"
        if not need.input.copy(entry, target, need.max_bytes):
            gathered.empty.add(entry.name)
        file = InputFile(target, entry.path if entry.stamp else entry.name)
        return file, Seen(entry.stamp, target.stat().st_size, checksum(target))

    attempt.stage("fetch", 0)
    with ThreadPoolExecutor(need.input.threads) as pool:
        for name, copied in zip(entries, pool.map(copy, range(len(entries)), entries.values())):
            gathered.files[name], gathered.seen[name] = copied
    return gathered


def _require_still(need: Need, copied: Mapping[str, Entry]) -> None:
    now = _distinct(_survey(need)[0])
    for name in sorted(copied.keys() | (() if need.append else now.keys())):
        if now.get(name) != copied.get(name):
            raise Absent(f"'{name}' is still being written.")


def _drop_unchanged(need: Need, gathered: Gathered) -> None:
    """A file that was only touched, or delivered again, is no new data."""
    again = gathered.seen.keys() & need.loaded.keys()
    differing = [name for name in again if gathered.seen[name].content != need.loaded[name].content]
    if need.append and differing:
        raise Conflict(
            f"'{min(differing)}' has changed since it was appended, and loading it again would "
            "double its rows. Put it back as it was, or refresh with reload=true to build the "
            "table anew from all the files."
        )
    if need.append or (not differing and gathered.seen.keys() == need.loaded.keys()):
        for name in again:
            del gathered.files[name]


def _drop_moved(need: Need, gathered: Gathered) -> None:
    """Each loaded file that has gone accounts for one new file with its content."""
    arrivals = defaultdict(list)
    for name in gathered.files:
        arrivals[gathered.seen[name].content].append(name)
    alike = [name for name, seen in need.loaded.items() if seen.content in arrivals]
    for old in sorted(need.input.gone(alike), reverse=True):
        if names := arrivals[need.loaded[old].content]:
            new = names.pop()
            gathered.moved[new] = old
            del gathered.files[new]


def _no_marker(need: Need, entry: Entry) -> Absent:
    return Absent(f"The folder of '{entry.path}' has no {need.marker} yet.")
