"""Connections, transactions and the clock."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session
from sqlmodel.sql.expression import Select, SelectOfScalar

from graphmill.catalog.postgresql import Postgresql
from graphmill.catalog.sqlite import SQLITE_PREFIX, Sqlite

# SQLModel 0.0.6 forgets this, which turns off SQLAlchemy's statement cache.
Select.inherit_cache = SelectOfScalar.inherit_cache = True  # type: ignore[attr-defined]


class Transaction(Session):
    """A write transaction. Only one is open at a time, across all processes."""

    runs_changed = False
    _seq: int | None = None

    def tick(self) -> int:
        """Move the clock, once per transaction, so that every reader drops what it has cached."""
        if self._seq is None:
            connection = self.connection()
            connection.exec_driver_sql("UPDATE clock SET seq = seq + 1")
            self._seq = connection.exec_driver_sql("SELECT seq FROM clock").scalar_one()
        return self._seq

    @contextmanager
    def undoable(self) -> Iterator[None]:
        """If the block raises, only its own changes are rolled back."""
        seq = self._seq
        try:
            with self.begin_nested():
                yield
        except Exception:
            self._seq = seq
            raise


class Catalog:
    """With `migrating`, dropping a table to build it anew does not delete what refers to it."""

    def __init__(self, url: str, migrating: bool = False) -> None:
        self.url = url
        self._database: Sqlite | Postgresql
        if url.startswith(SQLITE_PREFIX):
            self._database = Sqlite(url.removeprefix(SQLITE_PREFIX), foreign_keys=not migrating)
        else:
            self._database = Postgresql(url)
        self.engine = self._database.engine
        # The latest `seq`, cheaply. What was read at this value is still true.
        self.clock: Callable[[], int] = self._database.clock
        # Waiting on the database's own lock is slower, so this process's writers queue here.
        self._write_lock = threading.Lock()
        self._listeners: set[Callable[[], object]] = set()

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A consistent view of the catalog."""
        with Session(self.engine, expire_on_commit=False) as session:
            self._database.begin(session, writing=False)
            yield session

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Commits when the block ends, and is on disk by then; rolls back if the block raises."""
        with self._write_lock, Transaction(self.engine, expire_on_commit=False) as transaction:
            self._database.begin(transaction, writing=True)
            yield transaction
            transaction.commit()
        if transaction.runs_changed:
            for listener in list(self._listeners):
                listener()

    @contextmanager
    def watching_runs(self, listener: Callable[[], object]) -> Iterator[None]:
        """Call `listener` whenever this process queues or ends a run. Others must be polled for."""
        self._listeners.add(listener)
        try:
            yield
        finally:
            self._listeners.discard(listener)

    def purge(self) -> None:
        """Clear deleted rows out of the database's files, as far as it allows while in use."""
        self._database.purge()

    def close(self) -> None:
        self._database.close()


def delete_where(transaction: Transaction, model: Any, *conditions: Any) -> None:
    statement = sa.delete(model).where(*conditions)
    transaction.execute(statement, execution_options={"synchronize_session": False})


def update_where(transaction: Transaction, model: Any, *conditions: Any, **values: Any) -> None:
    statement = sa.update(model).where(*conditions).values(**values)
    transaction.execute(statement, execution_options={"synchronize_session": False})
