"""Chooses which of a table's segments to merge, so that reads never face more than a few."""

from collections.abc import Sequence

from graphmill.storage.segment import Segment

_MIN_SEGMENTS = 4
_BYTES_PER_ROW = 32


def segments_to_merge(segments: Sequence[Segment], segment_mb: float) -> int:
    """How many of the newest segments to merge; 0 if it is not worth it yet.

    A segment joins only if it is at most twice the newer ones together, so each row is rewritten
    a logarithmic number of times, and small writes never cause a large segment to be rewritten.
    """
    total = count = 0
    for segment in reversed(segments):
        size = _BYTES_PER_ROW * (len(segment) + len(segment.deleted))
        size += sum(values.nbytes for values in segment.columns.values())
        # Segments under a megabyte are cheap to rewrite, whatever the size of the newer ones.
        if size > max(2 * total, 2**20) and count or total + size > segment_mb * 2**20:
            break
        total, count = total + size, count + 1
    return count if count >= _MIN_SEGMENTS else 0
