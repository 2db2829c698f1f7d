"""Steps that give vertex tables: from the ends of edges, or by joining two."""

from typing import Literal

import numpy as np
import pyarrow as pa
import pydantic
from pydantic import StrictStr

from graphmill.expressions import syntax
from graphmill.expressions.syntax import Call, Node
from graphmill.operators.combining import aligned, both_ways, ends_of
from graphmill.operators.fields import Field, Fields, fields_of, holding, prefixed
from graphmill.operators.frames import Frame, Reader, places
from graphmill.operators.steps import EDGES, VERTICES, Tables, TableStep, columns_field
from graphmill.operators.workspace import Workspace
from graphmill.parallel import Array
from graphmill.tables.layout import Column, Layout


class _OfEdges(TableStep):
    edges: Tables = EDGES


class InDegrees(_OfEdges):
    """`in_degree`: how many edges lead to each vertex that has any."""

    op: Literal["in_degrees"]

    def compute(self, work: Workspace) -> Frame:
        edges = both_ways(work.edges(self.edges))
        return _counts(edges, "in_degree", edges.links.in_degrees())


class OutDegrees(_OfEdges):
    """`out_degree`: how many edges leave each vertex that has any."""

    op: Literal["out_degrees"]

    def compute(self, work: Workspace) -> Frame:
        edges = both_ways(work.edges(self.edges))
        return _counts(edges, "out_degree", edges.links.outgoing.degrees())


class Degrees(_OfEdges):
    """`degree`: how many edge ends each vertex has, so a loop counts twice."""

    op: Literal["degrees"]

    def compute(self, work: Workspace) -> Frame:
        edges = work.edges(self.edges)
        return _counts(edges, "degree", edges.links.outgoing.degrees() + edges.links.in_degrees())


class FromEdges(_OfEdges):
    """The vertices that are an end of some edge."""

    op: Literal["from_edges"]
    columns: list[StrictStr] = columns_field("`ids.id`, or just `id`")

    def compute(self, work: Workspace) -> Frame:
        rows = ends_of(work.edges(self.edges))
        fields = fields_of(rows) | prefixed("ids", fields_of(rows))
        return rows.with_columns(work.evaluator.columns(self.columns, rows, fields))


class _Join(TableStep):
    vertices: Tables = VERTICES
    other: Tables = pydantic.Field(..., description="The vertex table to join it with.")
    columns: list[StrictStr] = columns_field("`a` (`vertices`) and `b` (`other`)", required=True)


class InnerJoinVertices(_Join):
    """The vertices that are in both tables, with new columns."""

    op: Literal["inner_join_vertices"]

    def compute(self, work: Workspace) -> Frame:
        left, right = work.vertices(self.vertices), work.vertices(self.other)
        left = left.filtered(right.members()[left.ids])
        return left.with_columns(work.evaluator.columns(self.columns, left, _sides(left, right)))


class OuterJoinVertices(_Join):
    """Every vertex of the first table, with new columns. `b` is null where the other has no row."""

    op: Literal["outer_join_vertices"]

    def compute(self, work: Workspace) -> Frame:
        left, right = work.vertices(self.vertices), work.vertices(self.other)
        return left.with_columns(work.evaluator.columns(self.columns, left, _sides(left, right)))


class JoinVertices(_Join):
    """The first table, with the named columns changed in the rows that the other has too."""

    op: Literal["join_vertices"]

    def compute(self, work: Workspace) -> Frame:
        left, right = work.vertices(self.vertices), work.vertices(self.other)
        fields = _sides(left, right)

        def changed(node: Node, name: str) -> tuple[Column, Reader]:
            old: Node = syntax.Literal(None)
            if name in left.layout.fields:
                old = syntax.Column(f"a.{name}")
            unmatched = Call("is null", (syntax.Column("b.id"),))
            new = Call("case", (unmatched, old, node))
            return work.evaluator.column(new, name, fields, len(left))

        new = work.evaluator.columns(self.columns, left, fields, changed)
        by_name = {
            column.name: (column, read) for column, read in (*left.columns.items(), *new.items())
        }
        return left.with_columns(dict(by_name.values()))


def _counts(edges: Frame, name: str, degrees: Array) -> Frame:
    ids = places(degrees > 0)
    rows = Frame(Layout(shape="vertices"), edges.keys, ids, {})
    return rows.with_columns(dict([holding(name, pa.array(degrees[ids].astype(np.int64)))]))


def _sides(left: Frame, right: Frame) -> Fields:
    """A name that only one side has needs no alias."""
    ours, theirs = fields_of(left), fields_of(aligned(right, left.ids))
    ids = ours["id"].column, lambda: pa.array(left.ids, mask=~right.members()[left.ids])
    theirs["id"] = Field.of(*ids)
    unshared = {name: (ours | theirs)[name] for name in ours.keys() ^ theirs.keys()}
    return unshared | {"id": ours["id"]} | prefixed("a", ours) | prefixed("b", theirs)
