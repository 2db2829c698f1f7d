"""Every setting of a Graphmill process. Each is also a `GRAPHMILL_*` environment variable."""

from pathlib import Path

from pydantic import BaseSettings, Field, SecretStr

ADMIN_KEY_FILE = "admin.key"
URL_FILE = "server.url"
DEFAULT_DATA_DIR = Path("graphmill-data")


class Settings(BaseSettings):
    data_dir: Path = Field(DEFAULT_DATA_DIR, description="Where tables and the catalog are kept.")
    host: str = Field("127.0.0.1", description="The address that the server listens on.")
    port: int = Field(8000, ge=0, le=65535, description="Its port; 0 takes any free one.")
    database_url: str | None = Field(
        None, description="The catalog's SQLAlchemy URL. By default, SQLite in the data directory."
    )
    admin_key: SecretStr | None = Field(
        None, description="The first admin key. By default, generated into `admin.key`."
    )
    run_slots: int = Field(2, ge=1, description="How many runs a worker executes at once.")
    keep_versions: int = Field(7, ge=1, description="How many versions of each table are kept.")
    segment_mb: float = Field(
        1024, gt=0, description="How much parsed data an import gathers before writing a segment."
    )
    lease_seconds: float = Field(
        30, gt=0, description="How long a silent worker keeps a run before it is retried."
    )
    max_body_mb: float = Field(16, gt=0, description="The largest JSON request.")
    max_upload_gb: float = Field(100, gt=0, description="The largest import, once decompressed.")
    query_time_limit_ms: int = Field(10_000, ge=1, description="How long a query may work.")

    class Config:
        env_prefix = "GRAPHMILL_"

    @property
    def catalog_url(self) -> str:
        return self.database_url or f"sqlite:///{self.data_dir.resolve() / 'catalog.db'}"

    @property
    def max_upload_bytes(self) -> int:
        return int(self.max_upload_gb * 2**30)
