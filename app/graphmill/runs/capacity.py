"""What an instance has to run with, and how much of that is taken."""

import shutil
from datetime import datetime
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, Field
from sqlmodel import col, func, select

from graphmill.catalog.models import ACTIVE_STATUSES, RunRecord
from graphmill.runs import queue
from graphmill.runs.workers import live_workers
from graphmill.tables.store import Store

_VERSION = version("graphmill")
_LIMITS = {
    "keep_runs_days",
    "keep_versions",
    "max_body_mb",
    "max_upload_gb",
    "query_time_limit_ms",
    "run_memory_limit_mb",
    "run_time_limit_seconds",
}


class Worker(BaseModel):
    name: str = Field(..., example="graphs-1:412")
    host: str
    slots: int
    cores: int
    memory_bytes: int = Field(..., description="For runs. Workers on one host share it.")
    running: int
    started_at: datetime


class Instance(BaseModel):
    version: str
    catalog: str = Field(..., example="sqlite")
    workers: list[Worker] = Field(..., description="With none, runs wait and schedules sleep.")
    slots: int
    memory_bytes: int = Field(..., description="For runs, on all hosts.")
    reserved_memory_bytes: int = Field(..., description="The estimates of the runs under way.")
    queued_runs: int
    running_runs: int
    disk_bytes: int
    free_disk_bytes: int
    limits: dict[str, float | None]
    prices: dict[str, float | None]


def describe_instance(store: Store) -> Instance:
    fields: Any = RunRecord.worker, func.count(), func.sum(RunRecord.memory_bytes)
    active = select(*fields)
    active = active.where(col(RunRecord.status).in_(ACTIVE_STATUSES)).group_by(RunRecord.worker)
    with store.catalog.read() as session:
        workers, loads = live_workers(session), session.exec(active).all()
    counts = {worker: count for worker, count, _ in loads}
    disk, settings = shutil.disk_usage(store.folders.root), store.settings.dict()
    return Instance(
        version=_VERSION,
        catalog=store.catalog.engine.name,
        workers=[Worker(**each.dict(), running=counts.get(each.name, 0)) for each in workers],
        slots=sum(each.slots for each in workers),
        memory_bytes=sum({each.host: each.memory_bytes for each in workers}.values()),
        reserved_memory_bytes=sum(memory for worker, _, memory in loads if worker),
        queued_runs=counts.pop(None, 0),
        running_runs=sum(counts.values()),
        disk_bytes=disk.total,
        free_disk_bytes=disk.free,
        limits={name: settings[name] for name in sorted(_LIMITS)}
        | {"max_queued_runs": queue.MAX_QUEUED},
        prices={
            name.removeprefix("price_"): value
            for name, value in settings.items()
            if name.startswith("price_")
        },
    )
