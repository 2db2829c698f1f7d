"""Makes a table's segments: from new rows, or by merging segments that it has."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.parallel import Array
from graphmill.storage.building import build_segment, number_ends
from graphmill.storage.keys import KeyIndex, union
from graphmill.storage.segment import NO_IDS, Segment, Tombstones
from graphmill.tables.columns import read_field, read_positions
from graphmill.tables.layout import Layout
from graphmill.tables.snapshot import Snapshot


def segment_from_rows(layout: Layout, rows: dict[str, pa.ChunkedArray]) -> Segment:
    """`rows` has bare keys in the id fields. It is emptied, so that their memory is freed early."""
    keys, ends = number_ends(
        [(end.label, rows.pop(name)) for end, name in zip(layout.ends, layout.id_fields)]
    )
    if layout.unique and not layout.directed and layout.ends[0] == layout.ends[1]:
        # Both ways round are the same edge, so they must sort together.
        ends = [np.minimum(*ends), np.maximum(*ends)]
    return _build(layout, keys, ends, {name: rows.pop(name) for name in list(rows)})


def merge_segments(part: Snapshot, keep_tombstones: bool) -> Segment:
    """One segment that reads as these neighbours do. Tombstones matter if older segments stay."""
    layout = part.layout
    masks = [part.live_mask(i) for i in range(len(part.segments))]
    live = [
        (segment, None if mask is None else np.flatnonzero(mask))
        for segment, mask in zip(part.segments, masks)
    ]
    keys, moves = union([segment.keys for segment in part.segments])
    ends = [
        np.concatenate(
            [
                move[read_positions(segment, name, rows)]
                for (segment, rows), move in zip(live, moves)
            ]
        )
        for name in layout.id_fields
    ]
    used = np.zeros(len(keys), np.bool_)
    for positions in ends:
        used[positions] = True
    new_positions = np.cumsum(used, dtype=np.uint32) - np.uint32(1)
    columns = {
        column.name: pa.chunked_array([read_field(segment, column, rows) for segment, rows in live])
        for column in layout.columns
    }
    keys = keys.take(np.flatnonzero(used))
    merged = _build(layout, keys, [new_positions[end] for end in ends], columns)
    if not keep_tombstones:
        return merged
    deleted = [segment.deleted for segment in part.segments]
    return replace(
        merged,
        deleted=Tombstones(
            pc.unique(pa.concat_arrays([NO_IDS, *(each.vertices for each in deleted)])),
            pa.concat_arrays([each.sources for each in deleted]),
            pa.concat_arrays([each.targets for each in deleted]),
        ),
    )


def _build(
    layout: Layout, keys: KeyIndex, ends: list[Array], columns: dict[str, pa.ChunkedArray]
) -> Segment:
    return build_segment(keys, ends, columns, layout.ranked_columns, layout.unique)
