"""The catalog in a PostgreSQL database, for processes on several hosts."""

import logging
import ssl
from typing import Any

import orjson
import pg8000
import sqlalchemy as sa
from sqlalchemy.engine import URL, make_url
from sqlmodel import Session

from graphmill.errors import Invalid, Unavailable, choices, disk_full, quoted

# Writers take turns, as on SQLite. The lock belongs to one database, and spells "grphmill".
_BEGIN_WRITE = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(%d)" % (
    int.from_bytes(b"grphmill", "big")
)
_BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# The keep-alives free the lock within half a minute when its holder's host is lost.
_SESSION = """SET lock_timeout = '60s'; SET tcp_keepalives_idle = 15;
    SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"""
_SOCKET_SECONDS = 90
_SSL_MODES = ("disable", "require", "verify-ca", "verify-full")
# SQLSTATE classes: connection, authorisation, no such database, resources, lock, shutdown, I/O.
_UNAVAILABLE = ("08", "28", "3D", "53", "55P03", "57", "58", "25006", "42501")
_DISK_FULL = "53100"
# pg8000 1.29 lets some errors of its socket through as they are.
_CUT_OFF = (pg8000.InterfaceError, OSError)


class Postgresql:
    """A process holds at most twelve connections."""

    def __init__(self, url: str) -> None:
        address, options = read_url(url)
        # pg8000 1.29 fails to close a connection that is cut off, and the pool logs each trace.
        logging.getLogger(f"{__name__}.{_Pool.__name__}").setLevel(logging.CRITICAL)
        self.engine = _engine(address, options, pool_size=4, max_overflow=6)
        # The clock is read inside transactions, and in the event loop, so it never waits for them.
        self._clock_engine = _engine(address, options, pool_size=2, max_overflow=0)

    def clock(self) -> int:
        """One round trip."""
        try:
            return self._read_clock()
        except Unavailable:
            return self._read_clock()

    def begin(self, session: Session, writing: bool) -> None:
        statement = _BEGIN_WRITE if writing else _BEGIN_READ
        connection = session.connection()
        try:
            connection.exec_driver_sql(statement)
        except Unavailable:
            if not connection.invalidated:
                raise
            # The server has restarted since this connection was pooled.
            session.rollback()
            session.connection().exec_driver_sql(statement)

    def purge(self) -> None:
        with self.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM log_entries, runs, audit")

    def close(self) -> None:
        self.engine.dispose()
        self._clock_engine.dispose()

    def _read_clock(self) -> int:
        with self._clock_engine.connect() as connection:
            seq: int = connection.exec_driver_sql("SELECT seq FROM clock").scalar_one()
        return seq


class _Pool(sa.pool.QueuePool):
    def connect(self) -> Any:
        """SQLAlchemy 1.4 tells no listener of errors in its own first queries, or of a socket's."""
        try:
            return super().connect()  # type: ignore[no-untyped-call]
        except (sa.exc.DBAPIError, OSError) as error:
            _explain(getattr(error, "orig", error))
            raise


def _engine(address: URL, options: dict[str, Any], **pool: Any) -> Any:
    engine = sa.create_engine(
        address,
        future=True,
        # Transactions are begun by hand, which spares a round trip.
        isolation_level="AUTOCOMMIT",
        connect_args=options,
        json_serializer=_to_json,
        hide_parameters=True,
        poolclass=_Pool,
        pool_timeout=_SOCKET_SECONDS,
        **pool,
    )
    sa.event.listen(engine, "connect", lambda connection, _: connection.run(_SESSION))
    sa.event.listen(engine, "handle_error", _handle_error)
    return engine


def _to_json(value: Any) -> str:
    """Python's own encoder writes NaN, which PostgreSQL refuses."""
    options = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY
    return orjson.dumps(value, option=options).decode()


def read_url(url: str, setting: str = "GRAPHMILL_DATABASE_URL") -> tuple[URL, dict[str, Any]]:
    """No message repeats the URL, since it may hold a password."""
    try:
        address = make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        address = URL.create("")
    if address.get_backend_name() not in ("postgresql", "postgres") or not address.username:
        raise Invalid(f"{setting} must read postgresql://user:password@host/database.")
    query: dict[str, Any] = dict(address.query)
    options = {
        "ssl_context": _tls(query.pop("sslmode", "disable"), query.pop("sslrootcert", None)),
        "unix_sock": query.pop("unix_sock", None),
        "application_name": "graphmill",
        "timeout": _SOCKET_SECONDS,
    }
    for name in query:
        raise Invalid(
            f"{setting} has no option {quoted(name)}. "
            + choices(name, ("sslmode", "sslrootcert", "unix_sock"))
        )
    return address.set(drivername="postgresql+pg8000", query={}), options


def _tls(mode: str, authority: str | None) -> ssl.SSLContext | None:
    """libpq's options, which pg8000 does not read."""
    if mode not in _SSL_MODES:
        raise Invalid(f"sslmode cannot be {quoted(mode)}. Choose from: {', '.join(_SSL_MODES)}.")
    if mode == "disable":
        return None
    context = ssl.create_default_context(cafile=authority)
    context.check_hostname = mode == "verify-full"
    if mode == "require" and authority is None:
        context.verify_mode = ssl.CERT_NONE
    return context


def _handle_error(context: Any) -> None:
    error = context.original_exception
    context.is_disconnect = isinstance(error, _CUT_OFF) or _fields(error).get("S") == "FATAL"
    _explain(error)


def _fields(error: Exception) -> dict[str, str]:
    """What the server said, by the protocol's one-letter codes."""
    return error.args[0] if error.args and isinstance(error.args[0], dict) else {}


def _explain(error: Exception) -> None:
    """Raise what an operator can mend in its own terms."""
    fields = _fields(error)
    state = fields.get("C", "")
    if state == _DISK_FULL:
        raise disk_full("PostgreSQL's disk") from error
    if isinstance(error, _CUT_OFF) or state.startswith(_UNAVAILABLE):
        cause = fields.get("M") or ("it cannot be reached" + " over SSL" * ("SSL" in str(error)))
        raise Unavailable(
            f"PostgreSQL cannot be used: {cause}. Check the server and GRAPHMILL_DATABASE_URL, "
            "and try again."
        ) from error
