"""What a graph holds, and which of its jobs need a look."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from graphmill.console.rendering import every
from graphmill.graphs.tables import Table, list_tables
from graphmill.jobs.jobs import Job, list_jobs
from graphmill.sources.sources import Source, list_sources
from graphmill.tables.store import Store


@dataclass(frozen=True)
class Concern:
    kind: Literal["failed", "blocked", "stale"]
    message: str


@dataclass(frozen=True)
class Inventory:
    name: str
    tables: dict[str, Table]
    jobs: list[Job]
    sources: list[Source]

    @classmethod
    def of(cls, store: Store, graph: str) -> "Inventory":
        tables = {table.name: table for table in every(partial(list_tables, store, graph))}
        jobs = every(partial(list_jobs, store, graph))
        return cls(graph, tables, jobs, every(partial(list_sources, store, graph)))

    def of_kind(self, kind: str) -> list[Table]:
        return [table for table in self.tables.values() if table.kind == kind]

    def rows(self, kind: str) -> int:
        return sum(table.row_count for table in self.of_kind(kind))

    @property
    def is_busy(self) -> bool:
        return any(job.last_run and job.last_run.is_active for job in self.jobs)

    def concern(self, job: Job) -> Concern | None:
        """A result is stale when its inputs have changed and nothing is due to compute it again."""
        run = job.last_run
        if run is None or run.is_active:
            return None
        if run.status == "failed":
            return Concern("failed", run.error or "")
        served = self.tables.get(job.result)
        if run.blocked and served and (served.version or 0) < (run.version or 0):
            return Concern("blocked", run.blocked)
        changed = [
            name
            for name, version in run.inputs.items()
            if name in self.tables and self.tables[name].version != version
        ]
        if changed and job.next_run_at is None:
            return Concern("stale", f"{', '.join(changed)} changed after the last run.")
        return None
