"""The catalog's tables. SQLModel does not validate these, so input goes through other models."""

from datetime import date, datetime, timezone
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

ACTIVE_STATUSES = ("queued", "running")

# SQLite numbers rows by itself only for a column that is spelled INTEGER.
_BigInteger: Any = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


def utc_now() -> datetime:
    return datetime.now(timezone.utc)


class UtcTime(sa.types.TypeDecorator):  # type: ignore[type-arg]
    """SQLite drops offsets, so times are stored as UTC and given their zone back when read."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.astimezone(timezone.utc).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.replace(tzinfo=timezone.utc)


class Text(sa.types.TypeDecorator):  # type: ignore[type-arg]
    """PostgreSQL takes no NUL, and neither database a lone surrogate, even to compare with."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="replace").decode()


def _required(type: Any, *details: Any, factory: Any = None, **options: Any) -> Any:
    column = sa.Column(type, *details, nullable=False, **options)
    return Field(default_factory=factory, sa_column=column) if factory else Field(sa_column=column)


def _optional(type: Any, *details: Any, **options: Any) -> Any:
    return Field(None, sa_column=sa.Column(type, *details, **options))


def _id() -> Any:
    return _optional(_BigInteger, primary_key=True)


def _owner(column: str, **options: Any) -> Any:
    return _required(_BigInteger, sa.ForeignKey(column, ondelete="CASCADE"), **options)


def _unique_while(status: str, column: str) -> sa.Index:
    where = sa.text(f"status = '{status}'")
    name = f"one_{status}_run_per_{column}"
    return sa.Index(name, column, unique=True, sqlite_where=where, postgresql_where=where)


class Clock(SQLModel, table=True):
    """One row. Each change that a reader must see takes the next value as its `seq`."""

    __tablename__ = "clock"
    id: int = _id()
    seq: int = _required(_BigInteger)
    # The data directory holds this too, so that neither is ever used with a stranger.
    instance: str = _required(Text)


class KeyRecord(SQLModel, table=True):
    __tablename__ = "access_keys"
    __table_args__ = _NEVER_REUSE_IDS
    id: int = _id()
    name: str = _required(Text)
    digest: str = _required(Text, unique=True)
    role: str = _required(Text)
    graphs: list[str] | None = _optional(sa.JSON(none_as_null=True))
    created_at: datetime = _required(UtcTime, factory=utc_now)
    revoked_at: datetime | None = _optional(UtcTime)


class SignInRecord(SQLModel, table=True):
    """A console session, or a one-time link that opens one. Either stands for an access key."""

    __tablename__ = "sign_ins"
    digest: str = _required(Text, primary_key=True)
    key_digest: str = _required(Text)
    expires_at: datetime = _required(UtcTime, index=True)


class GraphRecord(SQLModel, table=True):
    __tablename__ = "graphs"
    __table_args__ = _NEVER_REUSE_IDS
    id: int = _id()
    name: str = _required(Text, unique=True)
    created_at: datetime = _required(UtcTime, factory=utc_now)


class JobRecord(SQLModel, table=True):
    __tablename__ = "jobs"
    __table_args__ = (sa.UniqueConstraint("graph_id", "name"), _NEVER_REUSE_IDS)
    id: int = _id()
    graph_id: int = _owner("graphs.id")
    name: str = _required(Text)
    definition: dict[str, Any] = _required(sa.JSON)
    # The tables that the job reads, each with the properties that it needs.
    uses: dict[str, list[str]] = _required(sa.JSON, factory=dict)
    next_fire_at: datetime | None = _optional(UtcTime, index=True)
    # For a job with `after`: it is next due once each of those tables is refreshed past this seq.
    waiting_since: int | None = _optional(_BigInteger)
    # Kept here and not in the result, so that restoring an old version cannot wind it back.
    next_entity_id: int = _required(_BigInteger, factory=lambda: 1)
    created_at: datetime = _required(UtcTime, factory=utc_now)


