"""Gives each component or community an `entity_id` that survives from run to run.

Only vertices that both runs have are counted. First each old entity follows its largest part, with
ties to the lowest group id. Then each group keeps, of the entities that followed it, the one that
brought the most members, with ties to the lowest entity id; the others retire into it. An entity
with no member left retires into nothing. Groups that no entity followed take new ids, in id order.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from pydantic import BaseModel, Field, StrictBool

from graphmill.algorithms.declaration import Parameters
from graphmill.parallel import Array, kernel
from graphmill.storage.indexes import column_order
from graphmill.storage.keys import KeyIndex
from graphmill.storage.overlaps import count_overlaps
from graphmill.storage.segment import NO_ROWS, Segment
from graphmill.storage.sorting import gather
from graphmill.tables.columns import read_positions
from graphmill.tables.layout import Layout
from graphmill.tables.lineage import ENTITY_ID, NO_ENTITY, Lineage
from graphmill.tables.snapshot import Snapshot

# About what matching two runs holds at its peak.
BYTES_PER_MEMBER = 40


class GroupParameters(Parameters):
    """The base for an algorithm that puts each vertex in a group, named by an indexed id column."""

    stable_ids: StrictBool = Field(
        False, description="Adds an indexed `entity_id` that each group keeps from run to run."
    )


class EntityCounts(BaseModel):
    entities_kept: int = Field(0, description="Ids of the served version that live on.")
    entities_new: int = Field(0, description="Ids that this run issued.")
    entities_retired: int = Field(0, description="Ids of the served version that it retired.")


@dataclass(frozen=True)
class Identified:
    segment: Segment
    counts: EntityCounts
    next_entity_id: int


def wants_stable_ids(parameters: Parameters) -> bool:
    return isinstance(parameters, GroupParameters) and parameters.stable_ids


def with_entity_ids(
    segment: Segment, layout: Layout, previous: Snapshot | None, next_entity_id: int
) -> Identified:
    """`previous` is the served version. No id below `next_entity_id` is issued again."""
    groups = read_positions(segment, layout.group_columns[0]).astype(np.uint32, copy=False)
    # Indexed by the position of the vertex that names a group.
    entities = np.full(len(segment), NO_ENTITY, np.int64)
    lineage = None if previous is None else Lineage.of(previous)
    if previous is None or lineage is None:
        lineage, retired, successors = Lineage.start(), NO_ROWS, NO_ROWS
    else:
        retired, successors = _inherit(previous, segment.keys, groups, entities)
    kept = np.count_nonzero(entities)
    exists = np.zeros(len(segment), np.bool_)
    exists[groups] = True
    unnamed = np.flatnonzero(exists & (entities == NO_ENTITY))
    first = max(next_entity_id, lineage.next_id)
    entities[unnamed] = np.arange(first, first + len(unnamed))
    lineage = lineage.extended(retired, successors, first + len(unnamed))
    column = pa.array(gather(entities, groups))
    identified = replace(
        segment,
        columns={**segment.columns, ENTITY_ID.name: column},
        orders={**segment.orders, ENTITY_ID.name: column_order(column)},
        annex={**segment.annex, **lineage.as_annex()},
    )
    counts = EntityCounts(
        entities_kept=kept, entities_new=len(unnamed), entities_retired=len(retired)
    )
    return Identified(identified, counts, lineage.next_id)


def _inherit(
    previous: Snapshot, keys: KeyIndex, groups: Array, entities: Array
) -> tuple[Array, Array]:
    """Fill in the entities that groups keep. Returns the retired ids, and their successors."""
    old = previous.segments[0]
    old_groups = read_positions(old, previous.layout.group_columns[0])
    old_entities = np.full(len(old), NO_ENTITY, np.int64)
    old_entities[old_groups] = old.columns[ENTITY_ID.name].to_numpy()
    rows = _locate(old.keys, keys)
    stayed = rows >= 0
    overlaps = count_overlaps(old_groups[rows[stayed]], groups[stayed])

    followed = _best(overlaps.old, overlaps.members, overlaps.new, len(old))
    sources, targets = overlaps.old[followed], overlaps.new[followed]
    candidates = old_entities[sources]
    winners = _best(targets, overlaps.members[followed], candidates, len(keys))
    entities[targets[winners]] = candidates[winners]

    successors = np.full(len(old), NO_ENTITY, np.int64)
    successors[sources] = entities[targets]
    retired = successors != old_entities
    return old_entities[retired], successors[retired]


def _locate(old: KeyIndex, new: KeyIndex) -> Array:
    """`user#7` is the same member after its table's key type has changed."""
    positions = old.locate(new)
    for label, part in new.parts.items():
        if label in old.parts and old.parts[label].is_text != part.is_text:
            positions[new.span(label)] = old.find(part.ids(np.arange(len(part))))
    return positions


@kernel("i8[], i8[], i8[], i8")
def _best(owners: Array, members: Array, ties: Array, size: int) -> Array:
    """For each owner that has entries, the one with the most members, and then the lowest tie."""
    best = np.full(size, -1, np.int64)
    for i in range(len(owners)):
        held = best[owners[i]]
        if held < 0 or (members[i], ties[held]) > (members[held], ties[i]):
            best[owners[i]] = i
    chosen: Array = best[best >= 0]
    return chosen
