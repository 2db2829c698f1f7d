"""Tells captions from labels. Gephi and GML call a caption `label`, and each would get a table."""

from collections.abc import Collection

# In fewer rows than this, real labels may well be mostly distinct.
FEW_ROWS = 10


def are_captions(values: Collection[str], least: int = FEW_ROWS) -> bool:
    """Whether there are at least so many of these values, and they are mostly distinct."""
    return len(values) >= least and 2 * len(set(values)) > len(values)
