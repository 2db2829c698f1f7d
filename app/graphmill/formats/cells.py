"""Compiled loops that cut delimited text into rows and cells, and turn cells into Arrow arrays.

pyarrow 8's CSV reader cannot serve: it streams on one thread, lets an unclosed quote swallow the
rest of a file, counts rows rather than lines, and knows neither runs of spaces nor a space before
a quote. Here a cell is a span of the file's own bytes, so integers never become strings.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.formats.options import MAX_COLUMNS, MAX_ROW_BYTES
from graphmill.formats.words import (
    HIGH_BITS,
    ONES,
    eight_digits,
    first_match,
    load,
    load_clipped,
    store,
)
from graphmill.parallel import Array, kernel

_TAB, _LF, _CR, _SPACE, _QUOTE, _MINUS, _ZERO, _BACKSLASH, _N = b'\t\n\r "-0\\N'
_MAX_CELLS = MAX_COLUMNS + 1
_ROW_FIELDS = 6
# Why cutting stopped early.
UNCLOSED, OVERLONG = 1, 2
# The cell count of a row that has text after a closing quote.
MISQUOTED = -1
_u8 = np.uint64
_ZEROS = ONES * _u8(_ZERO)
# Added to a byte, this sets its high bit if it is past nine.
_PAST_NINE = ONES * _u8(128 - 10)


class Workspace:
    """Room to cut `size` bytes, which `Cells` use until the next are made in it.

    It is sized for the worst case, but only the pages that are written to take memory.
    """

    def __init__(self, size: int) -> None:
        self.bounds = np.empty(2 * (size + _MAX_CELLS), np.int32)
        self.rows = np.empty((_ROW_FIELDS, size // 2 + 1), np.int32)


class Cells:
    """The rows that begin in `data[:stop]`; the last may run on past it. Empty rows are left out.

    Per row: `counts` of cells, `extents` (the count up to the last cell with a value), `lines`
    (from 0), and the `starts` and `lengths` of its text. `end` and `line_count` tell how far
    cutting went, and `fault` why it went no further.
    """

    def __init__(
        self, data: Array, stop: int, separator: str, space: Workspace | None = None
    ) -> None:
        space = space or Workspace(stop)
        self._data, self._bounds = data, space.bounds
        size, self.end, self.line_count, self.fault, self.quoted, high = _cut(
            data, stop, ord(separator), space.bounds, space.rows.reshape(-1)
        )
        rows = space.rows[:, :size]
        self._firsts, self.counts, self.extents, self.lines, self.starts, self.lengths = rows
        self.surely_ascii = not (high or self.quoted)

    def text(self, column: int, rows: Array | slice) -> pa.Array:
        """One column of the given rows. Empty cells and a bare `\\N` are null."""
        return _strings(self._data, self._bounds, self._firsts[rows], 2 * column, True)

    def integers(self, column: int, rows: Array | slice) -> pa.Array | None:
        """The column as int64, if every cell is empty or a plain integer."""
        numbers, misfits = _numbers(self._data, self._bounds, self._firsts[rows], 2 * column)
        return None if misfits else numbers

    def rows_like(self, header: list[str]) -> Array:
        """The rows whose cells are the header's."""
        length = sum(len(name.encode()) + 1 for name in header) - 1
        # Lengths rule out nearly every row; the second allows for quotes around each name.
        found = np.flatnonzero(
            (self.lengths == length) | (self.lengths == length + 2 * len(header))
        )
        found = found[self.counts[found] == len(header)]
        for column, name in enumerate(header):
            if len(found):
                same = pc.equal(self.text(column, found).fill_null(""), name)
                found = found[same.to_numpy(zero_copy_only=False)]
        return found

    def marked(self, marks: bytes) -> Array:
        """Which rows begin with one of the marks, with no word right after it."""
        found: Array = np.isin(self._data[self.starts], list(marks))
        rows = np.flatnonzero(found & (self.lengths > 1))
        found[rows] = np.isin(self._data[self.starts[rows] + 1], [*marks, _SPACE])
        return found

    def row_text(self, rows: Array) -> pa.Array:
        """The given rows as the file has them."""
        starts = self.starts[rows]
        bounds = np.column_stack((starts, starts + self.lengths[rows])).reshape(-1)
        return _strings(self._data, bounds, np.arange(0, len(bounds), 2, np.int32), 0, False)

    def split_rows(self, limit: int) -> list[list[str]]:
        """The cells of the first rows, as Python strings."""
        counts = self.counts[:limit].clip(0, _MAX_CELLS).tolist()
        spans = np.arange(0, 2 * sum(counts), 2, np.int32)
        cells = iter(_strings(self._data, self._bounds, spans, 0, True).to_pylist())
        return [[(next(cells) or "").strip() for _ in range(count)] for count in counts]


