"""Numbers strings of bytes as they come. Arrow's dictionaries cannot be added to."""

import secrets

import numpy as np
import pyarrow as pa

from graphmill.parallel import Array, kernel
from graphmill.rules.slots import MULTIPLIER, Slots, entry, holder, mixed, place_of, tag_of
from graphmill.storage import strings

_STEP = 1 << 16
_SEED = secrets.randbits(63)


class Dictionary:
    """Entry `code` is `data[offsets[code] : offsets[code + 1]]`."""

    def __init__(self) -> None:
        self.data, self.offsets, self._slots = (
            np.empty(64, np.uint8),
            np.zeros(1, np.int64),
            Slots(),
        )
        self._count = 0

    @property
    def size(self) -> int:
        """The bytes of all the entries."""
        return int(self.offsets[self._count])

    def codes(self, data: Array, offsets: Array) -> Array:
        """The code of each string that the offsets mark out. New strings get new codes."""
        codes = np.empty(len(offsets) - 1, np.int64)
        for start in range(0, len(codes), _STEP):
            bounds = offsets[start : start + _STEP + 1]
            self.data = _with_room(self.data, self.size, bounds[-1] - bounds[0])
            self.offsets = _with_room(self.offsets, self._count + 1, len(bounds))
            self._slots.make_room(self._count + len(bounds))
            table = self._slots.cells, self._slots.shift, self.data, self.offsets, self._count
            self._count = _number(data, bounds, *table, _SEED, MULTIPLIER, codes[start:])
        return codes

    def entries(self, codes: Array) -> pa.Array:
        whole = strings.from_buffers(self.data, self.offsets[: self._count + 1])
        return strings.gather_strings(whole, codes.astype(np.uint32))


def _with_room(array: Array, used: int, more: int) -> Array:
    if used + more <= len(array):
        return array
    larger = np.empty(max(used + more, 2 * len(array)), array.dtype)
    larger[:used] = array[:used]
    return larger


@kernel("u1[], i8[], i8[]!, i8, u1[]!, i8[]!, i8, i8, i8, i8[]!")
def _number(
    text: Array,
    bounds: Array,
    slots: Array,
    shift: int,
    data: Array,
    offsets: Array,
    count: int,
    seed: int,
    multiplier: int,
    codes: Array,
) -> int:
    for i in range(len(bounds) - 1):
        digest, word = mixed(seed, bounds[i + 1] - bounds[i], multiplier), 0
        for at in range(bounds[i + 1] - bounds[i]):
            word = word << 8 | text[np.uint64(bounds[i] + at)]
            if at & 7 == 7:
                digest = mixed(digest, word, multiplier)
        codes[i] = tag_of(mixed(digest, word, multiplier), multiplier)
    # With the hashing done, the processor can wait for several slots at once.
    for i in range(len(bounds) - 1):
        start, stop, tag = bounds[i], bounds[i + 1], codes[i]
        slot = place_of(tag, shift)
        while slots[slot]:
            code = holder(slots[slot])
            if slots[slot] == entry(tag, code):
                if not strings.compare(text, start, stop, data, offsets[code], offsets[code + 1]):
                    break
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            offsets[count + 1] = offsets[count] + stop - start
            for at in range(stop - start):
                data[np.uint64(offsets[count] + at)] = text[np.uint64(start + at)]
            slots[slot], count = entry(tag, count), count + 1
        codes[i] = holder(slots[slot])
    return count
