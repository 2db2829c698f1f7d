"""The run that turns files of labelled rows into new versions of their tables, all or none."""

import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from graphmill.catalog.database import Transaction
from graphmill.catalog.lookup import tables_of
from graphmill.catalog.models import RunRecord
from graphmill.errors import Conflict, Invalid
from graphmill.formats.opening import open_documents
from graphmill.formats.options import InputFile
from graphmill.formats.report import REJECTED_FILE, ReadReport
from graphmill.formats.scratch import Scratch
from graphmill.graphs.config import MAX_TABLES
from graphmill.graphs.identity import EDGE_ID, strategy_of
from graphmill.imports.archives import files_in
from graphmill.imports.declaring import NewRows, Publisher
from graphmill.imports.options import DEFAULT_LABEL, GraphImportOptions
from graphmill.imports.partitioned.edge_ids import identify_edges
from graphmill.imports.partitioned.files import sort_files
from graphmill.imports.partitioned.labelled import by_label
from graphmill.imports.partitioned.reading import Part
from graphmill.imports.partitioned.stored import Stored
from graphmill.imports.partitioned.tables import Partition, Partitioner
from graphmill.imports.partitioned.vertices import Vertices
from graphmill.imports.uploads import spooled_file
from graphmill.runs.handling import Attempt
from graphmill.tables.folders import FrozenTable
from graphmill.tables.layout import Layout
from graphmill.tables.publishing import freeze
from graphmill.tables.store import Store

# Progress once the files are read, and once their ids are numbered.
_READ, _NUMBERED = 0.4, 0.6


@dataclass(frozen=True)
class GraphOrder:
    options: GraphImportOptions
    layouts: dict[str, Layout]
    frozen: list[FrozenTable]
    implied: frozenset[str]
    max_bytes: int


@dataclass(frozen=True)
class GraphLoaded:
    """`implied` are the labels that only edges name."""

    implied: list[Layout]
    tables: dict[str, NewRows]
    summary: dict[str, Any]
    dry_run: bool


class _Rehearsed(Exception):
    """Undoes what a dry run has published."""


def plan_graph_import(store: Store, transaction: Transaction, run: RunRecord) -> GraphOrder:
    tables = tables_of(transaction, run.graph_id)
    frozen = [freeze(store, transaction, t) for t in tables.values() if t.job_id is None]
    run.inputs = [table.to_json() for table in frozen]
    return GraphOrder(
        GraphImportOptions(**run.definition),
        {name: Layout(**table.layout) for name, table in tables.items()},
        frozen,
        frozenset(name for name, table in tables.items() if table.implied),
        store.settings.max_upload_bytes,
    )


def load_graph(order: GraphOrder, attempt: Attempt) -> GraphLoaded:
    options, stored = order.options, Stored(order.layouts, order.frozen, attempt.folders)
    parts, append = _read(order, attempt), options.mode != "replace"
    sides = {
        kind: [part for part in parts if part.holds_edges == (kind == "edge")]
        for kind in ("vertex", "edge")
    }
    for kind, side in () if append else sides.items():
        stored.replaced.update(stored.tables_of(kind, {n for part in side for n in part.labels}))
    attempt.stage("partition", _READ)
    vertices = Vertices(parts, stored, options)
    _keep_rejected(parts, attempt)
    listed, edges = (by_label(s, vertices.numbers, vertices.owners >= 0) for s in sides.values())
    _require_rows(parts, {*listed, *edges}, append)
    edge_ids = identify_edges(edges, stored, options)
    partitioner = Partitioner(stored, order.implied, vertices, edge_ids, options)
    partitions = [partitioner.of_vertices(rows) for rows in listed.values()]
    for rows in edges.values():
        for partition in partitioner.of_edges(rows):
            partitions.append(partition)
            _require_room(len(order.layouts) + sum(each.declares for each in partitions))
    _require_distinct(partitions)
    tables = {name: NewRows(order.layouts[name], False, False, []) for name in stored.replaced}
    sizes = dict.fromkeys(sorted(tables), 0)
    for done, each in enumerate(partitions):
        progress = _NUMBERED + (1 - _NUMBERED) * done / len(partitions)
        attempt.stage("index", progress)
        segment = partitioner.segment(each)
        attempt.stage("write", progress)
        stored_as = [] if options.dry_run else [attempt.add_segment(segment)]
        tables[each.name] = NewRows(each.layout, each.declares, append, stored_as)
        sizes[each.name] = len(segment)
    summary: dict[str, Any] = {
        "rows_loaded": sum(len(rows) for side in (listed, edges) for rows in side.values()),
        "tables": sizes,
        "id_strategies": {each.name: strategy_of(each.layout) for each in partitions},
        "first_vertex_id": vertices.first_generated,
        "first_edge_id": edge_ids.first_generated,
        **_report(parts, partitions).dict(),
    }
    if options.dry_run:
        note = f"This was a dry run, which stored nothing. Usable rows: {summary['rows_loaded']:,}."
        summary |= {"rows_loaded": 0, "tables": {}, "planned_tables": sizes}
        summary["notes"].append(note)
    implied = [partitioner.vertex_layout(label) for label in vertices.keys if label not in listed]
    return GraphLoaded(implied, tables, summary, options.dry_run)


