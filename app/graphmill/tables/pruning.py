"""Makes segments that lack some of another's rows or vertices."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.parallel import Array
from graphmill.storage.adjacency import sort_edges
from graphmill.storage.indexes import column_order
from graphmill.storage.segment import Edges, Segment, Tombstones
from graphmill.tables.columns import read_field, read_positions
from graphmill.tables.layout import Layout


def keep_rows(segment: Segment, layout: Layout, keep: Array) -> Segment:
    """The rows in a mask, with only the keys that they use. Tombstones and the annex stay."""
    rows = np.flatnonzero(keep)
    named = {name: read_positions(segment, name, rows) for name in _id_names(layout)}
    used = np.zeros(len(segment.keys), np.bool_)
    for positions in named.values():
        used[positions] = True
    keys, moves = segment.keys.take(np.flatnonzero(used)), np.cumsum(used, dtype=np.uint32) - 1
    named = {name: moves[positions] for name, positions in named.items()}
    edges = None
    if segment.edges is not None:
        outgoing, order = sort_edges(named["src"], named["dst"], len(keys), False)
        edges, rows = Edges(outgoing, outgoing.transposed()), rows[order]
        named = {name: positions[order] for name, positions in named.items()}
    columns = {
        name: pa.array(named[name]) if name in named else values.take(rows)
        for name, values in segment.columns.items()
    }
    orders = {name: column_order(columns[name]) for name in segment.orders}
    plain_rows = None if segment.plain_rows is None else len(rows)
    return replace(
        segment, keys=keys, columns=columns, edges=edges, orders=orders, plain_rows=plain_rows
    )


def without_vertices(segment: Segment, layout: Layout, ids: pa.Array) -> Segment:
    """With no row, key or tombstone that names one of the ids; the same object if none does.

    A group that was named after one of them is named after another member. Any other id column
    that names one in a row that stays becomes text, with null there: see `as_stored`.
    """
    segment = _without_tombstones(segment, ids)
    found = segment.keys.find(ids)
    if not np.any(found >= 0):
        return segment
    gone = np.zeros(len(segment.keys), np.bool_)
    gone[found[found >= 0]] = True
    groups = {
        name: pa.array(_renamed(read_positions(segment, name), gone))
        for name in layout.group_columns
    }
    segment = replace(segment, columns={**segment.columns, **groups})
    named = {name: gone[read_positions(segment, name)] for name in _id_names(layout)}
    dropped = np.logical_or.reduce([named[name] for name in layout.id_fields or named])
    texts = {
        name: _nulled(read_field(segment, layout.fields[name]), mask)
        for name, mask in named.items()
        if np.any(mask & ~dropped)
    }
    segment = replace(segment, columns={**segment.columns, **texts})
    return keep_rows(segment, as_stored(layout, segment), ~dropped)


def as_stored(layout: Layout, segment: Segment) -> Layout:
    """An id column can hold no null, so one that has lost a vertex is a column of text."""
    columns = tuple(
        column.copy(update={"type": "string"})
        if column.type == "id" and segment.columns[column.name].type == pa.large_string()
        else column
        for column in layout.columns
    )
    return layout.copy(update={"columns": columns})


def without_text(segment: Segment, is_banned: Callable[[pa.Array], Array]) -> Segment:
    """Banned texts become null, and list items that hold one go; the same object if none do."""
    cleared = {
        name: new
        for name, values in segment.columns.items()
        if (new := _cleared(values, is_banned)) is not values
    }
    if not cleared:
        return segment
    orders = {name: column_order(cleared[name]) for name in cleared.keys() & segment.orders.keys()}
    return replace(
        segment, columns={**segment.columns, **cleared}, orders={**segment.orders, **orders}
    )


def _cleared(values: pa.Array, is_banned: Callable[[pa.Array], Array]) -> pa.Array:
    if pa.types.is_large_list(values.type):
        banned = _holding(values.values, is_banned)
        if not banned.any():
            return values
        offsets = np.concatenate([[0], np.cumsum(~banned)])[values.offsets.to_numpy()]
        nulls = np.append(values.is_null().to_numpy(zero_copy_only=False), False)
        lists = pa.array(offsets, mask=nulls), values.values.filter(pa.array(~banned))
        return pa.LargeListArray.from_arrays(*lists)
    banned = _holding(values, is_banned)
    return _nulled(values, banned) if banned.any() else values


def _nulled(values: pa.Array, mask: Array) -> pa.Array:
    return values.take(pa.array(np.arange(len(values)), mask=mask))


def _holding(values: pa.Array, is_banned: Callable[[pa.Array], Array]) -> Array:
    """A mask of the values that have a banned text anywhere in them."""
    if values.type == pa.large_string():
        return is_banned(values)
    found = np.zeros(len(values), np.bool_)
    if pa.types.is_struct(values.type):
        for member in values.flatten():
            found |= _holding(member, is_banned)
    elif pa.types.is_large_list(values.type):
        before = np.concatenate([[0], np.cumsum(_holding(values.values, is_banned))])
        found = np.diff(before[values.offsets.to_numpy()]) > 0
    return found


def _id_names(layout: Layout) -> list[str]:
    return [name for name, column in layout.fields.items() if column.type == "id"]


def _renamed(groups: Array, gone: Array) -> Array:
    """The new name is the lowest member left, but not one that names another group already."""
    members = np.flatnonzero(gone[groups] & ~gone)
    is_name = np.zeros(len(gone), np.bool_)
    is_name[groups] = True
    worst_first = members[np.argsort(is_name[members], kind="stable")][::-1]
    names = np.arange(len(gone), dtype=groups.dtype)
    names[groups[worst_first]] = worst_first
    renamed: Array = names[groups]
    return renamed


def _without_tombstones(segment: Segment, ids: pa.Array) -> Segment:
    old = segment.deleted
    if not len(old):
        return segment
    pairs = pc.invert(pc.or_(pc.is_in(old.sources, ids), pc.is_in(old.targets, ids)))
    vertices = old.vertices.filter(pc.invert(pc.is_in(old.vertices, ids)))
    new = Tombstones(vertices, old.sources.filter(pairs), old.targets.filter(pairs))
    return segment if len(new) == len(old) else replace(segment, deleted=new)
