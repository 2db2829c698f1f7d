"""Turns the text that PostgreSQL's COPY sends into Parquet with the query's own types.

Fetching rows as values would make a Python object of each cell.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from graphmill.errors import Invalid, quoted
from graphmill.formats.options import MAX_ROW_BYTES

COPY_OPTIONS = "FORMAT csv, NULL '\\N', ENCODING 'UTF8'"
OUTPUT_SETTINGS = "SET DateStyle = ISO; SET extra_float_digits = 3; SET client_encoding = UTF8"

_NUMERIC = 1700
# By PostgreSQL's number for each type. Any other stays text.
_TYPES = {
    16: pa.bool_(),
    20: pa.int64(),
    21: pa.int64(),
    23: pa.int64(),
    700: pa.float64(),
    701: pa.float64(),
    1082: pa.date32(),
    1114: pa.timestamp("us"),
    1184: pa.timestamp("us", "UTC"),
}
_BLOCK_BYTES = 8 * MAX_ROW_BYTES


def convert_answer(text: Path, columns: Sequence[tuple[str, int]], target: Path) -> None:
    """`columns` are names and type numbers."""
    names = [name for name, _ in columns]
    if len(set(names)) < len(names):
        twice = quoted(max(names, key=names.count))
        raise Invalid(f"The query has two columns named {twice}. Rename one with AS.")
    if not names:
        raise Invalid("The query selects no column. Name some after SELECT.")
    types = {name: _TYPES.get(number, pa.string()) for name, number in columns}
    try:
        for name in (name for name, number in columns if number == _NUMERIC):
            types[name] = _numeric_type(_batches(text, types | {name: pa.string()}, [name]))
        schema = pa.schema(types)
        plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
        with pq.ParquetWriter(target, schema, version="2.6", **plain) as writer:
            for batch in _batches(text, types, names):
                writer.write_batch(batch)
    except pa.ArrowInvalid as error:
        raise Invalid(
            f"The query gives a value that cannot be stored ({str(error)[:200]}; columns count "
            "from 0). Leave it out, or cast its column to text."
        ) from None


def _numeric_type(batches: Iterator[pa.RecordBatch]) -> pa.DataType:
    """A number may be a key, so it stays text where a digit before its point could change."""
    whole, long = True, False
    for batch in batches:
        long |= bool(pc.any(pc.match_substring_regex(batch.column(0), "^-?[0-9]{16}")).as_py())
        try:
            batch.column(0).cast(pa.int64())
        except pa.ArrowInvalid:
            whole = False
    return pa.int64() if whole else pa.string() if long else pa.float64()


def _batches(
    text: Path, types: dict[str, pa.DataType], wanted: list[str]
) -> Iterator[pa.RecordBatch]:
    if not text.stat().st_size:
        return
    yield from pyarrow.csv.open_csv(
        text,
        pyarrow.csv.ReadOptions(column_names=list(types), block_size=_BLOCK_BYTES),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=types,
            include_columns=wanted,
            null_values=["\\N"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            true_values=["t"],
            false_values=["f"],
        ),
    )