def publish_graph(
    store: Store, transaction: Transaction, run: RunRecord, loaded: GraphLoaded
) -> None:
    """A dry run declares its tables too, since only the catalog can refuse their names."""
    with suppress(_Rehearsed), transaction.undoable():
        publisher = Publisher(store, transaction, run, tables_of(transaction, run.graph_id))
        for layout in loaded.implied:
            publisher.imply_vertices(layout)
        for name, rows in sorted(loaded.tables.items(), key=lambda item: len(item[1].layout.ends)):
            publisher.publish(name, rows)
        if loaded.dry_run:
            raise _Rehearsed
    run.summary = loaded.summary


def _read(order: GraphOrder, attempt: Attempt) -> list[Part]:
    attempt.stage("read", 0)
    options, scratch = order.options, Scratch(attempt.scratch, order.max_bytes)
    upload = InputFile(spooled_file(attempt.folders, attempt.run_id), options.filename)
    documents = open_documents(files_in(upload, scratch), options.reading, scratch)
    texts = {c.name for t in order.frozen for c in t.layout.columns if c.type == "string"}
    batches = sort_files(documents, options, texts)
    defaults = options.default_vertex_label or DEFAULT_LABEL, options.default_edge_label

    def note_progress(done: int, share: float) -> None:
        attempt.stage("read", _READ * (done + share) / len(batches))

    return [
        Part(batch, defaults[len(batch.spaces) - 1], scratch.new_path(), partial(note_progress, at))
        for at, batch in enumerate(batches)
    ]


def _keep_rejected(parts: Sequence[Part], attempt: Attempt) -> None:
    folder = attempt.folders.reports / attempt.run_id
    for at, path in enumerate(part.rejected for part in parts if part.rejected.exists()):
        folder.mkdir(exist_ok=True)
        with path.open("rb") as rows, (folder / REJECTED_FILE).open("ab" if at else "wb") as kept:
            if at:
                rows.readline()
            shutil.copyfileobj(rows, kept)


def _require_rows(parts: Sequence[Part], labels: set[str], append: bool) -> None:
    """A replace never empties a label."""
    lost = sorted({label for part in parts for label in part.labels} - labels)
    if not append and (lost or not labels):
        which = f" of '{lost[0]}'" if lost else ""
        raise Invalid(f"The files have no usable row{which}, so the graph is left as it was.")


def _require_room(tables: int) -> None:
    if tables > MAX_TABLES:
        raise Invalid(
            f"The graph would have over {MAX_TABLES:,} tables, with one for each edge label and "
            "pair of vertex labels. Use fewer labels, and keep the finer kinds in a property."
        )


def _require_distinct(partitions: Sequence[Partition]) -> None:
    for name, count in Counter(each.name for each in partitions).most_common(1):
        if count > 1:
            raise Conflict(f"Two kinds of edge would both go into '{name}'. Rename a label.")


def _report(parts: Sequence[Part], partitions: Sequence[Partition]) -> ReadReport:
    """The parts' reports as one, with what the tables did not take or did not get."""
    ignored = [name for part in parts for name in part.report.ignored_columns]
    missing = []
    for each in partitions:
        fields, names = each.layout.fields, each.source.names
        ignored += [f"{each.name}.{name}" for name in names if name not in fields]
        absent = (c.name for c in each.layout.columns if c.name not in (*names, EDGE_ID))
        missing += [f"{each.name}.{name}" for name in absent]
    reports = [part.report for part in parts]
    return ReadReport(
        files=[file for report in reports for file in report.files],
        rows_read=sum(report.rows_read for report in reports),
        rows_with_empty_end=sum(report.rows_with_empty_end for report in reports),
        bad_rows_skipped=sum(report.bad_rows_skipped for report in reports),
        ignored_columns=list(dict.fromkeys(ignored)),
        missing_columns=missing,
        renamed_columns={old: new for r in reports for old, new in r.renamed_columns.items()},
        notes=list(dict.fromkeys(note for report in reports for note in report.notes)),
    )
