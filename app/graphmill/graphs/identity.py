"""How a table's vertices or edges are told apart, and which of their ids must not repeat."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from sqlmodel import Session

from graphmill.catalog.models import TableRecord
from graphmill.datatypes import IdStrategy
from graphmill.errors import Conflict, quoted
from graphmill.formats.writing import as_text, concatenate
from graphmill.parallel import Array
from graphmill.storage.keys import KeyIndex, LabelKeys
from graphmill.tables.layout import Layout
from graphmill.tables.snapshot import Snapshot
from graphmill.tables.store import Store

# The property in which an edge keeps its id.
EDGE_ID = "edge_id"


def strategy_of(layout: Layout) -> IdStrategy:
    if layout.kind == "edge" and EDGE_ID not in layout.fields:
        return "UNSTABLE_GENERATED_IDS"
    return layout.id_strategy


def holds(table: Snapshot, keys: pa.Array) -> Array:
    """Which of some distinct, sorted keys have a row in a vertex table."""
    if (keys.type == pa.int64()) == (table.layout.ends[0].key_type == "int64"):
        return table.locate(KeyIndex([LabelKeys(table.name, keys)])) >= 0
    return table.find(concatenate(f"{table.name}#", as_text(keys))) >= 0


def refuse_held(table: Snapshot, label: str, keys: pa.Array) -> None:
    """For distinct, sorted keys of another label, where both labels' keys serve as ids."""
    if len(shared := np.flatnonzero(holds(table, keys))):
        raise Conflict(
            f"The key {quoted(keys[shared[0]].as_py())} of '{label}' is already a vertex of "
            f"'{table.name}', and with KEYS_AS_IDS a key is unique across labels. Give it another."
        )


def refuse_shared_keys(
    store: Store, session: Session, tables: Mapping[str, TableRecord], label: str, keys: pa.Array
) -> None:
    """Keeps apart the keys of the labels with KEYS_AS_IDS, of which `label` may be one."""

    def is_keyed(table: TableRecord) -> bool:
        layout = Layout(**table.layout)
        return layout.kind == "vertex" and layout.id_strategy == "KEYS_AS_IDS"

    if label in tables and is_keyed(tables[label]):
        for name, table in tables.items():
            if name != label and is_keyed(table):
                refuse_held(store.load(session, table), label, keys)
