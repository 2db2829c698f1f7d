"""The account that an import gives of its files, and of the rows that it set aside."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pydantic import BaseModel, Field

from graphmill.errors import Invalid
from graphmill.formats.options import Format
from graphmill.formats.sources import Faults, Source
from graphmill.formats.writing import write_batches

REJECTED_FILE = "rejected.csv"
_REJECTED = pa.schema(
    {
        "file": pa.large_string(),
        "line": pa.int64(),
        "reason": pa.large_string(),
        "row": pa.large_string(),
    }
)


class FileReport(BaseModel):
    name: str
    format: Format
    separator: str | None
    header: bool
    skipped_lines: int = Field(description="Title, comment and empty lines above the table.")
    roles: dict[str, str] = Field(description="The column taken as key, or as src and dst.")
    stripped_prefixes: dict[str, str] = Field(description="The `label#` taken off, per role.")
    decimal: str | None = Field(description="The decimal mark, where it was given or in question.")
    date_orders: dict[str, str] = Field(description="dmy or mdy, per property that needs one.")


class ReadReport(BaseModel):
    files: list[FileReport]
    rows_read: int = Field(description="Rows of data, loaded or not.")
    rows_with_empty_end: int
    bad_rows_skipped: int
    ignored_columns: list[str] = Field(description="In a file, but undeclared or not chosen.")
    missing_columns: list[str] = Field(description="Declared, but absent from a file.")
    renamed_columns: dict[str, str]
    notes: list[str] = Field(description="What may not be as the user expects.")


def record_rejects(path: Path, source: Source, first_line: int, faults: list[Faults]) -> None:
    """Add one block's rejected rows to the file at `path`, in the order of their lines."""
    lines = np.concatenate([group.lines for group in faults]).astype(np.int64) + first_line
    columns = [
        pa.repeat(source.file.name.encode(errors="replace").decode(), len(lines)),
        pa.array(source.layout.places(lines)),
        pa.concat_arrays([group.reasons.cast(pa.large_string()) for group in faults]),
        pa.concat_arrays([group.rows for group in faults]),
    ]
    batch = pa.record_batch(columns, _REJECTED.names).take(np.argsort(lines))
    header, *body = write_batches("csv", _REJECTED, [batch])
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as output:
        output.writelines(body if output.tell() else [header, *body])


def first_fault(source: Source, first_line: int, bad_rows: list[Faults]) -> Invalid:
    line, reason = min(
        (int(faults.lines[0]), faults.reasons[0].as_py())
        for faults in bad_rows
        if len(faults.lines)
    )
    place = f"{source.layout.unit} {source.layout.places(np.array(first_line + line))}"
    return Invalid(
        f"{source.file.title}, {place}: {reason} With on_error=skip, such rows are set aside."
    )
