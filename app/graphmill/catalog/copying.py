"""Copies one catalog's rows into another, of either kind."""

import sqlalchemy as sa
from sqlmodel import Session, select

from graphmill.catalog.database import Transaction, update_where
from graphmill.catalog.models import Clock
from graphmill.catalog.sources import SourceRecord

# The copy is an instance of its own, which nobody is signed in to or working for.
_LEFT_OUT = {"clock", "sign_ins", "workers"}
_BATCH = 1000


def copy_rows(source: Session, target: Transaction) -> None:
    """Whatever the target held is replaced."""
    # All models share one metadata, which is complete once this last of them is imported.
    tables = [table for table in SourceRecord.metadata.sorted_tables if table.name not in _LEFT_OUT]
    connection = target.connection()
    for table in reversed(tables):
        connection.execute(sa.delete(table))
    for table in tables:
        for rows in source.connection().execute(sa.select(table)).mappings().partitions(_BATCH):
            connection.execute(sa.insert(table), [dict(row) for row in rows])
        # SQLite numbers new rows from the highest that it has seen. PostgreSQL must be told.
        if connection.dialect.name == "postgresql" and table.kwargs.get("sqlite_autoincrement"):
            (key,) = table.primary_key
            sequence = sa.func.pg_get_serial_sequence(table.name, key.name)
            connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(key))))
    update_where(target, Clock, seq=source.exec(select(Clock.seq)).one())
