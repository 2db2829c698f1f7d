"""Work out from the top of a text file its separator, its header, and where its rows begin."""

import re
from collections import Counter
from dataclasses import dataclass
from statistics import median_low

import numpy as np

from graphmill.errors import Invalid, quoted
from graphmill.formats.cells import Cells
from graphmill.formats.decoding import ENCODING_REMEDY, LINE_END
from graphmill.formats.ends import is_column_name, names_the_ends
from graphmill.formats.options import MAX_COLUMNS, SEPARATORS, InputFile, ReadOptions, Target
from graphmill.formats.sources import Layout
from graphmill.formats.strays import NUMERIC

# A mark with a word right after it may be a key, such as a hashtag.
_COMMENTS = re.compile(rb"(?:(?:[#%]+(?:[ \t][^\r\n]*)?|[ \t]*)(?:\r\n?|\n)){0,10000}")
_SEPARATOR_LINE = re.compile(rb'"?sep=([,;|\t])"?(?:\r\n?|\n)', re.IGNORECASE)
# As SNAP and KONECT say it.
_UNDIRECTED = re.compile(rb"(?im)^(# *undirected graph|% *sym )")
_LONE_KEY = re.compile(rb'(?i)"?(id|key)"?[\r\n]')
_BIPARTITE = re.compile(rb"% *bip ")
_ROWS = 100
_TITLE_ROWS = 20
_SEPARATOR_NAMES = {mark: name for name, mark in SEPARATORS.items()}


@dataclass(frozen=True)
class _Row:
    cells: list[str]
    start: int
    line: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def sniff(
    head: bytes, whole: bool, file: InputFile, target: Target, options: ReadOptions
) -> tuple[Layout, int]:
    """The layout of the file that begins with `head`, and the offset of its first row of data."""
    if b"\0" in head[:4]:
        raise Invalid(f"{file.title} is not UTF-8 text. {ENCODING_REMEDY}")
    separator, top = options.separator or ("\t" if options.format == "tsv" else None), 0
    if hint := _SEPARATOR_LINE.match(head):
        separator, top = separator or hint[1].decode(), hint.end()
    if comments := _COMMENTS.match(head, top):
        top = comments.end()
    separator = separator or _separator(head, top, file, target, options)
    rows = _rows(head, top, separator)
    usual = _usual_width(rows)[0]
    while rows[1:] and head[rows[0].start] in b"#%" and len(rows[0].cells) != usual:
        rows.pop(0)
    if not rows:
        raise Invalid(
            f"{file.title} is empty, or a quote in its first row is not closed. It needs a header "
            "or a row."
        )
    at = _find_header(rows, file, target, options)
    if at is None:
        start = top = rows[0].start
        names = _commented_header(head[:top], separator, len(rows[0].cells), target, options)
    else:
        names, top = rows[at].cells, rows[at].start
        cells = Cells(np.frombuffer(head, np.uint8, offset=top), 1, separator)
        start, rows = top + cells.end, rows[at + 1 :]
        names[0] = names[0].lstrip("#% ") or names[0]
    header, names = bool(names), names or [""] * len(rows[0].cells)
    if len(names) > MAX_COLUMNS:
        raise Invalid(f"{file.title} has over {MAX_COLUMNS:,} columns. Save it with fewer.")
    # A separator at the end of each line makes no column.
    if not names[-1] and (header or whole):
        used = Cells(np.frombuffer(head, np.uint8)[start:], len(head) - start, separator).extents
        while len(names) > max(used.max(initial=0), len(target.ends)) and not names[-1]:
            names.pop()
    skipped = len(LINE_END.findall(head, 0, top))
    if len(target.ends) == 2 and not options.src and _is_matrix(names, rows):
        raise Invalid(
            f"{file.title} looks like an adjacency matrix. Save it with a row for each edge, or "
            "set src= and dst=."
        )
    if target.labels_guessed and _BIPARTITE.match(head):
        raise Invalid(
            f"{file.title} says that it links two kinds of thing, whose keys must not mix. Name "
            "their labels with source= and target=."
        )
    return (
        Layout(
            "tsv" if separator == "\t" else "csv",
            names,
            header,
            separator,
            skipped,
            undirected=bool(_UNDIRECTED.search(head, 0, top)),
            commented=separator == " " or head[:top].lstrip()[:1] in (b"#", b"%"),
        ),
        start,
    )


