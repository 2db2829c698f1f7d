"""One sheet of an xlsx workbook, written out as CSV so that it is read as any other table is.

openpyxl parses through defusedxml, which refuses entities, and follows no link out of the file.
"""

import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from itertools import islice
from typing import IO, Any

from graphmill.errors import GraphmillError, Invalid, TooLarge, choices, quoted
from graphmill.formats.options import InputFile, ReadOptions
from graphmill.formats.scratch import Scratch, chunks_of
from graphmill.formats.spreadsheets import EXACT_DIGITS, SHEET_ROWS

# A workbook's shared strings are held in memory.
MAX_WORKBOOK_BYTES = 1 << 30
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
_BREAK = re.compile(r"\r\n?|\n")
_FORMULA = re.compile(rb"[<:]f[ >]")


def sheet_as_csv(
    file: InputFile, options: ReadOptions, scratch: Scratch
) -> tuple[InputFile, list[int]]:
    """The copy, and those of its lines that only continue a cell with a line break."""
    continued: list[int] = []
    try:
        with file.path.open("rb") as stream, warnings.catch_warnings():
            # openpyxl warns of each feature that it would not save again.
            warnings.simplefilter("ignore")
            has_formulas = _inspect(file, stream, scratch)
            sheet = _choose(file, _sheets(stream, True), options.sheet)
            rows = _rows(file, sheet)
            if has_formulas:
                rows = _computed(file, rows, _rows(file, _sheets(stream, False)[sheet.title]))
            return scratch.rewrite(file, _lines(rows, options.decimal, continued)), continued
    except (GraphmillError, MemoryError):
        raise
    except Exception as error:
        if getattr(error, "errno", None):
            raise
        # openpyxl has no error of its own for a damaged file.
        cause = quoted(str(error.__cause__ or error.__context__ or error))
        raise Invalid(
            f"{file.title} is not a whole xlsx workbook ({cause}). Save it again, as xlsx or CSV."
        ) from error


def _inspect(file: InputFile, stream: IO[bytes], scratch: Scratch) -> bool:
    """Whether a sheet has formulas. Python unpacks no more of a member than its stated size."""
    with zipfile.ZipFile(stream) as archive:
        limit = min(MAX_WORKBOOK_BYTES, scratch.max_bytes)
        if sum(member.file_size for member in archive.infolist()) > limit:
            raise TooLarge(f"{file.title} is over {limit:,} bytes when unpacked. Save it as CSV.")
        for name in archive.namelist():
            tail = b""
            for chunk in chunks_of(archive.open(name)) if "sheets/" in name else ():
                if _FORMULA.search(tail + chunk):
                    return True
                tail = chunk[-2:]
    return False


def _sheets(stream: IO[bytes], values: bool) -> dict[str, Any]:
    import openpyxl

    book = openpyxl.load_workbook(stream, read_only=True, data_only=values, keep_links=False)
    for sheet in book.worksheets:
        # Some programs state too small a range, and openpyxl would stop at its end.
        sheet.reset_dimensions()
    return {sheet.title: sheet for sheet in book.worksheets}


def _choose(file: InputFile, sheets: dict[str, Any], name: str | None) -> Any:
    if name is not None:
        if name not in sheets:
            raise Invalid(f"{file.title} has no sheet {quoted(name)}. {choices(name, sheets)}")
        return sheets[name]
    filled = [
        title
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible"
        and any(cell.value is not None for row in _rows(file, sheet) for cell in row)
    ]
    if len(filled) > 1:
        raise Invalid(f"{file.title} has the sheets {quoted(filled)}. Choose one with sheet=.")
    if not filled:
        raise Invalid(f"{file.title} has no visible sheet with a value in it. Set sheet=.")
    return sheets[filled[0]]


def _rows(file: InputFile, sheet: Any) -> Iterator[Any]:
    rows = sheet.iter_rows()
    yield from islice(rows, SHEET_ROWS)
    if next(rows, None) is not None:
        raise Invalid(f"{file.title} has a sheet of over {SHEET_ROWS:,} rows. Save it as CSV.")


def _computed(file: InputFile, rows: Iterable[Any], formulas: Iterable[Any]) -> Iterator[Any]:
    """A program that writes formulas leaves their values to the next spreadsheet to open it."""
    for row, written in zip(rows, formulas):
        for cell, source in zip(row, written):
            if source.data_type == "f" and cell.value is None and cell.data_type != "str":
                raise Invalid(
                    f"{file.title}, cell {source.coordinate}: the formula has no saved value. "
                    "Open the workbook in a spreadsheet, and save it again."
                )
        yield row


def _lines(rows: Iterable[Any], decimal: str | None, continued: list[int]) -> Iterator[bytes]:
    width = 0
    for number, row in enumerate(rows, 1):
        cells = [_cell(cell, decimal) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        width = max(width, len(cells))
        text = ",".join(cells + [""] * (width - len(cells)))
        for _ in _BREAK.finditer(text):
            continued.append(number + len(continued) + 1)
        yield f"{text}\n".encode()


def _cell(cell: Any, decimal: str | None) -> str:
    """An error such as #REF! is no value."""
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, str):
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), value).replace('"', '""')
        return f'"{text}"'
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return (value.date() if value.time() == time() else value).isoformat()
    if isinstance(value, int) and len(digits := str(abs(value))) > EXACT_DIGITS:
        # A spreadsheet keeps fifteen digits. In this form, what it has rounded is no key.
        return str(value) if digits[EXACT_DIGITS:].strip("0") else f"{value:.14e}"
    if isinstance(value, float):
        text = repr(value).removesuffix(".0") if abs(value) < 1e15 else f"{value:.16e}"
        return f'"{text.replace(".", ",")}"' if decimal == "," else text
    return f'"{value}"'
