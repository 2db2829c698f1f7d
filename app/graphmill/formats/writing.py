"""Stream tables out as CSV, JSON lines, Parquet or Arrow, and spell values as text."""

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

ExportFormat = Literal["csv", "jsonl", "parquet", "arrow"]
MEDIA_TYPES: dict[str, str] = {
    "csv": "text/csv",
    "jsonl": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
    "arrow": "application/vnd.apache.arrow.stream",
}
_TEXT = pa.large_string()
_TEXT_ROWS = 1 << 16
# Import trims bare cells, and reads a bare \N as null.
_NEEDS_QUOTES = r'[",\r\n]|^[ \t]|[ \t]$|^\\N$'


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
            yield _bytes(csv_lines(cells) if format == "csv" else _json_lines(schema, cells))


def as_text(values: pa.Array) -> pa.Array:
    """Values as large strings that read back exactly. Times are ISO 8601, in UTC."""
    if pa.types.is_dictionary(values.type):
        return as_text(values.dictionary_decode())
    if pa.types.is_list(values.type) or pa.types.is_large_list(values.type):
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


def _csv_cells(values: pa.Array) -> pa.Array:
    text = as_text(values)
    if _is_bare(values.type) or not bytes_among(text, b'",\r\n \t\\'):
        return text
    enclosed = concatenate('"', pc.replace_substring(text, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(text, _NEEDS_QUOTES), enclosed, text)


def _json_lines(schema: pa.Schema, cells: Sequence[pa.Array]) -> pa.Array:
    parts: list[pa.Array | str] = []
    for name, column in zip(schema.names, cells):
        parts += [
            f"{',' if parts else '{'}{orjson.dumps(name).decode()}:",
            column.fill_null("null"),
        ]
    return concatenate(*parts, "}\n")


def _json_cells(values: pa.Array) -> pa.Array:
    if pa.types.is_list(values.type) or pa.types.is_large_list(values.type):
        items = _json_cells(values.values).fill_null("null")
        lists = pa.LargeListArray.from_arrays(values.offsets.cast(pa.int64()), items)
        joined = concatenate("[", pc.binary_join(lists, pa.scalar(",", _TEXT)), "]")
        return pc.if_else(values.is_valid(), joined, None)
    text = as_text(values)
    if pa.types.is_floating(values.type):
        return pc.if_else(pc.is_finite(values), text, pa.scalar("null", _TEXT))
    if _is_bare(values.type):
        return text
    for mark in map(chr, bytes_among(text, b'\\"' + bytes(range(32)))):
        text = pc.replace_substring(text, mark, orjson.dumps(mark).decode()[1:-1])
    return concatenate('"', text, '"')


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
