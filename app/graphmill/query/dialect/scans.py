"""`V()` and `E()` with no keys: whole tables, read through the selection engine."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from graphmill.datatypes import INT64_MAX
from graphmill.query.dialect.batches import Batch
from graphmill.query.dialect.shaping import ordered, sliced
from graphmill.query.dialect.streams import Elements, Scan, always
from graphmill.query.dialect.view import GraphView
from graphmill.query.edges import stranded
from graphmill.query.limits import growing_spans
from graphmill.query.selection import Selection
from graphmill.storage.keys import KeyIndex, union
from graphmill.tables.snapshot import Snapshot, Version

# The first chunk's size, where the steps that follow do not say how much they will read.
_GUESS = 1000
_rowless: "WeakKeyDictionary[Snapshot, tuple[list[Version], KeyIndex]]" = WeakKeyDictionary()


def scan_tables(view: GraphView, shape: str, tables: Sequence[Snapshot]) -> Elements:
    scans = [scan_table(view, table, Scan()) for table in tables]
    if len(scans) == 1:
        return scans[0]

    def batches(most: int | None) -> Iterator[Batch]:
        for owner, scan in enumerate(scans):
            for batch in scan.batches(most):
                yield Batch.of(tuple(tables), owner, batch.rows, batch.ids)

    return Elements(shape, tuple(tables), batches, None, lambda: sum(s.count() for s in scans))


def scan_table(view: GraphView, table: Snapshot, scan: Scan) -> Elements:
    """A table's rows and then, for a vertex table, the vertices that only edges name."""
    selection = Selection(table, scan.condition, scan.order, view.now, view.deadline)

    def stored(most: int | None) -> Iterator[Batch]:
        for rows, _ in selection.chunks(0, most or _GUESS):
            yield Batch.of((table,), 0, rows)

    rows = Elements(table.layout.shape, (table,), stored, scan, selection.count)
    if table.layout.kind != "vertex":
        return rows
    edges, program = view.edge_tables(table.name), selection.program
    if program and "id" not in program.columns:
        blank = {name: table.column(name, np.array([-1])) for name in program.columns}
        edges = edges if program.mask(blank, 1)[0] else []
    return _with_rowless(view, rows, scan, edges) if edges else rows


def _with_rowless(view: GraphView, rows: Elements, scan: Scan, edges: list[Snapshot]) -> Elements:
    (table,), condition = rows.tables, scan.condition
    # Their properties are all null, so only a key on the id can order them.
    by_id = next((key for key in scan.order if key.field == "id"), None)

    def rowless(most: int | None) -> Iterator[Batch]:
        keys = _only_in_edges(table, edges)
        for start, stop in growing_spans(0, len(keys), most or _GUESS):
            view.deadline.check()
            places = np.arange(start, stop)
            ids = keys.ids(len(keys) - 1 - places if by_id and by_id.descending else places)
            yield Batch.of((table,), 0, np.full(len(ids), -1), ids)

    others = rows.through(rowless)
    if condition is not None:
        others = others.filtered(view, always(condition))

    def batches(most: int | None) -> Iterator[Batch]:
        for part in (rows, others):
            yield from sliced(part, 0, INT64_MAX).batches(most)

    def count() -> int:
        rest = len(_only_in_edges(table, edges)) if condition is None else others.count()
        return rows.count() + rest

    whole = rows.through(batches)
    if by_id or len(scan.order) > 1:
        whole = ordered(view, whole, scan.order, presorted=True)
    return replace(whole, scan=scan, quick_count=count)


def _only_in_edges(table: Snapshot, edges: list[Snapshot]) -> KeyIndex:
    versions = [each.version for each in edges]
    seen, keys = _rowless.get(table, (None, KeyIndex([])))
    if seen != versions:
        parts = []
        for each in edges:
            for number, segment in enumerate(each.segments):
                span = segment.keys.span(table.name)
                live = np.ones(len(segment.keys), np.bool_)
                live[stranded(each, number)] = False
                parts.append(segment.keys.take(np.flatnonzero(live[span]) + span.start))
        keys = union(parts)[0]
        keys = keys.take(np.flatnonzero(table.locate(keys) < 0))
        _rowless[table] = versions, keys
    return keys
