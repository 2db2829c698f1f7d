"""Reads a batch of files whole, and groups its rows by label."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.datatypes import ARROW_TYPES
from graphmill.errors import Invalid, quoted
from graphmill.formats.columns import assign_columns
from graphmill.formats.keys import keys_in, string_keys
from graphmill.formats.report import first_fault, record_rejects
from graphmill.formats.rows import Progress, RowReader, TypesChanged
from graphmill.formats.sources import Block, Faults
from graphmill.formats.writing import as_text, concatenate
from graphmill.graphs.config import MAX_TABLES
from graphmill.imports.partitioned.files import LABEL, Batch
from graphmill.inputs import Name
from graphmill.parallel import Array


class Part:
    """The rows of a batch. `ends` has their ids, and `owners` their places in `labels`.

    Each of `columns` is in the chunks in which it was read.
    """

    def __init__(
        self, batch: Batch, default_label: str, rejected: Path, progress: Progress
    ) -> None:
        self.batch, self.rejected = batch, rejected
        self.holds_edges = len(batch.target.ends) == 2
        self._default = default_label if self.holds_edges else batch.spaces[0] or default_label
        reader = RowReader(batch.sources, batch.target, batch.options, rejected)
        try:
            pieces = self._read(reader, progress)
        except TypesChanged:
            pieces = self._read(reader, progress)
        self.report, self.directed = reader.report(), reader.directed is not False
        self.owners = np.concatenate([np.empty(0, np.uint16), *(owners for _, owners in pieces)])
        self.ends = [
            pa.chunked_array([self._ids(at, rows.column(at)) for rows, _ in pieces], type)
            for at, space in enumerate(batch.spaces)
            for type in [ARROW_TYPES["string" if space else reader.key_types[at]]]
        ]
        self.columns = {
            name: [rows.column(name) for rows, _ in pieces]
            for name in (reader.properties if pieces else ())
            if name != LABEL
        }

    def reject_ends(self, ids: pa.Array, count: int, problem: str) -> None:
        """Fail on the first of the `count` edges that end at one of the ids, or set them aside."""
        for source in self.batch.sources:
            columns = assign_columns(source, self.batch.target, self.batch.options)
            find = self._finder(columns.ends, as_text(ids), problem)
            for faults, line, _ in source.scan(columns.used, find):
                if len(faults.lines) and self.batch.options.on_error == "fail":
                    raise first_fault(source, line, [faults])
                if len(faults.lines):
                    record_rejects(self.rejected, source, line, [faults])
        if self.batch.options.on_error == "fail":
            raise Invalid(f"The end {quoted(ids[0].as_py())} {problem}")
        self.report.bad_rows_skipped += count

    def _finder(self, at: Sequence[int], ids: pa.Array, problem: str) -> Callable[[Block], Faults]:
        def find(block: Block) -> Faults:
            src, dst = (self._ids(i, string_keys(keys_in(block, at[i], False))) for i in (0, 1))
            end = pc.if_else(pc.is_in(src, value_set=ids), src, dst)
            faulty = pc.and_(pc.is_in(end, value_set=ids), pc.and_(src.is_valid(), dst.is_valid()))
            rows = np.flatnonzero(faulty.to_numpy(zero_copy_only=False))
            shown = pc.utf8_slice_codeunits(end.take(rows), 0, 80)
            return block.faults(rows, concatenate("the end '", shown, f"' {problem}"))

        return find

    def _ids(self, end: int, keys: pa.Array) -> pa.Array:
        space = self.batch.spaces[end]
        return concatenate(f"{space}#", as_text(keys)) if space else keys

    def _read(self, reader: RowReader, progress: Progress) -> list[tuple[pa.RecordBatch, Array]]:
        self.labels: list[str] = []
        pieces = []
        for rows in reader.batches(progress):
            names = [name for name in rows.schema.names if name != LABEL]
            rest = pa.record_batch([rows.column(name) for name in names], names)
            if LABEL in reader.properties:
                coded = pc.dictionary_encode(rows.column(LABEL), "encode")
                labels = coded.dictionary[: MAX_TABLES + 1].to_pylist()
                numbers = np.array([self._number(label) for label in labels], np.uint16)
                pieces.append((rest, numbers[coded.indices.to_numpy()]))
            else:
                pieces.append((rest, np.full(len(rows), self._number(None), np.uint16)))
        return pieces

    def _number(self, given: str | None) -> int:
        label = given or self._default
        if label not in self.labels:
            option = "edge_label" if self.holds_edges else "vertex_label"
            remedy = (
                f"If that column holds no labels, name another with {option}=, or set it to ''."
            )
            title = self.batch.sources[0].file.title
            try:
                self.labels.append(Name.check(label))
            except ValueError as error:
                raise Invalid(
                    f"{title}: each row has one label, which names its table, but {error}. {remedy}"
                ) from None
            if len(self.labels) >= MAX_TABLES:
                raise Invalid(f"{title} has {MAX_TABLES:,} labels or more. {remedy}")
        return self.labels.index(label)
