"""The graph that an import adds to, as it was when the import began."""

from collections.abc import Collection, Iterable, Mapping

from graphmill.datatypes import IdStrategy
from graphmill.errors import Conflict
from graphmill.graphs.identity import strategy_of
from graphmill.tables.folders import Folders, FrozenTable
from graphmill.tables.labels import label_of
from graphmill.tables.layout import Layout
from graphmill.tables.snapshot import Snapshot


class Stored:
    """`layouts` has every table, results too. Those in `replaced` are losing their rows."""

    def __init__(
        self, layouts: Mapping[str, Layout], frozen: Iterable[FrozenTable], folders: Folders
    ) -> None:
        self.layouts, self._folders = layouts, folders
        self._frozen = {table.name: table for table in frozen}
        self._open: dict[str, Snapshot] = {}
        self.replaced: set[str] = set()

    def tables_of(self, kind: str, labels: Collection[str]) -> list[str]:
        return [
            name
            for name, layout in self.layouts.items()
            if layout.kind == kind and label_of(name, layout) in labels
        ]

    def staying(self, *kinds: str) -> list[Snapshot]:
        """The tables whose rows the import leaves."""
        names = [
            n for n in self._frozen if self.layouts[n].kind in kinds and n not in self.replaced
        ]
        for name in set(names) - self._open.keys():
            self._open[name] = self._frozen[name].open(self._folders)
        return [self._open[name] for name in names]

    def strategy(
        self, names: Iterable[str], retain: bool | None, partition: bool | None, usual: IdStrategy
    ) -> IdStrategy:
        """What the options ask for or, where they are silent, what these tables have."""
        present = {name: strategy_of(self.layouts[name]) for name in names}
        chosen = min(present.values(), default=usual)
        if retain is False:
            chosen = "UNSTABLE_GENERATED_IDS"
        elif partition is not None or (retain and chosen == "UNSTABLE_GENERATED_IDS"):
            chosen = "PARTITIONED_IDS" if partition else "KEYS_AS_IDS"
        for name, own in present.items():
            if own != chosen and (
                partition is not None or "UNSTABLE_GENERATED_IDS" in (own, chosen)
            ):
                raise Conflict(
                    f"Table '{name}' has {own}, but this import would give it {chosen}. Leave out "
                    "the options that retain or partition ids, or delete the table."
                )
        return chosen
