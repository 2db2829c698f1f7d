"""The facts of a predicate: columns of words that only grow, with hash indexes on some of them.

Rows keep their numbers, so a recursion needs just two marks to tell them apart: rows below `OLD`
were known before the last round, and those from there up to `NEW` were found in it. A better value
for a group is a new row, which the one before it then points to.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np

from graphmill.parallel import Array, kernel
from graphmill.prefetching import prefetch
from graphmill.rules.memory import BATCH, address, listed, words_at
from graphmill.rules.slots import Slots, entry, holder, mixed, place_of, tag_of
from graphmill.rules.values import NULL

# The words of a relation's block. COLUMNS is a list of addresses.
COUNT, CAPACITY, OLD, NEW, COLUMNS, SUCCESSORS = range(6)
# The words of an index's block. It covers the first DONE rows, whose keys fill USED of its SLOTS.
KEYS, SLOTS, SHIFT, SPAN, FIRSTS, FIRSTS_SPAN, DONE, USED, EARLIER = range(9)
# The words of a block of working space, each but the last the address of a column.
TAGS, PLACES, MULTIPLIER = range(3)


class Relation:
    """It starts with distinct rows, which it never writes to. One that `merges` replaces rows.

    A column has a span if all its words but null are below that, as vertices are; else 0.
    One that `recurs` may get its rows one at a time.
    """

    def __init__(
        self,
        columns: Sequence[Array],
        spans: Sequence[int],
        merges: bool = False,
        recurs: bool = False,
    ) -> None:
        self.spans, self._recurs = spans, recurs
        self._columns, self.block = list(columns), np.zeros(SUCCESSORS + 1, np.int64)
        self._successors = np.zeros(len(columns[0]), np.int64) if merges else None
        self._indexes: dict[tuple[int, ...], Index] = {}
        self.block[[COUNT, CAPACITY, OLD, NEW]] = len(columns[0])
        self._point()

    @classmethod
    def empty(cls, spans: Sequence[int], merges: bool = False, recurs: bool = False) -> "Relation":
        return cls([np.empty(0, np.int64)] * len(spans), spans, merges, recurs)

    def __len__(self) -> int:
        return int(self.block[COUNT])

    @property
    def columns(self) -> list[Array]:
        """The rows that have not been replaced."""
        columns = [column[: len(self)] for column in self._columns]
        if self._successors is None:
            return columns
        current = self._successors[: len(self)] == 0
        return columns if current.all() else [column[current] for column in columns]

    def index(self, keys: tuple[int, ...]) -> "Index":
        """It takes in rows only when it is used."""
        if keys not in self._indexes:
            span = self.spans[keys[0]] if len(keys) == 1 or (keys and self._recurs) else 0
            self._indexes[keys] = Index(self.block, keys, span, len(keys) < len(self._columns))
            self._indexes[keys].point(self._columns)
        return self._indexes[keys]

    def end_round(self) -> None:
        self.block[[OLD, NEW]] = self.block[[NEW, COUNT]]

    def make_room(self, rows: int) -> None:
        count = len(self)
        if count + rows > self.block[CAPACITY]:
            # Pages that are never written to take no memory, so growing in long strides is free.
            self.block[CAPACITY] = capacity = max(4 * count, count + rows, 64)
            for place, column in enumerate(self._columns):
                self._columns[place] = _lengthened(column, count, capacity)
            if self._successors is not None:
                self._successors = _lengthened(self._successors, count, capacity, np.zeros)
            self._point()

    def _point(self) -> None:
        self._addresses = listed(map(address, self._columns))
        self.block[[COLUMNS, SUCCESSORS]] = address(self._addresses), address(self._successors)
        for index in self._indexes.values():
            index.point(self._columns)


class Index:
    """A slot has a key's latest row. Where keys repeat, each row has the one before it, or -1.

    With a `span`, a lone key is the number of its slot. Two more slots are for null and the rest.
    Of longer keys, the first to start with each vertex has that vertex's slot in `FIRSTS`, and only
    the others are hashed. A deep recursion cannot prefetch, and would wait for memory every round.
    """

    def __init__(self, relation: Array, keys: tuple[int, ...], span: int, repeats: bool) -> None:
        whole, part = (span, 0) if len(keys) == 1 else (0, span)
        self._relation, self._keys, self._slots = relation, keys, Slots(whole + 2)
        self._firsts = np.zeros(part, np.int64)
        self._earlier = np.empty(0, np.int64) if repeats else None
        self.block = np.zeros(EARLIER + 1, np.int64)
        self.block[[SPAN, FIRSTS, FIRSTS_SPAN]] = whole, address(self._firsts), part
        self.make_room(0)

    def make_room(self, keys: int) -> None:
        """For so many more keys."""
        if not self.block[SPAN]:
            self._slots.make_room(self.block[USED] + keys)
        self.block[[SLOTS, SHIFT]] = address(self._slots.cells), self._slots.shift

    def point(self, columns: Sequence[Array]) -> None:
        self._addresses = listed(address(columns[key]) for key in self._keys)
        if self._earlier is not None:
            self._earlier = _lengthened(self._earlier, self.block[DONE], len(columns[0]))
        self.block[[KEYS, EARLIER]] = address(self._addresses), address(self._earlier)

    @property
    def behind(self) -> int:
        """The rows that it would take in next."""
        return int(min(self._relation[COUNT] - self.block[DONE], BATCH))


def _lengthened(column: Array, used: int, length: int, new: Any = np.empty) -> Array:
    longer: Array = new(length, np.int64)
    longer[:used] = column[:used]
    return longer


@kernel()
def has_room(index: Any, keys: int) -> bool:
    return bool(index[SPAN] or 2 * (index[USED] + keys) <= 1 << (32 - index[SHIFT]))


@kernel()
def hash_rows(index: Any, keys: Any, start: int, size: int, work: Any) -> None:
    """Leave the tag and the first slot of each row's key in the working space."""
    tags, places = words_at(work[TAGS]), words_at(work[PLACES])
    multiplier, shift, span = work[MULTIPLIER], index[SHIFT], index[SPAN]
    if span:
        for i in range(size):
            word = words_at(keys[1])[start + i]
            tags[i], places[i] = 0, word if 0 <= word < span else span + (word == NULL)
        return
    for i in range(size):
        tags[i] = multiplier
    for key in range(1, keys[0] + 1):
        column = words_at(keys[key])
        for i in range(size):
            tags[i] = mixed(tags[i], column[start + i], multiplier)
    for i in range(size):
        tags[i] = tag_of(tags[i], multiplier)
        places[i] = place_of(tags[i], shift)


