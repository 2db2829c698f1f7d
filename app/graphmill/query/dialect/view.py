"""A graph's tables as one query sees them: all at one clock value, or as its cursor has them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import TypeVar
from weakref import WeakKeyDictionary

from graphmill.catalog.lookup import get_graph, get_table
from graphmill.catalog.models import utc_now
from graphmill.errors import Invalid
from graphmill.query.cursors import Cursor
from graphmill.query.limits import Deadline
from graphmill.tables.declared import layouts_of
from graphmill.tables.layout import End, Layout
from graphmill.tables.snapshot import Snapshot, Version
from graphmill.tables.store import Store

_Plan = TypeVar("_Plan")
_layouts: "WeakKeyDictionary[Store, dict[str, tuple[int, dict[str, Layout]]]]" = WeakKeyDictionary()


@dataclass(frozen=True)
class GraphView:
    """Tables are opened while a query is planned, so `read` is whole before any row is touched."""

    layouts: Mapping[str, Layout]
    load: Callable[[str], Snapshot]
    now: datetime
    deadline: Deadline
    read: dict[str, Snapshot] = field(default_factory=dict)

    def table(self, name: str, shape: str) -> Snapshot:
        if name not in self.read:
            self.read[name] = self.load(name)
        table = self.read[name]
        if table.layout.shape != shape:
            raise Invalid(f"'{name}' holds {table.layout.shape}; name a table of {shape} here.")
        return table

    @property
    def vertex_labels(self) -> set[str]:
        return {end.label for layout in self.layouts.values() for end in layout.ends}

    def vertex_tables(self, labels: Iterable[str]) -> list[Snapshot]:
        """The table of each label. An empty one stands in where only edges use the label."""
        tables = []
        for label in sorted(labels):
            if label in self.layouts and self.layouts[label].kind == "vertex":
                tables.append(self.table(label, "vertices"))
            else:
                layout = Layout(shape="vertices", ends=(End(label=label, key_type="string"),))
                tables.append(Snapshot(label, layout, Version(0, self.now, 0), []))
        return tables

    def edge_tables(self, label: str | None = None) -> list[Snapshot]:
        """The graph's own edge tables, not its results: all, or those that touch a label."""
        return [
            self.table(name, "edges")
            for name, layout in sorted(self.layouts.items())
            if layout.kind == "edge" and label in (None, *(end.label for end in layout.ends))
        ]


def plan_on_graph(
    store: Store, graph: str, cursor: Cursor | None, plan: Callable[[GraphView], _Plan]
) -> tuple[_Plan, GraphView]:
    deadline = Deadline(store.settings.query_time_limit_ms)
    served = partial(store.snapshot, graph)
    if cursor is not None:
        pinned = {name: served(name, *version) for name, version in cursor.tables.items()}
        layouts = {name: table.layout for name, table in pinned.items()}
        view = GraphView(layouts, served, cursor.now, deadline, pinned)
        return plan(view), view
    clock = store.catalog.clock()
    view = GraphView(_layouts_at(store, graph, clock), served, utc_now(), deadline)
    planned = plan(view)
    if store.catalog.clock() == clock:
        return planned, view
    # Something was written meanwhile. One transaction is slower than the cache, but cannot lose.
    with store.catalog.read() as session:
        graph_id = get_graph(session, graph).id

        def load(name: str) -> Snapshot:
            return store.load(session, get_table(session, graph_id, name))

        view = GraphView(layouts_of(session, graph_id), load, view.now, deadline)
        return plan(view), view


def _layouts_at(store: Store, graph: str, clock: int) -> dict[str, Layout]:
    known = _layouts.setdefault(store, {})
    seen_at, layouts = known.get(graph, (-1, {}))
    if seen_at != clock:
        with store.catalog.read() as session:
            layouts = layouts_of(session, get_graph(session, graph).id)
        known[graph] = clock, layouts
    return layouts
