"""Sizes and awkward values that several storage tests share."""

import pyarrow as pa

from graphmill.storage.keys import KeyIndex, LabelKeys

# Around the insertion sort's limit, and large enough to be cut into two parts and into five.
SIZES = [0, 1, 2, 24, 25, 3000, 100_001, 260_003]
INT64_EDGES = [-(2**63), -(2**63) + 1, -1, 0, 1, 2**53 + 1, 2**63 - 2, 2**63 - 1]


def text(values):
    return pa.array(values, pa.large_string())


def key_array(keys):
    return text(keys) if keys and isinstance(keys[0], str) else pa.array(keys, pa.int64())


def key_index(**labels):
    """Python orders strings by code point, which is also the order of their UTF-8 bytes."""
    return KeyIndex([LabelKeys(name, key_array(sorted(keys))) for name, keys in labels.items()])


def ids_in_order(**labels):
    return [f"{label}#{key}" for label in sorted(labels) for key in sorted(labels[label])]