def plain_integers(text: pa.Array) -> pa.Array:
    """Large strings as int64; null unless the number, written out, gives the same text again."""
    if text.null_count:
        text = text.fill_null("")
    _, offsets, data = text.buffers()
    spans = np.arange(text.offset, text.offset + len(text), dtype=np.int32)
    bounds = np.frombuffer(offsets or b"", np.int64)
    return _numbers(np.frombuffer(data or b"", np.uint8), bounds, spans, 0)[0]


def _numbers(data: Array, bounds: Array, firsts: Array, shift: int) -> tuple[pa.Array, int]:
    size = len(firsts)
    values, valid = pa.allocate_buffer(8 * size), np.empty(size, np.bool_)
    misfits = _parse(data, bounds, firsts, shift, np.frombuffer(values, np.int64), valid)
    return pa.Array.from_buffers(pa.int64(), size, [_bitmap(valid), values]), misfits


def _strings(data: Array, bounds: Array, firsts: Array, shift: int, unquote: bool) -> pa.Array:
    size = len(firsts)
    offsets, valid = pa.allocate_buffer(8 * size + 8), np.empty(size, np.bool_)
    text = pa.allocate_buffer(_measure(bounds, firsts, shift) + 8)
    outputs = np.frombuffer(offsets, np.int64), np.frombuffer(text, np.uint8), valid
    _gather(data, bounds, firsts, shift, unquote, *outputs)
    return pa.Array.from_buffers(pa.large_string(), size, [_bitmap(valid), offsets, text])


def _bitmap(valid: Array) -> pa.Buffer | None:
    return None if valid.all() else pa.py_buffer(np.packbits(valid, bitorder="little"))


@kernel()
def _skip_blanks(data: Array, at: int, separator: int) -> int:
    while at < len(data):
        byte = data[_u8(at)]
        if byte != _SPACE and (byte != _TAB or separator == _TAB):
            break
        at += 1
    return at


@kernel()
def _closing_quote(data: Array, at: int) -> tuple[int, int]:
    """Where the quote before `at` closes (past the data, if never), and the line ends within."""
    size, breaks = len(data), 0
    while at < size:
        byte = data[_u8(at)]
        if byte == _QUOTE:
            if at + 1 == size or data[at + 1] != _QUOTE:
                break
            at += 1
        elif byte == _CR or (byte == _LF and data[at - 1] != _CR):
            breaks += 1
        at += 1
    return at, breaks


@kernel("u1[], i8, i8, i4[]!, i4[]!")
def _cut(
    data: Array, stop: int, separator: int, bounds: Array, rows: Array
) -> tuple[int, int, int, int, bool, bool]:
    """Fill `bounds` with each cell's start and stop. A quoted cell keeps its opening quote.

    Indexes are cast to unsigned in the inner loops, which spares numba's check for negative ones.
    """
    size, room = len(data), len(rows) // _ROW_FIELDS
    other = _TAB if separator == _SPACE else separator
    at = line = used = row = 0
    bits, quoted = _u8(0), False
    while at < stop:
        start, first, count, extent, inner, misquoted = at, used, 0, 0, 0, False
        while True:
            left, closed = at, -1
            if at < size and data[_u8(at)] <= _QUOTE:
                left = at = _skip_blanks(data, at, separator)
                if at < size and data[at] == _QUOTE:
                    closed, breaks = _closing_quote(data, at + 1)
                    if closed >= size:
                        return row, start, line, UNCLOSED, True, True
                    at, inner, quoted = closed + 1, inner + breaks, True
            while True:
                word = load(data, at) if at + 8 <= size else load_clipped(data, at)
                bits |= word
                step = first_match(word, separator, _CR + 1)
                if step == 8:
                    at += 8
                    continue
                at += step
                byte = data[_u8(at)] if at < size else _LF
                if byte == separator or byte == _LF or byte == _CR or byte == other:
                    break
                at += 1
            right = at
            while right > left and data[_u8(right - 1)] <= _SPACE:
                if data[right - 1] != _SPACE and data[right - 1] != _TAB:
                    break
                right -= 1
            if closed >= 0:
                misquoted |= right > closed + 1
                right = closed if closed > left + 1 else left
            if count < _MAX_CELLS:
                bounds[_u8(used)], bounds[_u8(used + 1)] = left, right
                used += 2
            count += 1
            if right > left:
                extent = count
            if byte == _LF or byte == _CR:
                break
            at += 1
            if separator == _SPACE:
                at = _skip_blanks(data, at, separator)
                if at == size or data[at] == _LF or data[at] == _CR:
                    break
        if misquoted and inner:
            return row, start, line, UNCLOSED, True, True
        if at - start > MAX_ROW_BYTES:
            return row, start, line, OVERLONG, False, False
        if misquoted or not extent:
            used = first
        if misquoted or extent:
            fields = first, MISQUOTED if misquoted else count, extent, line, start, at - start
            for field in range(_ROW_FIELDS):
                rows[_u8(field * room + row)] = fields[field]
            row += 1
        line += inner + 1
        at += 2 if at + 1 < size and data[_u8(at)] == _CR and data[at + 1] == _LF else 1
    return row, min(at, size), line, 0, quoted, bool(bits & HIGH_BITS)


