"""The tables that a transform's steps can name: the graph's own, and those of earlier steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from graphmill.algorithms.tasks import Context
from graphmill.errors import Invalid, choices, quoted
from graphmill.operators.combining import aligned, among, combined, ends_of
from graphmill.operators.fields import Evaluator
from graphmill.operators.frames import Frame, places
from graphmill.tables.labels import edge_tables_of
from graphmill.tables.layout import Layout

Names = str | Sequence[str]


@dataclass
class Workspace:
    """A stored table that has no frame counts as empty. That is how steps are checked: a step
    that runs on empty tables meets every fault but those of the data, and shows its columns.

    `companions` has the vertex tables that go with each step's edges.
    """

    layouts: Mapping[str, Layout]
    stored: Mapping[str, Frame]
    evaluator: Evaluator
    context: Context
    is_trial: bool
    made: dict[str, Frame] = field(default_factory=dict)
    companions: dict[str, list[str]] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    revisions: list[str] = field(default_factory=list)
    summaries: dict[str, dict[str, Any]] = field(default_factory=dict)

    def vertices(self, names: Names) -> Frame:
        return combined({name: self._table(name, "vertices") for name in _listed(names)})

    def edges(self, names: Names) -> Frame:
        return combined({name: self._table(name, "edges") for name in self._edge_tables(names)})

    def graph(self, edges: Names, vertices: Names | None) -> tuple[Frame, Frame]:
        """The vertices, and the edges that run among them."""
        named = [] if vertices is None else _listed(vertices)
        if named and all(map(self._is_label, named)):
            for label in filter(self._is_label, self.vertex_tables(edges)):
                if label not in named:
                    raise Invalid(
                        f"The edges have an end in '{label}', which `vertices` lacks, so they "
                        "would be dropped. List that table too, or leave `vertices` out."
                    )
        all_edges = self.edges(edges)
        rows = self.vertices_of(all_edges, edges, vertices)
        return rows, all_edges if vertices is None else among(all_edges, rows)

    def vertices_of(self, frame: Frame, edges: Names, vertices: Names | None) -> Frame:
        """As everywhere, an edge can name a vertex that has no row in its label's table."""
        names = self.vertex_tables(edges) if vertices is None else _listed(vertices)
        if not names:
            return ends_of(frame)
        rows = self.vertices(names)
        if len(rows) == len(rows.keys):
            return rows
        members, ends = rows.members(), frame.links.ends()
        labels = rows.keys.parts if vertices is None else filter(self._is_label, names)
        for span in map(rows.keys.span, labels):
            members[span] |= ends[span]
        return aligned(rows, places(members))

    def vertex_tables(self, edges: Names) -> list[str]:
        """Those that go with the edges, unless a step names others."""
        found = []
        for name in self._edge_tables(edges):
            if name in self.made:
                found += self.companions[name]
            elif name in self.layouts:
                found += [end.label for end in self.layouts[name].ends if self._is_label(end.label)]
        return list(dict.fromkeys(found))

    def _is_label(self, name: str) -> bool:
        return name in self.layouts and self.layouts[name].kind == "vertex"

    def _edge_tables(self, names: Names) -> list[str]:
        return [
            table
            for name in _listed(names)
            for table in ([name] if name in self.made else edge_tables_of(name, self.layouts))
        ]

    def _table(self, name: str, shape: str) -> Frame:
        layouts = {**self.layouts, **{made: frame.layout for made, frame in self.made.items()}}
        if name not in layouts or layouts[name].shape != shape:
            known = [table for table, layout in layouts.items() if layout.shape == shape]
            raise Invalid(
                f"Neither the graph nor an earlier step has a table of {shape} named "
                f"{quoted(name)}. {choices(name, known)}"
            )
        if name in self.made:
            return self.made[name]
        self.used.add(name)
        if name in self.stored:
            return self.stored[name]
        return Frame.empty(layouts[name], self.evaluator.keys)


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