@kernel()
def find_slot(index: Any, keys: Any, start: int, i: int, size: int, work: Any) -> int:
    """After `hash_rows`, the address of the slot with row `start + i`'s key, or free for it."""
    slots, places = words_at(index[SLOTS]), words_at(work[PLACES])
    prefetch(numba.carray(slots, 1), numba.carray(places, size), np.uint64(i))
    tag, slot = words_at(work[TAGS])[i], places[i]
    vertex = words_at(keys[1])[start + i] if index[FIRSTS_SPAN] else -1
    if 0 <= vertex < index[FIRSTS_SPAN]:
        if _fits(words_at(index[FIRSTS])[vertex], tag, index, keys, start + i):
            return index[FIRSTS] + 8 * vertex  # type: ignore[no-any-return]
    while not (index[SPAN] or _fits(slots[slot], tag, index, keys, start + i)):
        slot = (slot + 1) & ((1 << (32 - index[SHIFT])) - 1)
    return index[SLOTS] + 8 * slot  # type: ignore[no-any-return]


@kernel()
def _fits(held: int, tag: int, index: Any, keys: Any, at: int) -> bool:
    """Whether a slot that holds this is free, or has the key of the row `at`."""
    row = holder(held)
    if held == 0 or held != entry(tag, row):
        return held == 0
    stored, same = words_at(index[KEYS]), True
    for key in range(1, keys[0] + 1):
        same &= words_at(stored[key])[row] == words_at(keys[key])[at]
    return same


@kernel()
def enter(index: Any, slot: int, tag: int) -> None:
    """Put the next row that the index lacks in the slot at this address."""
    held, row = words_at(slot), index[DONE]
    if index[EARLIER]:
        words_at(index[EARLIER])[row] = holder(held[0])
    hashed = slot < index[FIRSTS] or slot >= index[FIRSTS] + 8 * index[FIRSTS_SPAN]
    index[USED] += hashed and held[0] == 0
    held[0], index[DONE] = entry(tag, row), row + 1


@kernel()
def catch_up(index: Any, rows: int, work: Any) -> bool:
    """Take in the first so many rows. False if the index must grow first."""
    while index[DONE] < rows:
        keys, start, size = words_at(index[KEYS]), index[DONE], min(rows - index[DONE], BATCH)
        if not has_room(index, size):
            return False
        hash_rows(index, keys, start, size, work)
        for i in range(size):
            enter(index, find_slot(index, keys, start, i, size, work), words_at(work[TAGS])[i])
    return True
