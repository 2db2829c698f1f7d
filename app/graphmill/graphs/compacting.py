"""The run that merges a table's newest segments, so that reads face only a few."""

from dataclasses import dataclass

from graphmill.catalog.database import Transaction
from graphmill.catalog.lookup import get_table
from graphmill.catalog.models import RunRecord, TableRecord
from graphmill.parallel import thread_count
from graphmill.runs import queue
from graphmill.runs.handling import Attempt, Handler
from graphmill.runs.limits import memory_limit
from graphmill.settings import Settings
from graphmill.tables.compaction import segments_to_merge
from graphmill.tables.folders import FrozenTable
from graphmill.tables.publishing import freeze, swap_segments
from graphmill.tables.segments import merge_segments
from graphmill.tables.store import Store, served_manifest

_BYTES_PER_ROW = 48
# An import takes up to this much a thread to read, and this many times its rows to sort them.
_READING_MB, _COPIES = 96, 6
_SMALLEST_SEGMENT_MB = 4


@dataclass(frozen=True)
class _Order:
    part: FrozenTable
    has_older: bool


def segment_mb(settings: Settings) -> float:
    """The most data for one segment: the setting, or less if a run could not hold that much."""
    room = (memory_limit(settings, {}).value / 2**20 - _READING_MB * thread_count()) / _COPIES
    return min(settings.segment_mb, max(room, _SMALLEST_SEGMENT_MB))


def compaction_lane(table: TableRecord) -> str:
    """For runs that rewrite the table's segments, which would undo each other's work."""
    return f"compaction:{table.id}"


def compact_if_due(store: Store, transaction: Transaction, table: TableRecord) -> None:
    lane = compaction_lane(table)
    waiting = RunRecord.lane == lane, RunRecord.kind == "compaction", RunRecord.status == "queued"
    names = served_manifest(transaction, table).segments
    if _merge_count(store, names) and not queue.active_runs(transaction, *waiting):
        place = {"graph_id": table.graph_id, "table": table.name, "lane": lane}
        queue.enqueue(transaction, "upstream", kind="compaction", definition={}, **place)


def _merge_count(store: Store, names: list[str]) -> int:
    return segments_to_merge([store.segment(name) for name in names], segment_mb(store.settings))


def _prepare(store: Store, transaction: Transaction, run: RunRecord) -> _Order | None:
    whole = freeze(store, transaction, get_table(transaction, run.graph_id, run.table))
    count = _merge_count(store, whole.segments)
    if not count:
        queue.end(transaction, run, "skipped", reason="The table has few segments now.")
        return None
    part = whole.copy(update={"segments": whole.segments[-count:]})
    run.inputs = [part.to_json()]
    return _Order(part, has_older=count < len(whole.segments))


def _memory(store: Store, run: RunRecord, order: _Order) -> int:
    return _BYTES_PER_ROW * store.thaw(order.part).size


def _execute(order: _Order, attempt: Attempt) -> str:
    attempt.stage("merge", 0)
    merged = merge_segments(order.part.open(attempt.folders), keep_tombstones=order.has_older)
    attempt.stage("write", 0.8)
    return attempt.add_segment(merged)


def _commit(store: Store, transaction: Transaction, run: RunRecord, merged: str) -> None:
    table, parts = get_table(transaction, run.graph_id, run.table), run.inputs[0]["segments"]
    swapped = swap_segments(transaction, table, parts, merged)
    run.summary = {"segments_merged": len(parts) if swapped else 0}


COMPACTION = Handler(_prepare, _execute, _commit, _memory)
