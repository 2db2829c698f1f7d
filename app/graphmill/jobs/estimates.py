"""What a run of a job would take, told before it starts."""

from pydantic import Field

from graphmill.algorithms.tasks import Estimate, estimate_task
from graphmill.catalog.lookup import get_graph, get_job, get_table
from graphmill.jobs.computing import last_success
from graphmill.jobs.definition import JobDefinition
from graphmill.tables.store import Store, find_served


class JobEstimate(Estimate):
    seconds: float | None = Field(None, description="From its last run, scaled by the edges.")
    cost: float | None = Field(None, description="Null unless the operator has set prices.")


def estimate_job(store: Store, graph: str, name: str) -> JobEstimate:
    with store.catalog.read() as session:
        job = get_job(session, get_graph(session, graph).id, name)
        records = [get_table(session, job.graph_id, table) for table in job.uses]
        tables = {
            table.name: store.load(session, table)
            for table in records
            if job.uses[table.name] or find_served(session, table)
        }
        last = last_success(session, job.id)
    size = estimate_task(JobDefinition(**job.definition), tables)
    seconds = None
    if last is not None:
        edges_then = last.summary["edges"] + last.summary["filtered_edges"]
        took = sum(seconds for stage, seconds in last.timings.items() if stage != "queued")
        seconds = round(took * (size.edges + 1) / (edges_then + 1), 3)
    return JobEstimate(**size.dict(), seconds=seconds)