class TableRecord(SQLModel, table=True):
    __tablename__ = "tables"
    __table_args__ = (sa.UniqueConstraint("graph_id", "name"), _NEVER_REUSE_IDS)
    id: int = _id()
    graph_id: int = _owner("graphs.id")
    name: str = _required(Text)
    layout: dict[str, Any] = _required(sa.JSON)
    job_id: int | None = _optional(
        _BigInteger, sa.ForeignKey("jobs.id", ondelete="CASCADE"), index=True
    )
    # The seq at which it was last published, or found to be up to date. Small writes do not count.
    refreshed: int = _required(_BigInteger, factory=int)
    # A vertex table that exists only as the end of imported edges. Its first file declares it.
    implied: bool = _required(sa.Boolean, factory=bool)


class Manifest(SQLModel, table=True):
    """A version of a table: its segments, oldest first. The newest one not `blocked` is served."""

    __tablename__ = "manifests"
    __table_args__ = _NEVER_REUSE_IDS
    id: int = _id()
    table_id: int = _owner("tables.id", index=True)
    version: int = _required(_BigInteger)
    cause: str = _required(Text)
    segments: list[str] = _required(sa.JSON)
    # A result keeps the columns that it was computed with; other tables follow their config.
    layout: dict[str, Any] | None = _optional(sa.JSON(none_as_null=True))
    run_id: str | None = _optional(Text)
    restored_from: int | None = _optional(_BigInteger)
    blocked: str | None = _optional(Text)
    published_at: datetime = _required(UtcTime, factory=utc_now)
    # Set once it is no version of its own any more, and is kept only for open cursors.
    expires_at: datetime | None = _optional(UtcTime)


class LogEntry(SQLModel, table=True):
    """One batch of small writes to one table, made on top of the manifests of version `base`."""

    __tablename__ = "log_entries"
    table_id: int = _owner("tables.id", primary_key=True)
    seq: int = _required(_BigInteger, primary_key=True, autoincrement=False)
    base: int = _required(_BigInteger)
    changes: bytes = _required(sa.LargeBinary)
    written_at: datetime = _required(UtcTime, factory=utc_now)
    expires_at: datetime | None = _optional(UtcTime, index=True)


class RunRecord(SQLModel, table=True):
    """Runs in one `lane` (a job, or the imports of a table) go one at a time, in order.

    `attempt` counts claims, and fences off a worker whose claim has passed to another. `setbacks`
    counts those that ended in a crash.
    """

    __tablename__ = "runs"
    __table_args__ = (
        _unique_while("running", "lane"),
        _unique_while("queued", "job_id"),
        _NEVER_REUSE_IDS,
    )
    number: int = _id()
    id: str = _required(Text, unique=True)
    graph_id: int = _owner("graphs.id", index=True)
    job_id: int | None = _optional(
        _BigInteger, sa.ForeignKey("jobs.id", ondelete="SET NULL"), index=True
    )
    job: str | None = _optional(Text)
    table: str = _required(Text)
    kind: str = _required(Text)
    lane: str = _required(Text)
    trigger: str = _required(Text)
    scheduled_for: datetime | None = _optional(UtcTime)
    status: str = _required(Text, index=True)
    attempt: int = _required(sa.Integer, factory=int)
    setbacks: int = _required(sa.Integer, factory=int)
    retry_at: datetime | None = _optional(UtcTime)
    worker: str | None = _optional(Text)
    lease_expires_at: datetime | None = _optional(UtcTime)
    # The estimate by which it is admitted.
    memory_bytes: int = _required(_BigInteger, factory=int)
    definition: dict[str, Any] = _required(sa.JSON)
    # The versions that set off an upstream run, which it reads whatever is published meanwhile.
    upstream: dict[str, int] = _required(sa.JSON, factory=dict)
    inputs: list[dict[str, Any]] = _required(sa.JSON, factory=list)
    fingerprint: str | None = _optional(Text)
    engine: str | None = _optional(Text)
    stage: str | None = _optional(Text)
    progress: float = _required(sa.Float, factory=float)
    timings: dict[str, float] = _required(sa.JSON, factory=dict)
    summary: dict[str, Any] = _required(sa.JSON, factory=dict)
    usage: dict[str, float] = _required(sa.JSON, factory=dict)
    log: list[list[str]] = _required(sa.JSON, factory=list)
    version: int | None = _optional(_BigInteger)
    blocked: str | None = _optional(Text)
    reason: str | None = _optional(Text)
    error: str | None = _optional(Text)
    created_at: datetime = _required(UtcTime, factory=utc_now)
    started_at: datetime | None = _optional(UtcTime)
    finished_at: datetime | None = _optional(UtcTime, index=True)


