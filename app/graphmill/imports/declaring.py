"""Publishes an import's rows in one table, which it first declares if need be."""

from dataclasses import dataclass

from graphmill.catalog.database import Transaction
from graphmill.catalog.lookup import find_table
from graphmill.catalog.models import RunRecord, TableRecord
from graphmill.errors import Conflict
from graphmill.graphs.compacting import compact_if_due
from graphmill.graphs.evolution import change_layout, keeps_rows, widens
from graphmill.tables.layout import Layout
from graphmill.tables.publishing import create_table, publish
from graphmill.tables.store import Store


@dataclass(frozen=True)
class NewRows:
    """`layout` is what they were read as. With `declares`, the files decided it."""

    layout: Layout
    declares: bool
    append: bool
    segments: list[str]


def publish_rows(
    store: Store, transaction: Transaction, run: RunRecord, name: str, rows: NewRows
) -> None:
    table = find_table(transaction, run.graph_id, name)
    if table is None:
        for end in dict.fromkeys(rows.layout.ends) if rows.layout.shape == "edges" else ():
            imply_vertices(transaction, run.graph_id, Layout(shape="vertices", ends=(end,)))
        table = create_table(transaction, run.graph_id, name, rows.layout)
    elif table.implied and rows.declares and _fits(rows.layout.copy(update={"columns": ()}), table):
        strategy = {"id_strategy": Layout(**table.layout).id_strategy}
        change_layout(store, transaction, table, rows.layout.copy(update=strategy))
    if not _fits(rows.layout, table):
        raise _config_changed(table)
    manifest = publish(
        store, transaction, table, "import", rows.segments, rows.append, run_id=run.id
    )
    run.version = manifest.version
    compact_if_due(store, transaction, table)


def imply_vertices(transaction: Transaction, graph_id: int, layout: Layout) -> None:
    """Sees to it that a label at which edges end has a table."""
    label = layout.ends[0].label
    vertices = find_table(transaction, graph_id, label)
    if vertices is None:
        create_table(transaction, graph_id, label, layout).implied = True
    elif not _fits(layout, vertices):
        raise _config_changed(vertices)


def _fits(read_as: Layout, table: TableRecord) -> bool:
    """Whether rows that were read under one layout can go into the table as it is now."""
    layout = Layout(**table.layout)
    types = {column.name: column.type for column in layout.columns}
    return keeps_rows(read_as, layout) and all(
        column.name in types and widens(column.type, types[column.name])
        for column in read_as.columns
    )


def _config_changed(table: TableRecord) -> Conflict:
    return Conflict(
        f"Table '{table.name}' was declared anew while the file was read. Import again."
    )
