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
from graphmill.formats.options import MAX_ROW_BYTES, InputFile, ReadOptions, Target
from graphmill.formats.sniffing import LINE_END, sniff
from graphmill.formats.sources import BLOCKS_PER_THREAD, Block, Faults, Result
from graphmill.formats.writing import as_text, concatenate
from graphmill.parallel import Array, parallel_map, thread_count

BLOCK_BYTES = 4 << 20
SAMPLE_BYTES = 64 << 10
_FAULTS = {
    UNCLOSED: f"a quote opens and is not closed within {MAX_ROW_BYTES:,} bytes. Close it, and "
    "double any quote inside a value.",
    OVERLONG: f"the row is longer than {MAX_ROW_BYTES:,} bytes. Shorten it, or close its quote.",
}


class _Block:
    def __init__(self, cells: Cells, width: int, header: list[str] | None) -> None:
        self._cells = cells
        self.padded = cells.quoted
        self.malformed: list[Faults] = []
        self._rows: Array | slice = slice(None)
        misfits = (cells.counts < width) | (cells.extents > width)
        if misfits.any():
            rows = np.flatnonzero(misfits)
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
            self._rows = np.flatnonzero(~misfits)
        if header and len(repeats := cells.rows_like(header)):
            reason = "the header comes again. Remove it, or import the parts as separate files."
            self.malformed.append(self._faults(repeats, pa.repeat(reason, len(repeats))))
            self._rows = np.setdiff1d(np.flatnonzero(~misfits), repeats)

    def column(self, index: int, integers: bool) -> pa.Array:
        numbers = self._cells.integers(index, self._rows) if integers else None
        return self._cells.text(index, self._rows) if numbers is None else numbers

    def faults(self, rows: Array, reasons: pa.Array) -> Faults:
        return self._faults(rows if isinstance(self._rows, slice) else self._rows[rows], reasons)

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


class DelimitedFile:
    def __init__(self, file: InputFile, target: Target, options: ReadOptions) -> None:
        self.file = file
        self._size = file.path.stat().st_size
        head = self._map(0, SAMPLE_BYTES)
        start = len(codecs.BOM_UTF8) if bytes(head[:3]) == codecs.BOM_UTF8 else 0
        cut = LINE_END.search(head.data, SAMPLE_BYTES)
        if not cut and len(head) < self._size:
            line = len(LINE_END.findall(head.data)) + 1
            raise Invalid(f"{file.title}, line {line}: {_FAULTS[OVERLONG]}")
        head = head[start : cut.end() if cut else len(head)]
        if undecodable := _undecodable(head):
            raise Invalid(f"{file.title}, line {undecodable[0] + 1}: {undecodable[1]}")
        self.layout, offset = sniff(
            bytes(head), start + len(head) == self._size, file, target, options
        )
        self._start = start + offset
        self._first_line = len(LINE_END.findall(head[:offset].data)) + 1
        self._header = self.layout.names if self.layout.header and not options.header else None

    def sample(self, columns: Sequence[int]) -> Block:
        part = self._read(self._start, self._start + SAMPLE_BYTES, lambda block: block)
        return self._result(part, self._first_line)

    def scan(
        self, columns: Sequence[int], work: Callable[[Block], Result]
    ) -> Iterator[tuple[Result, int, float]]:
        at, line = self._start, self._first_line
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
                at, line = part.end, line + part.lines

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
        if not cells.surely_ascii and (undecodable := _undecodable(data[: cells.end])):
            return _Part(start, end, undecodable[0], [], undecodable[1])
        if cells.fault:
            return _Part(start, end, cells.line_count, [], _FAULTS[cells.fault])
        block = _Block(cells, len(self.layout.names), self._header)
        return _Part(start, end, cells.line_count, [work(block)])

    def _map(self, start: int, stop: int) -> Array:
        """The bytes from `start`, and far enough past `stop` to end any row that begins before."""
        stop = min(stop + MAX_ROW_BYTES + 2, self._size)
        if start >= stop:
            return np.frombuffer(b"", np.uint8)
        page = start - start % mmap.ALLOCATIONGRANULARITY
        with self.file.path.open("rb") as stream:
            view = mmap.mmap(stream.fileno(), stop - page, access=mmap.ACCESS_READ, offset=page)
        return np.frombuffer(view, np.uint8, offset=start - page)


def _undecodable(data: Array) -> tuple[int, str] | None:
    """The line, from 0, on which the bytes stop being UTF-8, and what to say about it."""
    try:
        str(data.data, "utf-8")
    except UnicodeDecodeError as error:
        line = len(LINE_END.findall(data[: error.start].data))
        return line, f"byte {data[error.start]:#04x} is not UTF-8 text. Save the file as UTF-8."
    return None