def _is_matrix(names: list[str], rows: list[_Row]) -> bool:
    """Whether the columns are named for the rows or, with no names, make a square of numbers."""
    if not any(names):
        square = len(names) > 4 and len(rows) == min(len(names), _ROWS)
        return square and all(NUMERIC.fullmatch(cell) for row in rows for cell in row.cells)
    firsts = [row.cells[0] for row in rows]
    return len(firsts) > 1 and names[1 : _ROWS // 2] == firsts[: _ROWS // 2 - 1]


def _rows(head: bytes, top: int, separator: str) -> list[_Row]:
    cells = Cells(np.frombuffer(head, np.uint8)[top:], len(head) - top, separator)
    found = zip(
        cells.split_rows(_ROWS), cells.starts[:_ROWS].tolist(), cells.lines[:_ROWS].tolist()
    )
    return [_Row(row or [""], top + start, line) for row, start, line in found]


def _usual_width(rows: list[_Row]) -> tuple[int, int]:
    """The most common count of cells (the widest, in a tie), and how many rows have it."""
    widths = Counter(len(row.cells) for row in rows)
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(0, 0))


def _separator(head: bytes, top: int, file: InputFile, target: Target, options: ReadOptions) -> str:
    """The mark that gives a header with the usual names, or else the most rows of one width."""
    # Under a lone `id`, marks are a part of the keys.
    if len(target.ends) == 1 and _LONE_KEY.match(head, top):
        return ","
    scores: dict[str, tuple[bool, int]] = {}
    widths = {}
    for mark in SEPARATORS.values():
        if mark == " " and scores or mark.encode() not in head:
            continue
        rows = _rows(head, top, mark)
        wide = [row for row in rows if len(row.cells) > 1]
        widths[mark], count = _usual_width(wide)
        named = any(names_the_ends(row.cells, target, options) for row in wide[:_TITLE_ROWS])
        # A list of names, one a line, has spaces but one column.
        words = mark == " " and len(target.ends) == 1 and not (wide and wide[-1].cells[0].isdigit())
        if named or (2 * len(wide) > len(rows) and not words):
            scores[mark] = (named, count)
    best = [mark for mark in scores if scores[mark] == max(scores.values())]
    if len(best) < 2:
        return best[0] if best else ","
    if "\t" in best:
        return "\t"
    decimal_commas = not re.search(rb"\D,|,\D", head[top:])
    if best[0] == "," and decimal_commas and widths[best[1]] > 2:
        return best[1]
    first, second = (_SEPARATOR_NAMES[mark] for mark in best[:2])
    raise Invalid(
        f"{file.title} can be split at each {first} or at each {second}. Set separator={first} or "
        f"separator={second}."
    )


def _find_header(
    rows: list[_Row], file: InputFile, target: Target, options: ReadOptions
) -> int | None:
    """Which row is the header. Only a header makes titles of the rows above it."""
    if options.header is False:
        return None
    usual = median_low(row.filled for row in rows[len(rows) // 2 :])
    for at, row in enumerate(rows[:_TITLE_ROWS]):
        after_gap = at > 0 and row.line > rows[at - 1].line + 1
        apart = after_gap or all(above.filled < row.filled for above in rows[:at])
        if apart and row.filled >= usual - 1 and names_the_ends(row.cells, target, options):
            return at
    at = next(at for at, row in enumerate(rows) if row.filled >= usual)
    width = _usual_width(rows)[0]
    if 0 < at < _TITLE_ROWS and _is_header(rows[at:], target):
        if len(rows[0].cells) != width or rows[0].filled == 1 or not _is_header(rows, target):
            return at
    verdict = options.header or _is_header(rows, target)
    if verdict is None:
        raise Invalid(
            f"{file.title} begins with {quoted(rows[0].cells)}, which could be column names or "
            "data. Set header=true or header=false."
        )
    return 0 if verdict else None


def _is_header(rows: list[_Row], target: Target) -> bool | None:
    """Whether the first row names the others' columns; None if the signs are absent or clash."""
    first = rows[0].cells
    # As pandas heads its row numbers and columns that have no names.
    if len(first) > 2 and first == ["", *map(str, range(len(first) - 1))]:
        return True
    below = [row.cells for row in rows[1:] if len(row.cells) >= len(first)]
    numeric = any(NUMERIC.fullmatch(cell) for cell in first)
    if all(NUMERIC.fullmatch(cell) for cell in first[: len(target.ends)]):
        return False
    for cell, *column in zip(first, *below):
        values = [value for value in column if value]
        if cell and not NUMERIC.fullmatch(cell) and cell not in ("NA", "null", "NULL"):
            if values and all(NUMERIC.fullmatch(value) for value in values):
                return None if numeric else True
    named = [is_column_name(cell, target) for cell in first]
    if numeric or {cell for row in below for cell in row if cell}.intersection(first):
        return None if all(named[: len(target.ends)]) else False
    return any(named) or None


def _commented_header(
    above: bytes, separator: str, width: int, target: Target, options: ReadOptions
) -> list[str]:
    """The names in a last comment such as `# source target weight`, if it has them."""
    if options.header is False or not above.strip():
        return []
    last = above.strip().splitlines()[-1].lstrip(b"#% \t")
    names: list[str] = next((row.cells for row in _rows(last, 0, separator)), [])
    return names if len(names) == width and names_the_ends(names, target, options) else []
