"""The run that erases vertices from every version of every table of a graph, for good.

No other run of the graph overlaps it, so none can publish what it read before. Small writes go on,
and whatever they have added by the end is cleared in the final transaction.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field, StrictStr
from sqlmodel import col, select

from graphmill.catalog import audit
from graphmill.catalog.database import Transaction, delete_where, update_where
from graphmill.catalog.lookup import get_graph, jobs_of, tables_of
from graphmill.catalog.models import GraphRecord, LogEntry, Manifest, RunRecord
from graphmill.catalog.sources import sources_of
from graphmill.errors import Invalid, choices, quoted
from graphmill.graphs.writes import vertex_id
from graphmill.inputs import Input, Key
from graphmill.jobs.explaining import ERASED
from graphmill.removals.copies import Origin, bound_files, find_untraceable, origins_of, recompute
from graphmill.removals.deleting import BYTES_PER_ROW
from graphmill.removals.mentions import Mentions
from graphmill.removals.traces import clear_records, clear_report
from graphmill.runs import queue
from graphmill.runs.admission import ALONE_IN_GRAPH
from graphmill.runs.handling import Attempt, Handler
from graphmill.runs.limits import rough_estimate
from graphmill.storage.segment import Segment
from graphmill.tables.layout import Layout
from graphmill.tables.pruning import as_stored, without_text, without_vertices
from graphmill.tables.publishing import fold_log, kept_versions
from graphmill.tables.sizes import PINNING
from graphmill.tables.store import Store, find_served

MAX_IDS = 1000


class Erasure(Input):
    ids: list[StrictStr] = Field(..., min_items=1, max_items=MAX_IDS, example=["user#7"])


@dataclass(frozen=True)
class _Order:
    ids: list[str]
    segments: dict[str, Layout]
    reports: list[str]
    origins: dict[str, Origin]


@dataclass
class _Cleared:
    """`segments` has every one that was looked at, and what takes its place, or else itself.

    `hints` has the columns of each that may still be about one of the vertices.
    """

    mentions: Mentions
    segments: dict[str, str] = field(default_factory=dict)
    layouts: dict[str, Layout] = field(default_factory=dict)
    hints: dict[str, list[str]] = field(default_factory=dict)
    found: set[int] = field(default_factory=set)
    untraceable: set[str] = field(default_factory=set)
    rejected_rows: int = 0

    def clear(
        self, name: str, old: Segment, layout: Layout, save: Callable[[Segment], str]
    ) -> None:
        self.found.update(np.flatnonzero(old.keys.find(self.mentions.ids) >= 0).tolist())
        new = without_text(without_vertices(old, layout, self.mentions.ids), self.mentions.named_by)
        self.segments[name] = name if new is old else save(new)
        self.layouts[name] = as_stored(layout, new)
        plain = {column.name for column in layout.columns if column.type != "id"}
        self.hints[name] = [
            column
            for column, values in new.columns.items()
            if column in plain and self.mentions.hinted_at(values)
        ]

    def changes(self, names: list[str], layout: dict[str, Any] | None) -> dict[str, Any]:
        """What changes in a manifest, or in a run's input. A result is a single segment."""
        if names and layout is not None and not layout["ends"]:
            layout = self.layouts[names[0]].dict()
        return {"segments": [self.segments[name] for name in names], "layout": layout}


def request_erasure(store: Store, graph: str, erasure: Erasure) -> str:
    """The id of the run."""
    with store.catalog.write() as transaction:
        graph_id = get_graph(transaction, graph).id
        layouts = [Layout(**table.layout) for table in tables_of(transaction, graph_id).values()]
        ends = {end.label: end for layout in layouts for end in layout.ends}
        ids = set()
        for id in erasure.ids:
            label, _, key = id.partition("#")
            if label not in ends:
                raise Invalid(
                    f"{quoted(id)} does not start with a vertex label of the graph, as in "
                    f"'user#7'. {choices(label, ends)}"
                )
            try:
                ids.add(vertex_id(ends[label], Key.check(key)))
            except ValueError as error:
                raise Invalid(f"{quoted(id)} is no id: {error}.") from None
        place = {"graph_id": graph_id, "table": "", "lane": f"erasure:{graph_id}"}
        what = {"kind": ALONE_IN_GRAPH, "definition": {"ids": sorted(ids)}}
        run = queue.enqueue(transaction, "manual", **place, **what)
        audit.record(transaction, "erasure.requested", graph, run.id, vertices=len(ids))
        return run.id


def _prepare(store: Store, transaction: Transaction, run: RunRecord) -> _Order:
    imports = select(RunRecord.id).where(
        RunRecord.graph_id == run.graph_id, col(RunRecord.kind).in_(("import", "refresh"))
    )
    segments = _kept_segments(store, transaction, run.graph_id)
    origins = origins_of(transaction, run.graph_id)
    return _Order(run.definition["ids"], segments, transaction.exec(imports).all(), origins)


def _memory(store: Store, run: RunRecord, order: _Order) -> int:
    """Segments are rewritten one at a time, and only those that hold one of the vertices."""
    rows = max((len(store.segment(name)) for name in order.segments), default=0)
    return rough_estimate(store.settings, BYTES_PER_ROW * rows)


