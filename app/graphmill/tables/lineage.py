"""What a result with stable ids remembers of the ids that it has retired."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from graphmill.parallel import Array
from graphmill.storage.segment import NO_ROWS
from graphmill.tables.layout import Column
from graphmill.tables.snapshot import Snapshot

ENTITY_ID = Column(name="entity_id", type="int64", indexed=True)

# Entity ids start at 1.
NO_ENTITY = 0


@dataclass(frozen=True)
class Lineage:
    """`retired` is sorted. A successor is live in the same version, or else is `NO_ENTITY`."""

    retired: Array
    successors: Array
    next_id: int

    @classmethod
    def start(cls) -> "Lineage":
        return cls(NO_ROWS, NO_ROWS, 1)

    @classmethod
    def of(cls, table: Snapshot) -> "Lineage | None":
        """None if this version was not computed with stable ids."""
        annex = table.segments[0].annex if table.segments else {}
        if "next_entity_id" not in annex:
            return None
        retired, successors = annex["retired"].to_numpy(), annex["successors"].to_numpy()
        return cls(retired, successors, annex["next_entity_id"][0].as_py())

    def as_annex(self) -> dict[str, pa.Array]:
        return {
            "retired": pa.array(self.retired),
            "successors": pa.array(self.successors),
            "next_entity_id": pa.array([self.next_id], pa.int64()),
        }

    def successor_of(self, id: int) -> int | None:
        """None if the id is not among the retired."""
        place = int(np.searchsorted(self.retired, id))
        known = place < len(self.retired) and self.retired[place] == id
        return int(self.successors[place]) if known else None

    def extended(self, retired: Array, successors: Array, next_id: int) -> "Lineage":
        """With more ids retired. Those that led to one of them now lead to its successor."""
        if not len(retired):
            return Lineage(self.retired, self.successors, next_id)
        order = np.argsort(retired)
        retired, successors = retired[order], successors[order]
        places = np.searchsorted(retired, self.successors).clip(max=len(retired) - 1)
        followed = np.where(retired[places] == self.successors, successors[places], self.successors)
        slots = np.searchsorted(self.retired, retired)
        return Lineage(
            np.insert(self.retired, slots, retired), np.insert(followed, slots, successors), next_id
        )
