"""Vertex ids as users write them, and their order."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from graphmill.errors import Invalid, quoted
from graphmill.parallel import Array
from graphmill.storage.keys import union
from graphmill.tables.snapshot import Snapshot


def labels_of(table: Snapshot, field: str = "id") -> set[str]:
    """The labels that the vertices in an id field can have."""
    ends = table.layout.ends
    if not ends:
        return {label for segment in table.segments for label in segment.keys.parts}
    if table.layout.directed:
        return {ends[-1 if field == "dst" else 0].label}
    return {end.label for end in ends}


def full_id(key: Any, labels: Collection[str]) -> str:
    """An id as it is, or a bare key with the only label that it can have."""
    if type(key) not in (str, int):
        raise Invalid(f'{quoted(key)} is not an id. Write it as text, such as "user#7".')
    text = str(key)
    if "#" in text:
        return text
    if len(labels) > 1:
        ids = " or ".join(quoted(f"{label}#{text}") for label in sorted(labels))
        raise Invalid(f"The key {quoted(text)} could have several labels. Write {ids}.")
    return f"{next(iter(labels), '')}#{text}"


def id_array(ids: Sequence[str]) -> pa.Array:
    try:
        return pa.array(ids, pa.large_string())
    except UnicodeEncodeError as error:
        raise Invalid(f"The id {quoted(error.object)} is not valid Unicode.") from None


def rank_ids(ids: pa.Array, tables: Iterable[Snapshot]) -> Array:
    """Numbers that sort as the ids do, each of which one of the tables must hold."""
    held = []
    for keys in (segment.keys for table in tables for segment in table.segments):
        positions = keys.find(ids)
        held.append(keys.take(np.unique(positions[positions >= 0])))
    return union(held)[0].find(ids)