def _execute(order: _Order, attempt: Attempt) -> _Cleared:
    cleared = _Cleared(Mentions(order.ids))
    for done, (name, layout) in enumerate(order.segments.items()):
        attempt.stage("erase", done / len(order.segments))
        # One that has been swept meanwhile needs no clearing.
        if (attempt.folders.segments / name).exists():
            cleared.clear(name, attempt.folders.open_segment(name), layout, attempt.add_segment)
    cleared.untraceable = find_untraceable(
        order.origins, cleared.segments, cleared.layouts, attempt.folders
    )
    for id in order.reports:
        folder = attempt.folders.reports / id
        cleared.rejected_rows += clear_report(folder, cleared.mentions, attempt.scratch)
    return cleared


def _commit(store: Store, transaction: Transaction, run: RunRecord, cleared: _Cleared) -> None:
    graph, save = transaction.get(GraphRecord, run.graph_id), partial(
        store.folders.add_segment, run.id
    )
    assert graph is not None
    for name, layout in _kept_segments(store, transaction, graph.id).items():
        if name not in cleared.segments:
            cleared.clear(name, store.segment(name), layout, save)
    changed, emptied = _swap_versions(transaction, graph.id, cleared)
    for other in _pinning_runs(transaction, graph.id):
        other.inputs = [
            read | {"segments": [], ERASED: True}
            if cleared.untraceable.intersection(read["segments"])
            else read | cleared.changes(read["segments"], read["layout"])
            for read in other.inputs
        ]
    # Versions keep their numbers, so the next scheduled run would otherwise be skipped.
    computed = RunRecord.graph_id == graph.id, col(RunRecord.fingerprint).is_not(None)
    if changed:
        update_where(transaction, RunRecord, *computed, fingerprint=None)
    clear_records(transaction, graph, cleared.mentions)
    transaction.tick()
    queued, waiting = recompute(transaction, graph.id, emptied)
    run.summary = {
        "vertices": len(cleared.mentions.ids),
        "vertices_found": len(cleared.found),
        "tables_changed": changed,
        "tables_emptied": emptied,
        "jobs_queued": queued,
        "jobs_to_run": waiting,
        "rejected_rows_removed": cleared.rejected_rows,
        "sources_to_clear": [source.table for source in sources_of(transaction, graph.id)],
        "files_to_clear": bound_files(transaction, graph.id),
        "jobs_to_edit": [
            job.name
            for job in jobs_of(transaction, graph.id).values()
            if cleared.mentions.blanked(job.definition) != job.definition
        ],
        "columns_to_check": _doubtful_columns(transaction, graph.id, cleared),
    }


def _doubtful_columns(transaction: Transaction, graph_id: int, cleared: _Cleared) -> list[str]:
    """What is kept, since only its owner can tell whether it is about one of the vertices."""
    hints = {new: cleared.hints[old] for old, new in cleared.segments.items()}
    return sorted(
        {
            f"{table.name}.{column}"
            for table in tables_of(transaction, graph_id).values()
            for manifest in kept_versions(transaction, table)
            for name in manifest.segments
            for column in hints[name]
        }
    )


def _kept_segments(store: Store, transaction: Transaction, graph_id: int) -> dict[str, Layout]:
    """All that hold the graph's rows, once its write logs are segments too."""
    segments: dict[str, Layout] = {}
    for run in _pinning_runs(transaction, graph_id):
        for read in run.inputs:
            segments |= dict.fromkeys(read["segments"], Layout(**read["layout"]))
    for table in tables_of(transaction, graph_id).values():
        if table.job_id is None:
            fold_log(store, transaction, table)
        for manifest in kept_versions(transaction, table):
            segments |= dict.fromkeys(manifest.segments, Layout(**manifest.layout or table.layout))
    return segments


def _pinning_runs(transaction: Transaction, graph_id: int) -> list[RunRecord]:
    return transaction.exec(select(RunRecord).where(PINNING, RunRecord.graph_id == graph_id)).all()


def _swap_versions(
    transaction: Transaction, graph_id: int, cleared: _Cleared
) -> tuple[list[str], list[str]]:
    """The names of the tables that change, and of those among them that lose every version.

    Each version gets a new manifest, since caches and cursors go by a manifest's id.
    """
    changed, emptied, untraceable = [], [], cleared.untraceable
    for table in tables_of(transaction, graph_id).values():
        kept = sorted(kept_versions(transaction, table), key=lambda manifest: manifest.id)
        names = [name for manifest in kept for name in manifest.segments]
        if any(cleared.segments[name] != name or name in untraceable for name in names):
            changed.append(table.name)
        served = find_served(transaction, table)
        if served is not None and untraceable.intersection(served.segments):
            # An older version must not come to be served in its place.
            emptied.append(table.name)
            kept = []
        delete_where(transaction, LogEntry, LogEntry.table_id == table.id)
        delete_where(transaction, Manifest, Manifest.table_id == table.id)
        for manifest in kept:
            if untraceable.isdisjoint(manifest.segments):
                changes = cleared.changes(manifest.segments, manifest.layout)
                transaction.add(Manifest(**manifest.dict(exclude={"id"}) | changes))
        transaction.flush()
    return changed, emptied


ERASURE = Handler(_prepare, _execute, _commit, _memory)
