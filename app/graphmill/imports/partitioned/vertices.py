"""Finds the label of every id that the files name, and the key that it gets."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.datatypes import IdStrategy, KeyType
from graphmill.errors import Conflict, Invalid, quoted
from graphmill.formats.cells import plain_integers
from graphmill.formats.keys import integer_keys
from graphmill.formats.values import TEXT
from graphmill.formats.writing import as_text, bytes_among
from graphmill.graphs.identity import holds, refuse_held
from graphmill.imports.options import DEFAULT_LABEL, GraphImportOptions
from graphmill.imports.partitioned.numbering import groups, number_ids, repeated
from graphmill.imports.partitioned.reading import Part
from graphmill.imports.partitioned.stored import Stored
from graphmill.parallel import Array
from graphmill.storage.encoding import encode_keys
from graphmill.tables.layout import End

_UNKNOWN, _AMBIGUOUS = -1, -2
_PROBLEMS = {
    _UNKNOWN: "is not among the vertices. Add it, or set default_vertex_label=.",
    _AMBIGUOUS: "is a key of several labels. Write it as label#key.",
}


class Vertices:
    """Numbers the distinct ids in rising order. `numbers` has each part's ends in those terms.

    For each number, `owners` has a place in `labels`, or is negative if the id has no label, and
    `places` has a place in that label's sorted `keys`.
    """

    def __init__(self, parts: Sequence[Part], stored: Stored, options: GraphImportOptions) -> None:
        self._stored, self._options = stored, options
        self._spaces = {space for part in parts for space in part.batch.spaces if space}
        self._ids, numbers = number_ids([end for part in parts for end in part.ends])
        self.numbers = {part: [numbers.pop(0) for _ in part.ends] for part in parts}
        for part in parts:
            part.ends.clear()
        # Arrow's allocator would keep that memory, of which NumPy can use none.
        pa.default_memory_pool().release_unused()
        self.labels: list[str] = []
        self.owners = np.full(len(self._ids), _UNKNOWN, np.int32)
        self._list([part for part in parts if not part.holds_edges])
        self._listed = self.owners >= 0
        self._marked = self._ids.type == TEXT and bool(bytes_among(self._ids, b"#"))
        self.strategy = self._choose_strategy()
        self._generated = (
            options.vertex_ids == "AUTO_GENERATED" or self.strategy == "UNSTABLE_GENERATED_IDS"
        )
        self._find_unlisted()
        for part in parts:
            self._reject_unplaced(part)
        self.first_generated = self._first_free() if self._generated else None
        self.places = np.zeros(len(self._ids), np.int64)
        self.keys: dict[str, pa.Array] = {}
        placed = np.flatnonzero(self.owners >= 0)
        for owner, rows in groups(self.owners[placed]):
            self._give_keys(self.labels[owner], placed[rows])
        self._refuse_shared_keys()

    def end(self, label: str) -> End:
        return End(label=label, key_type="string" if self.keys[label].type == TEXT else "int64")

    def _owner(self, label: str) -> int:
        if label not in self.labels:
            layout = self._stored.layouts.get(label)
            if layout and layout.kind != "vertex":
                raise Conflict(
                    f"The vertex label '{label}' names a table of {layout.kind}s. Rename one."
                )
            self.labels.append(label)
        return self.labels.index(label)

    def _list(self, parts: list[Part]) -> None:
        numbers = np.concatenate([np.empty(0, np.uint32), *(self.numbers[p][0] for p in parts)])
        owners = np.concatenate(
            [
                np.empty(0, np.int32),
                *(np.array([*map(self._owner, p.labels)], np.int32)[p.owners] for p in parts),
            ]
        )
        if len(twice := repeated(numbers)):
            labels = " and ".join(f"'{self.labels[owner]}'" for owner in owners[twice])
            raise Invalid(
                f"The id {quoted(self._ids[numbers[twice[0]]].as_py())} is given to two vertices, "
                f"of {labels}. Ids are unique across labels; to tell such vertices apart, write "
                "each id as label#key."
            )
        self.owners[numbers] = owners

    def _choose_strategy(self) -> IdStrategy:
        """Ids that are written with their label are partitioned already."""
        options, tables = self._options, self._stored.tables_of("vertex", self.labels)
        pattern = self._prefix_pattern(self.labels)
        prefixed = self._marked and pc.any(pc.match_substring_regex(self._ids, pattern)).as_py()
        return self._stored.strategy(
            tables,
            options.retain_vertex_ids,
            options.partition_vertex_ids,
            "PARTITIONED_IDS" if prefixed else "KEYS_AS_IDS",
        )

    def _prefix_pattern(self, labels: Sequence[str]) -> str:
        return f"^(?:{'|'.join(map(re.escape, [*labels, *self._spaces])) or '$'})#((?s:.))"

    def _find_unlisted(self) -> None:
        """An end with no row in the files may be stored, say its label, or take the default."""
        numbers = np.flatnonzero(self.owners < 0)
        if not len(numbers):
            return
        ids, found = self._ids.take(numbers), self.owners[numbers]
        tables = [] if self._generated else self._stored.staying("vertex")
        for table in tables:
            if (held := holds(table, ids)).any():
                found[held] = np.where(found[held] == _UNKNOWN, self._owner(table.name), _AMBIGUOUS)
        known = dict.fromkeys([*self.labels, *(table.name for table in tables)])
        for label in known if self._marked else ():
            prefixed = pc.starts_with(ids, f"{label}#").to_numpy(zero_copy_only=False)
            if prefixed.any():
                found[prefixed] = self._owner(label)
        default = self._options.default_vertex_label
        if (default or known.keys() <= {DEFAULT_LABEL}) and (found == _UNKNOWN).any():
            found[found == _UNKNOWN] = self._owner(default or DEFAULT_LABEL)
        self.owners[numbers] = found

    def _reject_unplaced(self, part: Part) -> None:
        counted = np.zeros(len(part.owners), np.bool_)
        for mark, problem in _PROBLEMS.items() if part.holds_edges else ():
            if (unplaced := self.owners == mark).any():
                src, dst = self.numbers[part]
                if count := np.count_nonzero(faulty := (unplaced[src] | unplaced[dst]) & ~counted):
                    part.reject_ends(self._ids.filter(pa.array(unplaced)), count, problem)
                    counted |= faulty

    def _first_free(self) -> int:
        """Generated keys follow all that stay, and must not take over the edges that stay."""
        first = 0
        for table in self._stored.staying("vertex", "edge"):
            renumbered = {end.label for end in table.layout.ends} & self._stored.replaced
            if renumbered and table.row_count:
                raise Conflict(
                    f"The vertices of '{min(renumbered)}' would be numbered anew, under the edges "
                    f"of '{table.name}'. Import those edges with them, or delete that table."
                )
            for keys in (part for each in table.segments for part in each.keys.parts.values()):
                first = first if keys.is_text else max(first, keys.array[-1].as_py() + 1)
        return first

    def _give_keys(self, label: str, numbers: Array) -> None:
        if self.first_generated is not None:
            keys = pa.array(numbers + self.first_generated)
        else:
            keys = self._ids.take(numbers)
            if self._marked:
                keys = pc.replace_substring_regex(keys, self._prefix_pattern([label]), r"\1")
        self.keys[label], places = encode_keys(pa.chunked_array([self._typed(label, keys)]))
        self.places[numbers] = places
        listed = places[self._listed[numbers]]
        if len(twice := repeated(listed)):
            key = quoted(self.keys[label][listed[twice[0]]].as_py())
            raise Invalid(f"Two vertices of '{label}' have the key {key}. Give each its own.")

    def _typed(self, label: str, keys: pa.Array) -> pa.Array:
        layout = self._stored.layouts.get(label)
        wanted: KeyType | None = layout.ends[0].key_type if layout else self._options.key_type
        numbers = None if wanted == "string" else integer_keys(keys)
        if numbers is None and wanted == "int64":
            odd = keys.filter(plain_integers(keys).is_null())[0].as_py()
            raise Invalid(f"Keys of '{label}' are plain 64-bit integers, unlike {quoted(odd)}.")
        return as_text(keys) if numbers is None else numbers

    def _refuse_shared_keys(self) -> None:
        layouts = self._stored.layouts
        keyed = {
            label: keys
            for label, keys in self.keys.items()
            if (layouts[label].id_strategy if label in layouts else self.strategy) == "KEYS_AS_IDS"
        }
        if self._marked and not self._generated and len(keyed) > 1:
            distinct, numbers = number_ids([pa.chunked_array([keys]) for keys in keyed.values()])
            if len(twice := repeated(every := np.concatenate(numbers))):
                raise Invalid(
                    f"Several labels have the key {quoted(distinct[every[twice[0]]].as_py())}, but "
                    "with KEYS_AS_IDS a key is unique across labels. Set partition_vertex_ids=true."
                )
        for table in self._stored.staying("vertex"):
            for label, keys in keyed.items() if table.layout.id_strategy == "KEYS_AS_IDS" else ():
                if label != table.name and table.row_count:
                    refuse_held(table, label, keys)
