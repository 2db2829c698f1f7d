"""The server's answers. Each is the API's JSON as it came, so times are ISO 8601 text."""

from typing import Any, Literal, TypedDict

Json = dict[str, Any]
Row = dict[str, Any]
Id = str | int
Status = Literal["queued", "running", "succeeded", "failed", "cancelled", "skipped"]


class ColumnInfo(TypedDict):
    name: str
    type: str
    indexed: bool


class TableInfo(TypedDict):
    name: str
    label: str
    kind: Literal["vertex", "edge", "result"]
    index_type: Literal["kv", "inverted"]
    id_fields: list[str]
    columns: list[ColumnInfo]
    row_count: int
    version: int | None
    published_at: str | None
    job: str | None
    key_type: str | None
    source: str | None
    target: str | None
    directed: bool | None
    unique: bool | None
    id_strategy: str | None
    damaged: str | None


class VersionInfo(TypedDict):
    version: int
    published_at: str
    cause: str
    row_count: int
    served: bool
    blocked: str | None
    run_id: str | None
    restored_from: int | None
    damaged: str | None


class RunInfo(TypedDict):
    id: str
    kind: str
    graph: str
    job: str | None
    table: str
    trigger: str
    scheduled_for: str | None
    engine: str | None
    status: Status
    attempt: int
    retry_at: str | None
    worker: str | None
    stage: str | None
    progress: float
    error: str | None
    reason: str | None
    blocked: str | None
    version: int | None
    timings: dict[str, float]
    summary: Json
    usage: dict[str, float]
    definition: Json
    inputs: dict[str, int]
    created_at: str
    started_at: str | None
    finished_at: str | None


class Written(TypedDict):
    version: int | None
    tables: list[str]


class Entity(TypedDict):
    entity_id: int
    status: Literal["live", "retired"]
    successor: int | None
    size: int
    traced_from: int | None
    version: int
    published_at: str


class Explanation(TypedDict):
    found: bool
    message: str
    reason: str | None
    hops: int | None
    distance: float | None
    vertices: list[str]
    edges: list[Json]
    truncated: bool
    version: int
    run_id: str


class AlgorithmInfo(TypedDict):
    name: str
    title: str
    description: str
    engines: list[str]
    takes_weights: bool
    shape: Literal["vertices", "edges"]
    columns: list[ColumnInfo]
    parameters: Json
    summary: Json


class KeyInfo(TypedDict):
    id: int
    name: str
    role: Literal["reader", "writer", "admin"]
    graphs: list[str] | None
    created_at: str
    revoked_at: str | None


class IssuedKey(KeyInfo):
    key: str
