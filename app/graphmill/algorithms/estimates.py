"""How large a run will be, from its tables' counts alone."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel, Field

from graphmill.algorithms.declaration import SPARK, AnyAlgorithm, Parameters, Size
from graphmill.algorithms.stable_ids import BYTES_PER_MEMBER, wants_stable_ids
from graphmill.engines.spark.streaming import worker_bytes
from graphmill.projection.scope import Scope
from graphmill.storage.keys import LabelKeys
from graphmill.tables.snapshot import Snapshot

_FIXED_BYTES = 4 << 20


class Estimate(BaseModel):
    vertices: int = Field(description="About how many vertices there are before any filter.")
    edges: int = Field(description="The edges before any filter.")
    memory_bytes: int = Field(description="About how much memory the run takes at its peak.")


def estimate(
    algorithm: AnyAlgorithm,
    parameters: Parameters,
    engine: str,
    scope: Scope,
    tables: Mapping[str, Snapshot],
) -> Estimate:
    read = [tables[each.chosen.label] for each in scope.edge_sets]
    holders: dict[str, list[LabelKeys]] = {}
    for table in {*read, *(tables[name] for name in scope.vertex_tables)}:
        for segment in table.segments:
            for label, keys in segment.keys.parts.items():
                holders.setdefault(label, []).append(keys)
    vertices = sum(map(_distinct, holders.values()))
    edges = sum(table.row_count for table in read)
    undirected = sum(
        table.row_count
        for each, table in zip(scope.edge_sets, read)
        if each.direction == "undirected"
    )
    if engine == SPARK:
        memory = worker_bytes(scope, read, vertices)
    else:
        as_stored = not undirected and sum(len(table.segments) for table in read) == 1
        size = Size(vertices, edges + undirected, scope.weighted, undirected, as_stored)
        memory = algorithm.memory(parameters, size, engine)
        memory += _FIXED_BYTES + _projection_bytes(scope, read, holders, vertices)
    memory += BYTES_PER_MEMBER * vertices if wants_stable_ids(parameters) else 0
    return Estimate(vertices=vertices, edges=edges, memory_bytes=memory)


def _distinct(holders: list[LabelKeys]) -> int:
    """How many keys there are in all, going by the share of a sample that the largest lacks."""
    largest, *others = sorted(holders, key=len, reverse=True)
    count = len(largest)
    for keys in others:
        sample = keys.take(np.arange(0, len(keys), 1 + len(keys) // 1000))
        count += len(keys) * np.count_nonzero(largest.search(sample) < 0) // len(sample)
    return count


def _projection_bytes(
    scope: Scope, read: list[Snapshot], holders: Mapping[str, list[LabelKeys]], vertices: int
) -> int:
    """Stored arrays are mapped, not loaded, so only what must be merged or filtered counts."""
    total = 8 * vertices
    for held in holders.values():
        total += sum(4 * len(keys) + (len(held) > 1) * keys.array.nbytes for keys in held)
    for each, table in zip(scope.edge_sets, read):
        if each.filter is not None or scope.vertex_filters or table.row_count < table.size:
            total += 8 * table.size
    return total
