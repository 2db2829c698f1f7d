"""A dry run of an import: how a file would be read, and what would be set aside."""

import tempfile
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
from pydantic import BaseModel, Field
from sqlmodel import Session

from graphmill.catalog.lookup import get_graph
from graphmill.datatypes import KeyType, ValueType
from graphmill.errors import Invalid, NotFound, TooLarge
from graphmill.formats.opening import open_documents
from graphmill.formats.options import MAX_ROW_BYTES, InputFile, Target
from graphmill.formats.report import REJECTED_FILE, ReadReport
from graphmill.formats.rows import RowReader, TypesChanged
from graphmill.formats.scratch import Scratch
from graphmill.formats.writing import as_text
from graphmill.imports.archives import files_in
from graphmill.imports.options import ImportOptions, find_target
from graphmill.tables.store import Store

MAX_PREVIEW_BYTES = 64 << 20
_MAX_UNPACKED_BYTES = 8 * MAX_PREVIEW_BYTES
_SHOWN = 10


class Rejected(BaseModel):
    file: str
    line: int
    reason: str
    row: str


class Preview(BaseModel):
    problem: str | None = Field(None, description="Why the file cannot be read with these options.")
    partial: bool = Field(False, description="Only the start of the file was read.")
    file_columns: list[str] = Field([], description="The first file's columns; '' if unnamed.")
    key_types: dict[str, KeyType] = Field({}, description="For each label that the rows name.")
    properties: dict[str, ValueType] = {}
    rows: list[dict[str, str | None]] = Field([], description="The first rows, as text.")
    rejected: list[Rejected] = Field([], description="The first rows that cannot be loaded.")
    report: ReadReport | None = Field(None, description="As an import with `on_error=skip` gives.")


def preview_import(
    store: Store, graph: str, table: str, options: ImportOptions, content: bytes, partial: bool
) -> Preview:
    """With `partial`, the content is only the start of a text file. Nothing is stored."""
    with store.catalog.read() as session:
        target = find_target(session, _graph_id(session, graph), table, options)
    preview = Preview(partial=partial)
    with tempfile.TemporaryDirectory(dir=store.folders.uploads) as folder:
        upload = InputFile(Path(folder, "body"), options.filename, partial)
        upload.path.write_bytes(content)
        try:
            _read(upload, target, options, preview)
        except Invalid as error:
            preview.problem = str(error)
        except TooLarge:
            raise too_large_to_preview() from None
    return preview


def too_large_to_preview() -> TooLarge:
    return TooLarge(
        f"A preview takes up to {MAX_PREVIEW_BYTES >> 20} MB, or {_MAX_UNPACKED_BYTES >> 20} MB "
        "unpacked. Send the start of a text file with partial=true, or import without a preview."
    )


def first_rejected(path: Path) -> list[Rejected]:
    """The start of an import's file of rejected rows, which exists only if there are any."""
    if not path.exists():
        return []
    text = dict.fromkeys(("file", "reason", "row"), pa.string())
    with pyarrow.csv.open_csv(
        path,
        pyarrow.csv.ReadOptions(block_size=4 * MAX_ROW_BYTES),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=text),
    ) as batches:
        return [Rejected(**row) for row in batches.read_next_batch()[:_SHOWN].to_pylist()]


def _graph_id(session: Session, name: str) -> int:
    """A graph that is yet to be created has no tables, like this id that no graph has."""
    try:
        return get_graph(session, name).id
    except NotFound:
        return 0


def _read(upload: InputFile, target: Target, options: ImportOptions, preview: Preview) -> None:
    """Fills the preview as far as it gets: the columns are known even if the ends are not."""
    scratch, reading = upload.path.parent, options.reading.copy(update={"on_error": "skip"})
    room = Scratch(scratch, _MAX_UNPACKED_BYTES)
    sources = [d.read_for(target) for d in open_documents(files_in(upload, room), reading, room)]
    preview.file_columns = [name.strip() for name in sources[0].layout.names]
    reader = RowReader(sources, target, reading, scratch / REJECTED_FILE)
    try:
        preview.rows = _first_rows(reader)
    except TypesChanged:
        preview.rows = _first_rows(reader)
    preview.key_types = {end.label: type for end, type in zip(target.ends, reader.key_types)}
    preview.properties, preview.report = reader.properties, reader.report()
    preview.rejected = first_rejected(scratch / REJECTED_FILE)


def _first_rows(reader: RowReader) -> list[dict[str, Any]]:
    """Reads to the end, since any row may change a type or be rejected."""
    rows: list[dict[str, Any]] = []
    for batch in reader.batches(lambda _: None):
        texts = [as_text(values[: _SHOWN - len(rows)]) for values in batch.columns]
        rows += pa.record_batch(texts, batch.schema.names).to_pylist()
    return rows
