"""What Parquet, Arrow and every spooled format share: batches of columns as blocks of rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.errors import Invalid, quoted
from graphmill.formats.options import MAX_COLUMNS, InputFile
from graphmill.formats.sources import Block, Faults, Layout, Result
from graphmill.formats.values import TEXT, simplify
from graphmill.formats.writing import as_text, csv_lines, is_nested
from graphmill.parallel import Array, parallel_map, thread_count

_BLOCK_CELLS = 1 << 20
_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Batch:
    """Some columns by position, the line of each row in its file, and the share now read."""

    columns: dict[int, pa.Array]
    lines: Array
    share: float
    malformed: Sequence[Faults] = ()


class _Block:
    padded = True

    def __init__(self, columns: dict[int, pa.Array], batch: Batch) -> None:
        self.malformed = list(batch.malformed)
        self._columns, self.lines = columns, batch.lines

    def column(self, index: int, integers: bool) -> pa.Array:
        return self._columns[index]

    def faults(self, rows: Array, reasons: pa.Array) -> Faults:
        cells = [as_text(values.take(rows)) for values in self._columns.values()]
        return Faults(self.lines[rows], reasons, pc.utf8_rtrim(csv_lines(cells), "\n"))


class Columnar(ABC):
    """Only the columns asked for are decoded, so one that cannot be read can be left out."""

    def __init__(self, file: InputFile, layout: Layout) -> None:
        self.file, self.layout = file, layout
        if len(layout.names) > MAX_COLUMNS:
            raise Invalid(f"{file.title} has over {MAX_COLUMNS:,} columns. Save it with fewer.")

    @abstractmethod
    def batches(self, columns: Sequence[int], rows: int) -> Iterator[Batch]:
        """The file in order, at most `rows` at a time."""

    def sample(self, columns: Sequence[int]) -> Block:
        none = Batch(dict.fromkeys(columns, pa.nulls(0, TEXT)), np.arange(0), 1)
        return self._block(next(self.batches(columns, _SAMPLE_ROWS), none))

    def scan(
        self, columns: Sequence[int], work: Callable[[Block], Result]
    ) -> Iterator[tuple[Result, int, float]]:
        batches = self.batches(columns, _BLOCK_CELLS // max(len(columns), 4))
        while wave := list(islice(batches, thread_count())):
            results = parallel_map(lambda batch: work(self._block(batch)), wave)
            for batch, result in zip(wave, results):
                yield result, 0, batch.share

    def unreadable(self, column: int, cause: str) -> Invalid:
        name = self.layout.names[column]
        option = f"exclude={name}" if name.isidentifier() else "exclude="
        return Invalid(
            f"{self.file.title}, column {quoted(name)}: {cause} Leave it out with {option}, or "
            "save the file as CSV."
        )

    def _block(self, batch: Batch) -> Block:
        simple = {}
        for index, values in batch.columns.items():
            try:
                simple[index] = _as_property(values)
            except Invalid as error:
                raise self.unreadable(index, str(error)) from error
        return _Block(simple, batch)


def _as_property(values: pa.Array) -> pa.Array:
    """A list or a struct becomes the JSON text that a CSV export has for it."""
    if is_nested(kind := values.type):
        try:
            values = as_text(values)
        except (pa.ArrowException, TypeError) as error:
            raise Invalid(f"Values of type {kind} cannot be stored as a property.") from error
    return simplify(values)
