"""The types that keys and properties can have, and their Arrow forms."""

import re
from typing import Literal

import pyarrow as pa

KeyType = Literal["int64", "string"]
ValueType = Literal["int64", "double", "string", "bool", "date", "timestamp"]
IdStrategy = Literal["KEYS_AS_IDS", "PARTITIONED_IDS", "UNSTABLE_GENERATED_IDS"]

ARROW_TYPES: dict[str, pa.DataType] = {
    "int64": pa.int64(),
    "double": pa.float64(),
    "string": pa.large_string(),
    "bool": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
}

INT64_MIN = -(2**63)
INT64_MAX = 2**63 - 1

# The fields that Graphmill itself puts in a row; no property may take these names.
RESERVED_COLUMNS = ("id", "label", "src", "dst")

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def plain_integer(text: str) -> int | None:
    """The `int64` key that this text spells. Each has one spelling, so 007 is not 7."""
    if _PLAIN_INTEGER.fullmatch(text) and INT64_MIN <= (number := int(text)) <= INT64_MAX:
        return number
    return None
