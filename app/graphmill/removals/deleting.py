"""The run that deletes a table's rows by filter, as a new version."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import pyarrow as pa
from pydantic import Field, StrictStr

from graphmill.catalog import audit
from graphmill.catalog.database import Transaction
from graphmill.catalog.lookup import find_table, get_graph, get_table, tables_of
from graphmill.catalog.models import RunRecord, utc_now
from graphmill.expressions.parser import parse
from graphmill.expressions.program import compile_predicate
from graphmill.graphs.compacting import compact_if_due, compaction_lane
from graphmill.graphs.tables import refuse_result
from graphmill.inputs import Input
from graphmill.jobs.pipelines import fire_followers
from graphmill.parallel import Array
from graphmill.query.dialect.scans import scan_table
from graphmill.query.dialect.streams import Scan
from graphmill.query.dialect.view import GraphView
from graphmill.query.limits import Deadline
from graphmill.query.selection import Selection
from graphmill.runs import queue
from graphmill.runs.handling import Attempt, Handler
from graphmill.storage.segment import NO_IDS, NO_ROWS, Tombstones
from graphmill.tables.folders import FrozenTable
from graphmill.tables.layout import Layout
from graphmill.tables.log import Tail
from graphmill.tables.pruning import keep_rows
from graphmill.tables.publishing import fold_log, freeze, publish
from graphmill.tables.snapshot import Snapshot
from graphmill.tables.store import Store

BYTES_PER_ROW = 48


class Deletion(Input):
    filter: StrictStr = Field(
        ...,
        description="The rows for which this is true go. A vertex goes with its edges.",
        example="seen < now() - INTERVAL 90 DAY",
    )


@dataclass(frozen=True)
class _Order:
    """`linked` has the edge tables that end at a vertex table."""

    table: FrozenTable
    linked: list[FrozenTable]
    filter: str
    now: datetime


@dataclass(frozen=True)
class _Pruned:
    """For each table that changes, what takes the place of the segments that were read."""

    rows: int
    segments: dict[str, list[str]]
    only_in_edges: int = 0


def request_deletion(store: Store, graph: str, name: str, deletion: Deletion) -> str:
    """The id of the run."""
    condition = parse(deletion.filter)
    with store.catalog.write() as transaction:
        table = get_table(transaction, get_graph(transaction, graph).id, name)
        refuse_result(table)
        compile_predicate(condition, Layout(**table.layout).arrow_types, utc_now())
        audit.record(transaction, "rows.deleted", graph, name, filter=deletion.filter)
        place = {"graph_id": table.graph_id, "table": name, "lane": compaction_lane(table)}
        what = {"kind": "deletion", "definition": deletion.dict()}
        return queue.enqueue(transaction, "manual", **place, **what).id


def _prepare(store: Store, transaction: Transaction, run: RunRecord) -> _Order:
    assert run.started_at is not None
    table = freeze(store, transaction, get_table(transaction, run.graph_id, run.table))
    linked = [
        freeze(store, transaction, other)
        for other in tables_of(transaction, run.graph_id).values()
        if other.name != run.table
        and any(end["label"] == run.table for end in other.layout["ends"])
    ]
    run.inputs = [each.to_json() for each in (table, *linked)]
    return _Order(table, linked, run.definition["filter"], run.started_at)


def _memory(store: Store, run: RunRecord, order: _Order) -> int:
    rows = max(map(len, store.thaw(order.table).segments), default=0)
    ends = sum(len(part.keys) for each in order.linked for part in store.thaw(each).segments)
    return BYTES_PER_ROW * (rows + ends)


def _execute(order: _Order, attempt: Attempt) -> _Pruned:
    attempt.stage("filter", 0)
    table = order.table.open(attempt.folders)
    if table.layout.shape == "vertices":
        return _delete_vertices(order, attempt)
    chunks = Selection(table, parse(order.filter), (), order.now, Deadline()).chunks()
    rows = np.concatenate([NO_ROWS, *(rows for rows, _ in chunks)])
    if not len(rows):
        return _Pruned(0, {})
    attempt.stage("write", 0.4)
    return _Pruned(len(rows), {table.name: _without_edges(order.table, table, rows, attempt)})


def _delete_vertices(order: _Order, attempt: Attempt) -> _Pruned:
    """Those that a query with this filter shows, so also the ones that only edges name."""
    tables = {each.name: each.open(attempt.folders) for each in (order.table, *order.linked)}
    layouts = {name: each.layout for name, each in tables.items()}
    view = GraphView(layouts, tables.__getitem__, order.now, Deadline(), tables)
    table, parts, only_in_edges = tables[order.table.name], [NO_IDS], 0
    for batch in scan_table(view, table, Scan(condition=parse(order.filter))).batches(None):
        parts.append(batch.column("id"))
        only_in_edges += int(np.count_nonzero(batch.rows < 0))
    attempt.stage("write", 0.4)
    ids, changed = pa.concat_arrays(parts), {}
    for each in (order.table, *order.linked):
        if any(np.any(part.keys.find(ids) >= 0) for part in tables[each.name].segments):
            changed[each.name] = [*each.segments, _bury(each, ids, attempt)]
    return _Pruned(len(ids), changed, only_in_edges)


def _without_edges(
    frozen: FrozenTable, table: Snapshot, rows: Array, attempt: Attempt
) -> list[str]:
    """A tombstone would hide a pair's parallel edges too, so the segments are written anew."""
    keep, names = np.ones(table.size, np.bool_), []
    keep[rows] = False
    for i, (name, segment) in enumerate(zip(frozen.segments, table.segments)):
        kept = keep[table.starts[i] : table.starts[i + 1]]
        # An edge that a deleted one had replaced must not come back.
        kept[table.hidden[i]] = not table.layout.unique
        if kept.all():
            names.append(name)
        elif kept.any() or len(segment.deleted):
            names.append(attempt.add_segment(keep_rows(segment, table.layout, kept)))
    return names


def _bury(table: FrozenTable, ids: pa.Array, attempt: Attempt) -> str:
    empty = Tail(table.layout, table.version, table.version, table.published_at).segment
    return attempt.add_segment(replace(empty, deleted=Tombstones(ids)))


def _commit(store: Store, transaction: Transaction, run: RunRecord, pruned: _Pruned) -> None:
    """What was written meanwhile stays on top, as if it had come after the deletion."""
    changes = []
    for read in run.inputs:
        if (new := pruned.segments.get(read["name"])) is not None:
            table, old = find_table(transaction, run.graph_id, read["name"]), read["segments"]
            served = fold_log(store, transaction, table).segments if table else []
            if table is None or served[: len(old)] != old:
                return queue.retry(
                    transaction, run, f"'{read['name']}' was rewritten meanwhile.", 0
                )
            changes.append((table, [*new, *served[len(old) :]]))
    for table, segments in changes:
        run.version = publish(
            store, transaction, table, "deletion", segments, run_id=run.id
        ).version
        compact_if_due(store, transaction, table)
        fire_followers(transaction, run.graph_id, table.name)
    run.summary = {"rows_deleted": pruned.rows}
    if pruned.only_in_edges:
        run.summary |= {"named_only_by_edges": pruned.only_in_edges}
    # Its inputs would be kept for as long as its versions are.
    run.inputs = [read | {"segments": []} for read in run.inputs]


DELETION = Handler(_prepare, _execute, _commit, _memory)
