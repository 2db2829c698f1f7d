"""How two groupings of the same vertices overlap: what merges, splits and stable ids rest on."""

from dataclasses import dataclass

import numpy as np

from graphmill.parallel import Array, kernel
from graphmill.storage.encoding import run_starts
from graphmill.storage.sorting import sort_words


@dataclass(frozen=True)
class Overlaps:
    """One entry for each old group and new group that share members. All are int64."""

    old: Array
    new: Array
    members: Array


def count_overlaps(old: Array, new: Array) -> Overlaps:
    """`old` and `new` give each vertex's two groups, as positions in their own versions' keys."""
    size = int(old.max()) + 1 if len(old) else 0
    narrowed = old.astype(np.uint32, copy=False), new.astype(np.uint32, copy=False)
    partners, counts, others = _count_first_partners(*narrowed, size)
    groups = np.flatnonzero(counts)
    pairs = sort_words(others)[0].view(np.int64)
    starts = np.flatnonzero(run_starts(pairs))
    return Overlaps(
        np.concatenate([groups, pairs[starts] >> 32 & 0xFFFFFFFF]),
        np.concatenate([partners[groups], pairs[starts] & 0xFFFFFFFF]),
        np.concatenate([counts[groups], np.diff(starts, append=len(pairs))]),
    )


@kernel("u4[], u4[], i8")
def _count_first_partners(old: Array, new: Array, size: int) -> tuple[Array, Array, Array]:
    """Most groups go on whole, so only members that leave the first one met need to be sorted."""
    partners, counts = np.empty(size, np.uint32), np.zeros(size, np.uint32)
    others, used = np.empty(len(old), np.uint64), 0
    for i in range(len(old)):
        group = old[i]
        if counts[group] == 0 or partners[group] == new[i]:
            partners[group] = new[i]
            counts[group] += 1
        else:
            others[used] = np.uint64(group) << np.uint64(32) | new[i]
            used += 1
    return partners, counts, others[:used]
