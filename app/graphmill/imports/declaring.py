"""Publishes an import's rows in their tables, which it first declares if need be."""

from collections.abc import Mapping
from dataclasses import dataclass

from graphmill.catalog.database import Transaction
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


class Publisher:
    """`tables` are the graph's. None is looked up twice, since all other writers are waiting."""

    def __init__(
        self,
        store: Store,
        transaction: Transaction,
        run: RunRecord,
        tables: Mapping[str, TableRecord],
    ) -> None:
        self._store, self._transaction, self._run = store, transaction, run
        self._tables = tables
        self._created: dict[str, TableRecord] = {}

    def publish(self, name: str, rows: NewRows) -> None:
        store, transaction, layout = self._store, self._transaction, rows.layout
        table = self._find(name)
        if table is None:
            for end in dict.fromkeys(layout.ends) if layout.shape == "edges" else ():
                self.imply_vertices(Layout(shape="vertices", ends=(end,)))
            table = self._create(name, layout)
        elif table.implied and rows.declares and _fits(layout.copy(update={"columns": ()}), table):
            strategy = {"id_strategy": Layout(**table.layout).id_strategy}
            change_layout(store, transaction, table, layout.copy(update=strategy))
        if not _fits(layout, table):
            raise _config_changed(table)
        manifest = publish(
            store, transaction, table, "import", rows.segments, rows.append, run_id=self._run.id
        )
        self._run.version = manifest.version
        if len(manifest.segments) > 1:
            compact_if_due(store, transaction, table)

    def imply_vertices(self, layout: Layout) -> None:
        """Sees to it that a label at which edges end has a table."""
        label = layout.ends[0].label
        if (vertices := self._find(label)) is None:
            self._create(label, layout).implied = True
        elif not _fits(layout, vertices):
            raise _config_changed(vertices)

    def _find(self, name: str) -> TableRecord | None:
        return self._created.get(name) or self._tables.get(name)

    def _create(self, name: str, layout: Layout) -> TableRecord:
        self._created[name] = create_table(self._transaction, self._run.graph_id, name, layout)
        return self._created[name]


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
