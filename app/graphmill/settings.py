"""Every setting of a Graphmill process. Each is also a `GRAPHMILL_*` environment variable."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseSettings, Field, SecretStr, validator

from graphmill.locations import DEFAULT_DATA_DIR

CATALOG_FILE = "catalog.db"

# Every bound also keeps out infinity and NaN.
_POSITIVE: dict[str, Any] = {"gt": 0, "le": 10**8}
_FROM_ZERO: dict[str, Any] = {"ge": 0, "le": 10**8}


class Settings(BaseSettings):
    data_dir: Path = Field(DEFAULT_DATA_DIR, description="Where tables and the catalog are kept.")
    host: str = Field("127.0.0.1", description="The address that the server listens on.")
    port: int = Field(8000, ge=0, le=65535, description="Its port; 0 takes any free one.")
    database_url: SecretStr | None = Field(
        None, description="A PostgreSQL catalog's URL. By default, SQLite in the data directory."
    )
    admin_key: SecretStr | None = Field(
        None, description="The first admin key. By default, generated into `admin.key`."
    )
    source_dir: Path | None = Field(
        None, description="The folder whose files sources may read. By default, none."
    )
    connections_file: Path | None = Field(
        None, description="The INI file of the databases and buckets that sources may read."
    )
    log_format: Literal["text", "json"] = Field("text", description="`text` or `json`.")
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="`debug`, `info`, `warning` or `error`."
    )

    run_slots: int = Field(
        2, ge=0, le=256, description="How many runs a process executes at once; 0 only serves."
    )
    memory_gb: float | None = Field(
        None,
        **_POSITIVE,
        description="The memory for all runs on a host. By default, 80% of what it has.",
    )
    run_memory_limit_mb: float | None = Field(
        None, **_POSITIVE, description="The most memory for one run. By default, all of it."
    )
    run_time_limit_seconds: float = Field(
        86_400, **_POSITIVE, description="How long one run may take."
    )
    lease_seconds: float = Field(
        30, **_POSITIVE, description="How long a silent worker keeps a run before it is retried."
    )
    retry_seconds: float = Field(
        2, **_FROM_ZERO, description="The pause before a first retry. Later ones are longer."
    )
    shutdown_seconds: float = Field(
        5, **_FROM_ZERO, description="How long runs may go on once the process is told to stop."
    )
    spark_master: str = Field(
        "local[*]",
        description="Where the `spark` engine runs: `spark://host:7077`, or the worker's own host.",
    )

    keep_versions: int = Field(7, ge=1, description="How many versions of each table are kept.")
    keep_runs_days: float = Field(
        90, gt=0, le=36_500, description="How long ended runs stay in the history."
    )
    segment_mb: float = Field(
        1024,
        **_POSITIVE,
        description="How much parsed data an import gathers before writing a segment.",
    )

    max_body_mb: float = Field(16, **_POSITIVE, description="The largest JSON request.")
    max_upload_gb: float = Field(
        100, **_POSITIVE, description="The largest import, once decompressed."
    )
    query_time_limit_ms: int = Field(10_000, ge=1, description="How long a query may work.")

    price_cpu_hour: float | None = Field(None, **_FROM_ZERO, description="One core for an hour.")
    price_memory_gb_hour: float | None = Field(
        None, **_FROM_ZERO, description="One GB of a run's peak memory for an hour."
    )
    price_storage_gb_month: float | None = Field(
        None, **_FROM_ZERO, description="One GB kept for a month."
    )

    class Config:
        env_prefix = "GRAPHMILL_"

    @validator("*", pre=True)
    def _empty_is_unset(cls, value: Any, field: Any) -> Any:  # noqa: B902
        return field.default if value == "" else value

    @property
    def catalog_url(self) -> str:
        if self.database_url is not None:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self.data_dir.resolve() / CATALOG_FILE}"

    @property
    def max_upload_bytes(self) -> int:
        return int(self.max_upload_gb * 2**30)
