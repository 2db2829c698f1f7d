"""Seeded random graphs, drawn a slice of rows at a time so that any size fits in memory."""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Columns = tuple[pa.Array, pa.Array, pa.Array]  # source key, target key, weight

# Graph500's quadrant probabilities (0.57, 0.19, 0.19, 0.05), cumulated, out of 2^16.
_A, _AB, _ABC = (round(share * 2**16) for share in (0.57, 0.76, 0.95))
_HUBS = 4
_HUB_SHARE = 0.04


def _scrambled(numbers: np.ndarray, seed: int) -> np.ndarray:
    """Random-looking 64-bit keys. SplitMix64's finaliser is one-to-one, so none collide."""
    bits = numbers.astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return (bits ^ (bits >> np.uint64(31))).view(np.int64)


@dataclass(frozen=True)
class Rmat:
    """A skewed graph with 16 edges per possible vertex, self-loops and parallel edges."""

    edges: int
    seed: int

    def source(self) -> str:
        """The key of the largest hub."""
        return str(_scrambled(np.zeros(1), self.seed)[0])

    def draw(self, random: np.random.Generator, rows: range) -> Columns:
        vertices = max(2, self.edges // 16)
        ends = np.zeros((2, len(rows)), np.uint32)
        for _ in range((vertices - 1).bit_length()):
            pick = random.integers(0, 2**16, len(rows), dtype=np.uint16)
            lower = pick >= _AB
            ends <<= 1
            ends[0] |= lower
            ends[1] |= (pick >= _A) ^ lower ^ (pick >= _ABC)
        # Folding lets the vertex count follow the edge count between powers of two.
        src, dst = _scrambled(ends % vertices, self.seed)
        return pa.array(src), pa.array(dst), pa.array(random.integers(1, 256, len(rows)))


@dataclass(frozen=True)
class Grid:
    """A square grid with an arc each way along every street, each with its own weight."""

    side: int

    @property
    def edges(self) -> int:
        return 4 * self.side * (self.side - 1)

    def draw(self, random: np.random.Generator, rows: range) -> Columns:
        """Rows past the last arc repeat random streets, with new weights."""
        if rows.start < self.edges:
            arcs = np.arange(rows.start, rows.stop)
        else:
            arcs = random.integers(0, self.edges, len(rows))
        line, step = np.divmod(arcs >> 2, self.side - 1)
        vertical, backward = (arcs & 2) > 0, (arcs & 1) > 0
        near = np.where(vertical, step * self.side + line, line * self.side + step)
        far = near + np.where(vertical, self.side, 1)
        src, dst = np.where(backward, far, near), np.where(backward, near, far)
        return pa.array(src), pa.array(dst), pa.array(random.integers(1, 256, len(rows)))


@dataclass(frozen=True)
class Households:
    """Users who share a phone and a device with at most one other user, but for a few hubs.

    The hubs stand for dummy phone numbers and public computers. They join about a sixth of the
    households into one large component.
    """

    edges: int
    seed: int

    def source(self) -> str:
        """The key of a hub phone."""
        return self._phones(np.zeros(1, np.int64))[0].as_py()

    def draw_phones(self, random: np.random.Generator, rows: range) -> Columns:
        users, phones, weights = self._links(random, len(rows))
        return users, self._phones(phones), weights

    def draw_devices(self, random: np.random.Generator, rows: range) -> Columns:
        users, devices, weights = self._links(random, len(rows))
        digits = _scrambled(devices, self.seed).tobytes().hex().encode()
        offsets = np.arange(0, len(digits) + 1, 16, dtype=np.int32)
        keys = pa.StringArray.from_buffers(len(rows), pa.py_buffer(offsets), pa.py_buffer(digits))
        return users, keys, weights

    def _links(
        self, random: np.random.Generator, count: int
    ) -> tuple[pa.Array, np.ndarray, pa.Array]:
        users = random.integers(0, math.ceil(0.3 * self.edges), count)
        households = _HUBS + users * 5 // 6
        to_hub = random.random(count) < _HUB_SHARE
        things = np.where(to_hub, random.integers(0, _HUBS, count), households)
        return self._numbered("u", 9, users), things, pa.array(random.integers(1, 10, count))

    def _phones(self, numbers: np.ndarray) -> pa.Array:
        return self._numbered("+1", 10, numbers)

    def _numbered(self, prefix: str, digits: int, numbers: np.ndarray) -> pa.Array:
        """Distinct keys of a fixed length: the prime is coprime with the range that it permutes."""
        lowest = 10 ** (digits - 1)
        spread = lowest + (numbers * 2_654_435_761 + self.seed * 7_919) % (9 * lowest)
        return pc.binary_join_element_wise(prefix, pa.array(spread).cast(pa.string()), "")
