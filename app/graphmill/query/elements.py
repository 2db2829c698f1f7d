"""Finds a vertex or an edge by its id alone, as far as its table's id strategy allows."""

from collections.abc import Sequence

import numpy as np

from graphmill.datatypes import plain_integer
from graphmill.errors import Conflict, Invalid, NotFound, quoted
from graphmill.graphs.identity import EDGE_ID, strategy_of
from graphmill.query.dialect.view import GraphView, plan_on_graph
from graphmill.query.edges import names_vertices
from graphmill.query.ids import id_array
from graphmill.query.output import Row, blank_row, json_rows
from graphmill.query.points import find_row
from graphmill.tables.labels import label_of
from graphmill.tables.store import Store


def find_vertex(store: Store, graph: str, id: str) -> Row:
    """By `label#key` or, among the labels with KEYS_AS_IDS, by the bare key."""

    def rows(view: GraphView) -> list[Row]:
        label, mark, _ = id.partition("#")
        if mark and label in view.vertex_labels:
            return _vertex_rows(view, label, id)
        labels = _keyed(view, "vertex", sorted(view.vertex_labels), id)
        return [row for label in labels for row in _vertex_rows(view, label, f"{label}#{id}")]

    return _only(plan_on_graph(store, graph, None, rows)[0], "vertex", id)


def find_edge(store: Store, graph: str, id: str) -> Row:
    """By `label#id` or, among the labels with KEYS_AS_IDS, by the bare id."""

    def rows(view: GraphView) -> list[Row]:
        layouts = {name: each for name, each in view.layouts.items() if each.kind == "edge"}
        label, mark, key = id.partition("#")
        named = [n for n in layouts if mark and label in (n, label_of(n, layouts[n]))]
        kept = [n for n in named or layouts if strategy_of(layouts[n]) != "UNSTABLE_GENERATED_IDS"]
        if layouts and not kept:
            raise Invalid(
                f"With UNSTABLE_GENERATED_IDS, edges keep no id, so {quoted(id)} names none. Read "
                "them by their ends, or import them with their ids retained."
            )
        names = kept if named else _keyed(view, "edge", kept, id)
        return [row for name in names for row in _edge_rows(view, name, key if named else id)]

    return _only(plan_on_graph(store, graph, None, rows)[0], "edge", id)


def _keyed(view: GraphView, kind: str, names: Sequence[str], id: str) -> list[str]:
    """Those of the tables in which a bare id means something."""
    keyed = [name for name in names if view.layouts[name].id_strategy == "KEYS_AS_IDS"]
    if keyed or not names:
        return keyed
    layout = view.layouts[names[0]]
    if layout.id_strategy == "UNSTABLE_GENERATED_IDS":
        raise Invalid(
            f"With UNSTABLE_GENERATED_IDS, the ids that were given are not kept, so {quoted(id)} "
            f"names no {kind}. Find it by a property, or give the label#key that it has now."
        )
    example = quoted(f"{label_of(names[0], layout)}#{id.rpartition('#')[2]}")
    raise Invalid(f"With PARTITIONED_IDS, an id begins with a label of the graph, as in {example}.")


def _vertex_rows(view: GraphView, label: str, id: str) -> list[Row]:
    """A vertex that only edges name has null in each property."""
    table = view.table(label, "vertices")
    if row := find_row(table, id):
        return [row]
    if not any(names_vertices(edges, id_array([id]))[0] for edges in view.edge_tables(label)):
        return []
    return [dict.fromkeys(blank_row(table)) | {"id": id, "label": label}]


def _edge_rows(view: GraphView, name: str, key: str) -> list[Row]:
    table = view.table(name, "edges")
    value = {"int64": plain_integer(key), "string": key}.get(table.fields[EDGE_ID].type)
    if value is None:
        return []
    return json_rows(table, table.matching(EDGE_ID, value)[:2].astype(np.int64))


def _only(rows: list[Row], kind: str, id: str) -> Row:
    if not rows:
        raise NotFound(f"The graph has no {kind} {quoted(id)}.")
    if len(rows) > 1:
        tables = " and ".join(dict.fromkeys(f"'{row['label']}'" for row in rows))
        raise Conflict(f"More than one {kind} has the id {quoted(id)}. Read the rows of {tables}.")
    return rows[0]
