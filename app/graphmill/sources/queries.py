"""Runs a source's query on PostgreSQL, read-only, and streams its rows to a file."""

import io
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import pg8000.native

from graphmill.catalog.postgresql import read_url
from graphmill.errors import Forbidden, Invalid, TooLarge, disk_full, explained
from graphmill.places import Entry
from graphmill.sources.answers import COPY_OPTIONS, OUTPUT_SETTINGS, convert_answer
from graphmill.sources.connections import Database
from graphmill.sources.days import earliest_named, filled
from graphmill.sources.inputs import Found
from graphmill.sources.streaming import StreamingConnection
from graphmill.tables.folders import RESERVE_BYTES

# These roles reach the database server's own files, even in a read-only transaction.
_OVERMIGHTY = """SELECT EXISTS (SELECT FROM pg_roles WHERE pg_has_role(session_user, oid, 'member')
    AND (rolsuper OR rolname IN
        ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program')))"""
# From release 14 on, the server can notice that a run was cancelled before it has rows to send.
_STOP_WITH_CLIENT = """SELECT set_config(name, '1000', true) FROM pg_settings
    WHERE name = 'client_connection_check_interval'"""
_DECLARE = "DECLARE answer NO SCROLL CURSOR FOR "
_CHUNK_BYTES = 1 << 20


@dataclass
class Query:
    """An entry's name has the day that it is for, and its path is the statement."""

    connection: str
    database: Database
    text: str
    seconds: float
    threads: int = 1

    def find(self, day: date) -> Found:
        named = earliest_named(self.text, day)
        statement = filled(self.text, day).rstrip("; \t\r\n")
        return Found([Entry(statement, f"query for {named}" if named else "query")], [])

    def gone(self, names: Iterable[str]) -> set[str]:
        return set()

    def copy(self, entry: Entry, target: Path, max_bytes: int) -> bool:
        text = target.with_suffix(".text")
        with self._reading() as connection:
            # A prepared statement is only ever one, and a cursor only ever a whole query. So what
            # has passed here cannot break out of the brackets below.
            connection.execute_unnamed(_DECLARE + entry.path)
            columns = connection.execute_unnamed("FETCH 0 FROM answer").columns
            with io.BufferedWriter(_Spool(text, max_bytes), _CHUNK_BYTES) as spool:
                statement = f"COPY ({entry.path}\n) TO STDOUT ({COPY_OPTIONS})"
                rows: int = connection.execute_unnamed(statement, stream=spool).row_count
        convert_answer(text, [(column["name"], column["type_oid"]) for column in columns], target)
        text.unlink()
        return rows > 0

    def describe_absence(self, day: date) -> str:
        return f"The {self.find(day).ready[0].name} gives no row."

    @contextmanager
    def _reading(self) -> Iterator[Any]:
        """A connection in a read-only transaction, which is never committed."""
        url = self.database.url.get_secret_value()
        address, options = read_url(url, f"The url of connection '{self.connection}'")
        options |= address.translate_connect_args(username="user") | {"timeout": self.seconds}
        connection = None
        try:
            connection = StreamingConnection(**options)
            connection.run(f"BEGIN READ ONLY; {OUTPUT_SETTINGS}; {_STOP_WITH_CLIENT}")
            if connection.run(_OVERMIGHTY)[0][0]:
                raise Forbidden(
                    f"Connection '{self.connection}' signs in as a superuser, or as a role that "
                    "reaches the database server's files. Give it a role that may only SELECT."
                )
            yield connection
        except (pg8000.native.Error, OSError) as error:
            raise explained(error) or self._explain(error, connection is not None) from None
        finally:
            if connection is not None:
                with suppress(pg8000.native.Error, OSError):
                    connection.close()

    def _explain(self, error: Exception, connected: bool) -> Invalid:
        fields = error.args[0] if error.args and isinstance(error.args[0], dict) else {}
        if connected and fields.get("S") == "ERROR":
            remedy = fields.get("H", "Correct it: a source takes one SELECT, and only reads.")
            return Invalid(f"The query failed: {fields['M']}. {remedy}")
        cause = fields.get("M", "it was cut off" if connected else "it cannot be reached")
        return Invalid(
            f"Connection '{self.connection}' cannot be used: {cause}. Check the database, and "
            "GRAPHMILL_CONNECTIONS_FILE."
        )


class _Spool(io.FileIO):
    """A file that refuses to grow past a limit, or to fill the disk."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        super().__init__(path, "w")
        self._folder, self._max_bytes = path.parent, max_bytes

    def write(self, chunk: Any) -> int:
        if self.tell() + len(chunk) > self._max_bytes:
            raise TooLarge(
                f"The query gives over {self._max_bytes:,} bytes. Select less, or raise "
                "GRAPHMILL_MAX_UPLOAD_GB."
            )
        if shutil.disk_usage(self._folder).free < RESERVE_BYTES:
            raise disk_full()
        return super().write(chunk)