class Receipt(SQLModel, table=True):
    """The first answer to a request that carried an `Idempotency-Key`."""

    __tablename__ = "receipts"
    graph_id: int = _owner("graphs.id", primary_key=True)
    key: str = _required(Text, primary_key=True)
    request_digest: str = _required(Text)
    answer: dict[str, Any] = _required(sa.JSON)
    expires_at: datetime = _required(UtcTime, index=True)


class WorkerRecord(SQLModel, table=True):
    """A process that executes runs. It counts as there until `expires_at`, which it moves on."""

    __tablename__ = "workers"
    name: str = _required(Text, primary_key=True)
    host: str = _required(Text)
    slots: int = _required(sa.Integer)
    cores: int = _required(sa.Integer)
    memory_bytes: int = _required(_BigInteger)
    started_at: datetime = _required(UtcTime, factory=utc_now)
    expires_at: datetime = _required(UtcTime)


class UsageRecord(SQLModel, table=True):
    """A day's totals for like runs. They go by names, and so outlive the runs, job and graph."""

    __tablename__ = "usage"
    day: date = _required(sa.Date, primary_key=True)
    graph: str = _required(Text, primary_key=True)
    # Empty for runs that belong to no job.
    job: str = _required(Text, primary_key=True)
    kind: str = _required(Text, primary_key=True)
    outcome: str = _required(Text, primary_key=True)
    runs: int = _required(_BigInteger)
    seconds: float = _required(sa.Float)
    cpu_seconds: float = _required(sa.Float)
    memory_gb_seconds: float = _required(sa.Float)
    peak_memory_bytes: int = _required(_BigInteger)
    written_bytes: int = _required(_BigInteger)


class AuditRecord(SQLModel, table=True):
    __tablename__ = "audit"
    __table_args__ = _NEVER_REUSE_IDS
    id: int = _id()
    at: datetime = _required(UtcTime, factory=utc_now)
    actor: str = _required(Text)
    key_id: int | None = _optional(_BigInteger)
    action: str = _required(Text)
    graph: str | None = _optional(Text, index=True)
    subject: str = _required(Text)
    details: dict[str, Any] = _required(sa.JSON)


class WebhookRecord(SQLModel, table=True):
    __tablename__ = "webhooks"
    __table_args__ = _NEVER_REUSE_IDS
    id: int = _id()
    url: str = _required(Text)
    secret: str = _required(Text)
    events: list[str] = _required(sa.JSON)
    graphs: list[str] | None = _optional(sa.JSON(none_as_null=True))
    created_at: datetime = _required(UtcTime, factory=utc_now)


class DeliveryRecord(SQLModel, table=True):
    """One event for one webhook. It has no `due_at` once it is delivered or given up."""

    __tablename__ = "deliveries"
    __table_args__ = _NEVER_REUSE_IDS
    id: int = _id()
    webhook_id: int = _owner("webhooks.id", index=True)
    run_id: str = _required(Text, sa.ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    event: str = _required(Text)
    attempts: int = _required(sa.Integer, factory=int)
    due_at: datetime | None = _optional(UtcTime, index=True)
    delivered_at: datetime | None = _optional(UtcTime)
    error: str | None = _optional(Text)
