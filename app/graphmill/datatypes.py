"""The types that keys and properties can have, and their Arrow forms."""

from typing import Literal

import pyarrow as pa

KeyType = Literal["int64", "string"]
ValueType = Literal["int64", "double", "string", "bool", "date", "timestamp"]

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
