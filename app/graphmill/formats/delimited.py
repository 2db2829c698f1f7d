"""Delimited text as blocks of rows.

Each thread maps its own block and takes the first line end in it for the end of a row. That is
wrong only within a quoted value, which shows when the block before it stops somewhere else; the
block is then read again from there. So no thread has to scan the file for quotes first.
"""

import codecs
import mmap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Generic

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.errors import Invalid
from graphmill.formats.cells import MISQUOTED, OVERLONG, UNCLOSED, Cells, Workspace
from graphmill.formats.decoding import LINE_END, undecodable
from graphmill.formats.options import MAX_ROW_BYTES, InputFile
from graphmill.formats.sources import BLOCKS_PER_THREAD, Block, Faults, Layout, Result
from graphmill.formats.strays import TOTAL, UNITS, is_total, is_units
from graphmill.formats.writing import as_text, concatenate
from graphmill.parallel import Array, parallel_map, thread_count

BLOCK_BYTES = 4 << 20
SAMPLE_BYTES = 64 << 10
_TAIL_BYTES = 4 << 10
_STRAY_ROWS = 20
_FAULTS = {
    UNCLOSED: f"a quote opens and is not closed within {MAX_ROW_BYTES:,} bytes. Close it, and "
    "double any quote inside a value.",
    OVERLONG: f"the row is longer than {MAX_ROW_BYTES:,} bytes. Shorten it, or close its quote.",
}


class _Block:
    """`strays` says what is wrong with the rows that begin at some offsets."""

    def __init__(
        self, cells: Cells, layout: Layout, header: list[str] | None, strays: dict[int, str]
    ) -> None:
        self._cells = cells
        self.padded = not cells.surely_ascii
        self.malformed: list[Faults] = []
        width = len(layout.names)
        misfits = (cells.counts < width) | (cells.extents > width)
        # Lines that are no rows, and then also rows that are malformed.
        self._out = np.zeros_like(misfits)
        if layout.tag:
            self._out |= cells.marked(b"c")
        elif layout.commented or misfits.any():
            self._out |= cells.marked(b"#%") & (misfits | layout.commented)
        self.row_count = len(misfits) - int(np.count_nonzero(self._out))
        if layout.tag:
            fitting = np.flatnonzero(~misfits)
            others = pc.not_equal(cells.text(0, fitting), layout.tag).fill_null(True)
            reason = f"the line does not begin with '{layout.tag}', as the first edge's does."
            self._reject(fitting[np.asarray(others)], reason)
        for start, reason in strays.items():
            self._reject(np.flatnonzero(cells.starts == start), reason)
        if misfits.any() and len(rows := np.flatnonzero(misfits & ~self._out)):
            reasons = pc.if_else(
                pa.array(cells.counts[rows] == MISQUOTED),
                "text follows a closing quote. Double any quote inside a quoted value.",
                concatenate(
                    f"expected {width} cells but found ",
                    as_text(pa.array(cells.counts[rows])),
                    ". Quote values that hold the separator, or set separator=.",
                ),
            )
            self.malformed.append(self._faults(rows, reasons))
            self._out[rows] = True
        if header:
            reason = "the header comes again. Remove it, or import the parts as separate files."
            self._reject(cells.rows_like(header), reason)
        self._rows: Array | slice = np.flatnonzero(~self._out) if self._out.any() else slice(None)

    @property
    def lines(self) -> Array:
        return np.array(self._cells.lines[self._rows], np.int64)

    def column(self, index: int, integers: bool) -> pa.Array:
        numbers = self._cells.integers(index, self._rows) if integers else None
        return self._cells.text(index, self._rows) if numbers is None else numbers

    def faults(self, rows: Array, reasons: pa.Array) -> Faults:
        return self._faults(rows if isinstance(self._rows, slice) else self._rows[rows], reasons)

    def _reject(self, rows: Array, reason: str) -> None:
        if len(rows := rows[~self._out[rows]]):
            self.malformed.append(self._faults(rows, pa.repeat(reason, len(rows))))
            self._out[rows] = True

    def _faults(self, rows: Array, reasons: pa.Array) -> Faults:
        return Faults(self._cells.lines[rows], reasons, self._cells.row_text(rows))


@dataclass(frozen=True)
class _Part(Generic[Result]):
    """The result for the bytes from `start` to `end`, or the problem found after `lines` lines."""

    start: int
    end: int
    lines: int
    results: list[Result]
    problem: str | None = None
    rows: int = 0