@kernel("u1[], i4[], i4[], i8, i8[]!, b1[]!", "u1[], i8[], i4[], i8, i8[]!, b1[]!")
def _parse(data: Array, bounds: Array, firsts: Array, shift: int, out: Array, valid: Array) -> int:
    """Read plain integers, and count the cells that hold anything else."""
    misfits = 0
    for row in range(len(firsts)):
        left, right = bounds[_u8(firsts[row] + shift)], bounds[_u8(firsts[row] + shift + 1)]
        negative = left < right and data[_u8(left)] == _MINUS
        at = left + negative
        value, plain = _u8(0), False
        # Nineteen digits cannot wrap an unsigned sum.
        if 0 < right - at <= 19:
            plain = data[_u8(at)] != _ZERO or right - left == 1
            odd = ((right - at - 1) & 7) + 1
            word = load(data, at) if at + 8 <= len(data) else load_clipped(data, at)
            digits = (word ^ _ZEROS) << _u8(64 - 8 * odd)
            value, over = eight_digits(digits), digits | (digits + _PAST_NINE)
            at += odd
            while at < right:
                digits = load(data, at) ^ _ZEROS
                value = value * _u8(10**8) + eight_digits(digits)
                over |= digits | (digits + _PAST_NINE)
                at += 8
            plain &= ((over & HIGH_BITS) == 0) & (value <= _u8(2**63 - 1) + _u8(negative))
        out[row], valid[row] = np.int64(value) * (1 - 2 * negative), plain
        misfits += (left < right) & (not plain)
    return misfits


@kernel("i4[], i4[], i8")
def _measure(bounds: Array, firsts: Array, shift: int) -> int:
    total = 0
    for first in firsts:
        total += bounds[_u8(first + shift + 1)] - bounds[_u8(first + shift)]
    return total


@kernel("u1[], i4[], i4[], i8, b1, i8[]!, u1[]!, b1[]!")
def _gather(
    data: Array,
    bounds: Array,
    firsts: Array,
    shift: int,
    unquote: bool,
    offsets: Array,
    text: Array,
    valid: Array,
) -> None:
    """Copy the cells into `text`, which has a word to spare at its end."""
    used = offsets[0] = 0
    for row in range(len(firsts)):
        left, right = bounds[_u8(firsts[row] + shift)], bounds[_u8(firsts[row] + shift + 1)]
        if unquote and right - left == 2 and data[left] == _BACKSLASH and data[left + 1] == _N:
            right = left
        valid[row] = right > left
        if unquote and right > left and data[_u8(left)] == _QUOTE:
            left += 1
            while left < right:
                text[_u8(used)] = data[_u8(left)]
                used += 1
                left += 2 if data[_u8(left)] == _QUOTE else 1
        else:
            at = left
            while at < right:
                word = load(data, at) if at + 8 <= len(data) else load_clipped(data, at)
                store(text, used + at - left, word)
                at += 8
            used += right - left
        offsets[row + 1] = used
