"""A graph of users who share phones, and the task that consolidates them."""

from datetime import datetime, timezone

import pyarrow as pa

from graphmill.algorithms.tasks import Task
from graphmill.tables.layout import End, Layout
from graphmill.tables.segments import segment_from_rows
from graphmill.tables.snapshot import Snapshot, Version

NOW = datetime(2022, 6, 1, tzinfo=timezone.utc)
VERSION = Version(1, NOW, 1)


def phone_tables(groups, key_type="int64"):
    """The users of each group share one phone."""
    user, phone = End(label="user", key_type=key_type), End(label="phone", key_type="int64")
    users = pa.chunked_array([[key for group in groups for key in group]], pa.int64())
    rows = {
        "src": users if key_type == "int64" else users.cast(pa.large_string()),
        "dst": pa.chunked_array([[i for i, group in enumerate(groups) for _ in group]], pa.int64()),
    }
    layout = Layout(shape="edges", ends=[user, phone])
    segments = [segment_from_rows(layout, rows)] if groups else []
    tables = {"uses": Snapshot("uses", layout, VERSION, segments)}
    for end in layout.ends:
        tables[end.label] = Snapshot(end.label, Layout(shape="vertices", ends=[end]), VERSION, [])
    return tables


def task(**parameters):
    parameters = {"memberLabel": "user", "stableIds": True} | parameters
    return Task(algorithm="wcc", edge_sets=["uses"], parameters=parameters)
