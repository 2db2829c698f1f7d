"""Connections, transactions and the clock."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy.pool import QueuePool
from sqlmodel import Session, create_engine
from sqlmodel.sql.expression import Select, SelectOfScalar

from graphmill.errors import Invalid

# SQLModel 0.0.6 forgets this, which turns off SQLAlchemy's statement cache.
Select.inherit_cache = SelectOfScalar.inherit_cache = True  # type: ignore[attr-defined]

_BUSY_SECONDS = 60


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
    def __init__(self, url: str) -> None:
        if not url.startswith("sqlite:///"):
            raise Invalid("GRAPHMILL_DATABASE_URL must name a SQLite file: sqlite:////path/to.db")
        self._path = url.removeprefix("sqlite:///")
        self.engine = create_engine(
            "sqlite://", creator=self._connect, poolclass=QueuePool, pool_size=8, max_overflow=-1
        )
        # Waiting on SQLite's own lock means sleeping, so this process's writers queue here.
        self._write_lock = threading.Lock()
        self._local = threading.local()
        self._listeners: set[Callable[[], object]] = set()

    def clock(self) -> int:
        """The latest `seq`, in a few microseconds. What was read at this value is still true."""
        try:
            connection = self._local.connection
        except AttributeError:
            connection = self._local.connection = self._connect()
        seq: int = connection.execute("SELECT seq FROM clock").fetchall()[0][0]
        return seq

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A consistent view of the catalog."""
        with Session(self.engine, expire_on_commit=False) as session:
            session.connection().exec_driver_sql("BEGIN")
            yield session

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Commits when the block ends, and is on disk by then; rolls back if the block raises."""
        with self._write_lock, Transaction(self.engine, expire_on_commit=False) as transaction:
            transaction.connection().exec_driver_sql("BEGIN IMMEDIATE")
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

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        _enter_wal(connection)
        for pragma in ("synchronous = FULL", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")
        return connection


def _enter_wal(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for its lock when two processes switch a new file at once."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def delete_where(transaction: Transaction, model: Any, *conditions: Any) -> None:
    statement = sa.delete(model).where(*conditions)
    transaction.execute(statement, execution_options={"synchronize_session": False})


def update_where(transaction: Transaction, model: Any, *conditions: Any, **values: Any) -> None:
    statement = sa.update(model).where(*conditions).values(**values)
    transaction.execute(statement, execution_options={"synchronize_session": False})