class DelimitedFile:
    """`find_layout` is given the file's top, and whether that is all of it.

    Unless `trusting`, a repeated header and rows of units or totals are malformed.
    """

    def __init__(
        self,
        file: InputFile,
        find_layout: Callable[[bytes, bool], tuple[Layout, int]],
        trusting: bool = False,
    ) -> None:
        self.file = file
        self._size = file.path.stat().st_size
        head = self._map(0, SAMPLE_BYTES)
        start = len(codecs.BOM_UTF8) if bytes(head[:3]) == codecs.BOM_UTF8 else 0
        cut = LINE_END.search(head.data, SAMPLE_BYTES)
        if not cut and len(head) < self._size:
            line = len(LINE_END.findall(head.data)) + 1
            raise Invalid(f"{file.title}, line {line}: {_FAULTS[OVERLONG]}")
        head = head[start : cut.end() if cut else len(head)]
        if fault := undecodable(head):
            raise Invalid(f"{file.title}, line {fault[0] + 1}: {fault[1]}")
        self.layout, offset = find_layout(bytes(head), start + len(head) == self._size)
        self._start = start + offset
        self._first_line = len(LINE_END.findall(head[:offset].data)) + 1
        self._header = self.layout.names if self.layout.header and not trusting else None
        self._strays = self._find_strays(head[offset:]) if self._header else {}

    def sample(self, columns: Sequence[int]) -> Block:
        part = self._read(self._start, self._start + SAMPLE_BYTES, lambda block: block)
        return self._result(part, self._first_line)

    def scan(
        self, columns: Sequence[int], work: Callable[[Block], Result]
    ) -> Iterator[tuple[Result, int, float]]:
        at, line, rows = self._start, self._first_line, 0
        # Reusing these saves a page fault for every few hundred cells.
        spaces: SimpleQueue[Workspace] = SimpleQueue()
        for _ in range(thread_count()):
            spaces.put(Workspace(min(BLOCK_BYTES, self._size)))

        def read(span: tuple[int, int]) -> _Part[Result]:
            space = spaces.get()
            try:
                return self._read(*span, work, space)
            finally:
                spaces.put(space)

        while at < self._size:
            cuts = range(at, self._size, BLOCK_BYTES)[: BLOCKS_PER_THREAD * thread_count()]
            spans = [
                (cut if cut == at else self._next_line(cut), cut + BLOCK_BYTES) for cut in cuts
            ]
            parts = parallel_map(read, spans)
            for part, (_, stop) in zip(parts, spans):
                if part.start != at:
                    part = read((at, stop))
                yield self._result(part, line), line, part.end / self._size
                at, line, rows = part.end, line + part.lines, rows + part.rows
        if self.layout.stated_rows not in (None, rows) and not self.file.partial:
            raise Invalid(
                f"{self.file.title} says that it has {self.layout.stated_rows:,} edges, but has "
                f"{rows:,}. Send all of it, or correct the count."
            )

    def _find_strays(self, top: Array) -> dict[int, str]:
        """By their offsets in the file."""
        strays, separator = {}, self.layout.separator or ","
        cells = Cells(top, len(top), separator)
        if (first := cells.split_rows(_STRAY_ROWS)) and is_units(first[0], first[1:]):
            strays[self._start + int(cells.starts[0])] = UNITS
        start = self._start
        if self._size - start > _TAIL_BYTES:
            start = self._next_line(self._size - _TAIL_BYTES)
        tail = self._map(start, self._size)
        if not self.file.partial and not undecodable(tail):
            cells = Cells(tail, len(tail), separator)
            if len(last := cells.split_rows(_TAIL_BYTES)) > 1 and is_total(last[-1], last[-2]):
                strays[start + int(cells.starts[-1])] = TOTAL
        return strays

    def _result(self, part: _Part[Result], line: int) -> Result:
        if part.problem:
            raise Invalid(f"{self.file.title}, line {line + part.lines}: {part.problem}")
        return part.results[0]

    def _next_line(self, at: int) -> int:
        """Where the first line begins that does so at or after `at`."""
        found = LINE_END.search(self._map(at - 1, at).data)
        return at - 1 + found.end() if found else self._size

    def _read(
        self, start: int, stop: int, work: Callable[[Block], Result], space: Workspace | None = None
    ) -> _Part[Result]:
        data = self._map(start, stop)
        length = min(max(stop - start, 0), len(data))
        cells = Cells(data, length, self.layout.separator or ",", space)
        end = start + cells.end
        if not cells.surely_ascii and (fault := undecodable(data[: cells.end])):
            return _Part(start, end, fault[0], [], fault[1])
        if cells.fault:
            return _Part(start, end, cells.line_count, [], _FAULTS[cells.fault])
        strays = {at - start: reason for at, reason in self._strays.items() if start <= at < end}
        block = _Block(cells, self.layout, self._header, strays)
        return _Part(start, end, cells.line_count, [work(block)], rows=block.row_count)

    def _map(self, start: int, stop: int) -> Array:
        """The bytes from `start`, and far enough past `stop` to end any row that begins before."""
        stop = min(stop + MAX_ROW_BYTES + 2, self._size)
        if start >= stop:
            return np.frombuffer(b"", np.uint8)
        page = start - start % mmap.ALLOCATIONGRANULARITY
        with self.file.path.open("rb") as stream:
            view = mmap.mmap(stream.fileno(), stop - page, access=mmap.ACCESS_READ, offset=page)
        return np.frombuffer(view, np.uint8, offset=start - page)
