"""Jobs that follow tables: `after` triggers, the versions that they pin, and cycles."""

from graphlib import CycleError, TopologicalSorter

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from graphmill.catalog import audit
from graphmill.catalog.database import Transaction
from graphmill.catalog.lookup import (
    TablesByName,
    get_graph,
    get_table,
    jobs_of,
    results_of,
    tables_of,
)
from graphmill.catalog.models import JobRecord, Manifest, RunRecord, TableRecord
from graphmill.errors import Gone, Invalid
from graphmill.jobs.triggers import trigger
from graphmill.tables.publishing import restore
from graphmill.tables.store import Store, newest_manifest

_FOLLOWING = select(JobRecord).where(
    JobRecord.graph_id == bindparam("graph"), col(JobRecord.waiting_since).is_not(None)
)


def fire_followers(transaction: Transaction, graph_id: int, *names: str) -> None:
    """Queue each job that waits for one of these tables, if all that it waits for are refreshed."""
    waiting = transaction.exec(_FOLLOWING, params={"graph": graph_id})
    followers = [job for job in waiting if set(names) & set(job.definition["after"])]
    tables = TablesByName(transaction, graph_id)
    for job in followers:
        refreshed = {name: tables[name].refreshed for name in job.definition["after"]}
        if min(refreshed.values()) > (job.waiting_since or 0):
            job.waiting_since = max(refreshed.values())
            trigger(transaction, job, "upstream", upstream=refreshed)


def pinned_version(session: Session, run: RunRecord, table: TableRecord) -> int | None:
    """The version that set a run off, if the table has been published again since."""
    pin = run.upstream.get(table.name)
    if pin is None or table.refreshed == pin:
        return None
    published = Manifest.version <= pin, col(Manifest.blocked).is_(None)
    manifest = newest_manifest(session, table, *published)
    if manifest is None:
        raise Gone(f"The version of '{table.name}' that set this run off is no longer kept.")
    return manifest.version


def jobs_in_order(session: Session, graph_id: int) -> list[JobRecord]:
    """Each comes after those whose results it uses. A cycle is refused."""
    jobs = {job.id: job for job in jobs_of(session, graph_id).values()}
    tables = tables_of(session, graph_id)
    makers = {name: jobs[table.job_id] for name, table in tables.items() if table.job_id}
    try:
        order = list(TopologicalSorter({n: job.uses for n, job in makers.items()}).static_order())
    except CycleError as error:
        raise Invalid(
            f"That would make a cycle, in which each table feeds the next: "
            f"{' → '.join(error.args[1])}. Remove one of those dependencies."
        ) from None
    return list({makers[name].id: makers[name] for name in order if name in makers}.values())


def restore_version(store: Store, graph: str, name: str, version: int) -> int:
    """Serve a kept or blocked version as a new one, whose number this gives. Followers then run.

    Tables that one run published together are restored together.
    """
    with store.catalog.write() as transaction:
        table = get_table(transaction, get_graph(transaction, graph).id, name)
        manifest = restore(store, transaction, table, version)
        audit.record(transaction, "version.restored", graph, name, version=version)
        siblings = [
            other
            for other in (results_of(transaction, table.job_id).values() if table.job_id else ())
            if other is not table
            if newest_manifest(transaction, other, Manifest.version == version)
        ]
        for other in siblings:
            restore(store, transaction, other, version)
        fire_followers(transaction, table.graph_id, name, *(other.name for other in siblings))
        return manifest.version
