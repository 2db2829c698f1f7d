"""Stream tables out as CSV, JSON lines, Parquet, Arrow or xlsx, and spell values as text."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from graphmill.formats import spreadsheets

ExportFormat = Literal["csv", "jsonl", "parquet", "arrow", "xlsx"]
MEDIA_TYPES: dict[str, str] = {
    "csv": "text/csv",
    "jsonl": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
    "arrow": "application/vnd.apache.arrow.stream",
    "xlsx": spreadsheets.MEDIA_TYPE,
}
_TEXT = pa.large_string()
_TEXT_ROWS = 1 << 16
# Import trims bare cells, and reads a bare \N as null.
_NEEDS_QUOTES = r'[",\r\n]|^[ \t]|[ \t]$|^\\N$'
_XML_ESCAPES = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;"} | {
    code: f"_x{code:04X}_" for code in range(32) if chr(code) not in "\t\n"
}


def write_batches(
    format: ExportFormat, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> Iterator[bytes]:
    """The export, piece by piece.

    In text, a field's `null_as` metadata stands in for its nulls, and its `exact` metadata is the
    spelling of one number that a double would round.
    """
    if format in ("parquet", "arrow"):
        yield from _binary(format, schema, batches)
        return
    if format == "xlsx":
        header = _sheet_rows([pa.array([name]) for name in schema.names])
        yield from spreadsheets.workbook(header, _sheets(batches))
        return
    if format == "csv":
        yield _bytes(csv_lines([_csv_cells(pa.array([name])) for name in schema.names]))
    spell = _csv_cells if format == "csv" else _json_cells
    for batch in batches:
        for start in range(0, batch.num_rows, _TEXT_ROWS):
            cells = [spell(column) for column in batch.slice(start, _TEXT_ROWS).columns]
            for at, field in enumerate(schema):
                if literal := (field.metadata or {}).get(b"null_as"):
                    cells[at] = cells[at].fill_null(literal.decode())
                if literal := (field.metadata or {}).get(b"exact"):
                    rounded = pc.equal(cells[at], as_text(pa.array([float(literal)]))[0])
                    cells[at] = pc.if_else(rounded, pa.scalar(literal.decode(), _TEXT), cells[at])
            lines = csv_lines(cells) if format == "csv" else _json_objects(schema, cells, "}\n")
            yield _bytes(lines)


def as_text(values: pa.Array) -> pa.Array:
    """Values as large strings that read back exactly. Times are ISO 8601, in UTC."""
    if pa.types.is_dictionary(values.type):
        return as_text(values.dictionary_decode())
    if is_nested(values.type):
        return _json_cells(values)
    if pa.types.is_timestamp(values.type):
        # pyarrow 8 needs the system's zone files to spell a time that has a zone.
        text = values.cast(pa.timestamp("us"), safe=False).cast(_TEXT)
        text = pc.replace_substring(pc.replace_substring(text, " ", "T"), ".000000", "")
        return concatenate(text, "Z")
    return values.cast(_TEXT)


def concatenate(*parts: pa.Array | str) -> pa.Array:
    """Large strings and constants, joined row by row; null where any part is."""
    typed = [pa.scalar(part, _TEXT) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*typed)


def csv_lines(cells: Sequence[pa.Array]) -> pa.Array:
    """Columns of finished cells as lines."""
    parts = [part for column in cells for part in (column.fill_null(""), ",")]
    return concatenate(*parts[:-1], "\n")


def _as_literal(values: pa.Array) -> pa.Array:
    """A whole double keeps its point, so that it is read back as a double."""
    text = as_text(values)
    if pa.types.is_floating(values.type) and pc.any(pc.equal(pc.floor(values), values)).as_py():
        whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))
        return pc.if_else(whole, concatenate(text, ".0"), text)
    return text


def _csv_cells(values: pa.Array) -> pa.Array:
    text = _as_literal(values)
    if _is_bare(values.type) or not bytes_among(text, b'",\r\n \t\\'):
        return text
    enclosed = concatenate('"', pc.replace_substring(text, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(text, _NEEDS_QUOTES), enclosed, text)


def _json_objects(fields: Iterable[pa.Field], cells: Sequence[pa.Array], end: str) -> pa.Array:
    parts: list[pa.Array | str] = []
    for field, column in zip(fields, cells):
        name = orjson.dumps(field.name).decode()
        parts += [f"{',' if parts else '{'}{name}:", column.fill_null("null")]
    return concatenate(*parts, end)


def _json_cells(values: pa.Array) -> pa.Array:
    if pa.types.is_list(values.type) or pa.types.is_large_list(values.type):
        items = _json_cells(values.values).fill_null("null")
        lists = pa.LargeListArray.from_arrays(values.offsets.cast(pa.int64()), items)
        joined = concatenate("[", pc.binary_join(lists, pa.scalar(",", _TEXT)), "]")
        return pc.if_else(values.is_valid(), joined, None)
    if pa.types.is_struct(values.type):
        objects = _json_objects(values.type, list(map(_json_cells, values.flatten())), "}")
        return pc.if_else(values.is_valid(), objects, None)
    text = _as_literal(values)
    if pa.types.is_floating(values.type):
        return pc.if_else(pc.is_finite(values), text, pa.scalar("null", _TEXT))
    if _is_bare(values.type):
        return text
    for mark in map(chr, bytes_among(text, b'\\"' + bytes(range(32)))):
        text = pc.replace_substring(text, mark, orjson.dumps(mark).decode()[1:-1])
    return concatenate('"', text, '"')


def _sheets(batches: Iterable[pa.RecordBatch]) -> Iterator[Iterator[bytes]]:
    """Rows that one sheet has no room for go on in the next."""

    def pieces() -> Iterator[tuple[int, bytes]]:
        yield (done := 0), b""
        for batch in batches:
            while batch.num_rows:
                sheet, used = divmod(done, spreadsheets.SHEET_ROWS - 1)
                rows = batch[: min(spreadsheets.SHEET_ROWS - 1 - used, _TEXT_ROWS)]
                batch, done = batch[rows.num_rows :], done + rows.num_rows
                yield sheet, _sheet_rows(rows.columns)

    return ((rows for _, rows in sheet) for _, sheet in groupby(pieces(), lambda piece: piece[0]))


def _sheet_rows(columns: Sequence[pa.Array]) -> bytes:
    cells = [_sheet_cells(values).fill_null("<c/>") for values in columns]
    return _bytes(concatenate("<row>", *cells, "</row>"))


def _sheet_cells(values: pa.Array) -> pa.Array:
    """Text is marked as text, so it is never a formula. So is a number that a sheet would round."""
    text = as_text(values)
    if values.type == pa.bool_():
        return concatenate('<c t="b"><v>', as_text(values.cast(pa.int8())), "</v></c>")
    text = pc.replace_substring_regex(text, "_(x[0-9A-Fa-f]{4}_)", r"_x005F_\1")
    for mark in map(chr, bytes_among(text, bytes(_XML_ESCAPES))):
        text = pc.replace_substring(text, mark, _XML_ESCAPES[ord(mark)])
    for mark in "\ufffe\uffff" if bytes_among(text, b"\xef") else "":
        text = pc.replace_substring(text, mark, f"_x{ord(mark):X}_")
    cells = concatenate('<c t="inlineStr"><is><t xml:space="preserve">', text, "</t></is></c>")
    if not _is_bare(values.type):
        return cells
    limit = np.inf if pa.types.is_floating(values.type) else 10.0**spreadsheets.EXACT_DIGITS
    fits = pc.less(pc.abs(values.cast(pa.float64(), safe=False)), limit)
    return pc.if_else(fits, concatenate("<c><v>", text, "</v></c>"), cells)


def is_nested(kind: pa.DataType) -> bool:
    """Whether values are spelled as JSON. Arrow's own test also passes maps and unions."""
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_struct(kind))


def _is_bare(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_())


def bytes_among(text: pa.Array, marks: bytes) -> list[int]:
    """Those of `marks` that occur in the text: far quicker to find than the cells with them."""
    data = _bytes(text)
    return [mark for mark in marks if mark in data]


def _bytes(text: pa.Array) -> bytes:
    _, offsets, data = text.buffers()
    if not len(text) or data is None:
        return b""
    start, stop = np.frombuffer(offsets, np.int64)[[text.offset, text.offset + len(text)]].tolist()
    return bytes(memoryview(data)[start:stop])


def _binary(
    format: ExportFormat, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> Iterator[bytes]:
    # Arrow counts the bytes that it has written, so the sink can be emptied under it.
    sink = io.BytesIO()
    if format == "parquet":
        writer = pq.ParquetWriter(sink, schema, version="2.6")
    else:
        writer = pa.ipc.new_stream(sink, schema)
    with writer:
        for batch in batches:
            if batch.num_rows:
                writer.write_table(pa.Table.from_arrays(batch.columns, schema=schema))
                yield sink.getvalue()
                sink.seek(0)
                sink.truncate()
    yield sink.getvalue()
