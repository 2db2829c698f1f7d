"""Steps that go somewhere: along edges, to their ends, and between the graph and its results."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.formats.writing import as_text, concatenate
from graphmill.parallel import Array
from graphmill.query.dialect.batches import Batch
from graphmill.query.dialect.steps import Argument
from graphmill.query.dialect.streams import Elements, Ids
from graphmill.query.dialect.view import GraphView
from graphmill.query.edges import End, blocks_by_degree, edges_at, names_vertices
from graphmill.query.ids import full_id, id_array, labels_of
from graphmill.query.limits import growing_spans
from graphmill.storage.keys import interleave
from graphmill.tables.snapshot import Snapshot

# An edge table, and the end of its edges at which the traversal stands.
Way = tuple[Snapshot, End]


def ways_of(tables: Sequence[Snapshot], ends: tuple[End, ...]) -> list[Way]:
    """One end finds all of an undirected table's edges, so a second would double them."""
    return [(t, end) for t in tables for end in (ends if t.layout.directed else ends[:1])]


def to_edges(view: GraphView, vertices: Ids, ways: list[Way]) -> Elements:
    tables = tuple(table for table, _ in ways)

    def batches(most: int | None) -> Iterator[Batch]:
        for ids in vertices.batches() if ways else ():
            for _, block in blocks_by_degree(ways, ids, view.deadline):
                found = [edges_at(table, block, end) for table, end in ways]
                edges = Batch.merged(
                    [(Batch.of(tables, i, rows), at) for i, (rows, at) in enumerate(found)]
                )
                # A hub's edges come in pieces, so that a limit can stop before all are spelled.
                for start, stop in growing_spans(0, len(edges), most or 4096):
                    view.deadline.check()
                    yield edges.take(np.arange(start, stop))

    return Elements("edges", tables, batches)


def to_ends(elements: Elements, fields: Sequence[str]) -> Ids:
    """The vertices in an id field of the elements. There is one field for each of their tables."""

    def batches() -> Iterator[pa.Array]:
        for batch in filter(len, elements.batches(None)):
            pieces = [(at, part.own_column(i, fields[i])) for i, at, part in batch.parts()]
            yield pieces[0][1] if len(pieces) == 1 else interleave(pieces)

    labels = [labels_of(table, field) for table, field in zip(elements.tables, fields)]
    return Ids(set().union(*labels), batches)


def read_in(view: GraphView, vertices: Ids, tables: Sequence[Snapshot]) -> Elements:
    """The vertices as each table has them. A result leaves out those that it has no row for."""
    doubtful = [not (vertices.exist or table.layout.is_result) for table in tables]
    witnesses = [view.edge_tables(t.name) if doubt else [] for t, doubt in zip(tables, doubtful)]

    def read(owner: int, ids: pa.Array) -> tuple[Batch, Array]:
        table = tables[owner]
        rows = table.find(ids)
        kept = rows >= 0
        if not table.layout.is_result and not kept.all():
            named = pc.starts_with(ids, f"{table.name}#").to_numpy(zero_copy_only=False)
            if doubtful[owner]:
                named &= np.any([names_vertices(edges, ids) for edges in witnesses[owner]], 0)
            kept |= named
        places = np.flatnonzero(kept)
        return Batch.of(tuple(tables), owner, rows[places], ids.take(places)), places

    def batches(_: int | None) -> Iterator[Batch]:
        for ids in vertices.batches() if tables else ():
            view.deadline.check()
            yield Batch.merged([read(owner, ids) for owner in range(len(tables))])

    return Elements("vertices", tuple(tables), batches)


def only_tables(edges: Elements, tables: Sequence[Snapshot]) -> Elements:
    wanted = np.array([table in tables for table in edges.tables], np.bool_)
    if wanted.all():
        return edges
    return edges.through(
        lambda _: (
            batch.take(np.flatnonzero(wanted[batch.owners])) for batch in edges.batches(None)
        )
    )


def keyed_edges(
    view: GraphView, keys: list[tuple[Argument, list[Argument]]], tables: Sequence[Snapshot]
) -> Elements:
    """The edges from each source: to its targets, or all of them if it has none."""
    unlimited = np.array([not targets for _, targets in keys], np.bool_)

    def edges_in(owner: int, table: Snapshot) -> Iterator[Batch]:
        starts, ends = labels_of(table, "src"), labels_of(table, "dst")
        sources = id_array([full_id(source, starts) for source, _ in keys])
        pairs = id_array(
            [f"{i}:{full_id(key, ends)}" for i, (_, targets) in enumerate(keys) for key in targets]
        )
        for first, block in blocks_by_degree([(table, "src")], sources, view.deadline):
            rows, which = edges_at(table, block, "src")
            edges, kept = Batch.of(tuple(tables), owner, rows), unlimited[which + first]
            if not kept.all():
                found = concatenate(as_text(pa.array(which + first)), ":", edges.column("dst"))
                kept |= pc.is_in(found, value_set=pairs).to_numpy(zero_copy_only=False)
            yield edges.take(np.flatnonzero(kept))

    def batches(_: int | None) -> Iterator[Batch]:
        for owner, table in enumerate(tables):
            yield from edges_in(owner, table)

    return Elements("edges", tuple(tables), batches)
