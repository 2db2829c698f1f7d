"""Parquet files as blocks of rows."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from graphmill.errors import Invalid, quoted
from graphmill.formats.options import MAX_COLUMNS, InputFile
from graphmill.formats.sources import Block, Faults, Layout, Result
from graphmill.formats.values import simplify
from graphmill.formats.writing import as_text, csv_lines
from graphmill.parallel import Array, parallel_map, thread_count

_BLOCK_CELLS = 1 << 20
_SAMPLE_ROWS = 2000
_LEAVE_OUT = "Leave it out with columns=, or save the file as CSV."


class _Block:
    padded = True

    def __init__(self, columns: dict[int, pa.Array]) -> None:
        self.malformed: list[Faults] = []
        self._columns = columns

    def column(self, index: int, integers: bool) -> pa.Array:
        return self._columns[index]

    def faults(self, rows: Array, reasons: pa.Array) -> Faults:
        cells = [as_text(values.take(rows)) for values in self._columns.values()]
        return Faults(rows, reasons, pc.utf8_rtrim(csv_lines(cells), "\n"))


class ParquetFile:
    """Only the columns asked for are decoded, so one that cannot be read can be left out."""

    def __init__(self, file: InputFile) -> None:
        self.file = file
        try:
            self._schema = pq.ParquetFile(file.path).schema_arrow
            names = self._schema.names
        except (OSError, ValueError, pa.ArrowException) as error:
            raise Invalid(
                f"{file.title} is not a whole Parquet file ({error}). Send it again, or name its "
                "format with format=."
            ) from error
        if len(names) > MAX_COLUMNS:
            raise Invalid(f"{file.title} has over {MAX_COLUMNS:,} columns. Save it with fewer.")
        if len(set(names)) < len(names):
            twice = quoted(max(names, key=names.count))
            raise Invalid(f"{file.title} has two columns named {twice}. Rename one.")
        self.layout = Layout("parquet", names)

    def sample(self, columns: Sequence[int]) -> Block:
        empty = [pa.nulls(0, self._schema[index].type) for index in columns]
        arrays, _ = next(self._read(columns, _SAMPLE_ROWS), (empty, 0))
        return self._block(columns, arrays)

    def scan(
        self, columns: Sequence[int], work: Callable[[Block], Result]
    ) -> Iterator[tuple[Result, int, float]]:
        batches = self._read(columns, _BLOCK_CELLS // max(len(columns), 4))
        done = 0
        while wave := list(islice(batches, thread_count())):
            results = parallel_map(lambda batch: work(self._block(columns, batch[0])), wave)
            for (arrays, total), result in zip(wave, results):
                first, done = done + 1, done + len(arrays[0])
                yield result, first, done / total

    def _block(self, columns: Sequence[int], arrays: list[pa.Array]) -> Block:
        simple = {}
        for index, values in zip(columns, arrays):
            try:
                simple[index] = simplify(values)
            except Invalid as error:
                name = quoted(self.layout.names[index])
                raise Invalid(f"{self.file.title}, column {name}: {error} {_LEAVE_OUT}") from error
        return _Block(simple)

    def _read(self, columns: Sequence[int], rows: int) -> Iterator[tuple[list[pa.Array], int]]:
        """Batches of the columns, each with the file's row count."""
        names = [self.layout.names[index] for index in columns]
        file = pq.ParquetFile(self.file.path, buffer_size=1 << 16)
        try:
            for batch in file.iter_batches(rows, columns=names):
                yield [batch.column(name) for name in names], file.metadata.num_rows
        except (OSError, pa.ArrowException) as error:
            if len(columns) == 1:
                raise Invalid(
                    f"{self.file.title}, column {quoted(names[0])} cannot be decoded ({error}). "
                    f"{_LEAVE_OUT}"
                ) from error
            # pyarrow 8 cannot decode RLE booleans, and does not say which column it failed on.
            for index in columns:
                for _ in self._read([index], _BLOCK_CELLS):
                    pass
            raise Invalid(f"{self.file.title} is damaged ({error}). Send it again.") from error
