"""Erases vertices from what is not a table: reports, the records of runs, and the audit trail."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import sqlalchemy as sa
from sqlmodel import col

from graphmill.catalog.database import Transaction
from graphmill.catalog.models import AuditRecord, GraphRecord, RunRecord
from graphmill.formats.options import MAX_ROW_BYTES
from graphmill.formats.report import REJECTED_FILE
from graphmill.removals.mentions import Mentions
from graphmill.runs.admission import ALONE_IN_GRAPH
from graphmill.storage.files import flush

_RUN_FIELDS = ("definition", "summary", "error", "reason", "blocked")
_BATCH = 1000


def clear_report(folder: Path, mentions: Mentions, scratch: Path) -> int:
    """Drop the rejected rows that hold one of the keys, and say how many there were."""
    path, draft, dropped = folder / REJECTED_FILE, scratch / REJECTED_FILE, 0
    try:
        reader = pyarrow.csv.open_csv(
            path,
            pyarrow.csv.ReadOptions(block_size=16 * MAX_ROW_BYTES),
            pyarrow.csv.ParseOptions(newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(("file", "reason", "row"), pa.string())
            ),
        )
    except FileNotFoundError:
        return 0
    with pyarrow.csv.CSVWriter(str(draft), reader.schema) as writer:
        for batch in reader:
            named = mentions.name_a_key(batch.column("row"))
            writer.write_batch(batch.filter(pa.array(~named)))
            dropped += int(named.sum())
    if dropped:
        flush(draft)
        draft.replace(path)
        flush(folder)
    return dropped


def clear_records(transaction: Transaction, graph: GraphRecord, mentions: Mentions) -> None:
    runs = RunRecord.graph_id == graph.id, RunRecord.kind != ALONE_IN_GRAPH
    # A run that is still to come needs its definition.
    ended = col(RunRecord.finished_at).is_not(None)
    for run in _suspects(transaction, RunRecord, (*_RUN_FIELDS, "log"), mentions, ended, *runs):
        for name in _RUN_FIELDS:
            setattr(run, name, mentions.blanked(getattr(run, name)))
        run.log = [[time, level, mentions.blanked(text)] for time, level, text in run.log]
    entries = AuditRecord.graph == graph.name, col(AuditRecord.action).not_like("graph.%")
    for entry in _suspects(transaction, AuditRecord, ("details",), mentions, *entries):
        entry.details = mentions.blanked(entry.details)


def _suspects(
    transaction: Transaction, model: Any, fields: tuple[str, ...], mentions: Mentions, *where: Any
) -> list[Any]:
    """The records whose stored text may name one of the vertices. Most are never parsed."""
    (key,) = model.__table__.primary_key
    texts = [sa.cast(getattr(model, name), sa.Text) for name in fields]
    found = []
    for rows in transaction.execute(sa.select(key, *texts).where(*where)).partitions(_BATCH):
        named = mentions.may_be_in([" ".join(filter(None, row[1:])) for row in rows])
        keys = [row[0] for row, is_named in zip(rows, named) if is_named]
        found += transaction.execute(sa.select(model).where(key.in_(keys))).scalars().all()
    return found
