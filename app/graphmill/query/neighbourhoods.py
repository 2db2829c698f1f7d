"""A piece of a graph that is small enough to draw. Its cost does not grow with a hub's degree."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from pydantic import BaseModel, Field, StrictStr, conint

from graphmill.catalog.lookup import get_graph, get_table
from graphmill.errors import Invalid, NotFound, quoted
from graphmill.inputs import Input, Name
from graphmill.parallel import Array
from graphmill.query.edges import OPPOSITE
from graphmill.query.ids import full_id, id_array
from graphmill.storage.adjacency import expand
from graphmill.storage.segment import Segment
from graphmill.tables.columns import read_positions
from graphmill.tables.declared import layouts_of
from graphmill.tables.labels import edge_tables_of
from graphmill.tables.snapshot import Snapshot
from graphmill.tables.store import Store

MAX_VERTICES = 500
# How many of a vertex's edges are looked at, in each segment and direction, for new neighbours.
_SAMPLE = 2 * MAX_VERTICES


class Wanted(Input):
    ids: list[StrictStr] = Field(
        [], max_items=MAX_VERTICES, description="Vertices to include; those drawn so far."
    )
    around: list[StrictStr] = Field(
        [], max_items=MAX_VERTICES, description="Vertices to include along with some neighbours."
    )
    hops: conint(strict=True, ge=1, le=10) = 1  # type: ignore[valid-type]
    limit: conint(strict=True, ge=0, le=MAX_VERTICES) = Field(  # type: ignore[valid-type]
        25, description="The most neighbours to add, shared among the hops."
    )
    edge_sets: list[Name] | None = Field(
        None, max_items=100, description="By default, every edge table that is not a result."
    )


class Vertex(BaseModel):
    id: str
    degree: int = Field(description="All of its edges in the edge sets, in and out.")


class Link(BaseModel):
    label: str
    src: str
    dst: str
    directed: bool
    count: int = Field(description="Parallel edges are given as one.")


class Neighbourhood(BaseModel):
    vertices: list[Vertex] = Field(description="`around`, then `ids`, then the new neighbours.")
    edges: list[Link] = Field(description="Every edge between two of the vertices.")


def find_neighbourhood(store: Store, graph: str, wanted: Wanted) -> Neighbourhood:
    tables, vertex_tables = _open(store, graph, wanted.edge_sets)
    around = list(dict.fromkeys(full_id(key, vertex_tables) for key in wanted.around))
    chosen = dict.fromkeys([*around, *(full_id(key, vertex_tables) for key in wanted.ids)])
    if len(chosen) > MAX_VERTICES:
        raise Invalid(f"That is {len(chosen):,} vertices. Ask for up to {MAX_VERTICES}.")
    room, frontier = min(wanted.limit, MAX_VERTICES - len(chosen)), around
    for hops_left in range(wanted.hops, 0, -1):
        frontier = _new_neighbours(tables, frontier, list(chosen), -(-room // hops_left))
        chosen |= dict.fromkeys(frontier)
        room -= len(frontier)
    ids = id_array(list(chosen))
    degrees = sum((_degrees(table, ids) for table in tables), np.zeros(len(ids), np.int64))
    for id, degree in zip(around, degrees):
        rows = vertex_tables.get(id.partition("#")[0])
        if not degree and (rows is None or rows.find(id_array([id]))[0] < 0):
            raise NotFound(f"There is no vertex {quoted(id)} here. An id is written label#key.")
    return Neighbourhood.construct(
        vertices=[Vertex(id=id, degree=degree) for id, degree in zip(chosen, degrees.tolist())],
        edges=[link for table in tables for link in _links(table, ids)],
    )


def _open(
    store: Store, graph: str, edge_sets: Sequence[str] | None
) -> tuple[list[Snapshot], dict[str, Snapshot]]:
    """The edge tables, and the vertex tables by label, as of one moment."""
    with store.catalog.read() as session:
        graph_id = get_graph(session, graph).id
        layouts = layouts_of(session, graph_id)

        def load(name: str) -> Snapshot:
            return store.load(session, get_table(session, graph_id, name))

        if edge_sets is None:
            edge_sets = [name for name, layout in layouts.items() if layout.kind == "edge"]
        names = dict.fromkeys(name for each in edge_sets for name in edge_tables_of(each, layouts))
        tables = list(map(load, names))
        for table in tables:
            if table.layout.shape != "edges":
                raise Invalid(f"edge_sets: '{table.name}' holds no edges. Name tables of edges.")
        labels = [name for name, layout in layouts.items() if layout.kind == "vertex"]
        return tables, {label: load(label) for label in labels}


def _found_in(table: Snapshot, ids: pa.Array) -> Iterator[tuple[int, Segment, Array, Array]]:
    """Each segment by number, with the indexes of the ids that it knows and their positions."""
    for number, segment in enumerate(table.segments):
        positions = segment.keys.find(ids)
        known = np.flatnonzero(positions >= 0)
        yield number, segment, known, positions[known]


def _new_neighbours(
    tables: Sequence[Snapshot], frontier: list[str], chosen: list[str], count: int
) -> list[str]:
    """The lists of the frontier take turns, so that one hub cannot crowd out the others."""
    turns, names = [np.empty(0, np.int64)], [id_array([])]
    for table in tables:
        for number, segment, _, positions in _found_in(table, id_array(frontier)):
            taken = segment.keys.find(id_array(chosen))
            for forward in (True, False):
                which, others = _some_neighbours(table, number, positions, forward)
                new = ~np.isin(others, taken)
                which, others = which[new], others[new]
                turn = np.arange(len(which)) - np.searchsorted(which, which)
                first = np.argsort(turn, kind="stable")
                first = first[np.sort(np.unique(others[first], return_index=True)[1])][:count]
                turns.append(turn[first])
                names.append(segment.keys.ids(others[first]))
    in_turn = pa.concat_arrays(names).take(np.argsort(np.concatenate(turns), kind="stable"))
    found: list[str] = in_turn.unique()[:count].to_pylist()
    return found


def _some_neighbours(
    table: Snapshot, number: int, positions: Array, forward: bool
) -> tuple[Array, Array]:
    """Distinct pairs of a vertex's index and a neighbour, from evenly spaced places in its list."""
    edges = table.segments[number].edges
    assert edges is not None
    lists = edges.outgoing if forward else edges.incoming
    starts = lists.offsets[positions]
    degrees = lists.offsets[positions + 1] - starts
    sizes = np.minimum(degrees, _SAMPLE)
    steps, which = expand(np.zeros_like(sizes), sizes)
    others = lists.neighbors[starts[which] + steps * degrees[which] // sizes[which]]
    which, others = np.divmod(np.unique(which << 32 | others), 1 << 32)
    if not len(table.hidden[number]):
        return which, others
    ends = (positions[which], others) if forward else (others, positions[which])
    rows, pairs = edges.outgoing.places_between(*ends)
    live = np.unique(pairs[table.is_live(number, rows)])
    return which[live], others[live]


def _degrees(table: Snapshot, ids: pa.Array) -> Array:
    degrees = np.zeros(len(ids), np.int64)
    for number, segment, known, positions in _found_in(table, ids):
        assert segment.edges is not None
        for end, lists in zip(OPPOSITE, (segment.edges.outgoing, segment.edges.incoming)):
            hidden = np.sort(read_positions(segment, end, table.hidden[number]))
            lost = np.searchsorted(hidden, positions, "right") - np.searchsorted(hidden, positions)
            degrees[known] += lists.offsets[positions + 1] - lists.offsets[positions] - lost
    return degrees


def _links(table: Snapshot, ids: pa.Array) -> list[Link]:
    counts: Counter[tuple[int, int]] = Counter()
    for number, segment, known, positions in _found_in(table, ids):
        assert segment.edges is not None
        sources, targets = np.indices((len(known), len(known))).reshape(2, -1)
        rows, pairs = segment.edges.outgoing.places_between(positions[sources], positions[targets])
        pairs, sizes = np.unique(pairs[table.is_live(number, rows)], return_counts=True)
        ends = zip(known[sources[pairs]].tolist(), known[targets[pairs]].tolist())
        counts.update(dict(zip(ends, sizes.tolist())))
    names, directed = ids.to_pylist(), table.layout.directed
    return [
        Link.construct(label=table.name, src=names[a], dst=names[b], directed=directed, count=count)
        for (a, b), count in counts.items()
    ]
