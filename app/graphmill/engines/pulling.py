"""A linear iteration in which every vertex pulls values along its in-edges, on all cores.

One round sets `value[v] = base * bias[v] + sum(value[u] * scale[u] * weight(u, v))`. Each vertex
is written by one thread alone, and sums are added up by blocks that do not depend on the number of
threads, so the answer is the same to the last bit on any machine.
"""

import numpy as np

from graphmill.parallel import Array, kernel, parallel_map, weighted_spans
from graphmill.prefetching import prefetch
from graphmill.storage.adjacency import Adjacency

_BLOCK_EDGES = 500_000
_NONE = np.empty(0)


class Pull:
    """`bias` defaults to all ones. Weights, if there are any, are doubles."""

    def __init__(
        self, incoming: Adjacency, values: Array, scales: Array, bias: Array | None = None
    ) -> None:
        self.values = values
        # The total value of the vertices whose scale is zero, and which so pass nothing on.
        self.held = float(values[scales == 0].sum())
        weights = _NONE if incoming.weights is None else incoming.weights
        self._graph = incoming.offsets, incoming.neighbors, weights
        self._factors = scales, _NONE if bias is None else bias
        self._sent, self._spare = values * scales, np.empty(len(values))
        self._blocks = weighted_spans(incoming.offsets, 1 + len(incoming) // _BLOCK_EDGES)

    def step(self, base: float) -> float:
        """Run one round, and return the L1 norm of the change."""
        arrays = *self._graph, *self._factors, self._sent, self._spare, self.values
        totals = parallel_map(lambda block: _pull(*arrays, base, *block), self._blocks)
        self._sent, self._spare = self._spare, self._sent
        self.held = sum(held for _, held in totals)
        return sum(change for change, _ in totals)


@kernel("i8[], u4[], f8[], f8[], f8[], f8[], f8[]!, f8[]!, f8, i8, i8")
def _pull(
    offsets: Array,
    neighbors: Array,
    weights: Array,
    scales: Array,
    bias: Array,
    sent: Array,
    next_sent: Array,
    values: Array,
    base: float,
    start: int,
    stop: int,
) -> tuple[float, float]:
    change = held = 0.0
    for vertex in range(np.uint64(start), np.uint64(stop)):
        first, last = np.uint64(offsets[vertex]), np.uint64(offsets[vertex + np.uint64(1)])
        value = base * bias[vertex] if len(bias) else base
        if len(weights):
            for place in range(first, last):
                prefetch(sent, neighbors, place)
                value += sent[neighbors[place]] * weights[place]
        else:
            for place in range(first, last):
                prefetch(sent, neighbors, place)
                value += sent[neighbors[place]]
        change += abs(value - values[vertex])
        held += 0.0 if scales[vertex] else value
        values[vertex], next_sent[vertex] = value, value * scales[vertex]
    return change, held
