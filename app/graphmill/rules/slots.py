"""The slots of a hash table with linear probing, for keys that are stored elsewhere.

A slot is 0, or holds a 32-bit tag of a key's hash and the number of the row with that key. The top
bits of the tag give the slot's place, so a table grows in one pass in order, and reads no key.
"""

import secrets

import numpy as np

from graphmill.parallel import Array, kernel

# Odd, and secret, so that no input can be made whose keys all collide.
MULTIPLIER = secrets.randbits(63) | 1
_LOW = 0xFFFF_FFFF


class Slots:
    def __init__(self, size: int = 2) -> None:
        self.cells, self.shift = _cleared(size), 31

    def make_room(self, keys: int) -> None:
        """Keeps at least half of the slots empty, once there are so many keys."""
        if 2 * keys > len(self.cells):
            bits = (2 * int(keys) - 1).bit_length()
            smaller, self.cells, self.shift = self.cells, _cleared(1 << bits), 32 - bits
            _move(smaller, self.cells, self.shift)


def _cleared(size: int) -> Array:
    """NumPy 1.22 asks for huge pages, which make scattered reads quicker, but not in `zeros`."""
    return np.full(size, 0, np.int64)


@kernel()
def mixed(digest: int, word: int, multiplier: int) -> int:
    product = (digest ^ word ^ (word >> 32 & _LOW)) * multiplier
    return product ^ (product >> 32 & _LOW)


@kernel()
def tag_of(digest: int, multiplier: int) -> int:
    return digest * multiplier >> 32 & _LOW


@kernel()
def place_of(tag: int, shift: int) -> int:
    return tag >> shift


@kernel()
def entry(tag: int, row: int) -> int:
    return tag << 32 | row + 1


@kernel()
def holder(slot: int) -> int:
    """The row that a slot holds, or -1."""
    return (slot & _LOW) - 1


@kernel("i8[], i8[]!, i8")
def _move(smaller: Array, larger: Array, shift: int) -> None:
    for slot in smaller:
        if slot:
            place = place_of(slot >> 32 & _LOW, shift)
            while larger[place]:
                place = (place + 1) & (len(larger) - 1)
            larger[place] = slot
