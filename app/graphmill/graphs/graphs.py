"""Creates, reads, changes and deletes graphs."""

from collections.abc import Callable, Collection
from typing import Any

from sqlmodel import Session, col, select

from graphmill.catalog import audit
from graphmill.catalog.database import Transaction
from graphmill.catalog.lookup import find_graph, get_graph, tables_of
from graphmill.catalog.models import GraphRecord
from graphmill.catalog.paging import Page, Paging, read_page
from graphmill.errors import Conflict, Invalid
from graphmill.graphs.config import GraphConfig, config_of
from graphmill.graphs.evolution import change_layout, drop_if_empty
from graphmill.tables.layout import Layout
from graphmill.tables.publishing import create_table
from graphmill.tables.store import Store


def create_graph(store: Store, config: GraphConfig) -> dict[str, Any]:
    layouts = config.layouts()
    with store.catalog.write() as transaction:
        if find_graph(transaction, config.name):
            raise Conflict(f"Graph '{config.name}' exists. Update it, or choose another name.")
        graph = GraphRecord(name=config.name)
        transaction.add(graph)
        transaction.flush()
        for name, layout in layouts.items():
            create_table(transaction, graph.id, name, layout)
        return _recorded(transaction, "graph.created", graph)


def read_graph(store: Store, name: str) -> dict[str, Any]:
    with store.catalog.read() as session:
        return _describe(session, get_graph(session, name))


def list_graphs(
    store: Store, paging: Paging, only: Collection[str] | None = None
) -> Page[dict[str, Any]]:
    query = select(GraphRecord)
    if only is not None:
        query = query.where(col(GraphRecord.name).in_(only))
    with store.catalog.read() as session:
        return read_page(session, query, GraphRecord.id, paging, lambda g: _describe(session, g))


def update_graph(
    store: Store, name: str, config: GraphConfig, check_jobs: Callable[[Transaction, int], None]
) -> dict[str, Any]:
    """`check_jobs` is given the graph's id once the change is made, and may still refuse it."""
    if config.name != name:
        raise Invalid(f"The config is named '{config.name}', but a graph's name cannot change.")
    layouts = config.layouts()
    with store.catalog.write() as transaction:
        graph = get_graph(transaction, name)
        tables = tables_of(transaction, graph.id)
        for label, table in tables.items():
            if label not in layouts and table.job_id is None:
                drop_if_empty(store, transaction, table)
        for label, layout in layouts.items():
            if label not in tables:
                create_table(transaction, graph.id, label, layout)
            elif tables[label].job_id is not None:
                raise Conflict(f"'{label}' is the result of a job. Choose another label.")
            else:
                change_layout(store, transaction, tables[label], layout)
        check_jobs(transaction, graph.id)
        return _recorded(transaction, "graph.updated", graph)


def delete_graph(store: Store, name: str) -> None:
    """Its tables, jobs and runs go with it, and workers stop those runs that are under way."""
    with store.catalog.write() as transaction:
        transaction.delete(get_graph(transaction, name))
        audit.record(transaction, "graph.deleted", name, name)
        transaction.tick()
        transaction.runs_changed = True


def _recorded(transaction: Transaction, action: str, graph: GraphRecord) -> dict[str, Any]:
    config = _describe(transaction, graph)
    audit.record(transaction, action, graph.name, graph.name, config=config)
    return config


def _describe(session: Session, graph: GraphRecord) -> dict[str, Any]:
    tables = [table for table in tables_of(session, graph.id).values() if table.job_id is None]
    return config_of(graph.name, {table.name: Layout(**table.layout) for table in tables})
