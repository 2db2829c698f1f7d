"""The catalog in a SQLite file, for processes on one host."""

import sqlite3
import threading
import time

import sqlalchemy as sa
from sqlalchemy.pool import QueuePool
from sqlmodel import Session, create_engine

from graphmill.errors import Damaged, Unavailable, disk_full

SQLITE_PREFIX = "sqlite:///"

_BUSY_SECONDS = 60


class Sqlite:
    def __init__(self, path: str, foreign_keys: bool) -> None:
        self._path, self._foreign_keys = path, foreign_keys
        self._local = threading.local()
        self.engine = create_engine(
            "sqlite://", creator=self._connect, poolclass=QueuePool, pool_size=8, max_overflow=-1
        )
        self.engine.hide_parameters = True
        sa.event.listen(
            self.engine, "handle_error", lambda context: _explain(context.original_exception)
        )

    def clock(self) -> int:
        """A few microseconds."""
        try:
            try:
                connection = self._local.connection
            except AttributeError:
                connection = self._local.connection = self._connect()
            seq: int = connection.execute("SELECT seq FROM clock").fetchall()[0][0]
        except sqlite3.Error as error:
            _explain(error)
            raise
        return seq

    def begin(self, session: Session, writing: bool) -> None:
        session.connection().exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    def purge(self) -> None:
        """Deleted rows are zeroed in the file, but linger in its write-ahead log."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._local = threading.local()
        self.engine.dispose()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        _enter_wal(connection)
        keys = f"foreign_keys = {self._foreign_keys}"
        for pragma in ("synchronous = FULL", "secure_delete = ON", keys):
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


def _explain(error: BaseException) -> None:
    """Raise what an operator can mend in its own terms. Python 3.10 gives no result codes."""
    text = str(error) if isinstance(error, sqlite3.Error) else ""
    if "disk is full" in text:
        raise disk_full("The catalog's disk") from error
    if "malformed" in text or "not a database" in text:
        raise Damaged(f"The catalog's file is damaged ({text}). Restore a backup.") from error
    if any(sign in text for sign in ("is locked", "I/O error", "unable to open", "readonly")):
        raise Unavailable(
            f"The catalog's file cannot be used ({text}). Check its disk and permissions."
        ) from error
