"""The package around the rows of an xlsx workbook, written as a stream."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, cast

SHEET_ROWS = 1 << 20
# A spreadsheet rounds a number to this many digits.
EXACT_DIGITS = 15

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
MEDIA_TYPE = f"{_TYPE}.sheet"
_SHEET_START = (
    f'<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0"><pane ySplit="1" '
    'topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
    '<sheetFormatPr defaultColWidth="20" defaultRowHeight="15"/><sheetData>'
).encode()


class _Sink(io.RawIOBase):
    """It cannot seek, so `zipfile` writes each size after its member."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._pieces.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        data, self._pieces = b"".join(self._pieces), []
        return data


def workbook(header: bytes, sheets: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
    """A workbook of these sheets of `<row>` elements, each under the header's row."""
    sink, count = _Sink(), 0
    with zipfile.ZipFile(
        cast(IO[bytes], sink), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as package:
        for rows in sheets:
            count += 1
            with package.open(f"xl/worksheets/sheet{count}.xml", "w") as sheet:
                sheet.write(_SHEET_START + header)
                for piece in rows:
                    sheet.write(piece)
                    yield sink.drain()
                sheet.write(b"</sheetData></worksheet>")
        for name, text in _parts(range(1, count + 1)).items():
            package.writestr(name, text)
    yield sink.drain()


def _parts(numbers: Sequence[int]) -> dict[str, str]:
    sheets = "".join(f'<sheet name="Sheet{n}" sheetId="{n}" r:id="r{n}"/>' for n in numbers)
    types = "".join(
        f'<Override PartName="/xl/worksheets/sheet{n}.xml" ContentType="{_TYPE}.worksheet+xml"/>'
        for n in numbers
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default '
        'Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>{types}'
        "</Types>",
        "_rels/.rels": _relations("officeDocument", ["xl/workbook.xml"]),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}"><bookViews>'
        f"<workbookView/></bookViews><sheets>{sheets}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": _relations(
            "worksheet", [f"worksheets/sheet{n}.xml" for n in numbers]
        ),
    }


def _relations(kind: str, targets: list[str]) -> str:
    items = "".join(
        f'<Relationship Id="r{number}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for number, target in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{items}</Relationships>'
