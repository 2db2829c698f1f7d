"""Jobs that follow tables: `after` triggers, the versions that they pin, and cycles."""

from graphlib import CycleError, TopologicalSorter

from sqlmodel import Session, col, select

from graphmill.catalog import audit
from graphmill.catalog.database import Transaction
from graphmill.catalog.lookup import get_graph, get_table, jobs_of, tables_of
from graphmill.catalog.models import JobRecord, Manifest, RunRecord, TableRecord
from graphmill.errors import Gone, Invalid
from graphmill.jobs.triggers import trigger
from graphmill.tables.publishing import restore
from graphmill.tables.store import Store, newest_manifest


def fire_followers(transaction: Transaction, graph_id: int, table: str) -> None:
    """Queue each job that waits for this table, if all that it waits for has been refreshed."""
    waiting = select(JobRecord).where(
        JobRecord.graph_id == graph_id, col(JobRecord.waiting_since).is_not(None)
    )
    followers = [job for job in transaction.exec(waiting) if table in job.definition["after"]]
    tables = tables_of(transaction, graph_id) if followers else {}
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


def refuse_cycles(session: Session, graph_id: int) -> None:
    needs = {job.definition["result"]: job.uses for job in jobs_of(session, graph_id).values()}
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        raise Invalid(
            f"That would make a cycle, in which each table feeds the next: "
            f"{' → '.join(error.args[1])}. Remove one of those dependencies."
        ) from None


def restore_version(store: Store, graph: str, name: str, version: int) -> int:
    """Serve a kept or blocked version as a new one, whose number this gives. Followers then run."""
    with store.catalog.write() as transaction:
        table = get_table(transaction, get_graph(transaction, graph).id, name)
        manifest = restore(store, transaction, table, version)
        audit.record(transaction, "version.restored", graph, name, version=version)
        fire_followers(transaction, table.graph_id, name)
        return manifest.version
