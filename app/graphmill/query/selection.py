"""The one engine that picks and orders a table's rows, for pages, exports and the dialect."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial

import numpy as np

from graphmill.expressions.program import compile_predicate
from graphmill.expressions.syntax import Node
from graphmill.parallel import Array
from graphmill.query.edges import read_column, read_sort_key
from graphmill.query.limits import Deadline, growing_spans
from graphmill.query.narrowing import Candidates, in_rank_order, in_row_order, is_sparse
from graphmill.query.ordering import SortKey, first_in_order
from graphmill.query.output import json_values
from graphmill.storage.segment import NO_ROWS
from graphmill.tables.snapshot import Snapshot

# Some rows, and for each the position from which a later selection would start with it.
Chunk = tuple[Array, Array]


@dataclass(frozen=True)
class _Walk:
    """Rows to test, in one segment or, with no `segment`, live ones from all over the table."""

    candidates: Candidates
    segment: int | None
    # Whether the rows come in the order of the first sort key, and whether in that of all of them.
    ranked: bool = False
    settled: bool = False


class Selection:
    """The rows of a table, or those `among` some, that meet a condition. Ties are in id order.

    The plan depends on nothing but these arguments, so a position means the same to the next page.
    """

    def __init__(
        self,
        table: Snapshot,
        condition: Node | None,
        order: tuple[SortKey, ...],
        now: datetime,
        deadline: Deadline,
        among: Array | None = None,
    ) -> None:
        self.table, self.condition, self.order = table, condition, order
        self._deadline, self._among = deadline, among
        self._ties = tuple(map(SortKey, table.layout.id_fields))
        types = table.layout.arrow_types
        self.program = None if condition is None else compile_predicate(condition, types, now)

    def count(self) -> int:
        total = 0
        for walk in self._walks:
            if walk.candidates.exact and walk.segment is not None:
                hidden = self.table.hidden[walk.segment] + self.table.starts[walk.segment]
                total += walk.candidates.size - int(np.count_nonzero(self._passes(hidden)))
            else:
                total += sum(len(rows) for (rows, _), _ in self._walk(walk, 0, None))
        return total

    def page(self, start: int, limit: int) -> tuple[Array, int | None]:
        """Up to `limit` rows from a position on, and the position of the next row, if any."""
        found, room = [NO_ROWS], limit
        for rows, positions in self.chunks(start, limit + 1):
            found.append(rows[:room])
            if len(rows) > room:
                return np.concatenate(found), int(positions[room])
            room -= len(rows)
        return np.concatenate(found), None

    def chunks(self, start: int = 0, wanted: int | None = None) -> Iterator[Chunk]:
        """All the rows from a position on. `wanted` guesses how many will be read, if not all."""
        walks = self._walks
        if self.order and not (len(walks) == 1 and walks[0].settled):
            yield from self._sorted_chunks(start, wanted)
            return
        first = 0
        for walk in walks:
            for (rows, positions), _ in self._walk(walk, max(start - first, 0), wanted):
                yield rows, positions + first
            first += walk.candidates.size

    @cached_property
    def _walks(self) -> list[_Walk]:
        if self._among is not None:
            return [_Walk(Candidates.of(self._among), None)]
        return [self._plan(number) for number in range(len(self.table.segments))]

    def _plan(self, number: int) -> _Walk:
        segment, order, ties = self.table.segments[number], self.order, self._ties
        listed = in_row_order(self.table, segment, self.condition)
        if not order:
            return _Walk(listed, number)
        if order[:1] == ties[:1]:
            return _Walk(listed, number, True, order[: len(ties)] == ties[: len(order)])
        ranked = in_rank_order(self.table, segment, self.condition, order[0])
        if ranked is None or (listed.size < ranked.size and is_sparse(listed.size, ranked.size)):
            return _Walk(listed, number)
        ties_in_row_order = order[0].field != "src" and order[1:] == ties[: len(order) - 1]
        return _Walk(ranked, number, True, ties_in_row_order)

    def _walk(self, walk: _Walk, start: int, wanted: int | None) -> Iterator[tuple[Chunk, int]]:
        """Each chunk of the rows that pass, with the last row that was tested."""
        for first, stop in growing_spans(start, walk.candidates.size, wanted):
            self._deadline.check()
            rows = walk.candidates.slice(first, stop).astype(np.int64)
            places = np.arange(first, stop)
            offset = 0 if walk.segment is None else self.table.starts[walk.segment]
            last = rows.item(-1) + offset
            if walk.segment is not None and len(self.table.hidden[walk.segment]):
                live = self.table.is_live(walk.segment, rows)
                rows, places = rows[live], places[live]
            rows += offset
            if self.program and not walk.candidates.exact:
                passed = self._passes(rows)
                rows, places = rows[passed], places[passed]
            yield (rows, places), last

    def _passes(self, rows: Array) -> Array:
        if self.program is None or not len(rows):
            return np.ones(len(rows), np.bool_)
        columns = {name: read_column(self.table, name, rows) for name in self.program.columns}
        return self.program.mask(columns, len(rows))

    def _sorted_chunks(self, start: int, wanted: int | None) -> Iterator[Chunk]:
        count = wanted and start + wanted
        while True:
            rows = self._sorted([self._best(walk, count) for walk in self._walks], count)
            for first, stop in growing_spans(start, len(rows), wanted):
                yield rows[first:stop], np.arange(first, stop)
            if count is None or len(rows) < count:
                return
            start, count = count, 16 * count

    def _best(self, walk: _Walk, count: int | None) -> Array:
        """Some rows of a walk, which include its first `count` in order."""
        pool = [NO_ROWS]
        for (rows, _), last in self._walk(walk, 0, count if walk.ranked else None):
            pool.append(rows)
            size = sum(map(len, pool))
            if count is None or size < count:
                continue
            if walk.settled:
                return np.concatenate(pool)[:count]
            if walk.ranked or size > 2 * count:
                pool = [self._sorted(pool, count)]
            if walk.ranked and not self._tie(pool[0].item(-1), last):
                break
        return np.concatenate(pool)

    def _tie(self, *rows: int) -> bool:
        one, other = json_values(read_column(self.table, self.order[0].field, np.array(rows)))
        return bool(one == other or (one != one and other != other))

    def _sorted(self, parts: list[Array], count: int | None) -> Array:
        rows, read = np.concatenate([NO_ROWS, *parts]), partial(read_sort_key, self.table)
        self._deadline.check()
        return first_in_order(rows, self.order + self._ties, read, count)
