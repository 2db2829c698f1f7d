"""What a run of a job would take, told before it starts."""

from typing import Literal

from pydantic import Field

from graphmill.algorithms.tasks import Estimate
from graphmill.catalog.lookup import TablesByName, get_graph, get_job
from graphmill.jobs.computing import last_success
from graphmill.jobs.inputs import Readable
from graphmill.jobs.kinds import read_definition
from graphmill.runs.limits import memory_limit
from graphmill.runs.metering import cost_of
from graphmill.runs.workers import live_workers
from graphmill.tables.store import Store

# A run on no edges takes about as long as this many more would add.
_OVERHEAD_EDGES = 200_000
# Between components and PageRank, on one core.
_TYPICAL_SECONDS_PER_EDGE = 1e-7


class JobEstimate(Estimate):
    memory_limit_bytes: int = Field(..., description="A run that needs more is refused.")
    seconds: float
    cpu_seconds: float
    basis: Literal["last_run", "typical"] = Field(
        ..., description="The times are its last run's, scaled by the edges, or else a rough guess."
    )
    cost: float | None = Field(None, description="Null unless the operator has set prices.")


def estimate_job(store: Store, graph: str, name: str) -> JobEstimate:
    with store.catalog.read() as session:
        job = get_job(session, get_graph(session, graph).id, name)
        definition, records = read_definition(job.definition), TablesByName(session, job.graph_id)
        plan = definition.check(Readable(job, records), store.settings)
        tables = {table: store.load(session, records[table]) for table in plan.uses}
        last, workers = last_success(session, job.id), live_workers(session)
    size = definition.estimate(tables, store.settings)
    rows = sum(table.row_count for table in tables.values())
    work = (rows if definition.counts_rows else size.edges) + _OVERHEAD_EDGES
    seconds = cpu_seconds = work * _TYPICAL_SECONDS_PER_EDGE
    if last is not None:
        figures = last.summary
        done = figures.get("input_rows", figures.get("edges", 0) + figures.get("filtered_edges", 0))
        scale = work / (done + _OVERHEAD_EDGES)
        seconds, cpu_seconds = scale * last.usage["seconds"], scale * last.usage["cpu_seconds"]
    largest = max((worker.memory_bytes for worker in workers), default=None)
    return JobEstimate(
        **size.dict(),
        memory_limit_bytes=memory_limit(store.settings, job.definition, largest).value,
        seconds=round(seconds, 3),
        cpu_seconds=round(cpu_seconds, 3),
        basis="typical" if last is None else "last_run",
        cost=cost_of(store.settings, cpu_seconds, seconds * size.memory_bytes / 2**30),
    )
