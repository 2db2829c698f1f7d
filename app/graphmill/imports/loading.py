"""The run that turns an uploaded file into a new version of a table, whole or not at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from sqlmodel import Session

from graphmill.catalog.database import Transaction
from graphmill.catalog.lookup import TablesByName, find_table
from graphmill.catalog.models import RunRecord
from graphmill.errors import Invalid
from graphmill.formats.opening import open_documents
from graphmill.formats.options import InputFile, Target
from graphmill.formats.report import REJECTED_FILE
from graphmill.formats.rows import RowReader, TypesChanged
from graphmill.formats.scratch import Scratch
from graphmill.graphs.compacting import segment_mb
from graphmill.graphs.identity import refuse_shared_keys
from graphmill.imports.archives import files_in
from graphmill.imports.declaring import NewRows, Publisher
from graphmill.imports.options import ImportOptions, find_target
from graphmill.imports.partitioned.loading import (
    GraphLoaded,
    GraphOrder,
    load_graph,
    plan_graph_import,
    publish_graph,
)
from graphmill.imports.uploads import spooled_file
from graphmill.runs.handling import Attempt, Handler
from graphmill.runs.limits import rough_estimate
from graphmill.tables.layout import Column, End, Layout
from graphmill.tables.segments import segment_from_rows
from graphmill.tables.store import Store

# Reading is about this much of an import's time.
_READ_SHARE = 0.5
# An import's peak memory, for each byte of its file, and for each of one segment's parsed rows.
_PEAK_PER_FILE_BYTE, _PEAK_PER_PARSED_BYTE = 4, 3
_ONLY_EDGES = (
    "Only the edges were loaded. To load the vertices too, import the file into the graph, or "
    "again into a table of vertices."
)


@dataclass(frozen=True)
class Order:
    """With no `layout`, the file declares the table."""

    options: ImportOptions
    target: Target
    layout: Layout | None
    segment_bytes: float
    max_bytes: int


@dataclass(frozen=True)
class Loaded(NewRows):
    summary: dict[str, Any]


def plan_import(
    store: Store, session: Session, graph_id: int, table: str, options: ImportOptions
) -> Order:
    target = find_target(session, graph_id, table, options)
    record = find_table(session, graph_id, table)
    layout = Layout(**record.layout) if record and target.properties is not None else None
    settings = store.settings
    return Order(options, target, layout, segment_mb(settings) * 2**20, settings.max_upload_bytes)


def _prepare(store: Store, transaction: Transaction, run: RunRecord) -> Order | GraphOrder:
    """An import that names no table is one of a whole graph."""
    if not run.table:
        return plan_graph_import(store, transaction, run)
    return plan_import(store, transaction, run.graph_id, run.table, ImportOptions(**run.definition))


def _memory(store: Store, run: RunRecord, order: Order | GraphOrder) -> int:
    """A table's import holds one segment's rows at a time, but a graph's holds them all."""
    peak: float = _PEAK_PER_FILE_BYTE * spooled_file(store.folders, run.id).stat().st_size
    if isinstance(order, Order):
        peak = min(peak, _PEAK_PER_PARSED_BYTE * order.segment_bytes)
    return rough_estimate(store.settings, peak)


def _execute(order: Order | GraphOrder, attempt: Attempt) -> Loaded | GraphLoaded:
    if isinstance(order, GraphOrder):
        return load_graph(order, attempt)
    upload = InputFile(spooled_file(attempt.folders, attempt.run_id), order.options.filename)
    return load_files(order, [upload], attempt)


def load_files(order: Order, given: Sequence[InputFile], attempt: Attempt) -> Loaded:
    """Each of the files may be an archive of more."""
    attempt.stage("read", 0)
    scratch, reading = Scratch(attempt.scratch, order.max_bytes), order.options.reading
    files = [file for each in given for file in files_in(each, scratch)]
    documents = list(open_documents(files, reading, scratch))
    sources = (each.read_for(order.target) for each in documents)
    reader = RowReader(sources, order.target, reading, attempt.scratch / REJECTED_FILE)
    try:
        segments = _load(order, reader, attempt)
    except TypesChanged:
        segments = _load(order, reader, attempt)
    report = reader.report()
    if len(order.target.ends) == 2 and any(each.whole_graph for each in documents):
        report.notes.append(_ONLY_EDGES)
    loaded = report.rows_read - report.rows_with_empty_end - report.bad_rows_skipped
    if (rejected := attempt.scratch / REJECTED_FILE).exists():
        (folder := attempt.folders.reports / attempt.run_id).mkdir(exist_ok=True)
        rejected.replace(folder / REJECTED_FILE)
    if not loaded and order.options.mode == "replace" and not order.options.allow_empty:
        subject = f"{given[0].title} has" if len(given) == 1 else "The files have"
        raise Invalid(
            f"{subject} no usable row ({report.rows_read:,} were read), so the table is "
            "left as it was. To empty it, set allow_empty=true."
        )
    summary = {"rows_loaded": loaded, **report.dict()}
    append = order.options.mode != "replace"
    return Loaded(_layout(order, reader), order.layout is None, append, segments, summary)


def _load(order: Order, reader: RowReader, attempt: Attempt) -> list[str]:
    """Cuts a segment whenever the rows in hand fill the memory budget."""
    layout, segments = _layout(order, reader), []
    batches: list[pa.RecordBatch] = []
    held, read = 0, 0.0

    def note_progress(share: float) -> None:
        nonlocal read
        read = share * _READ_SHARE
        attempt.stage("read", read)

    def cut() -> None:
        attempt.stage("index", read)
        rows = dict(zip(layout.fields, pa.Table.from_batches(batches).columns))
        batches.clear()
        segment = segment_from_rows(layout, rows)
        attempt.stage("write", 1.8 * read)
        segments.append(attempt.add_segment(segment))

    for batch in reader.batches(note_progress):
        batches.append(batch)
        if (held := held + batch.nbytes) >= order.segment_bytes:
            held = 0
            cut()
    if batches:
        cut()
    return segments


def _layout(order: Order, reader: RowReader) -> Layout:
    ends = zip(order.target.ends, reader.key_types)
    return order.layout or Layout(
        shape="vertices" if len(order.target.ends) == 1 else "edges",
        ends=[End(label=end.label, key_type=key_type) for end, key_type in ends],
        columns=[Column(name=name, type=type) for name, type in reader.properties.items()],
        directed=reader.directed is not False,
        unique=bool(order.options.unique),
    )


def publish_import(store: Store, transaction: Transaction, run: RunRecord, loaded: Loaded) -> None:
    tables = TablesByName(transaction, run.graph_id)
    if loaded.layout.shape == "vertices":
        parts = (
            part for name in loaded.segments for part in store.segment(name).keys.parts.values()
        )
        for part in parts:
            refuse_shared_keys(store, transaction, tables, run.table, part.array)
    Publisher(store, transaction, run, tables).publish(run.table, loaded)
    run.summary = loaded.summary


def _commit(
    store: Store, transaction: Transaction, run: RunRecord, loaded: Loaded | GraphLoaded
) -> None:
    if isinstance(loaded, GraphLoaded):
        return publish_graph(store, transaction, run, loaded)
    publish_import(store, transaction, run, loaded)


IMPORT: Handler[Order | GraphOrder, Loaded | GraphLoaded] = Handler(
    _prepare, _execute, _commit, _memory
)
